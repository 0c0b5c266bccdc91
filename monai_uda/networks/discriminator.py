"""The DCGAN-like discriminator of both papers."""

from itertools import pairwise

from torch import nn


class DCGANDiscriminator(nn.Sequential):
    """Both papers' discriminator, after Radford et al. 2016: four convolutions with leaky ReLUs.

    From (B, C, H, W) it gives (B, 1, H / 16, W / 16) logits, high where a patch looks like the target domain.

    >>> import torch
    >>> DCGANDiscriminator(in_channels=1)(torch.rand(2, 1, 64, 64)).shape
    torch.Size([2, 1, 4, 4])

    Args:
        width: channels of the first layer. Each layer that downsamples doubles them.
        downsample: halve the resolution at each layer. An encoder's output is too small for that.
    """

    def __init__(self, in_channels: int = 1, width: int = 8, downsample: bool = True) -> None:
        widths = [in_channels, *(width * 2**layer if downsample else width for layer in range(4))]
        kernel, stride = (4, 2) if downsample else (3, 1)
        layers: list[nn.Module] = []
        for before, after in pairwise(widths):
            layers += [nn.Conv2d(before, after, kernel, stride, padding=1), nn.LeakyReLU(0.2, inplace=True)]
        super().__init__(*layers, nn.Conv2d(widths[-1], 1, 1))
