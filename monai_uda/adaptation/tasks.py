"""What adapting knows of each task: how to score it, its habits, its anatomy, and what clinicians measure on it."""

from collections.abc import Callable, Sequence
from typing import ClassVar

import numpy as np

from monai_uda.adaptation.examples import Example
from monai_uda.adaptation.habit import Table, try_artery_biases, try_cup_sizes, try_disc_sizes, try_vessel_habits
from monai_uda.adaptation.labels import is_one_blob
from monai_uda.adaptation.model import Model, Reading
from monai_uda.measures import connected_share, convex_blob, mean_width, measure_disc_and_cup
from monai_uda.metrics import count_classes, dice, score_arteries_and_veins, score_disc_and_cup

_CHANCE = 0.2
"""A label that scores less against a sound reading is not of this photograph, or not in these colours."""


class Task:
    title: str
    score_name: str
    anatomy: str
    """What `plausibility` is, in words."""
    habits: ClassVar[dict[str, Callable[[Model, Sequence[Example]], Table]]] = {}
    """Each is fitted in turn, and needs evidence of its own."""
    whole_eye = False
    """It needs the disc in view, and a part of a label teaches it nothing."""

    def score(self, classes: np.ndarray, label: np.ndarray) -> float:
        """From 0 to 1, where the label is known."""
        raise NotImplementedError

    def plausibility(self, reading: Reading) -> float:
        """From 0 to 1."""
        regions, span = reading.regions, reading.eye.findings.span
        return float(np.mean([connected_share(mask, span / 9) if mask.mean() < 0.3 else 0 for mask in regions]))

    def measure(self, reading: Reading) -> dict[str, float | None]:
        """Of the masks, doubtful or not, by the names that the page shows."""
        measures, retina = dict[str, float | None](), np.count_nonzero(reading.eye.masks["valid_region"])
        for region in reading.answer.mask_format.regions:
            mask, kind = reading.eye.masks[region], region.capitalize().removesuffix("s")
            measures[f"{kind} density (%)"] = 100 * np.count_nonzero(mask) / retina
            measures[f"{kind} width in the mask (pixels)"] = mean_width(mask) / reading.data["reduced"]
        return measures

    def fault(self, label: np.ndarray, sound: Reading | None) -> str | None:
        """What is wrong with a label, if anything, given a reading of its photograph that needs no review."""
        if is_one_blob(label.max(0)):
            return "draws one round shape, as a disc's label does, and no vessels"
        if sound and dice(sound.answer.classes > 0, label.max(0) > 0) < _CHANCE:
            return "its vessels do not lie on its photograph's: check that it is that image's, and the same way up"
        return None

    def worth_correcting(self, readings: Sequence[Reading], doubts: Sequence[float], count: int) -> list[int]:
        return np.argsort(doubts)[::-1][:count].tolist()


class Vessels(Task):
    title, score_name = "Vessels", "Dice"
    anatomy = "the share of vessel that belongs to long, connected branches"
    habits: ClassVar = {"scale, width and threshold": try_vessel_habits}

    def score(self, classes: np.ndarray, label: np.ndarray) -> float:
        return dice((classes > 0) & (label[0] >= 0), label[0] > 0)


class ArteriesAndVeins(Task):
    title, score_name = "Arteries and veins", "share of vessel in the same class"
    anatomy = "the share of artery, and of vein, that belongs to long, connected branches"
    habits: ClassVar = {"balance of arteries and veins": try_artery_biases}

    def score(self, classes: np.ndarray, label: np.ndarray) -> float:
        return float(np.nan_to_num(score_arteries_and_veins(count_classes(classes, label > 0))["class_accuracy"]))

    def fault(self, label: np.ndarray, sound: Reading | None) -> str | None:
        exchanged = sound and self.score(sound.answer.classes, label[::-1]) > 1 - _CHANCE
        return super().fault(label, sound) or ("its colours look exchanged: arteries are red" if exchanged else None)


class DiscAndCup(Task):
    title, score_name = "Disc and cup", "mean Dice"
    anatomy = "how nearly the raw output is one round disc with one round cup inside it"
    habits: ClassVar = {"disc's size": try_disc_sizes, "cup's size": try_cup_sizes}
    whole_eye = True

    def score(self, classes: np.ndarray, label: np.ndarray) -> float:
        scores = score_disc_and_cup(classes, label)
        return float(np.nanmean([scores["disc_dice"], scores["cup_dice"]]))

    def plausibility(self, reading: Reading) -> float:
        regions = reading.data["pred"].numpy() > 0
        disc = convex_blob(regions[0]) > 0
        cup = (convex_blob(regions[1]) > 0) & disc
        return (dice(regions[0], disc) + dice(regions[1], cup)) / 2 if disc.any() else 0.0

    def measure(self, reading: Reading) -> dict[str, float | None]:
        measures = measure_disc_and_cup(*reading.regions > 0)
        diameter = (measures["disc_diameter_px"] or 0) / reading.data["reduced"]
        return {"Vertical CDR": measures["vertical_cdr"], "Disc diameter (pixels)": diameter}

    def fault(self, label: np.ndarray, sound: Reading | None) -> str | None:
        return None if is_one_blob(label[0]) else "does not draw one filled disc"

    def worth_correcting(self, readings: Sequence[Reading], doubts: Sequence[float], count: int) -> list[int]:
        """From the smallest cup to the largest, as annotators differ most at the ends."""
        by_size = np.argsort([self.measure(reading)["Vertical CDR"] or 0 for reading in readings])
        return by_size[np.linspace(0, len(by_size) - 1, min(count, len(by_size))).round().astype(int)].tolist()
