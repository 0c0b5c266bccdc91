"""Segmenting photographs."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch

from monai_uda.bundle import Habit, read_config, read_configs, set_habit
from monai_uda.data.configs import Overlays
from monai_uda.data.layouts import Folders, as_paths
from monai_uda.inferers import Pipeline
from monai_uda.results import Rows
from monai_uda.shipped import MODELS, expand, find_bundle
from monai_uda.workflows.running import CONFIGS, build, run

Models = str | Path | Sequence[str | Path] | None


def find_bundles(models: Models) -> list[Path]:
    names = [models] if isinstance(models, str | Path) else dict.fromkeys(models or MODELS)
    return [find_bundle(name) for name in expand(names)]


def load_pipeline(
    bundle_root: str | Path, device: str | torch.device | None = None, habit: Habit | None = None
) -> Pipeline:
    """A bundle's way from one photograph to an `Eye`: `load_pipeline(bundle)({"image": path})`.

    Args:
        habit: replaces the settings that `adapt` fitted.
    """
    parser = read_config(Path(bundle_root), CONFIGS["inference"], None, {"device": device and str(device)})
    if habit is not None:
        set_habit(parser.get(), habit)
    return build(parser, "inference", "pipeline")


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
        models: shipped models' names, bundles' folders or a folder that `adapt` wrote. By default, every shipped model.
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
