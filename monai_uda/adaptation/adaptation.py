"""Adapting one model: look, fit a habit, fine-tune, and keep only what does better on images kept out."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from monai_uda.adaptation.examples import MIN_IMAGES, Example, draw, read_example, read_photographs
from monai_uda.adaptation.fine_tuning import FineTuner, folds
from monai_uda.adaptation.first_look import FirstLook, read_usable
from monai_uda.adaptation.labels import list_labels
from monai_uda.adaptation.model import Model
from monai_uda.adaptation.running import run_together
from monai_uda.adaptation.tasks import Task
from monai_uda.adaptation.teacher import teach
from monai_uda.adaptation.verdict import Verdict
from monai_uda.bundle import WEIGHTS, NewBundle, describe_run, read_habit, set_habit
from monai_uda.data import file_hash
from monai_uda.data.layouts import Folders, as_paths
from monai_uda.errors import InputError
from monai_uda.guard import Guard
from monai_uda.inferers import Pipeline
from monai_uda.methods import FineTuning
from monai_uda.report import Comparison
from monai_uda.shipped import find_bundle
from monai_uda.transforms import FieldOfViewd

_FITTED_ON, _COMPARED = 6, 8
"""Images, to fit a habit to the teacher's labels and to show on the page."""

logger = logging.getLogger(__name__)


class Adaptation:
    """The engine of `adapt.json`. Its `run` writes the new bundle and its page, and returns the `Verdict`.

    Args:
        load_pipeline: takes a `bundle_root` and a `habit`.
        teacher: the shipped model or the bundle that gives a second opinion on another model, or None.
        most_images: of each kind, labelled and not. This is what bounds the time.
    """

    def __init__(
        self,
        bundle_root: str | Path,
        output_dir: str | Path,
        target_dir: Folders | None,
        labelled_dir: Folders | None,
        task: Task,
        read_label: Callable[[Path], np.ndarray],
        load_pipeline: Callable[..., Pipeline],
        teacher: str | None,
        first_look: FirstLook,
        fine_tune: FineTuner,
        guard: Guard,
        most_images: int,
        seed: int = 0,
    ) -> None:
        if not target_dir and not labelled_dir:
            raise InputError("give a folder of the new camera's photographs: --target, or target_dir")
        self.bundle, self.output = NewBundle(bundle_root), Path(output_dir)
        self.target_dir, self.labelled_dir, self.most, self.seed = target_dir, labelled_dir, most_images, seed
        self.task, self.read_label = task, read_label
        self.first_look, self.fine_tune, self.guard = first_look, fine_tune, guard

        def model_in(bundle: Path) -> Model:
            return Model(lambda habit: load_pipeline(bundle_root=bundle, habit=habit), read_habit(bundle))

        self.model = self.adapted = model_in(self.bundle.parent)
        is_other = teacher and file_hash(find_bundle(teacher) / WEIGHTS) != file_hash(self.bundle.parent / WEIGHTS)
        self.second = model_in(find_bundle(teacher)) if teacher and is_other else None

    def run(self) -> Verdict:
        self.bundle.check_room(self.output)
        return run_together({"": self}, self.output)[""]

    def read_labels(self, alone: bool) -> None:
        """A label that will not do stops the run here, before any work."""
        samples = list_labels(self.labelled_dir, self.model.pipeline.mask_format, self.target_dir, self.most, alone)
        self.labelled, self.accuracies = list[Example](), list[float]()
        for number, sample in enumerate(draw(samples, self.most, self.seed)):
            example = read_example(sample, self.find_retina, number, self.read_label)
            own = self.model.read(example)
            other = self.second.read(example) if self.second else own
            assert example.label is not None
            if fault := self.task.fault(example.label, None if other.eye.review else other):
                raise InputError(fault, sample["label"] if isinstance(sample["label"], Path) else example.name)
            self.labelled.append(example)
            self.accuracies.append(self.task.score(own.answer.classes, example.label))

    def find_retina(self, sample: dict) -> dict:
        steps = self.model.pipeline.preprocessing.transforms  # type: ignore[attr-defined]
        return next(step for step in steps if isinstance(step, FieldOfViewd))(sample)

    def read_photographs(self, labelled: list[Example]) -> list[Example]:
        return read_photographs(self.target_dir, self.find_retina, self.most, self.seed, labelled)

    def look(self, photographs: Sequence[Example], alone: bool) -> None:
        done = {Path(example.name).name for example in self.labelled}
        self.unlabelled = [replace(example, data=dict(example.data)) for example in photographs]
        self.unlabelled = [example for example in self.unlabelled if Path(example.name).name not in done]
        # What labels have taught is worth more than anything that a teacher knows.
        knows_better = any(run["accepted"] and run["source"] for run in self.bundle.metadata["adaptations"])
        second = None if knows_better else self.second
        examples = self.unlabelled + self.labelled
        look, self.lesson = self.first_look(self.task, self.model, second, examples, self.accuracies)
        if alone and not self.labelled and look.images < MIN_IMAGES / 2:
            reason = f"the model has an answer for only {look.images} of the {len(photographs)} images tried"
            raise InputError(f"{reason}: segment them to see why", as_paths(self.target_dir)[0])
        self.verdict = Verdict(replace(look, may_gain=look.may_gain and not knows_better))
        logger.info("%s", self.verdict.look.summary)

    def improve(self) -> None:
        insists = not self.guard.enforce or not isinstance(self.fine_tune.method, FineTuning)
        if self.labelled:
            self._learn_from_labels()
        elif self.lesson.labels and (self.verdict.look.may_gain or insists):
            self._learn_from_teacher()
        if self.adapted is not self.model:
            self.verdict.habit, self.verdict.fine_tuned = self.adapted.habit, self.adapted.network is not None

    def compare(self) -> Comparison:
        """The old model and the new, for the page."""
        comparison = Comparison()
        if self.verdict.accepted:
            examples = self.unlabelled[::-1] + self.labelled
            for example, before in read_usable(self.task, self.model, examples, _COMPARED).items():
                readings = before, self.adapted.read(example)
                eyes, measures = [reading.eye for reading in readings], [*map(self.task.measure, readings)]
                comparison.add(example.name, example.data["image"], eyes, measures)
        return comparison

    def write(self, folder: Path) -> None:
        verdict, tuner = self.verdict, self.fine_tune
        source, target = ([example.origin for example in examples] for examples in (self.labelled, self.unlabelled))
        method = tuner.method.name if verdict.fine_tuned else "habit" if verdict.accepted else "none"
        run = describe_run(method, self.seed, tuner.steps * verdict.fine_tuned, tuner.batch_size, source, target)
        run |= {
            "accepted": verdict.accepted,
            "verdict": verdict.summary,
            "habit": self.adapted.habit,
            "second_opinion": verdict.accepted and verdict.look.second_opinion,
            "look": {key: value for key, value in asdict(verdict.look).items() if key != "worth_correcting"},
            "checks": [asdict(check) | {"passed": check.passed} for check in verdict.checks],
        }
        self.bundle.metadata["adaptations"].append(run)
        self.bundle.write(folder, self.adapted.network, lambda config: set_habit(config, self.adapted.habit))

    def _learn_from_labels(self) -> None:
        """Every label is scored by a model that was fitted to the others."""
        for remedy, try_habits in self.task.habits.items():
            table = try_habits(self.adapted, self.labelled)
            if self._passes(remedy, table.name, table.scores[:, 0], table.held_out()) and (chosen := table.choose()):
                self.adapted = self.adapted.with_habit(**table.candidates[chosen])
        if self.guard.enforce:
            if len(self.labelled) == 1 and self.task.whole_eye:
                return
            scores = self.accuracies if self.adapted is self.model else self._scores(self.adapted, self.labelled)[0]
            tested: list[list[float]] = [[] for _ in self.labelled]
            for learned, kept_out in folds(self.labelled):
                model = self.fine_tune(self.adapted, learned, self.unlabelled)
                for number, example in kept_out.items():
                    tested[number] += self._scores(model, [example])[0]
            if not self._passes("fine-tuning", "accuracy", scores, [np.mean(halves) for halves in tested]):
                return
        tuned = self.fine_tune(self.adapted, self.labelled, self.unlabelled)
        others = [*read_usable(self.task, self.model, self.unlabelled + self.labelled, _FITTED_ON)]
        before, after = (self._scores(model, others)[1] for model in (self.adapted, tuned))
        if self._passes("fine-tuning", "anatomy", before, after) or not self.guard.enforce:
            self.adapted = tuned

    def _learn_from_teacher(self) -> None:
        """A third of the images are kept out, and each remedy must bring the model nearer to the teacher on them."""
        teacher, labels, _ = self.lesson
        for example in [example for example in self.unlabelled if example not in labels]:
            labels |= {e: teach(teacher, read) for e, read in read_usable(self.task, teacher, [example], 1).items()}
        examples = [replace(example, label=label) for example, label in labels.items()]
        kept_out, learned = examples[2::3], [example for number, example in enumerate(examples) if number % 3 != 2]
        if not kept_out:
            return
        scores = self._scores(self.model, kept_out)

        def consider(remedy: str, model: Model) -> None:
            nonlocal scores
            new = self._scores(model, kept_out)
            passed = [self._passes(remedy, *check) for check in zip(("agreement", "anatomy"), scores, new, strict=True)]
            if all(passed) or not self.guard.enforce:
                self.adapted, scores = model, new

        for remedy, try_habits in self.task.habits.items():
            table = try_habits(self.adapted, learned[:_FITTED_ON])
            if chosen := table.choose():
                consider(remedy, self.adapted.with_habit(**table.candidates[chosen]))
        consider("fine-tuning", self.fine_tune(self.adapted, learned, learned))

    def _scores(self, model: Model, examples: Sequence[Example]) -> tuple[list[float], list[float]]:
        """Against any labels, and for anatomy."""
        scores, plausibilities = [], []
        for example in examples:
            reading = model.read(example)
            scores += [] if example.label is None else [self.task.score(reading.answer.classes, example.label)]
            plausibilities.append(self.task.plausibility(reading))
        return scores, plausibilities

    def _passes(
        self, remedy: str, name: str, before: Sequence[float] | np.ndarray, after: Sequence | np.ndarray
    ) -> bool:
        self.verdict.checks.append(check := self.guard.check(remedy, name, before, after))
        return check.passed
