"""Scoring a model."""

from pathlib import Path
from typing import Any

from monai_uda.bundle import read_config
from monai_uda.data.configs import Overlays
from monai_uda.shipped import find_bundle
from monai_uda.workflows.running import CONFIGS, run


def evaluate(
    model: str | Path,
    dataset: str | Path,
    output: str | Path | None = None,
    *,
    config: Overlays = None,
    **overrides: Any,
) -> dict[str, float]:
    """The scores of `model`, exactly as `segment` runs it, on a labelled set: on its test split, if it has one.

    Args:
        output: a folder for `metrics.json`, `per_image.csv` and the plots.
        config: overlays on the bundle's `inference.json` and `evaluate.json`.
        overrides: keys of those files, such as `split`, `scale` and `device`.
    """
    places = {"dataset_dir": Path(dataset), "output_dir": Path(output) if output else None}
    return run(read_config(find_bundle(model), CONFIGS["evaluation"], config, places | overrides), "evaluation")
