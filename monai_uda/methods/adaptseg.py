"""AdaptSegNet: Tsai et al. 2018."""

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim import Optimizer

from monai_uda.losses import RegionLoss
from monai_uda.methods.adversary import Adversary
from monai_uda.methods.method import Combination
from monai_uda.methods.step import Step, descend
from monai_uda.networks import AnyNetwork, Prediction


class AdaptSeg(Combination):
    """Adversaries in the output space, at two levels: the segmenter's output, and a side output from its encoder.

    From Tsai et al. 2018.

    >>> method = AdaptSeg(side_weight=0)

    Args:
        weight, side_weight: λ_adv of each level. A `side_weight` of 0 gives the single-level method.
        side_supervision: λ_seg of the side output.
    """

    def __init__(self, weight: float = 0.001, side_weight: float = 0.0002, side_supervision: float = 0.1) -> None:
        side = [_SideAdversary(side_weight, side_supervision)] if side_weight else []
        super().__init__("adaptseg", [Adversary("decoder", weight), *side])


class _SideAdversary(Adversary):
    """Segments from the encoder's features with a head that is used only in training."""

    def __init__(self, weight: float, supervision: float) -> None:
        super().__init__("decoder", weight)
        self.sees, self.supervision, self.loss = "side", supervision, RegionLoss()

    def prepare(self, network: AnyNetwork) -> None:
        super().prepare(network)
        self.head, self.stride = nn.Conv2d(network.encoded_channels, network.out_channels, 3, padding=1), network.stride
        self.head_optimizer = torch.optim.Adam(self.head.parameters(), 1e-3)

    def optimizers(self) -> list[Optimizer]:
        return [self.optimizer, self.head_optimizer]

    def look(self, prediction: Prediction) -> Tensor:
        return self._segment(prediction.encoded).sigmoid()

    def losses(self, step: Step) -> dict[str, Tensor]:
        supervised = self.loss(self._segment(step.source.encoded), step.source_labels)
        return super().losses(step) | {"supervised/side": self.supervision * supervised}

    def after_step(self, step: Step) -> dict[str, Tensor]:
        logged = super().after_step(step)
        descend(self.loss(self._segment(step.source.encoded.detach()), step.source_labels), self.head_optimizer)
        return logged

    def _segment(self, encoded: Tensor) -> Tensor:
        return F.interpolate(self.head(encoded), scale_factor=self.stride, mode="bilinear")
