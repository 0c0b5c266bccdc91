"""Thin calls that run a bundle: the Python interface, and what the command line calls."""

from monai_uda.inferers import Eye
from monai_uda.workflows.adaptation import adapt
from monai_uda.workflows.analysis import analyse
from monai_uda.workflows.benchmarking import benchmark
from monai_uda.workflows.evaluation import evaluate
from monai_uda.workflows.measuring import measure, remove
from monai_uda.workflows.running import fingerprint, hash_weights, launch, own_folder, running_config
from monai_uda.workflows.segmentation import load_pipeline, segment
from monai_uda.workflows.training import train

__all__ = [
    "Eye",
    "adapt",
    "analyse",
    "benchmark",
    "evaluate",
    "fingerprint",
    "hash_weights",
    "launch",
    "load_pipeline",
    "measure",
    "own_folder",
    "remove",
    "running_config",
    "segment",
    "train",
]
