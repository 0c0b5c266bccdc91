"""One version of the model that is being adapted."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
from torch import nn

from monai_uda.adaptation.examples import Example
from monai_uda.bundle import Habit
from monai_uda.errors import InputError, naming_file
from monai_uda.inferers import Eye, Pipeline, Segmentation
from monai_uda.measures import with_findings


class Reading(NamedTuple):
    """What a model made of one example."""

    data: dict
    """The network's input, and its logits under `pred`."""
    eye: Eye

    @property
    def answer(self) -> Segmentation:
        return next(iter(self.eye.segmentations.values()))

    @property
    def regions(self) -> np.ndarray:
        """Its masks as a label, (regions, H, W)."""
        return self.answer.mask_format.as_label(self.answer.classes)


@dataclass(frozen=True, eq=False)
class Model:
    """A bundle with another `habit`, and perhaps another `network`. It reads a picture exactly as `segment` would."""

    load: Callable[..., Pipeline]
    habit: Habit
    network: nn.Module | None = None

    @cached_property
    def pipeline(self) -> Pipeline:
        pipeline = self.load(habit=self.habit)
        if self.network is not None:  # in place, as the preprocessing may use it too
            pipeline.network.load_state_dict(self.network.state_dict())
        return pipeline

    def with_habit(self, **changes: float) -> "Model":
        model = replace(self, habit=self.habit | changes)
        model.pipeline.network = self.pipeline.network  # whose graph is made already
        return model

    def infer(self, example: Example) -> dict:
        with naming_file(example.name):
            data = self.pipeline.prepare(example.data)
        if self.pipeline.mask_format.name != "vessels":  # the helpers' findings serve every version
            example.data.update({key: data[key] for key in ("vessels", "findings")})
        return self.pipeline.infer(data)

    def conclude(self, data: dict) -> Reading:
        return Reading(data, self.pipeline.finish(data))

    def read(self, example: Example) -> Reading:
        with naming_file(example.name):
            reading = self.conclude(self.infer(example))
        # It has proved to be a retina, so no second reading of it may refuse it.
        return reading._replace(data=with_findings(reading.data, refuse_without_vessels=False))

    def try_to_read(self, example: Example) -> Reading | None:
        """None if it has no answer for this picture."""
        try:
            return self.read(example)
        except InputError:
            return None
