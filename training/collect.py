"""Lays out what the vessel and the artery and vein models learn from: `python -m training.collect DATA EXTRA OUT`.

OUT holds training splits only, as JPEG, which keeps it small enough to send to a machine with a GPU. The sets' terms
forbid sharing it.
"""

from collections.abc import Callable, Iterable
from pathlib import Path

import numpy as np
import typer
from PIL import Image

from monai_uda.data import list_labelled, read_artery_vein_label, read_image, read_vessel_label
from monai_uda.data.layouts import Sample
from monai_uda.data.reader import read_pixels

_IDRID_VESSEL = 24


def vessels(path: Path) -> np.ndarray:
    return read_vessel_label(path)[0]


def classes(path: Path) -> np.ndarray:
    artery, vein = read_artery_vein_label(path)
    return artery + 2 * vein


def write(folder: Path, samples: Iterable[Sample], quality: int, read: Callable[[Path], np.ndarray]) -> None:
    """Numbered in order, so that the last fifth is still the set's validation split."""
    for name in ("images", "labels"):
        (folder / name).mkdir(parents=True)
    for index, sample in enumerate(samples):
        image, label = Image.fromarray(read_image(sample["image"])), Image.fromarray(np.uint8(read(sample["label"])))
        image.save(
            folder / f"images/{index:03}.jpg", quality=quality, optimize=True, subsampling=0 if quality > 90 else 2
        )
        label.save(folder / f"labels/{index:03}.png", optimize=True)


def paired(folder: Path) -> list[Sample]:
    """For sets whose labels are named a little differently from their images."""
    images, labels = (sorted((folder / name).iterdir()) for name in ("images", "labels"))
    return [{"image": image, "label": label} for image, label in zip(images, labels, strict=True)]


def main(data: Path, extra: Path, output: Path) -> None:
    for name in ("DRIVE", "STARE", "CHASE_DB1"):
        write(output / name, list_labelled(data / name), 97, vessels)
    write(output / "FIVES", list_labelled(extra / "FIVES"), 90, vessels)
    write(output / "IDRiD", paired(extra / "IDRiD-refined"), 91, lambda p: read_pixels(p)[..., 0] == _IDRID_VESSEL)
    write(output / "DRIVE-AV", list_labelled(extra / "DRIVE_AV"), 97, classes)
    write(output / "HRF-AV", list_labelled(extra / "HRF-AV"), 85, classes)
    write(output / "AVRDB", [s for s in paired(extra / "AVRDB") if s["image"].stem != "IM001032"], 88, classes)
    write(output / "GAVE", list_labelled(extra / "GAVE"), 88, classes)


if __name__ == "__main__":
    typer.run(main)
