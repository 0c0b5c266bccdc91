"""Pages, pictures and plots."""

from monai_uda.report.adaptation_page import Comparison, Section, write_adaptation_page
from monai_uda.report.pictures import (
    as_saved,
    entropy_layer,
    landmark_layer,
    mask_layers,
    overlay,
    retina_picture,
    trunk_layer,
    write_layer,
    write_picture,
)
from monai_uda.report.plots import plot_bland_altman, plot_curve
from monai_uda.report.rendering import render, render_to
from monai_uda.report.results_page import PageRow, write_results_page

__all__ = [
    "Comparison",
    "PageRow",
    "Section",
    "as_saved",
    "entropy_layer",
    "landmark_layer",
    "mask_layers",
    "overlay",
    "plot_bland_altman",
    "plot_curve",
    "render",
    "render_to",
    "retina_picture",
    "trunk_layer",
    "write_adaptation_page",
    "write_layer",
    "write_picture",
    "write_results_page",
]
