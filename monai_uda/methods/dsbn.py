"""Domain-specific batch normalisation: the layer of Liu et al. 2020, trained without labels as in Chang et al. 2019."""

from copy import deepcopy

import torch
from torch import Tensor

from monai_uda.losses import RegionLoss
from monai_uda.methods.method import Method
from monai_uda.methods.step import Step
from monai_uda.networks import DomainNorm


class DSBN(Method):
    """Each domain has its own statistics, γ and β in a `DomainNorm`, and shares every other weight (Chang et al. 2019).

    No label reaches the target's γ and β, so they learn from pseudo-labels. Those come from the target's statistics
    with the source's γ and β, since a branch that learns its own predictions ends by marking nothing.

    >>> method = DSBN(weight=0.1)

    Args:
        weight: of that loss, which rises to it on a ramp. With 0 this is the layer alone.
    """

    name = "dsbn"
    needs_target = True
    norm = "domain"

    def __init__(self, weight: float = 0.1) -> None:
        super().__init__()
        self.weight, self.loss = weight, RegionLoss()

    def losses(self, step: Step) -> dict[str, Tensor]:
        return {"pseudo-labels": self.weight * step.ramp * self.loss(step.target.logits, self._label(step))}

    @torch.no_grad()
    def _label(self, step: Step) -> Tensor:
        labeller = deepcopy(step.network).eval()
        for layer in labeller.modules():
            if isinstance(layer, DomainNorm):
                layer.weight[1], layer.bias[1] = layer.weight[0], layer.bias[0]
        return (step.predict(labeller, step.target_images).logits > 0).float()
