"""Sliding windows that give the same result as one pass over the whole image, with little work to spare."""

import math
import threading
from collections.abc import Callable, Iterator
from functools import partial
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
from monai_uda.inferers.runtime import Runner, accelerate
from monai_uda.networks import UNet

BACKGROUND = -20.0
"""The logit of pixels that were skipped."""

_BATCH_PIXELS = 2**17
_EXPORTING = threading.Lock()
"""PyTorch exports one graph at a time."""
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
        accelerated: run a `UNet` as `accelerate` does, and not as it is.
        skip_zeros: spare a `UNet` the parts that are exactly 0, as our preprocessing leaves all but the retina. They
            get the logit `BACKGROUND`.
    """

    def __init__(
        self,
        window: int = 768,
        *,
        mirrors: int = 1,
        mirror_pixels: float = float("inf"),
        accelerated: bool = True,
        skip_zeros: bool = False,
    ) -> None:
        super().__init__()
        self.window, self.mirrors, self.mirror_pixels, self.accelerated = window, mirrors, mirror_pixels, accelerated
        self.skip_zeros = skip_zeros
        self._made_from: list[Tensor] = []
        self._runner: Runner | None = None

    @torch.no_grad()
    def __call__(self, inputs: Tensor, network: Callable, *args: Any, **kwargs: Any) -> Any:
        if not isinstance(inputs, Tensor) or inputs.ndim < 4:
            raise InputError(f"expected a tensor of shape (B, C, H, W), not {type(inputs).__name__} {np.shape(inputs)}")
        affordable = [n for n in (2, 4) if n <= self.mirrors and n * inputs[0, 0].numel() <= self.mirror_pixels]
        mirrors = _MIRRORS[: max(affordable, default=1)]
        if isinstance(network, UNet):
            logits = self._run_unet(inputs.as_subclass(Tensor).float(), network, mirrors)
            return convert_to_dst_type(logits, inputs, logits.dtype)[0]
        # A small image is not padded out to a large window.
        size = [min(self.window, max(-(-length // 64) * 64, 256)) for length in inputs.shape[2:]]
        run = partial(_mirrored, lambda images: network(images, *args, **kwargs), mirrors)
        return sliding_window_inference(inputs, size, max(1, _BATCH_PIXELS // math.prod(size)), run, mode="gaussian")

    def _run_unet(self, inputs: Tensor, network: UNet, mirrors: list[list[int]]) -> Tensor:
        height, width = inputs.shape[-2:]
        images = F.pad(inputs, (0, -width % network.stride, 0, -height % network.stride))
        network.check_shape(images)
        with _EXPORTING:
            run = self._runner_for(network, images) if self.accelerated else network
        logits = images.new_full((len(images), network.out_channels, *images.shape[2:]), BACKGROUND)
        occupied = (images.cpu().numpy() != 0).any((0, 1)) if self.skip_zeros else np.ones(images.shape[2:], bool)
        for centre, window, centre_in_window in plan_windows(occupied, self.window, network.reach, network.stride):
            logits[:, :, *centre] = _mirrored(run, mirrors, images[:, :, *window])[:, :, *centre_in_window]
        return logits[:, :, :height, :width]

    def _runner_for(self, network: UNet, images: Tensor) -> Runner:
        weights = list(network.state_dict().values())
        unchanged = len(weights) == len(self._made_from) and all(
            new.device == old.device and torch.equal(new, old)
            for new, old in zip(weights, self._made_from, strict=True)
        )
        if self._runner is None or not unchanged:
            self._runner = accelerate(network, images[:1, :, : network.stride, : network.stride])
            self._made_from = [tensor.clone() for tensor in weights]
        return self._runner


def _mirrored(run: Callable, mirrors: list[list[int]], images: Tensor) -> Any:
    outputs = [run(images.flip(axes)).flip(axes) if axes else run(images) for axes in mirrors]
    return outputs[0] if len(outputs) == 1 else torch.stack(outputs).mean(0)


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
