"""Domain-adversarial training: Ganin and Lempitsky 2015, which Javanmardi and Tasdizen 2018 brought to vessels."""

from torch import Tensor

from monai_uda.methods.adversary import Adversary
from monai_uda.methods.step import Step


class DANN(Adversary):
    """A domain classifier learns on the encoder's features, and the encoder gets its gradient reversed.

    From Ganin and Lempitsky 2015. Unlike in `Adversary`, both domains' features move. The reversed gradient is
    multiplied by `weight` and by a ramp from 0 to 1.

    >>> method = DANN(weight=0.1)
    """

    name = "dann"

    def __init__(self, weight: float = 0.1, width: int = 32, learning_rate: float = 1e-3) -> None:
        super().__init__("encoder", weight, width, learning_rate)

    def losses(self, step: Step) -> dict[str, Tensor]:
        return {"reversed/encoder": -self.weight * step.ramp * self.domain_loss(self.look(step.both), step)}
