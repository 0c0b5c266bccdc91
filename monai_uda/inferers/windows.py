"""Sliding windows that give the same result as one pass over the whole image, with little work to spare."""

import threading
from collections.abc import Iterator
from itertools import pairwise
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from monai.inferers import Inferer
from numpy.typing import ArrayLike
from torch import Tensor

from monai_uda.inferers.runtime import Runner, accelerate
from monai_uda.networks import UNet

BACKGROUND = -20.0
"""The logit of pixels that were skipped."""

_EXPORTING = threading.Lock()
"""PyTorch exports one graph at a time."""
_MIRRORS: list[list[int]] = [[], [3], [2], [2, 3]]


class FastWindowInferer(Inferer):
    """Runs a `UNet` on large windows that overlap by just its receptive field, and keeps their centres.

    Windows start at multiples of the network's stride, so there are no seams to blend. Preprocessing leaves the
    image exactly 0 outside its valid region, and each window shrinks to the part that is not.

    Args:
        window: the largest side of a window's centre.
        mirrors: average the logits of this many mirror images: 1, 2 or 4.
        mirror_pixels: use fewer mirrors where they would come to more pixels than this.
        accelerated: see `accelerate`. Otherwise the network runs as it is.
    """

    def __init__(
        self, window: int = 768, mirrors: int = 1, mirror_pixels: float = float("inf"), accelerated: bool = True
    ) -> None:
        super().__init__()
        self.window, self.mirrors, self.mirror_pixels, self.accelerated = window, mirrors, mirror_pixels, accelerated
        self._made_from: list[Tensor] = []
        self._runner: Runner | None = None

    @torch.no_grad()
    def __call__(self, inputs: Tensor, network: UNet, *args: Any, **kwargs: Any) -> Tensor:  # type: ignore[override]
        height, width = inputs.shape[2:]
        images = F.pad(inputs.as_subclass(Tensor), (0, -width % network.stride, 0, -height % network.stride))
        with _EXPORTING:
            run = self._runner_for(network, images) if self.accelerated else network
        affordable = [n for n in (2, 4) if n <= self.mirrors and n * height * width <= self.mirror_pixels]
        mirrors = _MIRRORS[: max(affordable, default=1)]
        logits = images.new_full((len(images), network.out_channels, *images.shape[2:]), BACKGROUND)
        occupied = (images.cpu().numpy() != 0).any((0, 1))
        for centre, window, centre_in_window in plan_windows(occupied, self.window, network.reach, network.stride):
            seen = images[:, :, *window]
            outputs = [run(seen.flip(axes)).flip(axes) if axes else run(seen) for axes in mirrors]
            mean = outputs[0] if len(outputs) == 1 else torch.stack(outputs).mean(0)
            logits[:, :, *centre] = mean[:, :, *centre_in_window]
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
