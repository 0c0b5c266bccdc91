"""A bundle's habit: the few numbers in `inference.json` that suit its masks to one camera and its annotators."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from monai_uda.data.configs import read_file

Habit = dict[str, float]

_ARGUMENTS = {
    "monai_uda.transforms.ResizeToScaled": ("zoom",),
    "monai_uda.transforms.VesselMaskd": ("bias", "widen"),
    "monai_uda.transforms.DivideVesselsd": ("artery_bias",),
    "monai_uda.transforms.ArteryVeinMaskd": ("artery_bias",),
    "monai_uda.transforms.DiscCupMaskd": ("disc_size", "cup_offset"),
}


def read_habit(bundle: Path) -> Habit:
    config = read_file(bundle / "configs" / "inference.json")
    return {name: transform[name] for transform, name in _places(config) if name in transform}


def set_habit(config: dict, habit: Habit) -> None:
    """In place. What the habit does not name goes back to its default."""
    for transform, name in _places(config):
        transform.pop(name, None)
        transform |= {name: habit[name]} if name in habit else {}


def _places(config: dict) -> Iterator[tuple[dict, str]]:
    steps: list[Any] = [*config.get("preprocessing", {}).get("transforms", ()), config.get("make_mask")]
    for transform in (step for step in steps if isinstance(step, dict)):
        yield from ((transform, name) for name in _ARGUMENTS.get(transform.get("_target_", ""), ()))
