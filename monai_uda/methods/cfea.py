"""Collaborative feature ensembling adaptation: Liu et al. 2019."""

from monai_uda.methods.adversary import Adversary
from monai_uda.methods.mean_teacher import MeanTeacher
from monai_uda.methods.method import Combination


class CFEA(Combination):
    """A `MeanTeacher`, and an `Adversary` at the encoder and at the decoder (Liu et al. 2019, Eq. 10).

    L = L_seg + λ_adv^E L_adv^E + λ_adv^D L_adv^D + λ_mse^E L_mse^E + λ_mse^D L_mse^D. The teacher is what is saved.

    >>> [part.name for part in CFEA().parts]
    ['mean-teacher', 'adversary', 'adversary']

    Args:
        adversarial, consistency: the λ of the encoder and of the decoder.
        learning_rate: the discriminators'.
    """

    def __init__(
        self,
        adversarial: tuple[float, float] = (0.002, 0.018),
        consistency: tuple[float, float] = (0.057, 0.79),
        decay: float = 0.99,
        learning_rate: float = 2.5e-5,
    ) -> None:
        encoder = Adversary("encoder", adversarial[0], width=32, learning_rate=learning_rate)
        decoder = Adversary("decoder", adversarial[1], learning_rate=learning_rate)
        super().__init__("cfea", [MeanTeacher(*consistency, decay), encoder, decoder])
