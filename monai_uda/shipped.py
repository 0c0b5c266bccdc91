"""Where the shipped bundles and overlays are. Light enough for the command line to import at once."""

from collections.abc import Iterable
from pathlib import Path

from monai_uda.errors import InputError

_PACKAGE = Path(__file__).parent
# A wheel holds `bundles/` and `configs/` inside the package; a checkout keeps them beside it.
ROOT = _PACKAGE if (_PACKAGE / "bundles").is_dir() else _PACKAGE.parent

MODELS = {
    "vessels": "retinal_vessel_segmentation",
    "disc-cup": "optic_disc_cup_segmentation",
    "artery-vein": "retinal_artery_vein_segmentation",
}


def find_bundle(model: str | Path) -> Path:
    """The folder of a shipped model's name, or of a bundle that `train` wrote."""
    if isinstance(model, str) and model in MODELS:
        return ROOT / "bundles" / MODELS[model]
    if is_camera_folder(Path(model)):
        raise InputError(f"holds three models, so give one of its folders: {', '.join(MODELS)}", model)
    if not (Path(model) / "configs" / "metadata.json").is_file():
        raise InputError(f"neither a shipped model ({', '.join(MODELS)}) nor a bundle's folder", model)
    return Path(model)


def is_camera_folder(folder: Path) -> bool:
    """Whether it has a bundle for each model, as `adapt` writes them when it is given no model."""
    return all((folder / name / "configs" / "metadata.json").is_file() for name in MODELS)


def expand(models: Iterable[str | Path]) -> list[str | Path]:
    """With a camera's folder replaced by its three bundles."""
    return [
        part
        for model in models
        for part in ([Path(model, name) for name in MODELS] if is_camera_folder(Path(model)) else [model])
    ]


def find_helper(name: str) -> Path:
    """The shipped weights of a helper network. The disc's bundle has them all."""
    return find_bundle("disc-cup") / "models" / f"{name}.pt"


def overlay_names(kind: str) -> list[str]:
    """The shipped overlays of one kind, `methods`, `recipes` or `benchmarks`."""
    return sorted(path.stem for path in (ROOT / "configs" / kind).glob("*.json"))


def find_method(name: str) -> Path:
    if name not in overlay_names("methods"):
        raise InputError(f"unknown method {name!r}: choose from {', '.join(overlay_names('methods'))}")
    return ROOT / "configs" / "methods" / f"{name}.json"


def find_overlay(overlay: str | Path, kind: str = "recipes") -> Path:
    """A config file of the user's, or a shipped one of this kind, by its name or as `configs/KIND/NAME.json`."""
    for path in (Path(overlay), ROOT / overlay, ROOT / "configs" / kind / f"{overlay}.json"):
        if path.is_file():
            return path
    raise InputError(f"no such config file, nor one of the shipped {kind} ({', '.join(overlay_names(kind))})", overlay)
