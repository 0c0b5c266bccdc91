"""Adaptive batch normalisation: Li et al. 2016."""

from collections.abc import Iterator
from itertools import islice

from torch import Tensor, nn
from torch.optim.swa_utils import update_bn

from monai_uda.errors import InputError
from monai_uda.methods.method import Method
from monai_uda.networks import AnyNetwork


class AdaBN(Method):
    """After training, gives each batch norm its mean statistics over target `batches` (Li et al. 2016).

    >>> method = AdaBN(batches=20)
    """

    name = "adabn"
    needs_target = True

    def __init__(self, batches: int = 50) -> None:
        super().__init__()
        self.batches = batches

    @property
    def trains_on_target(self) -> bool:
        return False

    def prepare(self, network: AnyNetwork) -> None:
        if not any(isinstance(layer, nn.BatchNorm2d) for layer in network.modules()):
            raise InputError("adabn needs a network with plain batch normalisation, and this one has none")

    def finish(self, network: AnyNetwork, target_batches: Iterator[Tensor]) -> AnyNetwork:
        update_bn(islice(target_batches, self.batches), network)
        return network
