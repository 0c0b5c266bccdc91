"""Fitting a habit: a few numbers, chosen from a table of how well each candidate suits each label."""

from collections.abc import Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import cv2
import numpy as np

from monai_uda.adaptation.examples import LARGEST_SPAN, Example
from monai_uda.adaptation.model import Model
from monai_uda.bundle import Habit
from monai_uda.guard.checks import standard_error
from monai_uda.metrics import score_disc_and_cup
from monai_uda.transforms.artery_vein import class_probabilities, lean_of
from monai_uda.transforms.scale import working_span

BIASES = np.arange(-5, 5.1, 0.25)
_ZOOMS, _WIDENINGS = (1, 0.75, 1.33, 1.75), (0, -1, -0.5, 0.5, 1)
_DISC_SIZES = (1, 0.88, 0.91, 0.94, 0.96, 0.98, 1.02, 1.04, 1.06, 1.09, 1.12)
_CUP_OFFSETS = (0, *(sign * size / 100 for size in (2, 4, 6, 8, 10, 12, 15, 18) for sign in (-1, 1)))
ARTERY_BIASES = (0, *(sign * size for size in (0.5, 1, 2, 3.5, 6, 10) for sign in (-1, 1)))
_CAUTION = 0.75
"""Standard errors that are taken off a candidate's mean gain, which favours a small step that suits every label."""


class Table(NamedTuple):
    """How well each candidate suits each example. The first candidate is the model as it is."""

    name: str
    """Of the score."""
    candidates: list[Habit]
    scores: np.ndarray
    """(examples, candidates)."""
    costs: np.ndarray
    """What each must gain to be worth its distance from the first."""

    def choose(self, rows: Any = slice(None)) -> int:
        gains = self.scores[rows] - self.scores[rows][:, :1]
        return int(np.argmax(gains.mean(0) - _CAUTION * standard_error(gains) - self.costs))

    def held_out(self) -> np.ndarray:
        """Each example's score with the candidate that the others choose. A single one can only choose for itself."""
        numbers = np.arange(len(self.scores))
        return np.array([self.scores[n, self.choose(numbers != n if len(numbers) > 1 else [n])] for n in numbers])


def try_vessel_habits(model: Model, examples: Sequence[Example]) -> Table:
    """The scale that the network works at, the vessels' width and the threshold."""
    zoom, widen, bias = (model.habit.get(*default) for default in (("zoom", 1), ("widen", 0), ("bias", 0)))
    biases, widenings = [bias, *BIASES], [widen, *(step for step in _WIDENINGS if step != widen)]
    candidates, costs, scores, span = [], [], [], 0.0
    for step in (step for step in _ZOOMS if step <= 1 or step * span <= LARGEST_SPAN):
        zoomed, rows = model.with_habit(zoom=round(zoom * step, 3)), []
        for example in examples:
            data, mask = zoomed.infer(example), zoomed.pipeline.postprocessing
            if step == 1:
                span = max(span, working_span(data))
            rows.append(np.concatenate([vessel_dice(mask, data, example.label, w, biases) for w in widenings]))
        scores.append(rows)
        for w, b in product(widenings, biases):
            candidates.append({"zoom": zoomed.habit["zoom"], "widen": float(w), "bias": float(b)})
            costs.append(0.015 * abs(np.log(step)) + 0.003 * abs(w - widen) + 0.001 * abs(b - bias))
    return Table("accuracy", candidates, np.hstack(scores), np.array(costs))


def vessel_dice(make_mask: Any, data: dict, label: Any, widen: float, biases: Any) -> np.ndarray:
    """Against a (1, H, W) label, at each of the biases."""
    probabilities = (data["crop"].restore(make_mask.probabilities(data, widen)) * data["valid_region"])[0]
    thresholds = make_mask.threshold_at(np.asarray(biases))
    marked = probabilities > thresholds.min()
    everywhere, on_label = (np.sort(probabilities[where]) for where in (marked, marked & (label[0] > 0)))
    found, right = (len(values) - np.searchsorted(values, thresholds, "right") for values in (everywhere, on_label))
    return 2 * right / np.maximum(found + cv2.countNonZero(label[0]), 1)


def try_artery_biases(model: Model, examples: Sequence[Example]) -> Table:
    candidates = [{"artery_bias": model.habit.get("artery_bias", 0) + step} for step in ARTERY_BIASES]
    scores = []
    for example in examples:
        data = model.infer(example)
        artery, vein = data["crop"].take_drawing((example.label > 0) * data["vessels"])  # type: ignore[operator]
        true = np.rint(artery - vein)
        vessels = vessels_in(data)
        found = (np.sign(lean_with(data, vessels, habit["artery_bias"]))[true != 0] for habit in candidates)
        scores.append([np.count_nonzero(classes == true[true != 0]) / max(len(classes), 1) for classes in found])
    return Table("accuracy", candidates, np.array(scores), 0.003 * np.abs(ARTERY_BIASES) ** 0.5)


def vessels_in(data: dict) -> np.ndarray:
    """The share of each of the network's pixels that is vessel, (h, w)."""
    return data["crop"].take_drawing(data["vessels"])[0]


def lean_with(data: dict, vessels: np.ndarray, artery_bias: float) -> np.ndarray:
    """At the network's scale: positive on arteries, negative on veins, and 0 elsewhere."""
    return lean_of(class_probabilities(data["pred"], artery_bias), vessels) * (vessels > 0.5)


def try_disc_sizes(model: Model, examples: Sequence[Example]) -> Table:
    """By the disc's Dice alone: a cup that is drawn larger is no evidence about the disc."""
    candidates = [{"disc_size": round(model.habit.get("disc_size", 1) * step, 3)} for step in _DISC_SIZES]
    scores = [[one["disc_dice"] for one in row] for row in _score_outlines(model, examples, candidates)]
    return Table("disc", candidates, np.array(scores), 0.05 * np.abs(np.log(_DISC_SIZES)))


def try_cup_sizes(model: Model, examples: Sequence[Example]) -> Table:
    """By the cup's Dice, less the error of the CDR. A label without a cup scores the same with every candidate."""
    candidates = [{"cup_offset": round(model.habit.get("cup_offset", 0) + step, 3)} for step in _CUP_OFFSETS]
    rows = _score_outlines(model, examples, candidates)
    scores = np.nan_to_num([[one["cup_dice"] - one["cdr_error"] for one in row] for row in rows])
    return Table("cup", candidates, scores, 0.1 * np.abs(_CUP_OFFSETS))


def _score_outlines(model: Model, examples: Sequence[Example], candidates: list[Habit]) -> Iterator[list[dict]]:
    make_mask: Any = model.pipeline.postprocessing
    present = {"disc_size": make_mask.disc_size, "cup_offset": make_mask.cup_offset}
    for example in examples:
        assert example.label is not None
        data = model.infer(example)
        label = np.rint(data["crop"].take_drawing(example.label)).astype(np.int8)
        drawn = (make_mask.classes(make_mask.probabilities(data, **present | habit)) for habit in candidates)
        yield [score_disc_and_cup(classes, label) for classes in drawn]
