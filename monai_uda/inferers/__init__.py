"""What runs a segmenter: fast sliding windows, averaged views and a bundle's whole pipeline."""

from monai_uda.inferers.edge_prior import EdgePrior
from monai_uda.inferers.eye import Eye, Segmentation
from monai_uda.inferers.patch_average import PatchAverageInferer
from monai_uda.inferers.pipeline import Pipeline, check_distinct, read_eye
from monai_uda.inferers.views import average_views, predict_view
from monai_uda.inferers.windows import FastWindowInferer

__all__ = [
    "EdgePrior",
    "Eye",
    "FastWindowInferer",
    "PatchAverageInferer",
    "Pipeline",
    "Segmentation",
    "average_views",
    "check_distinct",
    "predict_view",
    "read_eye",
]
