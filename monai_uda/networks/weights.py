"""Weights files: flat state dicts, loaded strictly and without running any code in them."""

from pathlib import Path
from typing import TypeVar

import torch
from torch import nn

from monai_uda.data import write_atomically
from monai_uda.errors import InputError

Network = TypeVar("Network", bound=nn.Module)


def load_weights(network: Network, path: str | Path, device: str | torch.device = "cpu") -> Network:
    """`network` in evaluation mode on `device`, with exactly the weights in the file."""
    if not Path(path).is_file():
        raise InputError("no such weights file", path)
    try:
        stored = torch.load(path, map_location="cpu", weights_only=True)
        shapes = {name: tensor.shape for name, tensor in stored.items()}
    except Exception as error:  # a damaged archive, a pickle that is not weights, a nested checkpoint
        raise InputError("corrupt, or not a flat state dict", path) from error
    expected = {name: tensor.shape for name, tensor in network.state_dict().items()}
    if misfits := [name for name in expected | shapes if expected.get(name) != shapes.get(name)]:
        raise InputError(f"the weights do not fit the network: {len(misfits)} differ, first {misfits[0]}", path)
    if not all(tensor.isfinite().all() for tensor in stored.values()):
        raise InputError("some weights are not finite numbers", path)
    network.load_state_dict(stored)
    return network.to(device).eval()


def save_weights(network: nn.Module, path: Path) -> None:
    weights = {name: tensor.cpu().contiguous() for name, tensor in network.state_dict().items()}
    with write_atomically(path) as partial, partial.open("wb") as file:
        torch.save(weights, file)


def initialise(network: Network, seed: int) -> Network:
    """`network` with random weights that depend only on `seed`."""
    if not isinstance(seed, int) or seed < 0:
        raise InputError(f"seed must be a whole number from 0 up, not {seed!r}")
    torch.manual_seed(seed)
    for module in network.modules():
        if hasattr(module, "reset_parameters"):
            module.reset_parameters()  # type: ignore[operator]
    return network
