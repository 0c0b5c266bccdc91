"""How far each measurement can be trusted: `python -m benchmarks.measurements DATA EXTRA OUT`.

Writes OUT/measurements.json, from which `benchmarks.tables` makes the tables in docs/trust.md.
"""

import json
import shutil
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np
import typer
from PIL import Image

import monai_uda
from benchmarks.accuracy import mirrored, remake
from benchmarks.agreement import agreement, repeatability
from benchmarks.tortuosity import against_the_clinician
from monai_uda.data import list_labelled, read_artery_vein_label, read_image
from monai_uda.data.layouts import Sample
from monai_uda.data.png import write_png
from monai_uda.results import Study

SIDE = 2000
TRIMS = 6
KINDS = ("vessel", "artery", "vein")
COLUMNS = [
    *(
        f"{kind}_{name}{zone}{unit}"
        for name, unit in [
            ("density", ""),
            ("calibre", "_dd"),
            ("fractal_dimension", ""),
            ("tortuosity", ""),
            ("curvature_tortuosity", ""),
            ("branch_points", ""),
        ]
        for kind in KINDS
        for zone in ("", "_zone_b", "_zone_c")
    ),
    *("crae_dd", "crve_dd", "avr"),
]
DISC_COLUMNS = ["vertical_cdr", *(f"{rim}_rim_dd" for rim in ("superior", "inferior", "nasal", "temporal"))]


def _resized(pixels: np.ndarray, factor: float) -> np.ndarray:
    return cv2.resize(
        pixels, None, fx=factor, fy=factor, interpolation=cv2.INTER_AREA if factor < 1 else cv2.INTER_CUBIC
    )


def _turned(pixels: np.ndarray) -> np.ndarray:
    return np.asarray(Image.fromarray(pixels).rotate(10, Image.Resampling.BICUBIC, expand=True))


def _relit(pixels: np.ndarray) -> np.ndarray:
    """Darker, with another gamma, and lit from one side."""
    return (255 * (pixels / 255) ** 1.2 * np.linspace(0.6, 0.9, pixels.shape[1])[:, None]).round().astype(np.uint8)


CHANGES: dict[str, Callable[[np.ndarray], np.ndarray]] = {
    "Half size": lambda pixels: _resized(pixels, 0.5),
    "Double size": lambda pixels: _resized(pixels, 2),
    "Turned": _turned,
    "Relit": _relit,
}


def _compared(ours: list[dict], others: list[dict], columns: list[str]) -> dict[str, dict]:
    return {
        column: agreement([(a.get(column), b.get(column)) for a, b in zip(ours, others, strict=True)])
        for column in columns
    }


def against_experts(samples: list[Sample], output: Path) -> dict[str, dict]:
    """The experts' masks go in as a grader's corrections would. Both sides have the model's disc."""
    ours = monai_uda.segment([sample["image"] for sample in samples], output / "model")
    experts = shutil.copytree(output / "model", output / "experts", dirs_exist_ok=True)
    formats = Study(experts).formats
    for sample, row in zip(samples, ours, strict=True):
        classes = formats["artery_vein"].join(read_artery_vein_label(sample["label"]) > 0)
        write_png(formats["artery_vein"].encode(classes), experts / row["artery_vein_mask"])
        write_png(formats["vessels"].encode(np.minimum(classes, 1)), experts / row["vessels_mask"])
    return _compared(ours, monai_uda.measure(experts), COLUMNS)


def on_canon(data: Path, output: Path) -> dict:
    folder = remake(data / "REFUGE", output / "photographs", mirrored)
    ours = monai_uda.segment(folder, output / "model", "disc-cup")
    experts = shutil.copytree(output / "model", output / "experts", dirs_exist_ok=True)
    for row in ours:
        shutil.copyfile(folder / "labels" / Path(row["image"]).name, experts / row["disc_cup_mask"])
    return _compared(ours, monai_uda.measure(experts), DISC_COLUMNS)


def under_changes(samples: list[Sample], output: Path) -> dict[str, dict]:
    photographs = [_resized(pixels := read_image(sample["image"]), SIDE / pixels.shape[1]) for sample in samples]
    rows = {}
    for name, change in ({"As it is": np.asarray} | CHANGES).items():
        (folder := output / name).mkdir(parents=True)
        for index, pixels in enumerate(photographs):
            Image.fromarray(change(pixels)).save(folder / f"{index:02}.png", compress_level=1)
        rows[name] = monai_uda.segment(folder, output / f"{name} results")
    return {name: _compared(rows[name], rows["As it is"], COLUMNS + DISC_COLUMNS) for name in CHANGES}


def on_repeats(folder: Path, output: Path) -> dict[str, dict]:
    """Means over several trims, since one pixel moves an ICC of ten eyes by up to 0.2."""
    trims = [_on_trimmed_repeats(folder, trim, output / str(trim)) for trim in range(TRIMS)]
    return {
        column: {name: float(np.mean([each[column][name] for each in trims])) for name in figures}
        | {"icc_deviation": float(np.std([each[column]["icc"] for each in trims], ddof=1))}
        for column, figures in trims[0].items()
    }


def _on_trimmed_repeats(folder: Path, trim: int, output: Path) -> dict[str, dict]:
    """RIDB's files are called IM00000<shot>_<person>."""
    for path in folder.iterdir():
        write_png(read_image(path)[trim:, trim:], output / "photographs" / f"{path.stem}.png")
    people = defaultdict(list)
    for row in monai_uda.segment(output / "photographs", output / "results"):
        people[Path(row["image"]).stem.partition("_")[2]].append(row)
    columns = [*DISC_COLUMNS, *COLUMNS, "crae_px", "crve_px", "vessel_calibre_px"]
    return {name: repeatability([row[name] for row in rows] for rows in people.values()) for name in columns}


def main(data: Path, extra: Path, output: Path) -> None:
    drive, hrf = (list_labelled(extra / name, "test") for name in ("DRIVE_AV", "HRF-AV"))
    results: dict = {
        "agreement": {
            "DRIVE-AV": against_experts(drive, output / "drive"),
            "HRF-AV": against_experts(hrf, output / "hrf"),
        }
    }
    results["changes"] = under_changes(hrf, output / "changes")
    results["repeats"] = on_repeats(extra / "RIDB", output / "repeats")
    results["clinician"] = against_the_clinician(extra / "RET-TORT")
    results["disc"] = on_canon(data, output / "canon")
    text = json.dumps(json.loads(json.dumps(results), parse_float=lambda number: float(f"{float(number):.4g}")))
    (output / "measurements.json").write_text(text.replace("}, ", "},\n") + "\n", encoding="ascii")


if __name__ == "__main__":
    typer.run(main)
