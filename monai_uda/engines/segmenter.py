"""The engine that takes photographs through one or more pipelines."""

from collections.abc import Sequence
from contextlib import ExitStack, closing
from dataclasses import dataclass
from typing import Any

import numpy as np
from ignite.engine import Engine, EventEnum
from monai.data import Dataset

from monai_uda.data.header import read_header
from monai_uda.data.layouts import Sample
from monai_uda.data.threads import ahead
from monai_uda.engines.hardware import rank_and_world_size
from monai_uda.errors import InputError, naming_file
from monai_uda.inferers import Eye, Pipeline, check_distinct, read_eye
from monai_uda.transforms import LoadFundus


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
    """Each iteration's output is an `Outcome`, for the handlers to write or score. A bad file does not stop the run.

    Two threads each take a photograph through the pipelines, while the engine's own measures and writes the one
    before. Under `torchrun` each process takes its share of the samples.
    """

    def __init__(self, dataset: Dataset, pipelines: Sequence[Pipeline], val_handlers: Sequence = ()) -> None:
        super().__init__(lambda _, outcome: outcome)
        self.logger.disabled = True  # it would say twice more what an error's one line says
        check_distinct(pipelines)
        self.samples: list[Sample] = list(dataset.data)
        rank, world_size = rank_and_world_size()
        self.pending = self.samples[rank::world_size]
        """This process's share, less whatever a handler finds already done."""
        self.summary: Any = None
        """What a handler made of the whole run. `run` returns it."""
        self.held = ExitStack()
        """What handlers hold until the run ends, however it ends."""
        self.pipelines = list(pipelines)
        self.register_events(*SegmenterEvents)
        for handler in val_handlers:
            handler.attach(self)

    def run(self) -> Any:  # type: ignore[override]
        with self.held:
            self.fire_event(SegmenterEvents.PLANNING)
            if self.pending:
                outcomes = self.held.enter_context(closing(ahead(self._read, self.pending)))
                super().run(outcomes, max_epochs=1, epoch_length=len(self.pending))
            self.fire_event(SegmenterEvents.SUMMING_UP)
        return self.summary

    def _read(self, sample: Sample) -> Outcome:
        photograph = None
        try:
            with naming_file(sample["image"]):
                photograph = LoadFundus()(sample["image"], sample.get("frame"))
                header = read_header(sample["image"], sample.get("columns"))
                return Outcome(sample, photograph, read_eye(sample | {"image": photograph}, self.pipelines, header))
        except InputError as error:
            return Outcome(sample, photograph, error=error)
