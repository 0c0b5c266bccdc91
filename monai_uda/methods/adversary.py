"""Adversarial alignment: Feng et al. 2021, Eq. 1-3, and Liu et al. 2019, Eq. 4-7."""

from collections.abc import Callable

import torch
from torch import Tensor
from torch.optim import Optimizer

from monai_uda.errors import InputError
from monai_uda.losses import adversarial_loss, discriminator_loss, entropy_map
from monai_uda.methods.method import Method
from monai_uda.methods.step import Step, descend
from monai_uda.networks import AnyNetwork, DCGANDiscriminator, Prediction

_DISCRIMINATOR_INPUTS: dict[str, Callable[[Prediction], Tensor]] = {
    "entropy": lambda prediction: entropy_map(prediction.logits),
    "decoder": lambda prediction: prediction.logits.sigmoid(),
    "encoder": lambda prediction: prediction.encoded,
}


class Adversary(Method):
    """A discriminator learns to tell the domains apart, and the segmenter to make the target pass for the source.

    D minimises −log(1 − D(source)) − log D(target), and the segmenter −λ log(1 − D(target)): Feng et al. 2021, Eq. 2
    and 3, and Liu et al. 2019, Eq. 4-7.

    >>> method = Adversary("entropy", weight=0.001)

    Args:
        sees: `entropy` maps, the `decoder`'s probabilities or the `encoder`'s features.
        weight: λ, which multiplies the segmenter's adversarial loss.
        width: of the `DCGANDiscriminator`.
    """

    name = "adversary"
    needs_target = True

    def __init__(
        self,
        sees: str,
        weight: float,
        width: int = 8,
        learning_rate: float = 1e-4,
        betas: tuple[float, float] = (0.9, 0.99),
    ) -> None:
        super().__init__()
        if sees not in _DISCRIMINATOR_INPUTS:
            raise InputError(f"an adversary cannot see {sees!r}: choose from {', '.join(_DISCRIMINATOR_INPUTS)}")
        self.sees, self.weight, self.width, self.learning_rate, self.betas = sees, weight, width, learning_rate, betas

    def prepare(self, network: AnyNetwork) -> None:
        channels = network.encoded_channels if self.sees == "encoder" else network.out_channels
        self.discriminator = DCGANDiscriminator(channels, self.width, downsample=self.sees != "encoder")
        self.optimizer = torch.optim.Adam(self.discriminator.parameters(), self.learning_rate, self.betas)

    def optimizers(self) -> list[Optimizer]:
        return [self.optimizer]

    def losses(self, step: Step) -> dict[str, Tensor]:
        verdict = self.discriminator(self.look(step.target))
        return {f"adversarial/{self.sees}": self.weight * adversarial_loss(verdict)}

    def after_step(self, step: Step) -> dict[str, Tensor]:
        with torch.no_grad():
            seen = self.look(step.both).detach()
        loss = self.domain_loss(seen, step)
        descend(loss, self.optimizer)
        return {f"discriminator/{self.sees}": loss}

    def look(self, prediction: Prediction) -> Tensor:
        """What the discriminator is shown."""
        return _DISCRIMINATOR_INPUTS[self.sees](prediction)

    def domain_loss(self, seen: Tensor, step: Step) -> Tensor:
        """How badly the discriminator tells the two domains in `seen` apart."""
        return discriminator_loss(*self.discriminator(seen).tensor_split([len(step.source_images)]))
