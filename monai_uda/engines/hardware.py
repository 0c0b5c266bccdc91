"""Devices, precision and the processes of a `torchrun`."""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from datetime import timedelta
from typing import TypeVar

import torch
import torch.distributed as dist

from monai_uda.errors import InputError

Result = TypeVar("Result")

_PATIENCE = timedelta(days=7)
"""A quick machine may wait hours for a slow one's share. One that dies closes its connection, which ends the wait."""


def choose_device(name: str | torch.device | None = None) -> torch.device:
    """The named device or, by default, this process's GPU if there is one."""
    if name is None:
        local_rank = int(os.environ.get("LOCAL_RANK", 0))
        name = f"cuda:{local_rank % torch.cuda.device_count()}" if torch.cuda.is_available() else "cpu"
    if str(name).startswith("mps"):  # it has no float64, and nothing here has run on it
        raise InputError("Apple's MPS is not supported: use the device cpu")
    try:
        return torch.zeros(1, device=name).device
    except (RuntimeError, AssertionError) as error:
        raise InputError(f"device {str(name)!r} is not available here") from error


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """A GPU's default kernels add up in any order, so that no two runs would end with the same weights."""
    if device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)


def local_world_size() -> int:
    """How many of a `torchrun`'s processes share this machine."""
    return int(os.environ.get("LOCAL_WORLD_SIZE", 1))


def usable_cores() -> int:
    """A cluster's scheduler may give a job only some of a machine's."""
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


@contextmanager
def process_group() -> Iterator[None]:
    """Join the other processes for the length of the block, if `torchrun` started several."""
    if int(os.environ.get("WORLD_SIZE", 1)) == 1 or dist.is_initialized():
        yield
        return
    if torch.cuda.is_available():
        torch.cuda.set_device(choose_device())
    a_gpu_each = torch.cuda.device_count() >= local_world_size()  # NCCL cannot share one
    if os.environ.get("OMP_NUM_THREADS") == "1":  # as torchrun sets it, however many cores there are
        torch.set_num_threads(max(usable_cores() // local_world_size(), 1))
    dist.init_process_group(
        "cpu:gloo,cuda:nccl" if a_gpu_each and dist.is_nccl_available() else "gloo", timeout=_PATIENCE
    )
    try:
        yield
    finally:
        dist.destroy_process_group()


def rank_and_world_size() -> tuple[int, int]:
    return (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else (0, 1)


def on_first_process(work: Callable[[], Result]) -> Result:
    """Do it once, and give every process its result, or its refusal."""
    if not dist.is_initialized():
        return work()
    try:
        outcome: list = [work()] if dist.get_rank() == 0 else []
    except (InputError, OSError) as error:
        outcome = [error]
    (result,) = gather(outcome)
    if isinstance(result, Exception):
        raise result
    return result


def gather(items: list) -> list:
    """Every process's `items`, joined, once all processes have got here."""
    if not dist.is_initialized():
        return items
    shares: list = [None] * dist.get_world_size()
    dist.all_gather_object(shares, items)
    return [item for share in shares for item in share]
