"""Sliding windows that give the same result as one pass over the whole image, with little work to spare."""

import math
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import pairwise
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from monai.inferers import Inferer, sliding_window_inference
from monai.utils import convert_to_dst_type
from numpy.typing import ArrayLike
from torch import Tensor

from monai_uda.errors import InputError
from monai_uda.networks import UNet
from monai_uda.networks.precision import in_low_precision
from monai_uda.networks.runtime import accelerate

BACKGROUND = -20.0
"""The logit of pixels that were skipped."""

_BATCH_PIXELS = 2**17
_TRIAL = 128
"""The side of the patch on which low precision is tried."""
_NEAR = 96
"""What lies further away changes a logit by less than int8 does."""
_MIRRORS: list[list[int]] = [[], [3], [2], [2, 3]]


class FastWindowInferer(Inferer):
    """Sliding-window inference, from (B, C, H, W) to (B, regions, H, W).

    Our `UNet` runs on large windows that overlap by just its receptive field and start at multiples of its stride,
    so the result equals one pass over the whole image. Any other network or function, in 2-D or 3-D, goes through
    MONAI's `sliding_window_inference`, with a quarter's overlap and Gaussian blending.

    >>> network, images = UNet(1, 1, features=(8, 16)).eval(), torch.rand(1, 1, 200, 300)
    >>> torch.allclose(FastWindowInferer(window=64)(images, network), network(images), atol=1e-4)
    True

    Args:
        window: the largest side of a window's centre for a `UNet`, and otherwise the window's side. A network with
            instance or group normalisation needs the size that it was trained on.
        mirrors: average the logits of this many mirror images: 1, 2 or 4.
        mirror_pixels: use fewer mirrors where they would come to more pixels than this.
        accelerated: run a `UNet` with its normalisation folded in, and on a CPU in ONNX Runtime.
        skip_zeros: spare a `UNet` the parts that are exactly 0, as our preprocessing leaves all but the retina. They
            get the logit `BACKGROUND`.
        low_precision: use int8 or 16-bit floats where the hardware gains from them, and a trial on a patch of the
            image gives the same answer. Windows are then twice as wide, and overlap less.
    """

    def __init__(
        self,
        window: int = 768,
        *,
        mirrors: int = 1,
        mirror_pixels: float = float("inf"),
        accelerated: bool = True,
        skip_zeros: bool = False,
        low_precision: bool = False,
    ) -> None:
        super().__init__()
        self.window, self.mirrors, self.mirror_pixels, self.accelerated = window, mirrors, mirror_pixels, accelerated
        self.skip_zeros, self.low_precision = skip_zeros, low_precision

    @torch.no_grad()
    def __call__(self, inputs: Tensor, network: Callable, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(inputs, Tensor) or inputs.ndim < 4:
            raise InputError(f"expected a tensor of shape (B, C, H, W), not {type(inputs).__name__} {np.shape(inputs)}")
        if len(inputs) > 1 and (self.skip_zeros or self.low_precision):  # so that neither depends on the other images
            return torch.cat(
                [self(inputs[index : index + 1], network, *args, **kwargs) for index in range(len(inputs))]
            )
        affordable = [n for n in (2, 4) if n <= self.mirrors and n * inputs[0, 0].numel() <= self.mirror_pixels]
        mirrors = _MIRRORS[: max(affordable, default=1)]
        if isinstance(network, UNet):
            logits = self._run_unet(inputs.as_subclass(Tensor).float(), network, mirrors)
            return convert_to_dst_type(logits, inputs, logits.dtype)[0]
        # A small image is not padded out to a large window.
        size = [min(self.window, max(-(-length // 64) * 64, 256)) for length in inputs.shape[2:]]
        run: Callable = lambda images: network(images, *args, **kwargs)  # noqa: E731
        run = partial(_mirrored, in_low_precision(network, run, inputs, size) if self.low_precision else run, mirrors)
        return sliding_window_inference(inputs, size, max(1, _BATCH_PIXELS // math.prod(size)), run, mode="gaussian")

    def _run_unet(self, images: Tensor, network: UNet, mirrors: list[list[int]]) -> Tensor:
        stride = network.stride
        network.check_shape(_padded(images[:, :, :1, :1], stride))
        run = exact = accelerate(network) if self.accelerated else network
        if self.low_precision:
            run = in_low_precision(network, exact, images, [-(-_TRIAL // stride) * stride] * 2)
        side, reach = (self.window, network.reach) if run is exact else (2 * self.window, min(network.reach, _NEAR))
        logits = images.new_full((len(images), network.out_channels, *images.shape[2:]), BACKGROUND)
        occupied = (
            np.asarray((images.cpu().numpy() != 0).any((0, 1))) if self.skip_zeros else np.ones(images.shape[2:], bool)
        )
        for centre, window, centre_in_window in plan_windows(occupied, side, reach, stride):
            seen = images[:, :, *window]
            found = _mirrored(run, mirrors, _padded(seen, stride))[:, :, : seen.shape[2], : seen.shape[3]]
            logits[:, :, *centre] = found[:, :, *centre_in_window]
        return logits


def _padded(images: Tensor, stride: int) -> Tensor:
    return F.pad(images, (0, -images.shape[3] % stride, 0, -images.shape[2] % stride))


def _mirrored(run: Callable, mirrors: list[list[int]], images: Tensor) -> Any:
    if len(mirrors) == 1:
        return run(images)
    views = [images.flip(axes) for axes in mirrors]
    # A GPU wants one large batch, and a CPU one image that fits its cache.
    outputs = run(torch.cat(views)).chunk(len(views)) if images.is_cuda else map(run, views)
    return reduce(Tensor.add_, (output.flip(axes) for output, axes in zip(outputs, mirrors, strict=True))).div_(
        len(views)
    )


Box = tuple[slice, ...]


def plan_windows(occupied: np.ndarray, side: int, reach: int, stride: int) -> Iterator[tuple[Box, Box, Box]]:
    """Centres that cover every occupied pixel once, each with its window and its place in that window."""
    margin = -(-reach // stride) * stride
    for rows in _divide(occupied.any(1), side, stride):
        for columns in _divide(occupied[rows].any(0), side, stride):
            for part in _divide(occupied[rows, columns].any(1), len(occupied), stride):
                centre = slice(rows.start + part.start, rows.start + part.stop), columns
                window = tuple(slice(max(axis.start - margin, 0), axis.stop + margin) for axis in centre)
                pairs = zip(centre, window, strict=True)
                yield centre, window, tuple(slice(c.start - w.start, c.stop - w.start) for c, w in pairs)


def _divide(occupied: ArrayLike, side: int, stride: int) -> list[slice]:
    """The stretch from the first occupied place to the last, in near-equal parts of whole strides."""
    if not (places := np.flatnonzero(occupied)).size:
        return []
    first, end = places[0] // stride, places[-1] // stride + 1
    parts = -(-(end - first) // max(side // stride, 1))
    return [slice(stride * a, stride * b) for a, b in pairwise(np.linspace(first, end, parts + 1).astype(int).tolist())]
