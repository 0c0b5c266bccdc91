"""Judging a trained or an adapted model."""

from monai_uda.guard.checks import Check, Guard
from monai_uda.guard.collapse import find_collapse

__all__ = ["Check", "Guard", "find_collapse"]
