"""Muon, an optimiser that gets much further than Adam in the few thousand steps that a CPU affords."""

from typing import Any

import torch
from torch import Tensor, nn


class Muon(torch.optim.AdamW):
    """Orthogonalised momentum (Jordan et al. 2024) for a network's inner convolutions, and AdamW for the rest.

    PyTorch's own Muon takes only matrices, and works in bfloat16, which most CPUs emulate slowly.

    >>> optimizer = Muon(nn.Conv2d(1, 1, 3), lr=0.02)

    Args:
        lr: the size of each singular value of a convolution's step. AdamW gets a quarter of it.
    """

    def __init__(self, network: nn.Module, lr: float = 0.02, weight_decay: float = 0.02, momentum: float = 0.9) -> None:
        inner = [parameter for parameter in network.parameters() if parameter.ndim == 4][1:-1]
        others = [parameter for parameter in network.parameters() if all(parameter is not kernel for kernel in inner)]
        groups = [{"params": others, "lr": lr / 4}, {"params": inner, "lr": lr, "momentum": momentum}]
        super().__init__(groups, weight_decay=weight_decay)

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        group = self.param_groups[1]
        for kernel in group["params"]:
            if kernel.grad is None:
                continue
            if not (state := self.state[kernel]):
                state.update(velocity=torch.zeros_like(kernel), step=torch.tensor(0.0))  # AdamW loads no state without
            state["velocity"].lerp_(kernel.grad, 1 - group["momentum"])
            direction = orthogonalise(kernel.grad.lerp(state["velocity"], group["momentum"]).flatten(1))
            kernel.mul_(1 - group["lr"] * group["weight_decay"]).sub_(direction.view(kernel.shape), alpha=group["lr"])
            kernel.grad = None  # so that AdamW passes over it
        return super().step(closure)


def orthogonalise(matrix: Tensor) -> Tensor:
    """The matrix with every singular value moved near 1, by five Newton-Schulz steps.

    Each step multiplies by a polynomial of the small Gram matrix, so the wide matrix itself is touched only twice.
    """
    matrix = matrix / (matrix.norm() + 1e-12)
    gram = matrix @ matrix.T
    product = identity = torch.eye(len(gram), device=gram.device)
    for _ in range(5):
        factor = torch.addmm(3.4445 * identity - 4.775 * gram, gram, gram, alpha=2.0315)
        product, gram = factor @ product, factor @ gram @ factor
    return product @ matrix
