"""Adapting trained models to a new camera."""

from pathlib import Path
from typing import Any

from monai_uda.adaptation import Verdict, Verdicts, run_together
from monai_uda.bundle import check_writable, read_config
from monai_uda.data.configs import Overlays, method_overlay, read_overlays
from monai_uda.data.layouts import Folders, as_paths
from monai_uda.engines import process_group
from monai_uda.errors import unwrapped
from monai_uda.shipped import MODELS, find_bundle, is_camera_folder
from monai_uda.workflows.running import CONFIGS, build, run


def adapt(
    model: str | Path | None,
    target: Folders | None,
    output: str | Path,
    *,
    labelled: Folders | None = None,
    method: str | None = None,
    config: Overlays = None,
    **overrides: Any,
) -> Verdict | Verdicts:
    """Fit `model` to the photographs in `target`, and write a complete bundle to `output` with a page beside it.

    The bundle gives new masks if the returned verdict is `accepted`, and otherwise the old ones. The verdict also has a
    `summary`, its `page` and the first `look`.

    Args:
        model: a shipped model's name or a bundle's folder. None or `all` adapts the three shipped models, and an
            earlier such `output` adapts its three. `output` then has a bundle for each, and the verdicts are by name.
        labelled: labelled sets from the same camera, or folders of results with corrected masks.
        method: an overlay in `configs/methods/`, to train with whatever the first look says.
        config: overlays on the bundle's `adapt.json`.
        overrides: keys of that file, such as `epochs`, `epoch_length`, `seed`, `teacher` and `device`.
    """
    overlays = [*([method_overlay(method)] if method else []), *read_overlays(config)]
    given = {"target_dir": as_paths(target), "labelled_dir": as_paths(labelled), "output_dir": Path(output)} | overrides
    shipped = model is None or model == "all"
    if model is not None and not shipped and not is_camera_folder(Path(model)):
        return run(read_config(find_bundle(model), CONFIGS["adaptation"], overlays, given), "adaptation")
    check_writable(Path(output))
    adaptations = {}
    for name in MODELS:
        parser = read_config(
            find_bundle(name if shipped else Path(str(model), name)), CONFIGS["adaptation"], overlays, given
        )
        adaptations[name] = build(parser, "adaptation", "engine")
        adaptations[name].bundle.check_room(Path(output, name))
    with process_group(), unwrapped():
        return run_together(adaptations, Path(output))
