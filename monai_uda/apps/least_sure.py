"""Choosing the next image to correct."""

import logging
import time
from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from monailabel.interfaces.tasks.strategy import Strategy

from monai_uda.apps.served import ServedModel
from monai_uda.apps.studies import Studies
from monai_uda.errors import InputError
from monai_uda.inferers import read_eye

_SECONDS = 15

logger = logging.getLogger(__name__)


class LeastSure(Strategy):
    """Offers the uncorrected image with the highest 1 − Σp² / Σp, and none twice until all have been offered.

    A large folder is scored a few seconds' worth at each request, so the choice widens as the annotator works.
    """

    def __init__(self, models: Sequence[ServedModel]) -> None:
        super().__init__("The image that the models are least sure of")
        self.models, self.offered = models, Counter[str]()
        self.doubts: dict[str, float | None] = {}
        self.scored_with: list[str] = []

    def __call__(self, request: dict, datastore: Studies) -> dict[str, Any]:
        if (weights := [model.pipeline.weights_hash for model in self.models]) != self.scored_with:
            self.doubts, self.scored_with = {}, weights
        waiting, deadline = datastore.get_unlabeled_images(), time.monotonic() + _SECONDS
        for image_id in waiting:
            if image_id not in self.doubts and time.monotonic() < deadline:
                self.doubts[image_id] = self._doubt(datastore.sample(image_id) or {})
        scored = {id_: doubt for id_ in waiting if (doubt := self.doubts.get(id_)) is not None}
        if not scored:
            return {}
        chosen = min(scored, key=lambda id_: (self.offered[id_], -scored[id_]))
        self.offered[chosen] += 1
        return {"id": chosen, "uncertainty": scored[chosen]}

    def _doubt(self, sample: dict) -> float | None:
        try:
            eye = read_eye(sample, [model.pipeline for model in self.models])
        except InputError as error:
            logger.warning("Not offering %s: %s", sample["name"], error.reason)
            return None
        maps = [answer.probabilities for answer in eye.segmentations.values()]
        return float(np.mean([1 - (p * p).sum() / p.sum() if p.any() else 0 for p in maps]))
