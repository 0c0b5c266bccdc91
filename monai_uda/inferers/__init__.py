"""What runs a segmenter: fast sliding windows, test-time augmentation and a bundle's whole pipeline."""

from monai_uda.inferers.eye import Eye, Segmentation
from monai_uda.inferers.patch_average import PatchAverageInferer
from monai_uda.inferers.pipeline import Pipeline, check_distinct, read_eye
from monai_uda.inferers.tta import average_augmented, predict_augmented
from monai_uda.inferers.windows import FastWindowInferer

__all__ = [
    "Eye",
    "FastWindowInferer",
    "PatchAverageInferer",
    "Pipeline",
    "Segmentation",
    "average_augmented",
    "check_distinct",
    "predict_augmented",
    "read_eye",
]
