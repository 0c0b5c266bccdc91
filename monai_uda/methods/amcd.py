"""Asymmetrical maximum classifier discrepancy: Zhuang et al. 2019, after Saito et al. 2018."""

from copy import deepcopy

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from torch.optim import Optimizer

from monai_uda.errors import InputError
from monai_uda.losses import RegionLoss
from monai_uda.methods.method import Method
from monai_uda.methods.step import Step, average_statistics, descend
from monai_uda.networks import AnyNetwork


class AMCD(Method):
    """Two assistant heads look for target pixels to disagree about, and the features move until there are none.

    From Zhuang et al. 2019, after Saito et al. 2018.

    Each step has three updates. A: the segmenter learns the source, through all three heads. B: the assistants
    learn the source, and to disagree on the target. C: the features learn to make them agree there. The segmenter's
    own head is the asymmetry: it never sees the target, and it is the one that is saved.

    >>> method = AMCD(weight=0.5)

    Args:
        weight: multiplies the discrepancy, the mean absolute difference of the assistants' probabilities.
    """

    name = "amcd"
    needs_target = True

    def __init__(self, weight: float = 1.0, learning_rate: float = 1e-3) -> None:
        super().__init__()
        self.weight, self.learning_rate, self.loss = weight, learning_rate, RegionLoss()

    def prepare(self, network: AnyNetwork) -> None:
        if not network.head_gives_logits:
            raise InputError("amcd needs a network whose last convolution gives its logits")
        heads = [deepcopy(network.head) for _ in range(2)]
        for head in heads:
            head.reset_parameters()
        self.assistants, self.stack = nn.ModuleList(heads), network.stack
        self.optimizer = torch.optim.Adam(self.assistants.parameters(), self.learning_rate)

    def optimizers(self) -> list[Optimizer]:
        return [self.optimizer]

    def losses(self, step: Step) -> dict[str, Tensor]:
        return {"supervised/assistants": self._supervised(step.source.decoded, step.source_labels)}

    def after_step(self, step: Step) -> dict[str, Tensor]:
        source, target = step.source.decoded.detach(), step.target.decoded.detach()
        descend(self._supervised(source, step.source_labels) - self.weight * self.discrepancy(target), self.optimizer)
        discrepancy = self.discrepancy(step.forward().decoded[len(source) :])
        descend(self.weight * discrepancy, step.optimizer)
        average_statistics(step.network)
        return {"discrepancy": discrepancy}

    def discrepancy(self, decoded: Tensor) -> Tensor:
        first, second = self._segment(decoded)
        return (first.sigmoid() - second.sigmoid()).abs().mean()

    def _supervised(self, decoded: Tensor, labels: Tensor) -> Tensor:
        return torch.stack([self.loss(logits, labels) for logits in self._segment(decoded)]).mean()

    def _segment(self, decoded: Tensor) -> list[Tensor]:
        return [F.pixel_shuffle(head(decoded), self.stack) for head in self.assistants]
