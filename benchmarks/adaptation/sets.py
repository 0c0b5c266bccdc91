"""Each camera's images, as a part to learn from and a part to score on.

The copies are JPEG, which keeps them small enough to send to a machine with a GPU. The sets' terms forbid sharing them.
"""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from scipy.ndimage import distance_transform_edt

from monai_uda.data import list_labelled, read_disc_cup_label
from monai_uda.data.layouts import Sample
from monai_uda.measures import measure_disc_and_cup
from training.collect import classes, vessels, write

_COLLECTED = ("DRIVE", "FIVES", "IDRiD", "DRIVE-AV", "HRF-AV", "AVRDB", "GAVE")


def discs(path: Path) -> np.ndarray:
    return np.array([255, 128, 0])[read_disc_cup_label(path).sum(0)]


def larger_cups(path: Path) -> np.ndarray:
    """As an annotator would draw them whose CDRs are 0.08 higher."""
    disc, cup = read_disc_cup_label(path) > 0
    margin = 0.04 * 2 * np.sqrt(disc.sum() / np.pi)
    return np.select([disc & (distance_transform_edt(~cup) <= margin + 0.5), disc], [0, 128], 255)


def lay_out(data: Path, extra: Path, collected: Path, output: Path) -> None:
    """Writes `output/CAMERA/learn` and `output/CAMERA/score`, unless they are there.

    The cameras that set the limits are scored on the last third of some training images, and never on a test split.
    """

    def copy(camera: str, learn: list[Sample], score: list[Sample], read: Callable, quality: int = 92) -> None:
        for part, samples in {"learn": learn, "score": score}.items():
            if not (output / camera / part).exists():
                write(output / camera / part, samples, quality, read)

    def thirds(samples: list[Sample]) -> tuple[list[Sample], list[Sample]]:
        return samples[: 2 * len(samples) // 3], samples[2 * len(samples) // 3 :]

    for camera in _COLLECTED:
        read = vessels if camera in _COLLECTED[:3] else classes
        quality = 97 if "DRIVE" in camera else 85 if "HRF" in camera else 88
        copy(camera, *thirds(list_labelled(collected / camera)[:30]), read, quality)
    refuge, rim = data / "REFUGE", extra / "RIM-ONE"
    folders = {"Zeiss": refuge / "zeiss_crops", "RIGA": extra / "RIGA", "RIM-ONE-training": rim / "train"}
    for camera, folder in folders.items():
        copy(camera, *thirds(_shuffled(folder)[:150]), discs, 75 if camera == "RIGA" else 92)

    for folder in (data / "STARE", data / "CHASE_DB1", extra / "AV-WIDE"):
        copy(folder.name, list_labelled(folder), list_labelled(folder, "test"), vessels, 97)
    ravir = list_labelled(extra / "RAVIR")
    copy("RAVIR", ravir[:12], ravir[12:], classes, 97)
    canon = _shuffled(refuge / "canon_val")[:100], list_labelled(refuge, "test")[:60]
    copy("Canon", *canon, discs)
    copy("Canon-drawn-larger", *canon, larger_cups)
    parts = _shuffled(rim / "train")[150:], list_labelled(rim / "test")
    copy("RIM-ONE", *parts, discs)
    learn, score = ([*filter(_has_a_large_cup, part)] for part in parts)
    copy("RIM-ONE-large-cups", learn, score, discs)


def _has_a_large_cup(sample: Sample) -> bool:
    return (measure_disc_and_cup(*read_disc_cup_label(sample["label"]) > 0)["vertical_cdr"] or 0) >= 0.6


def _shuffled(folder: Path) -> list[Sample]:
    samples = list_labelled(folder)
    return [samples[index] for index in np.random.default_rng(0).permutation(len(samples))]
