"""Improving a model: first its habit, then its weights, each only if it does better on images kept out."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from numpy.typing import ArrayLike

from monai_uda.adaptation.examples import Example
from monai_uda.adaptation.fine_tuning import FineTuner, folds
from monai_uda.adaptation.first_look import Lesson, read_usable
from monai_uda.adaptation.model import Model
from monai_uda.adaptation.tasks import Task
from monai_uda.adaptation.teacher import teach
from monai_uda.guard import Check, Guard

_ENOUGH = 6
"""Images, to fit a habit to the teacher's labels or to see a model's anatomy."""
_FINE_TUNING = "fine-tuning"


@dataclass
class Remedies:
    """Each method returns the model that it was given if nothing did better. `checks` holds all the evidence."""

    task: Task
    fine_tune: FineTuner
    guard: Guard
    checks: list[Check] = field(default_factory=list)

    def from_labels(self, model: Model, labelled: Sequence[Example], unlabelled: Sequence[Example]) -> Model:
        """Every label is scored by a model that was fitted to the others."""
        for remedy, try_habits in self.task.habits.items():
            table = try_habits(model, labelled)
            if self._passes(remedy, table.name, table.scores[:, 0], table.held_out()) and (chosen := table.choose()):
                model = model.with_habit(**table.candidates[chosen])
        if self.guard.enforce and not self._gains_from_training(model, labelled, unlabelled):
            return model
        tuned = self.fine_tune(model, labelled, unlabelled)
        readings = read_usable(self.task, model, [*unlabelled, *labelled], _ENOUGH)
        before, after = [*map(self.task.plausibility, readings.values())], self._scores(tuned, [*readings])[1]
        return tuned if not readings or self._passes(_FINE_TUNING, "anatomy", before, after) else model

    def from_teacher(self, model: Model, lesson: Lesson, unlabelled: Sequence[Example]) -> Model:
        """A third of the images are kept out, and each remedy must bring the model nearer to the teacher on them."""
        teacher, labels = lesson.teacher, dict(lesson.labels)
        for example in [example for example in unlabelled if example not in labels]:
            labels |= {e: teach(teacher, read) for e, read in read_usable(self.task, teacher, [example], 1).items()}
        examples = [replace(example, label=label) for example, label in labels.items()]
        kept_out, learned = examples[2::3], [example for number, example in enumerate(examples) if number % 3 != 2]
        if not kept_out:
            return model
        scores = self._scores(model, kept_out)

        def consider(remedy: str, candidate: Model) -> None:
            nonlocal model, scores
            new = self._scores(candidate, kept_out)
            passed = [self._passes(remedy, *check) for check in zip(("agreement", "anatomy"), scores, new, strict=True)]
            if all(passed):
                model, scores = candidate, new

        for remedy, try_habits in self.task.habits.items():
            table = try_habits(model, learned[:_ENOUGH])
            if chosen := table.choose():
                consider(remedy, model.with_habit(**table.candidates[chosen]))
        consider(_FINE_TUNING, self.fine_tune(model, learned, learned))
        return model

    def _gains_from_training(self, model: Model, labelled: Sequence[Example], unlabelled: Sequence[Example]) -> bool:
        if len(labelled) == 1 and self.task.whole_eye:
            return False
        tested: list[list[float]] = [[] for _ in labelled]
        for learned, kept_out in folds(labelled):
            tuned = self.fine_tune(model, learned, unlabelled)
            for number, example in kept_out.items():
                tested[number] += self._scores(tuned, [example])[0]
        before = self._scores(model, labelled)[0]
        return self._passes(_FINE_TUNING, "accuracy", before, [np.mean(halves) for halves in tested])

    def _scores(self, model: Model, examples: Sequence[Example]) -> tuple[list[float], list[float]]:
        """Against any labels, and for anatomy. A model that no longer finds a retina scores nothing."""
        scores, plausibilities = [], []
        for example in examples:
            reading = model.try_to_read(example)
            if example.label is not None:
                scores.append(self.task.score(reading.answer.classes, example.label) if reading else 0.0)
            plausibilities.append(self.task.plausibility(reading) if reading else 0.0)
        return scores, plausibilities

    def _passes(self, remedy: str, name: str, before: ArrayLike, after: ArrayLike) -> bool:
        self.checks.append(check := self.guard.check(remedy, name, before, after))
        return check.passed or not self.guard.enforce
