"""Each camera's pictures, with what is known of their landmarks, as fractions of the width and the height."""

import json
from pathlib import Path

import numpy as np

from monai_uda.data import list_labelled, list_unlabelled, read_disc_cup_label
from monai_uda.data.layouts import Sample
from monai_uda.transforms.localise import disc_in
from training.landmarks import list_idrid, read_centres, read_landmarks
from training.uwf import list_uwf

_CANON_SIDE = 1634


def list_cameras(data: Path, extra: Path, for_limits: bool) -> dict[str, list[Sample]]:
    """The pictures that the limits were chosen on, or those that are only reported on."""
    split = "train" if for_limits else "test"
    cameras = {name: _marked(name, list_unlabelled(data / name, split)) for name in ("DRIVE", "STARE", "CHASE_DB1")}
    cameras["REFUGE, Canon"] = list_canon(data, extra, for_limits)
    cameras["RIM-ONE DL"] = [
        _with_own_disc(s) | {"oblong": True} for s in list_labelled(extra / "RIM-ONE" / split)[:146]
    ]
    scans = list_unlabelled(extra / "RAVIR-unlabelled") if for_limits else list_labelled(extra / "RAVIR")
    scans = [sample | {"classes": sample["label"]} if "label" in sample else sample for sample in scans]
    cameras["RAVIR"] = [sample | {"kind": "grey", "oblong": True} for sample in _marked("RAVIR", scans)]
    wide = _marked("AV-WIDE", list_unlabelled(extra / "AV-WIDE", split))
    cameras["AV-WIDE"] = [sample | {"wide": True, "oblong": True} for sample in wide]
    optos = read_landmarks()
    cameras["Optos"] = [s | optos[f"UWF/{s['name']}"] | {"wide": True} for s in list_uwf(data / "UWF", not for_limits)]
    if for_limits:
        cameras["IDRiD"] = list_idrid(extra, "validation")
    else:
        cameras["HRF"] = _marked("HRF", list_unlabelled(data / "HRF", "all"))
        cameras["RIDB"] = _marked("RIDB", list_unlabelled(extra / "RIDB"))
    for camera, folder in (("DRIVE", "DRIVE_AV"), ("HRF", "HRF-AV")):
        classes = {sample["key"]: sample["label"] for sample in list_labelled(extra / folder, split)}
        for sample in cameras.get(camera, ()):
            sample |= {"classes": classes[sample["key"]]} if sample["key"] in classes else {}
    return cameras


def list_canon(data: Path, extra: Path, validation: bool) -> list[Sample]:
    """Every fourth image. All are left eyes. Only the validation images have their graders' foveas."""
    samples = list_labelled(data / "REFUGE" / ("canon_val" if validation else "canon_test"))[::4]
    centres = read_centres(extra)
    foveas = [centres.get(f"{sample['image'].stem}.jpg") for sample in samples]
    return [
        _with_own_disc(sample) | {"eye": "left", "fovea": fovea and list(np.array(fovea[1]) / _CANON_SIDE)}
        for sample, fovea in zip(samples, foveas, strict=True)
    ]


def read_references() -> dict[str, dict]:
    return json.loads(Path(__file__).with_name("landmarks.json").read_bytes())["images"]


def _marked(camera: str, samples: list[Sample]) -> list[Sample]:
    marks = read_references()
    return [sample | marks[f"{camera}/{sample['image'].name}"] for sample in samples]


def _with_own_disc(sample: Sample) -> Sample:
    height, width = (mask := read_disc_cup_label(sample["label"])[0]).shape
    return sample | {"disc": list(np.array(disc_in(mask)[:3]) / (width, height, width))}
