"""Retinal vessel and optic disc segmentation that adapts to a new camera without labels."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from monai_uda.errors import InputError, TrainingDiverged
from monai_uda.reasons import Reason

if TYPE_CHECKING:
    from monai_uda.workflows import Eye, adapt, analyse, benchmark, evaluate, measure, remove, segment, train

__version__ = "0.2.0.dev0"
__all__ = [
    "Eye",
    "InputError",
    "Reason",
    "TrainingDiverged",
    "adapt",
    "analyse",
    "benchmark",
    "evaluate",
    "measure",
    "remove",
    "segment",
    "train",
]


def __getattr__(name: str) -> Any:
    # Importing MONAI takes seconds, and `monai-uda --help` should not wait for it.
    if name in __all__:
        return getattr(import_module("monai_uda.workflows"), name)
    raise AttributeError(f"module 'monai_uda' has no attribute {name!r}")
