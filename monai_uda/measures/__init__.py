"""Measurements: arrays in, numbers out."""

from monai_uda.measures.blobs import convex_blob
from monai_uda.measures.calibre import knudtson
from monai_uda.measures.disc import assess_disc, measure_disc_and_cup
from monai_uda.measures.eye import Measured, measure_eye
from monai_uda.measures.findings import Disc, Findings, ImageKind, Landmarks, findings_of, with_findings
from monai_uda.measures.quality import tree_coverage, vessel_visibility
from monai_uda.measures.ruler import Ruler
from monai_uda.measures.vasculature import measure_vasculature
from monai_uda.measures.vessels import connected_share, mean_width

__all__ = [
    "Disc",
    "Findings",
    "ImageKind",
    "Landmarks",
    "Measured",
    "Ruler",
    "assess_disc",
    "connected_share",
    "convex_blob",
    "findings_of",
    "knudtson",
    "mean_width",
    "measure_disc_and_cup",
    "measure_eye",
    "measure_vasculature",
    "tree_coverage",
    "vessel_visibility",
    "with_findings",
]
