"""The engine that takes photographs through one or more pipelines."""

from collections.abc import Callable, Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeVar

import numpy as np
from ignite.engine import Engine, EventEnum
from monai.data import Dataset

from monai_uda.data.header import read_header
from monai_uda.data.layouts import Sample
from monai_uda.engines.hardware import rank_and_world_size
from monai_uda.engines.workers import Workers
from monai_uda.errors import InputError, naming_file
from monai_uda.inferers import Eye, Pipeline, check_distinct, read_eye
from monai_uda.transforms import LoadFundus

Result = TypeVar("Result")


@dataclass
class Outcome:
    """What became of one photograph: its `Eye`, or the reason why there is none."""

    sample: Sample
    photograph: np.ndarray | None = None
    eye: Eye | None = None
    error: InputError | None = None


class SegmenterEvents(EventEnum):
    """Unlike Ignite's own, these fire even in a process that has no image to work on."""

    PLANNING = "planning"
    SUMMING_UP = "summing_up"


class Segmenter(Engine):
    """Takes each photograph through the pipelines, and hands its `Outcome` on. A bad file does not stop the run.

    Each of the `Workers` reads a photograph, segments it, and does what the handlers have asked for with `add_step`.
    Under `torchrun` each process takes its share of the samples that are still `pending` after `PLANNING`.
    """

    def __init__(self, dataset: Dataset, pipelines: Sequence[Pipeline], val_handlers: Sequence = ()) -> None:
        super().__init__(lambda _, results: self._collect(results))
        self.logger.disabled = True  # it would say twice more what an error's one line says
        check_distinct(pipelines)
        self.samples: list[Sample] = list(dataset.data)
        self.pending = self.samples
        """Less whatever a handler finds already done."""
        self.summary: Any = None
        """What a handler made of the whole run. `run` returns it."""
        self.held = ExitStack()
        """What handlers hold until the run ends, however it ends."""
        self.pipelines = list(pipelines)
        self._steps: list[tuple[Callable[[Outcome], Any], Callable[[Any], None]]] = []
        self.register_events(*SegmenterEvents)
        for handler in val_handlers:
            handler.attach(self)

    def add_step(self, work: Callable[[Outcome], Result], collect: Callable[[Result], None]) -> None:
        """`work` runs in a worker, which may be another process. Its result comes back to `collect`, in any order."""
        self._steps.append((work, collect))

    def run(self) -> Any:  # type: ignore[override]
        with self.held:
            self.fire_event(SegmenterEvents.PLANNING)
            rank, world_size = rank_and_world_size()
            if share := self.pending[rank::world_size]:
                workers = Workers(len(share), on_gpu=any(pipeline.device.type != "cpu" for pipeline in self.pipelines))
                with closing(workers.map(partial(self._work, workers), share)) as results:
                    super().run(results, max_epochs=1, epoch_length=len(share))
            self.fire_event(SegmenterEvents.SUMMING_UP)
        return self.summary

    def _work(self, workers: Workers, sample: Sample) -> list:
        outcome = Outcome(sample)
        with ExitStack() as turn:
            try:
                with naming_file(sample["image"]):
                    outcome.photograph = photograph = LoadFundus()(sample["image"], sample.get("frame"))
                    turn.enter_context(workers.turn(photograph[0].size))
                    header = read_header(sample["image"], sample.get("columns"))
                    outcome.eye = read_eye(sample | {"image": photograph}, self.pipelines, header)
            except InputError as error:
                outcome.error = error
            return [work(outcome) for work, _ in self._steps]

    def _collect(self, results: list) -> None:
        for (_, collect), result in zip(self._steps, results, strict=True):
            collect(result)
