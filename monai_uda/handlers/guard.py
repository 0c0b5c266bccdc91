"""The handlers that judge a run's result. List them before `BundleWriter`."""

import logging
from collections.abc import Callable
from copy import copy
from dataclasses import asdict, replace
from pathlib import Path

import numpy as np
from ignite.engine import Events
from torch import nn
from tqdm import tqdm

from monai_uda.data import read_image, read_matching
from monai_uda.data.layouts import Sample
from monai_uda.engines import Trainer
from monai_uda.errors import naming_file
from monai_uda.guard import Evidence, HeldOutSplit, compare, find_collapse, judge
from monai_uda.guard.anatomy import Anatomy
from monai_uda.inferers import Pipeline
from monai_uda.report import AdaptationPage
from monai_uda.transforms import LoadFundus

logger = logging.getLogger(__name__)


class Guard:
    """Compares the adapted network with the original, records whether it is `accepted`, and writes the page.

    Args:
        pipeline: with the original network.
        limits: see `judge`.
        prior: the one that corrected the teacher's labels.
        enforce: turn it off to keep rejected weights, which is how the guard itself is tested.
    """

    def __init__(
        self,
        pipeline: Pipeline,
        division: HeldOutSplit,
        anatomy: Anatomy,
        read_label: Callable[[Path], np.ndarray],
        limits: dict,
        output_dir: str | Path,
        prior: nn.Module | None = None,
        enforce: bool = True,
    ) -> None:
        self.pipeline, self.division, self.anatomy, self.read_label = pipeline, division, anatomy, read_label
        self.limits, self.output, self.enforce = limits, Path(output_dir).resolve(), enforce
        self.prior = prior
        self.page = AdaptationPage(pipeline.mask_format, anatomy.description)

    def attach(self, trainer: Trainer) -> None:
        for sample in self.division.labelled_kept_out:  # a bad label should stop the run now, and not at its end
            read_matching(self.read_label, sample["label"], read_image(sample["image"]).shape[:2])
        trainer.add_event_handler(Events.COMPLETED, self._decide)

    def _decide(self, trainer: Trainer) -> None:
        adapted = replace(self.pipeline, network=trainer.trained, inferer=copy(self.pipeline.inferer))
        kept_out = self.division.labelled_kept_out
        unlabelled = self._examine(adapted, self.division.unlabelled_kept_out)
        labelled = self._examine(adapted, kept_out or self.division.labelled)
        self.verdict = verdict = judge(unlabelled, labelled, bool(kept_out), self.limits)
        checks = [asdict(check) | {"passed": check.passed} for check in verdict.checks]
        trainer.findings |= {"accepted": verdict.accepted, "verdict": verdict.summary, "checks": checks}
        if not self.enforce:
            trainer.findings |= {"accepted": True, "verdict": "The guard was off, so the bundle has the new weights."}
        verdict.page = self.output.with_name(f"{self.output.name}-report.html")
        if trainer.state.rank == 0:
            self.page.write(verdict.page, trainer.findings, verdict.images)

    def _examine(self, adapted: Pipeline, samples: list[Sample]) -> list[Evidence]:
        examined, prior = [], self.prior and self.prior.eval()
        for sample in tqdm(samples, "Judging", unit="image", leave=False, disable=None):
            with naming_file(sample["image"]):
                loaded = sample | {"image": LoadFundus()(sample["image"], sample.get("frame"))}
                evidence, eyes = compare((self.pipeline, adapted), loaded, self.anatomy, self.read_label, prior)
            self.page.add(sample["name"], loaded["image"], eyes, evidence.measures)
            examined.append(evidence)
        return examined


class CollapseWarning:
    """Says so, in the terminal and in the metadata, if training with a target seems to have collapsed."""

    def attach(self, trainer: Trainer) -> None:
        if trainer.target and trainer.state.rank == 0:
            trainer.add_event_handler(Events.COMPLETED, self._check)

    def _check(self, trainer: Trainer) -> None:
        assert trainer.source and trainer.target
        reason = find_collapse(trainer.trained, trainer.source, trainer.target)
        trainer.findings |= {"collapsed": bool(reason)} | ({"collapse_reason": reason} if reason else {})
        if reason:
            logger.warning("warning: the new model looks collapsed: %s. Check its masks before you use it.", reason)
