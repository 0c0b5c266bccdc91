"""A `UNet` as an ONNX graph, in float32 or in int8. It is written straight from the weights, in milliseconds."""

from typing import Any, NamedTuple

import numpy as np
from torch import nn

from monai_uda.networks import onnx_messages
from monai_uda.networks.domain_norm import DomainNorm
from monai_uda.networks.folding import scale_and_shift
from monai_uda.networks.unet import UNet

_FINEST_SIGMAS, _SIGMAS = 12, 8
"""How far above its mean a channel may go before it is clipped. At the finest level, vessels are rare and strong."""
_LOGIT_STEP = 0.125
_LANES = 16
"""ONNX Runtime's int8 convolution is several times quicker for whole groups of this many outputs."""
_ONE = np.float32(1)


class Features(NamedTuple):
    """A tensor in the graph. In int8, a channel's value is its `step` times its number less `zero`."""

    name: str
    step: np.ndarray = np.ones(1)
    zero: int = 0


def has_onnx_graph(network: nn.Module) -> bool:
    """Whether it is wired as `UNet` is, with normalisation that does not depend on the picture."""
    if not isinstance(network, UNet) or type(network).forward is not UNet.forward:
        return False
    blocks = [module for module in network.modules() if isinstance(module, nn.Sequential)]
    return type(network).predict is UNet.predict and all(
        isinstance(norm, nn.BatchNorm2d | DomainNorm) and getattr(norm, "running_var", None) is not None
        for block in blocks
        for norm in [*block][1::3]
    )


class FloatGraph:
    """From `image`, (B, C, H, W), to logits."""

    def __init__(self) -> None:
        self.nodes: list[Any] = []
        self.constants: list[Any] = []

    def of(self, network: Any) -> bytes:
        x, skips = self.stack(network.in_channels, network.stack), []
        for level, block in enumerate(network.encoder):
            if level:
                x = x._replace(name=self.add("MaxPool", x.name, kernel_shape=[2, 2], strides=[2, 2]))
            skips.append(x := self.block(x, block, finest=not level))
        skips.pop()
        for up in network.decoder:
            x = self.block(self.join(x, _array(up.narrow.weight), skips.pop()), up.block, finest=not skips)
        logits = self.head(x, _array(network.head.weight), _array(network.head.bias))
        return self.ending_in(self.add("DepthToSpace", logits, blocksize=network.stack, mode="CRD"))

    def add(self, operator: str, *inputs: Any, **attributes: Any) -> str:
        """A node, by the name of its output. An input that is not a name becomes a constant."""
        names = [value if isinstance(value, str) else self._constant(value) for value in inputs]
        self.nodes.append(onnx_messages.node(operator, names, output := f"node{len(self.nodes)}", **attributes))
        return output

    def ending_in(self, output: str) -> bytes:
        return onnx_messages.model(self.nodes, self.constants, output)

    def stack(self, channels: int, side: int) -> Features:
        in_torch_order = np.arange(channels * side**2).reshape(-1, channels).T.ravel()
        return Features(self.add("Gather", self.add("SpaceToDepth", "image", blocksize=side), in_torch_order, axis=1))

    def block(self, x: Features, block: nn.Sequential, finest: bool) -> Features:
        layers: list[Any] = [*block]
        for convolution, norm in zip(layers[::3], layers[1::3], strict=True):
            scale, shift = map(_array, scale_and_shift(norm))
            mean, variance = (np.atleast_2d(_array(each))[-1] for each in (norm.running_mean, norm.running_var))
            highest = shift + scale * mean + (_FINEST_SIGMAS if finest else _SIGMAS) * abs(scale) * np.sqrt(variance)
            x = self.rectified(x, _array(convolution.weight) * scale[:, None, None, None], shift, highest)
        return x

    def rectified(self, x: Features, weights: np.ndarray, bias: np.ndarray, highest: np.ndarray) -> Features:
        return Features(self.add("Relu", self.head(x, weights, bias)))

    def join(self, coarse: Features, weights: np.ndarray, skip: Features) -> Features:
        narrowed, twice = self.add("Conv", coarse.name, weights), np.array([1, 1, 2, 2], np.float32)
        nearest = {"coordinate_transformation_mode": "asymmetric", "nearest_mode": "floor"}
        return Features(self.add("Add", skip.name, self.add("Resize", narrowed, "", twice, **nearest)))

    def head(self, x: Features, weights: np.ndarray, bias: np.ndarray) -> str:
        return self.add("Conv", x.name, weights, bias, pads=[1] * 4)

    def _constant(self, value: Any) -> str:
        self.constants.append(onnx_messages.constant(name := f"constant{len(self.constants)}", np.asarray(value)))
        return name


class Int8Graph(FloatGraph):
    """The same in whole numbers, for images within `largest` of 0.

    Each channel's range comes from the statistics that its normalisation kept, so no picture is needed to calibrate it.
    """

    def __init__(self, largest: float) -> None:
        super().__init__()
        self.largest = largest

    def stack(self, channels: int, side: int) -> Features:
        step = np.float32(self.largest / 127)
        stacked = super().stack(channels, side).name
        return Features(self.add("QuantizeLinear", stacked, step, np.uint8(128)), np.array([step]), 128)

    def rectified(self, x: Features, weights: np.ndarray, bias: np.ndarray, highest: np.ndarray) -> Features:
        return self.convolve(x, weights, bias, np.maximum(highest, 1e-3) / 255, zero=0)  # clipping at 0 is the ReLU

    def join(self, coarse: Features, weights: np.ndarray, skip: Features) -> Features:
        narrowed = self.convolve(coarse, weights, np.zeros(1), skip.step, zero=128)
        # With the channels last, doubling is two copies, and ten times as quick as Resize.
        fine, wider = (self.add("Transpose", part.name, perm=[0, 2, 3, 1]) for part in (skip, narrowed))
        rows = self.add("Reshape", self.add("Concat", wider, wider, axis=3), np.array([0, 0, -1]))
        doubled = self.add("Reshape", self.add("Concat", rows, rows, axis=2), self.add("Shape", fine))
        step, zero = np.float32(1.25), 64  # room for the sum, which may be negative
        addends = fine, _ONE, np.uint8(skip.zero), doubled, _ONE, np.uint8(narrowed.zero)
        total = self.add("QLinearAdd", *addends, step, np.uint8(zero), domain="com.microsoft")
        return Features(self.add("Transpose", total, perm=[0, 3, 1, 2]), step * skip.step, zero)

    def head(self, x: Features, weights: np.ndarray, bias: np.ndarray) -> str:
        count, step = len(weights), np.float32(_LOGIT_STEP)
        lanes = np.arange(count + -count % _LANES) % count
        # Half a step off, so that no logit is exactly on the threshold.
        levels = self.convolve(x, weights[lanes], bias[lanes] - step / 2, np.full(len(lanes), step), zero=128)
        kept = self.add("Slice", levels.name, np.array([0]), np.array([count]), np.array([1]))
        return self.add("Add", self.add("DequantizeLinear", kept, step, np.uint8(128)), step / 2)

    def convolve(self, x: Features, weights: np.ndarray, bias: np.ndarray, step: np.ndarray, zero: int) -> Features:
        weights = weights * x.step[:, None, None] / step[:, None, None, None]
        unit = (np.maximum(abs(weights).max((1, 2, 3)), 1e-4) / 127).astype(np.float32)
        # Neighbouring pixels are alike, so each rounding error is passed on to the kernel's next weight.
        totals = np.rint((weights / unit[:, None, None, None]).reshape(*weights.shape[:2], -1).cumsum(2))
        levels = np.diff(totals, prepend=0).clip(-127, 127).astype(np.int8).reshape(weights.shape)
        offsets = np.rint(bias / step / unit).clip(-(2**30), 2**30).astype(np.int32)
        inputs = x.name, _ONE, np.uint8(x.zero), levels, unit, np.zeros(len(unit), np.int8), _ONE, np.uint8(zero)
        return Features(self.add("QLinearConv", *inputs, offsets, pads=[weights.shape[2] // 2] * 4), step, zero)


def _array(tensor: Any) -> np.ndarray:
    return tensor.detach().cpu().float().numpy()
