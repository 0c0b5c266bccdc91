"""Ignite handlers, for what a run writes: results, scores, checkpoints and a new bundle."""

from monai_uda.handlers.bundle_writer import BundleWriter
from monai_uda.handlers.checkpoint import Checkpointer
from monai_uda.handlers.collapse import CollapseWarning
from monai_uda.handlers.progress import ProgressBar, TensorBoardLog
from monai_uda.handlers.results import ResultsWriter
from monai_uda.handlers.scoring import ArteryVeinScorer, DiscCupScorer, VesselScorer
from monai_uda.handlers.validation import ValidationLoss

__all__ = [
    "ArteryVeinScorer",
    "BundleWriter",
    "Checkpointer",
    "CollapseWarning",
    "DiscCupScorer",
    "ProgressBar",
    "ResultsWriter",
    "TensorBoardLog",
    "ValidationLoss",
    "VesselScorer",
]
