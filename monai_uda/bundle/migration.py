"""From a bundle that an earlier release wrote to today's format. Its files are never changed."""

from pathlib import Path
from typing import Any

from monai.bundle import ConfigParser

from monai_uda.data import file_hash
from monai_uda.data.configs import read_file
from monai_uda.data.versions import stored_version
from monai_uda.shipped import MODELS, find_bundle

FORMAT_VERSION = 2
METADATA, WEIGHTS = Path("configs", "metadata.json"), Path("models", "model.pt")

_SURVEY_1 = "93cd0cd293f2428ded2cda95679c7a9060d3d6b2bc7d7604d397b6f2cbef0c0c"
_WEIGHTS_1 = {
    "vessels": ["1577b1b7e0759963b304249fcdeada6cf4010fc3fc5522dbe99a84c7d16e43e2"],
    "artery-vein": ["f61af9e4628ffb102ba95687650f0fb52708a29ca417d8d6839219af238073e9"],
    "disc-cup": [
        "9de6e2c08ab31e9b0cc1bb63446da32f4a43e7c7e8588d1064f57f5515022af4",
        "6563f271d122b1c5fcf9b444800d208a97ccbff614968daa7972bd3229d76a25",
    ],
}
"""The hashes of release 0.1.0's other weights files."""
_OWN_SURVEY = "$@bundle_root + '/models/survey.pt'"
_NEW_NAMES = {
    f"monai_uda.transforms.{old}{form}": f"monai_uda.transforms.{new}{form}"
    for old, new in {"Greyscale": "Grayscale", "NormaliseGreyscale": "NormalizeGrayscale"}.items()
    for form in ("", "d")
}
_NEW_STEPS = {"disc_cup": ["find_vessels", "find_landmarks"], "artery_vein": ["find_vessels"]}
_NEW_NETWORKS = {"find_vessels": ["vessels"], "find_landmarks": ["vessel_finder", "colour_finder"]}
_KEPT_IN_ADAPT = ("target_dir", "labelled_dir", "output_dir", "device", "seed", "epochs", "epoch_length", "amp")


def read_stored(path: Path) -> dict:
    """One of a bundle's configs. Version 1 adapted in another way, so it gets today's, with its own length and seed."""
    config = read_file(path)
    if "division" not in config:
        return config
    model = read_file(path.with_name("inference.json"))["pipeline"]["mask_format"]["name"].replace("_", "-")
    return read_file(find_bundle(model) / "configs" / path.name) | {k: config[k] for k in _KEPT_IN_ADAPT if k in config}


def migrate_config(config: dict, bundle: Path) -> None:
    """Bring the merged configs of a stored bundle up to date, in place. Doing it twice changes nothing.

    Version 1 had no vessel map before the disc or the arteries, and a helper that knew no frames. It borrows the
    shipped helper networks, and keeps its own segmenter and preprocessing.
    """
    config |= _renamed(config, _NEW_NAMES)  # whatever the bundle's version, as a user's overlay may be older
    if "division" in config:  # MONAI's runner read the file, and has merged its user's keys into it
        as_run = ConfigParser(read_file(path := bundle / "configs" / "adapt.json"))
        as_run.parse()  # which rewrites macros and references, as the runner's has
        stored = as_run.get()
        given = {key: value for key, value in config.items() if key not in stored or value != stored[key]}
        config.clear()
        config |= read_stored(path) | given
    if stored_version(read_file(bundle / METADATA), FORMAT_VERSION, bundle) == FORMAT_VERSION:
        return
    config.setdefault("engine", "@train#trainer" if "train" in config else "@evaluator")
    if config.get("inferer", {}).get("_target_") == "monai_uda.inferers.FastWindowInferer":
        config["inferer"] = {"skip_zeros": True, "low_precision": True} | config["inferer"]
    if config.get("survey", {}).get("path") == _OWN_SURVEY and file_hash(bundle / "models/survey.pt") == _SURVEY_1:
        config["survey"]["path"] = _shipped("survey")
    name = config.get("pipeline", {}).get("mask_format", {}).get("name")
    steps = _NEW_STEPS.get(name, [])
    if not steps or steps[0] in config:
        return
    shipped = read_file(find_bundle(name.replace("_", "-")) / "configs" / "inference.json")
    for step in steps:
        config[step] = shipped[step]
        config |= {helper: shipped[helper] | {"path": _shipped(helper)} for helper in _NEW_NETWORKS[step]}
    transforms = config["preprocessing"]["transforms"]
    transforms[3:3] = [f"@{step}" for step in steps]  # after loading, finding the retina and scoring its quality
    if "find_landmarks" in steps:
        config.setdefault("bright_discs_only", True)
        config["make_mask"]["circle"] = "split" not in config  # `evaluate` scores the segmenter's own outline


def as_in_version_1(settings: dict, weights: list[str], bundle: Path, has_target: bool) -> list:
    """A training run's settings and the hashes of its bundle's weights, as release 0.1.0 saw them."""
    if settings.get("survey", {}).get("path") == _shipped("survey"):
        settings = settings | {"survey": settings["survey"] | {"path": _OWN_SURVEY}}
    shipped = next((model for model in MODELS if find_bundle(model).resolve() == bundle.resolve()), None)
    if shipped and (settings.get("method") or not has_target):  # it is unused then, and 0.1.0's recipes left it alone
        settings = settings | {"paper_method": read_file(bundle / "configs" / "train.json")["paper_method"]}
    if shipped == "artery-vein":
        settings = {key: value for key, value in settings.items() if key not in ("vessels", "find_vessels")}
    return [with_first_names(settings), [*_WEIGHTS_1[shipped], _SURVEY_1] if shipped else weights]


def with_first_names(content: Any) -> Any:
    """Under the names of release 0.1.0, so that a setting keeps the hash by which stored runs are known."""
    return _renamed(content, {new: old for old, new in _NEW_NAMES.items()})


def _renamed(content: Any, names: dict[str, str]) -> Any:
    if isinstance(content, dict):
        return {key: _renamed(value, names) for key, value in content.items()}
    if isinstance(content, list):
        return [_renamed(value, names) for value in content]
    return names.get(content, content) if isinstance(content, str) else content


def _shipped(name: str) -> dict:
    return {"_target_": "monai_uda.shipped.find_helper", "name": name}
