"""The UNet that every task uses."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import torch
import torch.nn.functional as F
from monai.networks.layers import get_norm_layer
from torch import Tensor, nn


class Prediction(NamedTuple):
    """A network's output at the places where methods act on it."""

    logits: Tensor
    encoded: Tensor
    decoded: Tensor
    """What the last convolution takes."""


class UNet(nn.Module):
    """A 2-D UNet with one logit for each region, where regions may overlap as a disc and its cup do.

    It first stacks each `stack` × `stack` block of pixels into channels, and unstacks its output at the end. That
    loses nothing, and spares the convolutions at full resolution that dominate an ordinary UNet's time on a CPU.
    Skip connections are added, not concatenated.

    >>> network = UNet(in_channels=1, out_channels=1, features=(8, 16), norm="transfer").eval()
    >>> network(torch.zeros(1, 1, 32, 48)).shape
    torch.Size([1, 1, 32, 48])

    Args:
        features: the width of each level, from the finest to the coarsest.
        norm: a name in MONAI's `Norm` factory, or a (name, arguments) pair. Ours are `transfer` and `domain`.
        stack: the side of a stacked block. 1 gives an ordinary UNet.
        decoder_depth: convolutions at each level of the decoder. The encoder has two.
    """

    def __init__(
        self,
        in_channels: int,
        out_channels: int,
        features: Sequence[int],
        norm: str | Sequence = "batch",
        stack: int = 2,
        decoder_depth: int = 1,
    ) -> None:
        super().__init__()
        self.in_channels, self.out_channels, self.encoded_channels = in_channels, out_channels, features[-1]
        self.stack = stack
        strides = [stack * 2**level for level in range(len(features))]
        self.stride = strides[-1]
        """Height and width must be multiples of this."""
        self.reach = 2 * sum(strides) + decoder_depth * sum(strides[:-1]) + stack + self.stride
        """No output pixel depends on an input pixel further away than this."""

        widths = [in_channels * stack**2, *features]
        self.encoder = nn.ModuleList(_block([narrow, wide, wide], norm) for narrow, wide in pairwise(widths))
        self.decoder = nn.ModuleList(
            _Up(wide, narrow, decoder_depth, norm) for wide, narrow in pairwise(features[::-1])
        )
        self.head = nn.Conv2d(features[0], out_channels * stack**2, 3, padding=1)

    def forward(self, images: Tensor) -> Tensor:
        return self.predict(images).logits

    def predict(self, images: Tensor) -> Prediction:
        x = F.pixel_unshuffle(images, self.stack)
        if self.training:
            x = x.contiguous(memory_format=torch.channels_last)
        skips: list[Tensor] = []
        for level, block in enumerate(self.encoder):
            x = block(F.max_pool2d(x, 2) if level > 0 else x)
            skips.append(x)
        encoded = skips.pop()
        for up in self.decoder:
            x = up(x, skips.pop())
        return Prediction(F.pixel_shuffle(self.head(x), self.stack), encoded, x)


class _Up(nn.Module):
    def __init__(self, wide: int, narrow: int, depth: int, norm: str | Sequence) -> None:
        super().__init__()
        self.narrow = nn.Conv2d(wide, narrow, 1, bias=False)
        self.block = _block([narrow] * (depth + 1), norm)

    def forward(self, coarse: Tensor, skip: Tensor) -> Tensor:
        return self.block(skip + F.interpolate(self.narrow(coarse), scale_factor=2.0))


def _block(widths: Sequence[int], norm: str | Sequence) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in pairwise(widths):
        normalise = get_norm_layer(norm if isinstance(norm, str) else tuple(norm), spatial_dims=2, channels=after)
        layers += [nn.Conv2d(before, after, 3, padding=1, bias=False), normalise, nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)
