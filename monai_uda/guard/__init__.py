"""Judging an adapted model, with or without labels."""

from monai_uda.guard.anatomy import ArteryVeinAnatomy, DiscAnatomy, VesselAnatomy
from monai_uda.guard.collapse import find_collapse
from monai_uda.guard.evidence import Evidence, compare
from monai_uda.guard.held_out import HeldOutSplit, divide_images
from monai_uda.guard.verdict import Check, Verdict, judge

__all__ = [
    "ArteryVeinAnatomy",
    "Check",
    "DiscAnatomy",
    "Evidence",
    "HeldOutSplit",
    "Verdict",
    "VesselAnatomy",
    "compare",
    "divide_images",
    "find_collapse",
    "judge",
]
