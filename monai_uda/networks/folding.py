"""Folding fixed normalisation into the convolution before it."""

from copy import deepcopy

import torch
from torch import Tensor, nn

from monai_uda.networks.domain_norm import DomainNorm


@torch.no_grad()
def fold_normalisation(network: nn.Module) -> nn.Module:
    """A copy for inference that computes the same with no normalisation after its convolutions."""
    folded = deepcopy(network).eval()
    for block in [module for module in folded.modules() if isinstance(module, nn.Sequential)]:
        for index in range(1, len(block)):
            convolution, norm = block[index - 1], block[index]
            if isinstance(convolution, nn.Conv2d) and isinstance(norm, nn.BatchNorm2d | DomainNorm):
                scale, shift = scale_and_shift(norm)
                convolution.weight *= scale[:, None, None, None]
                convolution.bias = nn.Parameter(shift if convolution.bias is None else shift + scale * convolution.bias)
                block[index] = nn.Identity()
    return folded


def scale_and_shift(norm: nn.BatchNorm2d | DomainNorm) -> tuple[Tensor, Tensor]:
    if isinstance(norm, DomainNorm):
        return norm.scale_and_shift()
    assert norm.running_mean is not None and norm.running_var is not None
    scale = norm.weight / torch.sqrt(norm.running_var + norm.eps)
    return scale, norm.bias - scale * norm.running_mean
