"""Adapting a trained model to a new camera."""

from pathlib import Path
from typing import Any

from monai_uda.bundle import read_config
from monai_uda.data.configs import Overlays
from monai_uda.data.layouts import Folders, as_paths
from monai_uda.guard import Verdict
from monai_uda.shipped import find_bundle
from monai_uda.workflows.running import CONFIGS, run


def adapt(
    model: str | Path,
    target: Folders | None,
    output: str | Path,
    *,
    labelled: Folders | None = None,
    config: Overlays = None,
    **overrides: Any,
) -> Verdict:
    """Fit `model` to the photographs in `target`, and write a complete bundle to `output` with a page beside it.

    The bundle has the new weights if the returned verdict is `accepted`, and otherwise the old ones.

    Args:
        labelled: a labelled set from the same camera, of one image or more.
        config: overlays on the bundle's `adapt.json`.
        overrides: keys of that file, such as `epochs`, `epoch_length`, `seed` and `device`.
    """
    places = {"target_dir": as_paths(target), "labelled_dir": as_paths(labelled), "output_dir": Path(output)}
    parser = read_config(find_bundle(model), CONFIGS["adaptation"], config, places | overrides)
    run(parser, "adaptation")
    return parser.get_parsed_content("guard").verdict
