"""How long a benchmark's runs will take, from a few real steps and images on this machine."""

import json
import logging
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from timeit import timeit
from typing import Any

from ignite.engine import Events

from monai_uda.bundle import read_config
from monai_uda.data import list_labelled, list_unlabelled
from monai_uda.grid import Run
from monai_uda.shipped import find_bundle
from monai_uda.workflows.running import CONFIGS, build

_ADAPTATION_STEPS = 1500
"""Source-only steps that take as long as a default `adapt`."""


class Estimator:
    """Times each kind of training and scoring once. A bundle that several runs share is counted once."""

    def __init__(self, find_set: Callable[[str], Path], output: Path, device: str) -> None:
        self.find_set, self.bundles, self.device = find_set, output / "bundles", device
        self.timings: dict[str, Any] = {}
        self.counted: set[str] = set()

    def seconds(self, run: Run) -> float:
        try:
            return self._training(run) + self._scoring(run)
        except Exception:  # the run itself will fail as quickly, and say why
            return 0.0

    def _training(self, run: Run) -> float:
        kind = [run.model, bool(run.target), [overlay for overlay in run.overlays if "seed" not in overlay]]
        step, steps = self._once(kind, lambda: self._time_a_step(run))
        seconds = self._reading(run) + step * steps if self._is_new(run.bundle_name(adapted=False)) else 0.0
        return seconds + step * _ADAPTATION_STEPS * self._is_new(run.bundle_name(adapted=True))

    def _is_new(self, bundle: str) -> bool:
        new = bundle not in self.counted and not (self.bundles / bundle / "models").exists()
        self.counted.add(bundle)
        return new

    def _reading(self, run: Run) -> float:
        """Preparing the training images."""
        sets = {run.source: list_labelled(self.find_set(run.source), run.setting("split"))}
        sets |= {run.target: list_unlabelled(self.find_set(run.target), "train")} if run.target else {}
        seconds = 0.0
        for name, samples in sets.items():
            kind = [run.model, name, "label" in samples[-1], run.setting("scale")]
            seconds += len(samples) * self._once(kind, partial(self._time_reading, run, samples[-1]))
        return seconds

    def _scoring(self, run: Run) -> float:
        samples = list_labelled(self.find_set(run.scored_on), run.scored_split)
        kind = [run.model, run.scored_on, run.setting("scale"), run.scoring_overlays]
        return len(samples) * self._once(kind, lambda: self._time_an_image(run, samples[-1]))

    def _time_a_step(self, run: Run) -> tuple[float, int]:
        one_image = {
            "train#dataset#data": [self._first(list_labelled, run.source)],
            "train#target_dataset#data": [self._first(list_unlabelled, run.target)] if run.target else [],
            "train#handlers": [],
            "device": self.device,
        }
        parser = read_config(find_bundle(run.model), CONFIGS["training"], [*run.overlays, one_image], {})
        trainer, times = build(parser, "training", "train#trainer"), []

        @trainer.on(Events.ITERATION_COMPLETED)
        def note_the_time() -> None:
            times.append(perf_counter())
            if len(times) == 5 or times[-1] - times[0] > 1:
                trainer.terminate()

        trainer.logger = logging.Logger("unheard", logging.CRITICAL)  # the real run reports any failure
        trainer.run()
        return (times[-1] - times[0]) / max(len(times) - 1, 1), parser["epochs"] * parser["epoch_length"]

    def _time_reading(self, run: Run, sample: dict) -> float:
        parser = read_config(find_bundle(run.model), CONFIGS["training"], run.overlays, {"device": self.device})
        prepare = partial(build(parser, "training", "train#preprocessing"), sample)
        return timeit(prepare, number=1)

    def _time_an_image(self, run: Run, sample: dict) -> float:
        settings = {"scale": run.setting("scale"), "device": self.device}
        parser = read_config(find_bundle(run.model), CONFIGS["evaluation"], run.scoring_overlays, settings)
        pipeline = build(parser, "evaluation", "pipeline")
        for _ in range(2):  # the first pass builds the graph
            start = perf_counter()
            pipeline(sample)
            if perf_counter() - start > 5:
                break
        return perf_counter() - start

    def _first(self, list_samples: Callable[..., list[dict]], name: str) -> dict:
        return list_samples(self.find_set(name), "train")[0]

    def _once(self, kind: list, measure: Callable[[], Any]) -> Any:
        if (key := json.dumps(kind)) not in self.timings:
            self.timings[key] = measure()
        return self.timings[key]


def in_words(seconds: float) -> str:
    """
    >>> [in_words(seconds) for seconds in (20, 1500, 9000, 900000)]
    ['under a minute', 'about 25 min', 'about 2.5 hours', 'about 10 days']
    """
    if seconds < 60:
        return "under a minute"
    if seconds < 2 * 3600:
        return f"about {seconds / 60:.0f} min"
    return f"about {seconds / 3600:.1f} hours" if seconds < 48 * 3600 else f"about {seconds / 86400:.0f} days"
