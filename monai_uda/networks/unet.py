"""The UNet that every task uses."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from monai.networks.layers import get_norm_layer
from torch import Tensor, nn

from monai_uda.errors import InputError


class Prediction(NamedTuple):
    """A network's output at the places where methods act on it."""

    logits: Tensor
    encoded: Tensor
    decoded: Tensor
    """What the last convolution takes."""


class UNet(nn.Module):
    """A UNet from (B, C, H, W) to (B, regions, H, W) logits. Regions may overlap, as a disc and its cup do.

    It first stacks each `stack` × `stack` block of pixels into channels, and unstacks its output at the end. That
    loses nothing, and spares the convolutions at full resolution that dominate an ordinary UNet's time on a CPU.
    Skip connections are added, not concatenated.

    >>> network = UNet(in_channels=1, out_channels=1, features=(8, 16))
    >>> network(torch.zeros(1, 1, 32, 48)).shape
    torch.Size([1, 1, 32, 48])

    Args:
        features: the width of each level, from the finest to the coarsest.
        norm: a name in MONAI's `Norm` factory, or a (name, arguments) pair. Ours are `transfer` and `domain`.
        stack: the side of a stacked block. 1 gives an ordinary UNet.
        decoder_depth: convolutions at each level of the decoder. The encoder has two.
    """

    head_gives_logits = True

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
        if not torch.jit.is_scripting() and not torch.jit.is_tracing():
            self.check_shape(images)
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

    @torch.jit.unused
    def check_shape(self, images: Tensor) -> None:
        if torch.compiler.is_compiling():
            return
        if images.ndim != 4 or images.shape[1] != self.in_channels or any(n % self.stride for n in images.shape[2:]):
            wanted = f"(B, {self.in_channels}, H, W), with H and W multiples of {self.stride}"
            raise InputError(f"expected a batch of shape {wanted}, not {tuple(images.shape)}")


class TransNormUNet(UNet):
    """The segmenter of Feng et al. 2021: a `UNet` with a `TransNorm` after each convolution.

    In training, a batch of (2 B, C, H, W) is B source images and then B target images. In evaluation every image is
    a target image. It gives (batch, `out_channels`, H, W) logits.

    >>> source, target = torch.rand(2, 4, 1, 64, 64)
    >>> TransNormUNet(1, 1)(torch.cat([source, target])).shape
    torch.Size([8, 1, 64, 64])

    Args:
        transnorm: `TransNorm`'s arguments, such as `shared_affine`.
    """

    def __init__(
        self,
        in_channels: int = 1,
        out_channels: int = 1,
        features: Sequence[int] = (32, 64, 80, 96),
        *,
        stack: int = 2,
        decoder_depth: int = 1,
        **transnorm: Any,
    ) -> None:
        super().__init__(in_channels, out_channels, features, ("transfer", transnorm), stack, decoder_depth)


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
        normalise = norm_layer(norm, after)
        layers += [nn.Conv2d(before, after, 3, padding=1, bias=False), normalise, nn.ReLU(inplace=True)]
    return nn.Sequential(*layers)


def norm_layer(norm: str | Sequence, channels: int) -> nn.Module:
    """A config gives a name with its arguments as a list, where MONAI takes a tuple."""
    return get_norm_layer(norm if isinstance(norm, str) else tuple(norm), spatial_dims=2, channels=channels)


def stride_of(network: nn.Module) -> int:
    """What its input's sides must be multiples of. Another network's inferer pads them by itself."""
    return network.stride if isinstance(network, UNet) else 1
