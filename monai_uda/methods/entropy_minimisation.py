"""Entropy minimisation: the MinEnt of Feng et al.'s Table IV."""

from torch import Tensor

from monai_uda.losses import entropy_map
from monai_uda.methods.method import Method
from monai_uda.methods.step import Step


class EntropyMinimisation(Method):
    """Adds `weight` times the target's mean entropy (Feng et al. 2021, Table IV), which makes the network surer.

    >>> method = EntropyMinimisation(weight=0.01)
    """

    name = "entropy-minimisation"
    needs_target = True

    def __init__(self, weight: float = 0.001) -> None:
        super().__init__()
        self.weight = weight

    def losses(self, step: Step) -> dict[str, Tensor]:
        return {"entropy": self.weight * entropy_map(step.target.logits).mean()}
