"""Training a new bundle."""

from pathlib import Path
from typing import Any

from monai_uda.bundle import read_config
from monai_uda.data.configs import Overlays, method_overlay, read_file, read_overlays
from monai_uda.data.layouts import Folders, as_paths
from monai_uda.shipped import find_bundle
from monai_uda.workflows.running import CONFIGS, run


def train(
    model: str | Path,
    source: Folders,
    output: str | Path,
    *,
    target: Folders | None = None,
    method: str | None = None,
    config: Overlays = None,
    **overrides: Any,
) -> Path:
    """Train `model`'s segmenter from random weights, and write a complete new bundle to `output`.

    The same call resumes a run that was killed.

    Args:
        model: a shipped model's name or a bundle's folder, whose configs and helper networks are used.
        source: one or more labelled sets.
        target: unlabelled images from the camera to adapt to.
        method: an overlay in `configs/methods/`, or several joined by `+`. By default `source-only` or, with a
            target, a recipe's `paper_method` or else the bundle's `default_method`.
        config: overlays on the bundle's `train.json`, which are applied after the method's.
        overrides: keys of that file, such as `epochs`, `epoch_length`, `seed`, `split` and `device`.
    """
    bundle = find_bundle(model)
    overlays = read_overlays(config)
    if target and not method and not any(overlay.keys() & {"method", "paper_method"} for overlay in overlays):
        method = read_file(bundle / "configs" / "metadata.json").get("default_method")
    overlays[:0] = [method_overlay(method)] if method else []
    places = {"dataset_dir": as_paths(source), "target_dir": as_paths(target), "output_dir": Path(output)}
    run(read_config(bundle, CONFIGS["training"], overlays, places | overrides), "training")
    return Path(output)
