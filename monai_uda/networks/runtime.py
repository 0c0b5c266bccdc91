"""The quickest way to run a network on its device. Nothing is stored, so nothing can go stale."""

import math
import os
import sys
import threading
from collections.abc import Callable
from functools import cache
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np
import onnxruntime
import torch
from torch import Tensor, nn

from monai_uda.networks.folding import fold_normalisation
from monai_uda.networks.onnx_graph import FloatGraph, Int8Graph, has_onnx_graph

Runner = Callable[[Tensor], Tensor]

_MADE: WeakKeyDictionary[nn.Module, tuple[list[Tensor], dict[Any, Runner]]] = WeakKeyDictionary()
"""For each network, a copy of its weights and the runners that were made from them."""
_MAKING = threading.Lock()
if sys.platform == "linux":  # a process that was forked while another thread held it would wait for ever
    os.register_at_fork(before=_MAKING.acquire, after_in_parent=_MAKING.release, after_in_child=_MAKING.release)


def accelerate(network: nn.Module, int8_within: float | None = None) -> Runner:
    """`network` as its weights are now: in ONNX Runtime on a CPU if it is our `UNet`, and otherwise in PyTorch.

    Args:
        int8_within: run the graph in int8, for images whose values are no further than this from 0.
    """
    weights = list(network.state_dict().values())
    largest = int8_within and 2.0 ** math.ceil(math.log2(int8_within) - 0.1)  # few graphs, and a little clipping
    with _MAKING:
        made_from, runners = _MADE.get(network, ([], {}))
        if len(weights) != len(made_from) or not all(map(_is_same, weights, made_from)):
            _, runners = _MADE[network] = [tensor.clone() for tensor in weights], {}
        # A forked process has none of its parent's threads, so it must never use or drop a session that had several.
        if (key := (largest, torch.get_num_threads())) not in runners:
            runners[key] = _runner(network, largest)
        return runners[key]


def runs_in_onnx(network: Any) -> bool:
    return has_onnx_graph(network) and network.head.weight.device.type == "cpu"


def _is_same(new: Tensor, old: Tensor) -> bool:
    return new.device == old.device and torch.equal(new, old)


def _runner(network: nn.Module, int8_within: float | None) -> Runner:
    if runs_in_onnx(network):
        return in_onnx_runtime(
            (Int8Graph(int8_within) if int8_within else FloatGraph()).of(network), torch.get_num_threads()
        )
    folded = fold_normalisation(network).requires_grad_(False)
    return lambda images: folded(images.contiguous(memory_format=torch.channels_last))


def in_onnx_runtime(graph: bytes, threads: int) -> Runner:
    _set_up_onnx_runtime()
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = threads
    options.enable_mem_pattern = False  # it keeps a plan for every window shape that it has seen
    options.add_session_config_entry("session.intra_op.allow_spinning", "0")  # reading and writing need the cores too
    options.add_session_config_entry("session.use_env_allocators", "1")
    session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])
    return lambda images: torch.from_numpy(session.run(None, {"image": np.ascontiguousarray(images)})[0])


@cache
def _set_up_onnx_runtime() -> None:
    """Our sessions share one pool of memory. Each would otherwise keep the most that it has ever needed."""
    onnxruntime.disable_telemetry_events()
    arena = onnxruntime.OrtAllocatorType.ORT_ARENA_ALLOCATOR
    onnxruntime.create_and_register_allocator(
        onnxruntime.OrtMemoryInfo("Cpu", arena, 0, onnxruntime.OrtMemType.DEFAULT), None
    )
