"""Adapting one model: reading its images, looking, trying the remedies and writing its new bundle."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np

from monai_uda.adaptation.examples import MIN_IMAGES, Example, draw, read_example, read_photographs
from monai_uda.adaptation.fine_tuning import FineTuner
from monai_uda.adaptation.first_look import FirstLook, read_usable
from monai_uda.adaptation.labels import list_labels
from monai_uda.adaptation.model import Model
from monai_uda.adaptation.remedies import Remedies
from monai_uda.adaptation.running import run_together
from monai_uda.adaptation.tasks import Task
from monai_uda.adaptation.verdict import Verdict
from monai_uda.bundle import WEIGHTS, NewBundle, describe_run, read_habit, set_habit
from monai_uda.data import file_hash
from monai_uda.data.layouts import Folders, as_paths
from monai_uda.errors import InputError
from monai_uda.guard import Guard
from monai_uda.inferers import Pipeline
from monai_uda.methods import FineTuning
from monai_uda.report import Comparison
from monai_uda.results.identity import content_of
from monai_uda.shipped import find_bundle
from monai_uda.transforms import FieldOfViewd

_COMPARED = 8
"""Images, for the page."""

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
        self.first_look, self.remedies = first_look, Remedies(task, fine_tune, guard)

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
            other = self.second.try_to_read(example) if self.second else own
            assert example.label is not None
            if fault := self.task.fault(example.label, other if other and not other.eye.review else None):
                raise InputError(fault, sample["label"] if isinstance(sample["label"], Path) else example.name)
            self.labelled.append(example)
            self.accuracies.append(self.task.score(own.answer.classes, example.label))

    def find_retina(self, sample: dict) -> dict:
        steps = self.model.pipeline.preprocessing.transforms  # type: ignore[attr-defined]
        return next(step for step in steps if isinstance(step, FieldOfViewd))(sample)

    def read_photographs(self, labelled: list[Example]) -> list[Example]:
        return read_photographs(self.target_dir, self.find_retina, self.most, self.seed, labelled)

    def look(self, photographs: Sequence[Example], alone: bool) -> None:
        done = {*map(_content, self.labelled)}
        self.unlabelled = [replace(e, data=dict(e.data)) for e in photographs if not done or _content(e) not in done]
        # What labels have taught is worth more than anything that a teacher knows.
        knows_better = any(run["accepted"] and run["source"] for run in self.bundle.metadata["adaptations"])
        second = None if knows_better else self.second
        examples = self.unlabelled + self.labelled
        look, self.lesson = self.first_look(self.task, self.model, second, examples, self.accuracies)
        if alone and not self.labelled and look.images < MIN_IMAGES / 2:
            reason = f"the model has an answer for only {look.images} of the {len(photographs)} images tried"
            raise InputError(f"{reason}: segment them to see why", as_paths(self.target_dir)[0])
        can_learn = len(self.unlabelled) >= MIN_IMAGES and not knows_better
        self.verdict = Verdict(replace(look, may_gain=look.may_gain and can_learn), self.remedies.checks)
        logger.info("%s", self.verdict.look.summary)

    def improve(self) -> None:
        insists = not self.remedies.guard.enforce or not isinstance(self.remedies.fine_tune.method, FineTuning)
        if self.labelled:
            self.adapted = self.remedies.from_labels(self.model, self.labelled, self.unlabelled)
        elif self.verdict.look.may_gain or insists:
            self.adapted = self.remedies.from_teacher(self.model, self.lesson, self.unlabelled)
        if self.adapted is not self.model:
            self.verdict.habit, self.verdict.fine_tuned = self.adapted.habit, self.adapted.network is not None

    def compare(self) -> Comparison:
        """The old model and the new, for the page."""
        comparison = Comparison()
        if self.verdict.accepted:
            examples = self.unlabelled[::-1] + self.labelled
            for example, before in read_usable(self.task, self.model, examples, _COMPARED).items():
                if after := self.adapted.try_to_read(example):
                    measures = self.task.measure(before), self.task.measure(after)
                    comparison.add(example.name, example.data["image"], (before.eye, after.eye), measures)
        return comparison

    def write(self, folder: Path) -> None:
        verdict, tuner = self.verdict, self.remedies.fine_tune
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


def _content(example: Example) -> str:
    return content_of(example.origin) if isinstance(example.origin["image"], Path) else example.name
