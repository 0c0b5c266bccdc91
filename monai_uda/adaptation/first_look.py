"""How well a model already does on a camera, and whether it can gain there."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from torch import Tensor

from monai_uda.adaptation.examples import MIN_IMAGES, Example
from monai_uda.adaptation.model import Model, Reading
from monai_uda.adaptation.tasks import Task
from monai_uda.adaptation.teacher import at_other_scales, balance, meet_halfway, sureness, teach
from monai_uda.adaptation.verdict import Look

ENOUGH_LABELS = 5
_AS_SURE = 0.002


class Lesson(NamedTuple):
    """Who teaches where there are no labels, and the labels that it has given so far."""

    teacher: Model
    labels: dict[Example, np.ndarray]
    bias: float = 0.0
    """How far the model's habit is from the teacher's own."""


@dataclass(frozen=True)
class FirstLook:
    """A model may gain without labels if a teacher that is better than it disagrees with it enough.

    Args:
        agreement: with a second opinion that is at least as sure, under which it may gain.
        broken: with any second opinion, under which that teaches however sure the model is of itself.
        bias: the distance from the teacher's threshold or balance, in logits, from which it may gain too.
        self_agreement: with its own best effort, under which it may gain from that.
    """

    agreement: float
    broken: float
    bias: float = math.inf
    self_agreement: float = 0.0

    def __call__(
        self, task: Task, model: Model, second: Model | None, examples: Sequence[Example], accuracies: Sequence[float]
    ) -> tuple[Look, Lesson]:
        """With `accuracies` against labels, no teacher is needed."""
        own = read_usable(task, model, examples, MIN_IMAGES)
        if not own:
            return Look(task.title, 0), Lesson(model, {})
        rescaled = {example: at_other_scales(model, reading) for example, reading in own.items()}
        again = {e: model.conclude(reading.data | {"pred": rescaled[e]}).regions for e, reading in own.items()}
        steadiness = _scores(task, own, again)
        look = Look(task.title, len(own), sum(map(_needs_review, own, own.values())), float(np.mean(steadiness)))
        if accuracies:
            look, lesson = replace(look, labels=len(accuracies), accuracy=float(np.mean(accuracies))), Lesson(model, {})
        else:
            taught = second and self._second_opinion(task, own, second)
            lesson, is_second = taught or _own_lesson(model, own, rescaled), bool(taught)
            agreement = float(np.mean(_scores(task, own, lesson.labels)))
            may_gain = agreement < (self.agreement if is_second else self.self_agreement) or lesson.bias >= self.bias
            look = replace(look, agreement=agreement, second_opinion=is_second, may_gain=may_gain)
        doubts = {example: 1 - score for example, score in zip(own, steadiness, strict=True) if example.label is None}
        sound = [example for example in doubts if not _needs_review(example, own[example])] or [*doubts]
        wanted = max(ENOUGH_LABELS - len(accuracies), 0)
        chosen = task.worth_correcting([own[e] for e in sound], [doubts[e] for e in sound], wanted)
        return replace(look, worth_correcting=[sound[index].name for index in chosen]), lesson

    def _second_opinion(self, task: Task, own: dict[Example, Reading], second: Model) -> Lesson | None:
        others = read_usable(task, second, [*own], len(own))
        if len(others) < 0.8 * len(own):
            return None
        mine = [own[example] for example in others]
        teacher, bias = meet_halfway(second, [*others.values()], mine)
        teacher, labels, _ = _own_lesson(teacher, {e: teacher.conclude(other.data) for e, other in others.items()}, {})
        is_as_sure = max(sureness([*others.values()], shift) for shift in {0.0, bias}) >= sureness(mine) - _AS_SURE
        teaches = is_as_sure or np.mean(_scores(task, own, labels)) < self.broken
        return Lesson(teacher, labels, abs(bias)) if teaches else None


def _own_lesson(model: Model, readings: dict[Example, Reading], rescaled: dict[Example, Tensor]) -> Lesson:
    teacher, bias = balance(model, [*readings.values()])
    return Lesson(teacher, {e: teach(teacher, reading, rescaled.get(e)) for e, reading in readings.items()}, abs(bias))


def _scores(task: Task, readings: dict[Example, Reading], labels: dict[Example, np.ndarray]) -> list[float]:
    return [task.score(readings[example].answer.classes, label) for example, label in labels.items()]


def _needs_review(example: Example, reading: Reading) -> bool:
    return bool(reading.eye.review) and not example.peripheral


def read_usable(task: Task, model: Model, examples: Sequence[Example], most: int) -> dict[Example, Reading]:
    """The first `most` for which the model has an answer."""
    readings = {}
    for example in examples:
        reading = None if task.whole_eye and example.peripheral else model.try_to_read(example)
        if reading and reading.data.get("weight", 1):
            readings[example] = reading
        if len(readings) == most:
            break
    return readings
