"""A layer's feature channels for one image, with their transferability: Feng et al. 2021, Fig. 6."""

import torch
from torch import Tensor, nn

from monai_uda.errors import InputError
from monai_uda.networks.domain_norm import DomainNorm
from monai_uda.networks.transnorm import TransNorm, transferability


@torch.no_grad()
def feature_channels(network: nn.Module, image: Tensor, layer: int) -> tuple[Tensor, Tensor]:
    """The (C, h, w) features after normalisation layer number `layer`, from 1, and each one's η.

    A `TransNorm` has the η that it was trained with. For any other layer, Eq. 6 and 7 compare the source's
    statistics, which it kept from training, with those of this image's valid region.
    """
    norms = [module for module in network.modules() if isinstance(module, nn.BatchNorm2d | DomainNorm)]
    if not 1 <= layer <= len(norms):
        raise InputError(f"there is no layer {layer}: this network has {len(norms)} batch or domain norms, from 1")
    norm, seen = norms[layer - 1], list[Tensor]()
    with norm.register_forward_hook(lambda _, inputs, output: seen.extend((inputs[0][0], output[0].relu()))):
        network.eval()(image[None])
    before, features = seen
    if isinstance(norm, TransNorm):
        return features, norm.gain(norm.running_mean, norm.running_var) - 1
    stride = image.shape[1] // before.shape[1]
    valid = (image != 0).any(0)[::stride, ::stride]
    assert norm.running_mean is not None and norm.running_var is not None
    mean = torch.stack([torch.atleast_2d(norm.running_mean)[0], before[:, valid].mean(1)])
    variance = torch.stack([torch.atleast_2d(norm.running_var)[0], before[:, valid].var(1)])
    return features, transferability(mean, variance, "standardised-mean", "student-t", norm.eps)
