"""Lower precision, for a picture on which it is quicker and gives the same masks."""

from collections.abc import Sequence
from functools import cache
from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from monai_uda.networks.onnx_graph import Features, Int8Graph
from monai_uda.networks.runtime import Runner, accelerate, in_onnx_runtime, runs_in_onnx

_ANYWHERE, _WHERE_MARKED = 0.003, 0.04
"""How far the probabilities may differ on average: a little, and a share of their own mean."""


def in_low_precision(network: Any, exact: Runner, image: Tensor, patch: Sequence[int]) -> Runner:
    """A runner for this one (1, C, H, W) `image`: in int8, bfloat16 or, on a GPU, float16. Or else the `exact` one.

    Both run on a `patch` of the image first, and must agree. An image of a few patches is not worth that.
    """
    if image.ndim != 4 or any(length < 2 * side for length, side in zip(image.shape[2:], patch, strict=True)):
        return exact
    lowest, highest = image.aminmax()
    largest = float(max(-lowest, highest))
    low = _lowered(network, exact, image, largest) if 0 < largest < np.inf else None
    if low is None:
        return exact
    trial = _busy_patch(image, patch)
    first, second = exact(trial).sigmoid(), low(trial).sigmoid()
    return low if (first - second).abs().mean() <= _ANYWHERE + _WHERE_MARKED * first.mean() else exact


@cache
def gains_from_int8() -> bool:
    """Whether this CPU multiplies bytes exactly. One without VNNI clips their sums, and would gain little."""
    graph, ones = Int8Graph(1), np.ones((16, 16, 3, 3), np.float32)
    brightest = Features(graph.add("QuantizeLinear", "image", np.float32(1 / 255), np.uint8(0)), np.array([1 / 255]))
    total = graph.convolve(brightest, ones, np.zeros(1), np.ones(16), zero=0).name
    run = in_onnx_runtime(graph.ending_in(graph.add("DequantizeLinear", total, np.float32(1))), threads=1)
    return bool((run(torch.ones(1, 16, 8, 8))[..., 1:-1, 1:-1] == ones[0].sum()).all())


def gains_from_bfloat16(device: torch.device) -> bool:
    """Whether the hardware multiplies in bfloat16. Elsewhere it is emulated, and slower than float32."""
    if device.type == "cuda":
        return torch.cuda.is_bf16_supported(including_emulation=False)
    return device.type == "cpu" and bool(torch.cpu.get_capabilities().get("avx512_bf16"))


def _lowered(network: Any, exact: Runner, image: Tensor, largest: float) -> Runner | None:
    if runs_in_onnx(network):
        return accelerate(network, int8_within=largest) if gains_from_int8() else None
    if not (image.is_cuda or gains_from_bfloat16(image.device)):
        return None

    def run(images: Tensor) -> Tensor:
        with torch.autocast(image.device.type):
            return exact(images).float()

    return run


def _busy_patch(image: Tensor, patch: Sequence[int]) -> Tensor:
    """One with much in it. The very busiest is often a lash or a reflection, which says little of the rest."""
    activity = F.avg_pool2d(image[0, :1, ::8, ::8].abs(), [-(-side // 8) for side in patch])[0]
    place = np.unravel_index(int(activity.flatten().argsort(stable=True)[int(0.85 * activity.numel())]), activity.shape)
    corner = np.minimum(np.multiply(place, patch), np.subtract(image.shape[2:], patch))
    return image[:, :, *(slice(start, start + side) for start, side in zip(corner, patch, strict=True))]
