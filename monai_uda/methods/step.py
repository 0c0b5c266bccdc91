"""One training step, as a method sees it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import torch
import torch.distributed as dist
from torch import Tensor
from torch.optim import Optimizer

from monai_uda.networks import AnyNetwork, DomainNorm, Prediction


@dataclass
class Step:
    """The batches of one step and the network's predictions for them, computed when first asked for."""

    network: AnyNetwork
    optimizer: Optimizer
    predict: Callable[[AnyNetwork, Tensor], Prediction]
    """Runs any network as the trainer does, in mixed precision where that is on."""
    number: int
    """Counts from 1."""
    source_images: Tensor
    """Empty when adapting without labels."""
    source_labels: Tensor
    target_images: Tensor
    """Empty unless the method `trains_on_target`."""
    progress: float = 1.0
    """The share of the run that is done."""
    source_sets: Tensor | None = None
    """The number of the labelled set that each source image is from."""

    @property
    def ramp(self) -> float:
        """Ganin and Lempitsky's schedule, from 0 to 1, for a loss that would mislead an untrained network."""
        return 2 / (1 + math.exp(-10 * self.progress)) - 1

    @property
    def source(self) -> Prediction:
        return Prediction(*(output[: len(self.source_images)] for output in self.both))

    @property
    def target(self) -> Prediction:
        return Prediction(*(output[len(self.source_images) :] for output in self.both))

    @cached_property
    def both(self) -> Prediction:
        return self.forward()

    def forward(self) -> Prediction:
        """A new prediction for both domains, source first, in which no batch statistic spans the two.

        If one did, the supervised loss would reach the target's features through it, and could bend them to any use.
        A `DomainNorm` keeps the halves of one batch apart by itself.
        """
        batches = [images for images in (self.source_images, self.target_images) if len(images)]
        by_domain = any(isinstance(layer, DomainNorm) for layer in self.network.modules())
        if by_domain or len(batches) == 1 or not self.network.training:
            return self.predict(self.network, torch.cat(batches))
        passes = [self.predict(self.network, images) for images in batches]
        return Prediction(*map(torch.cat, zip(*passes, strict=True)))


def descend(loss: Tensor, optimizer: Optimizer) -> None:
    """Move `optimizer`'s parameters, and no others, down the gradient of `loss` averaged over all processes."""
    parameters = [parameter for group in optimizer.param_groups for parameter in group["params"]]
    optimizer.zero_grad()
    loss.backward(inputs=parameters)
    average_over_processes([parameter.grad for parameter in parameters if parameter.grad is not None])
    optimizer.step()


@torch.no_grad()
def average_over_processes(tensors: list[Tensor]) -> None:
    """Replace each tensor by its mean over the processes of a `torchrun`, in one exchange."""
    if dist.is_initialized() and tensors:
        flat = torch.cat([tensor.flatten() for tensor in tensors]) / dist.get_world_size()
        dist.all_reduce(flat)
        for tensor, mean in zip(tensors, flat.split([tensor.numel() for tensor in tensors]), strict=True):
            tensor.copy_(mean.view(tensor.shape))


def average_statistics(network: AnyNetwork) -> None:
    """Give every process the same running statistics again, after each has run the network on its own batch."""
    average_over_processes([buffer for buffer in network.buffers() if buffer.is_floating_point()])
