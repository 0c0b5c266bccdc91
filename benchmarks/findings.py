"""Counts pictures as right, blank or silently wrong: `python -m benchmarks.findings DATA EXTRA OUT`.

Writes OUT/findings.json, from which `benchmarks.tables` makes the tables in docs/checks.md, and lists each picture
that is not right. `--for-limits` takes the pictures on which the limits were chosen instead.
"""

import json
import math
from collections import Counter, defaultdict
from pathlib import Path

import cv2
import numpy as np
import typer

import monai_uda
from benchmarks.copies import COPIES, FRAMED, Copy
from benchmarks.references import list_cameras
from monai_uda import Eye, InputError, Reason
from monai_uda.data import read_artery_vein_label, read_image
from monai_uda.data.layouts import Sample
from monai_uda.data.threads import ahead
from monai_uda.metrics import dice
from monai_uda.transforms import FieldOfView
from monai_uda.transforms.crop import thumbnail
from training.survey import list_other_pictures
from training.uwf import draw_outline

RIGHT, BLANK, WRONG = "right", "blank", "wrong"
FINDINGS = ("field", "kind", "disc", "eye", "fovea", "classes")
_OF_THE_FORMAT = {Reason.GREY, Reason.DISC_TOO_SMALL}
"""Reasons that every angiogram or small export gets, however good it is."""
_COPIED = 2
_LONGEST = 1600


def judge(eye: Eye | None, sample: Sample, pixels: np.ndarray, copy: Copy, name: str = "") -> dict[str, str]:
    """The verdict on each finding that `sample` has a reference for. A wrong cell is wrong, with a review or not."""
    size, cells = np.array(pixels.shape[1::-1]), defaultdict(lambda: None, eye.measures if eye else {})
    field = copy.place(_field(sample, pixels)) > 0

    def placed(point: list[float]) -> tuple[np.ndarray, bool]:
        x, y = np.array([1 - point[0] if copy.mirrored else point[0], point[1]]) * size + (copy.left, copy.top)
        return np.array([x, y]), bool(0 <= x < field.shape[1] and 0 <= y < field.shape[0] and field[int(y), int(x)])

    kind = {"grey": "grey", "inverted": "angiogram"}.get(name, sample.get("kind", "colour"))
    wide = cells["wide_field"] if name == "square crop" else sample.get("wide", False)
    verdicts = {
        "field": _verdict(eye, eye and dice(eye.masks["valid_region"], field) > (0.85 if "wide" in sample else 0.95)),
        "kind": _verdict(eye, (cells["image_kind"], cells["wide_field"]) == (kind, wide)),
    }
    if not sample["disc"]:
        return verdicts | {"disc": RIGHT if cells["disc_x_px"] is None else WRONG}
    (centre, in_view), diameter = placed(sample["disc"]), sample["disc"][2] * size[0]
    found = (
        cells["disc_x_px"] is not None and math.dist(centre, (cells["disc_x_px"], cells["disc_y_px"])) < diameter / 2
    )
    found &= 2 / 3 < (cells["disc_diameter_px"] or diameter) / diameter < 3 / 2
    verdicts["disc"] = _verdict(cells["disc_x_px"], found) if in_view or cells["disc_x_px"] else RIGHT
    if sample.get("eye") and (in_view or cells["eye"]):
        verdicts["eye"] = _verdict(cells["eye"], (cells["eye"] == sample["eye"]) != copy.mirrored)
    if sample.get("fovea") and (fovea := placed(sample["fovea"]))[1]:
        at = cells["fovea_x_px"], cells["fovea_y_px"]
        verdicts["fovea"] = _verdict(at[0], None not in at and math.dist(fovea[0], at) < diameter / 2)
    if "classes" in sample:
        verdicts["classes"] = _verdict(cells["artery_density"], eye and _class_accuracy(eye, sample, size, copy) > 0.8)
    return verdicts


def _verdict(cell: object, is_right: object) -> str:
    return BLANK if cell is None else RIGHT if is_right else WRONG


def _field(sample: Sample, pixels: np.ndarray) -> np.ndarray:
    if "outline" in sample:
        return draw_outline(sample, pixels.shape)
    return np.ones(pixels.shape[:2], np.uint8) if "oblong" in sample else FieldOfView()(pixels.transpose(2, 0, 1))[0]


def _class_accuracy(eye: Eye, sample: Sample, size: np.ndarray, copy: Copy) -> float:
    """Among the pixels that both sides call artery or vein, and neither calls a crossing."""
    artery, vein = (
        copy.place(cv2.resize(plane.view(np.uint8), size.tolist(), interpolation=cv2.INTER_NEAREST))
        for plane in read_artery_vein_label(sample["classes"])
    )
    shared = (artery != vein) & (eye.masks["artery"] != eye.masks["vein"])
    return float(np.mean(eye.masks["artery"][shared] == artery[shared])) if shared.any() else 0.0


def _analyse(picture: np.ndarray | Path) -> Eye | None:
    try:
        return monai_uda.analyse(picture)
    except InputError:
        return None


def _read(camera: str, index: int, sample: Sample) -> list[tuple[str, dict[str, str], Eye | None]]:
    """The verdicts on a picture, and then on any copies of it."""
    pixels = read_image(sample["image"])
    pixels = thumbnail(pixels.transpose(2, 0, 1), min(max(pixels.shape), 4000 if "wide" in sample else _LONGEST))
    makers = {camera: Copy} | (COPIES if index < _COPIED and max(pixels.shape) <= _LONGEST else {})
    read = []
    for name, make in makers.items():
        eye = _analyse((copy := make(pixels)).picture)
        read.append((name, judge(eye, sample, pixels, copy, name), eye))
    return read


def main(data: Path, extra: Path, output: Path, for_limits: bool = False) -> None:
    counts: dict[str, dict[str, Counter]] = {"cameras": defaultdict(Counter), "copies": defaultdict(Counter)}
    changes, cameras = defaultdict(list), list_cameras(data, extra, for_limits)
    jobs = [(camera, index, sample) for camera, samples in cameras.items() for index, sample in enumerate(samples)]
    for (camera, _, sample), read in zip(jobs, ahead(lambda job: _read(*job), jobs), strict=True):
        plain = read[0][2]
        for name, verdicts, eye in read:
            row = counts["cameras" if name == camera else "copies"][name]
            reasons = set(eye.review if eye else ()) - _OF_THE_FORMAT
            row.update(
                [f"{finding} {verdict}" for finding, verdict in verdicts.items()], pictures=1, reviewed=len(reasons) > 0
            )
            if amiss := [f"{finding} {verdict}" for finding, verdict in verdicts.items() if verdict != RIGHT] + [
                *reasons
            ]:
                print(name, sample["image"].name, *amiss, sep="; ", flush=True)
            for column in ("vessel_density", "vertical_cdr") if name in FRAMED else ():
                if plain and plain.measures[column]:  # a framed copy that has lost the number counts as a miss
                    changes[column].append(abs(((eye and eye.measures[column]) or 0) / plain.measures[column] - 1))
                    if changes[column][-1] > 0.05:
                        print(name, sample["image"].name, f"{column} is off by {changes[column][-1]:.0%}", sep="; ")
    others = [_analyse(path) for path in list_other_pictures(extra, test=True)[for_limits::2]]
    results = counts | {
        "framed": {column: [len(shifts), sum(shift < 0.05 for shift in shifts)] for column, shifts in changes.items()},
        "other pictures": Counter("refused" if not eye else "reviewed" if eye.review else "passed" for eye in others),
    }
    output.mkdir(parents=True, exist_ok=True)
    (output / "findings.json").write_text(json.dumps(results).replace("}, ", "},\n") + "\n", encoding="ascii")


if __name__ == "__main__":
    typer.run(main)
