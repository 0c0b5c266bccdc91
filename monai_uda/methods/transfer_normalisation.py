"""Feng et al. 2021, section III-B."""

from monai_uda.methods.method import Method


class TransferNormalisation(Method):
    """Feeds both domains to a segmenter with `TransNorm`, whose arguments these are (Feng et al. 2021, III-B).

    >>> from monai.networks.nets import SegResNet
    >>> method = TransferNormalisation(shared_affine=False)  # Eq. 5 as printed
    >>> network = SegResNet(spatial_dims=2, norm=method.norm)
    """

    name = "transnorm"
    needs_target = True

    def __init__(
        self,
        distance: str = "standardised-mean",
        probability: str = "student-t",
        shared_affine: bool = True,
        anchor: float = 0.0,
    ) -> None:
        super().__init__()
        arguments = {"distance": distance, "probability": probability, "shared_affine": shared_affine, "anchor": anchor}
        self.norm = ["transfer", arguments]
