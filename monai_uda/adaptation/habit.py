"""Fitting a habit: a few numbers, chosen from a table of how well each candidate suits each label."""

from collections.abc import Sequence
from itertools import product
from typing import Any, NamedTuple

import cv2
import numpy as np

from monai_uda.adaptation.examples import LARGEST_SPAN, Example
from monai_uda.adaptation.model import Model
from monai_uda.bundle import Habit
from monai_uda.guard.checks import standard_error
from monai_uda.metrics import score_disc_and_cup
from monai_uda.transforms.scale import working_span

BIASES = np.arange(-5, 5.1, 0.25)
_ZOOMS, _WIDENINGS = (1, 0.75, 1.33, 1.75), (0, -1, -0.5, 0.5, 1)
_DISC_SIZES = (1, 0.88, 0.91, 0.94, 0.96, 0.98, 1.02, 1.04, 1.06, 1.09, 1.12)
_CUP_OFFSETS = (0, *(sign * size / 100 for size in (2, 4, 6, 8, 10, 12, 15, 18) for sign in (-1, 1)))
_CAUTION = 0.5


class Table(NamedTuple):
    """`gains` is (examples, candidates): each one's score, less that of the model as it is."""

    candidates: list[Habit]
    gains: np.ndarray
    costs: np.ndarray
    """What each must gain to be worth its distance from the model as it is."""

    def choose(self, rows: Any = slice(None)) -> int:
        gains = self.gains[rows]
        return int(np.argmax(gains.mean(0) - _CAUTION * standard_error(gains) - self.costs))

    def held_out_gains(self) -> np.ndarray:
        """Each example's gain from the candidate that the others choose. A single one can only choose for itself."""
        numbers = np.arange(len(self.gains))
        return np.array([self.gains[n, self.choose(numbers != n if len(numbers) > 1 else [n])] for n in numbers])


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
    table = np.hstack(scores)
    return Table(candidates, table - table[:, :1], np.array(costs))


def vessel_dice(make_mask: Any, data: dict, label: Any, widen: float, biases: Any) -> np.ndarray:
    """Against a (1, H, W) label, at each of the biases."""
    probabilities, thresholds = make_mask.probabilities(data, widen)[0], make_mask.threshold_at(np.asarray(biases))
    marked = probabilities > thresholds.min()
    everywhere, on_label = (np.sort(probabilities[where]) for where in (marked, marked & (label[0] > 0)))
    found, right = (len(values) - np.searchsorted(values, thresholds, "right") for values in (everywhere, on_label))
    return 2 * right / np.maximum(found + cv2.countNonZero(label[0]), 1)


def try_disc_sizes(model: Model, examples: Sequence[Example]) -> Table:
    size = model.habit.get("disc_size", 1)
    return _try_outlines(model, examples, [{"disc_size": round(size * step, 3)} for step in _DISC_SIZES])


def try_cup_sizes(model: Model, examples: Sequence[Example]) -> Table:
    offset = model.habit.get("cup_offset", 0)
    return _try_outlines(model, examples, [{"cup_offset": round(offset + step, 3)} for step in _CUP_OFFSETS])


def _try_outlines(model: Model, examples: Sequence[Example], candidates: list[Habit]) -> Table:
    make_mask: Any = model.pipeline.postprocessing
    present, scores = {"disc_size": make_mask.disc_size, "cup_offset": make_mask.cup_offset}, []
    for example in examples:
        assert example.label is not None
        data = model.infer(example)
        label = np.rint(data["crop"].take_drawing(example.label)).astype(np.int8)
        drawn = (make_mask.classes(make_mask.probabilities(data, **present | habit)) for habit in candidates)
        scores.append([outline_score(classes, label) if label[0].any() else 0 for classes in drawn])
    table, values = np.array(scores), np.array([[*habit.values()] for habit in candidates])[:, 0]
    return Table(candidates, table - table[:, :1], 0.05 * np.abs(values - values[0]))


def outline_score(classes: np.ndarray, label: np.ndarray) -> float:
    """The mean of the disc's Dice and the cup's."""
    scores = score_disc_and_cup(classes, label)
    return float(np.nanmean([scores["disc_dice"], scores["cup_dice"]]))
