"""Transfer normalisation: Feng et al. 2021, Eq. 5-8, with the variants of their Table III."""

import torch
from monai.networks.layers import Norm
from torch import Tensor

from monai_uda.errors import InputError
from monai_uda.networks.domain_norm import DomainNorm

DISTANCES = ("standardised-mean", "mean", "wasserstein")
PROBABILITIES = ("student-t", "softmax", "gaussian")


def transferability(mean: Tensor, variance: Tensor, distance: str, probability: str, eps: float) -> Tensor:
    """η of Eq. 7, which averages 1 over channels. Row 0 of `mean` and `variance` is the source, row 1 the target."""
    deviation = torch.sqrt(variance + eps)
    if distance == "standardised-mean":
        d = torch.abs(mean[0] / deviation[0] - mean[1] / deviation[1])  # Eq. 6
    elif distance == "mean":
        d = torch.abs(mean[0] - mean[1])
    else:
        d = (mean[0] - mean[1]) ** 2 + (deviation[0] - deviation[1]) ** 2
    if probability == "student-t":
        log_weight = -torch.log1p(d)
    elif probability == "softmax":
        log_weight = -d
    else:
        log_weight = -(d**2)
    return d.numel() * torch.softmax(log_weight, 0)


class TransNorm(DomainNorm):
    """Transfer normalisation (Feng et al. 2021, Eq. 5-8): a `DomainNorm` on (B, C, H, W), times 1 + η.

    η_c = C (1 + d_c)⁻¹ / Σ (1 + d)⁻¹ is channel c's transferability, where d = |μ_s / σ_s − μ_t / σ_t|. It has no
    gradient. MONAI's networks take the layer as `norm="transfer"`.

    >>> from monai.networks.nets import SegResNet
    >>> network = SegResNet(spatial_dims=2, norm=("transfer", {"shared_affine": False}))
    >>> network(torch.rand(4, 1, 32, 32)).shape  # two source images, then two target images
    torch.Size([4, 2, 32, 32])

    Args:
        distance, probability: the variants of their Table III, from `DISTANCES` and `PROBABILITIES`.
        shared_affine: one γ and β for both domains, as in Wang et al. 2019. Eq. 5 gives each domain its own, so
            the target's are never reached by a label.
    """

    def __init__(
        self,
        num_features: int,
        distance: str = "standardised-mean",
        probability: str = "student-t",
        shared_affine: bool = True,
        momentum: float = 0.1,
        eps: float = 1e-5,
        anchor: float = 0.0,
    ) -> None:
        super().__init__(num_features, shared_affine, anchor, momentum, eps)
        for value, choices in ((distance, DISTANCES), (probability, PROBABILITIES)):
            if value not in choices:
                raise InputError(f"transfer normalisation has no {value!r}: choose from {', '.join(choices)}")
        self.distance, self.probability = distance, probability

    @torch.jit.unused
    def settings(self) -> tuple:
        return len(self.weight), self.anchor, self.distance, self.probability

    def gain(self, mean: Tensor, variance: Tensor) -> Tensor:
        return 1 + transferability(mean, variance, self.distance, self.probability, self.eps)


Norm.add_factory_class("transfer", TransNorm)
