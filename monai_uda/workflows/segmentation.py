"""Segmenting photographs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from monai_uda.bundle import read_config, read_configs
from monai_uda.data.configs import Overlays
from monai_uda.data.layouts import Folders, as_paths
from monai_uda.inferers import Pipeline
from monai_uda.results import Rows
from monai_uda.shipped import MODELS, find_bundle
from monai_uda.workflows.running import CONFIGS, build, run

Models = str | Path | Sequence[str | Path] | None


def find_bundles(models: Models) -> list[Path]:
    return [
        find_bundle(name) for name in ([models] if isinstance(models, str | Path) else dict.fromkeys(models or MODELS))
    ]


def load_pipeline(bundle_root: str | Path, device: str | torch.device | None = None) -> Pipeline:
    """A bundle's way from one photograph to an `Eye`: `load_pipeline(bundle)({"image": path})`."""
    overrides = {"device": device and str(device)}
    return build(read_config(Path(bundle_root), CONFIGS["inference"], None, overrides), "inference", "pipeline")


def segment(
    inputs: Folders,
    output: str | Path,
    models: Models = None,
    *,
    config: Overlays = None,
    **overrides: Any,
) -> list[dict]:
    """Add the inputs to the study in `output`, with masks, overlays, `results.csv` and `report.html`.

    Returns the table's rows for these inputs. An image that cannot be segmented has the reason as its `status`, and
    the others go on.

    Args:
        inputs: photographs, and folders of them.
        models: shipped models' names or bundles' folders. By default, every shipped model.
        config: overlays on each bundle's `inference.json`.
        overrides: keys of that file, such as `device`, `scale`, `valid_dir`, `manifest`, `min_quality` and
            `save_probabilities`.
    """
    return list(segment_lazily(inputs, output, models, config, overrides))


def segment_lazily(inputs: Folders, output: str | Path, models: Models, config: Overlays, overrides: dict) -> Rows:
    places = {"dataset_dir": as_paths(inputs), "output_dir": Path(output)}
    first, *others = read_configs(find_bundles(models), CONFIGS["inference"], config, places | overrides)
    # One engine runs every bundle's pipeline, so that each photograph is read once and gets one row.
    pipelines = [build(parser, "inference", "pipeline") for parser in (first, *others)]
    first["evaluator#pipelines"] = pipelines
    return run(first, "inference")
