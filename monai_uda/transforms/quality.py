"""Quality scores from 0 to 1, for a whole photograph and for its disc."""

import cv2
import numpy as np
from monai.transforms import Transform

from monai_uda.measures import vessel_visibility
from monai_uda.transforms.view import thumbnail

_SPAN = 448


class Qualityd(Transform):
    """Adds `quality` to the row's `measures`, and a reason for `review` if it is under `threshold`."""

    column, reason = "quality", "poor image quality (blurred, hazy or dark)"
    halfway = 0.15
    """The visibility that scores 0.5."""

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold

    def __call__(self, data: dict) -> dict:
        visibility = self.visibility(data)
        score = None if visibility is None else visibility / (visibility + self.halfway)
        poor = bool(score is not None and score < self.threshold)
        review = [*data.get("review", ()), *[self.reason] * poor]
        measures = data.get("measures", {}) | {self.column: score}
        return data | {"measures": measures, "review": review}

    def visibility(self, data: dict) -> float | None:
        """Of a wide view, only the middle: its periphery holds few vessels however sharp it is."""
        left, top, width, height = cv2.boundingRect(data["valid_region"][0])
        across, down = (round(max(length - 1.25 * data["span"], 0) / 2) for length in (width, height))
        box = np.s_[:, top + down : top + height - down, left + across : left + width - across]
        green, valid = data["image"][1:2][box], data["valid_region"][box]
        side = round(_SPAN * max(green.shape[1:]) / data["span"])
        return vessel_visibility(thumbnail(green, side)[..., 0], thumbnail(valid, side)[..., 0])


class DiscQualityd(Qualityd):
    """The same as `disc_quality`, on the crop around the disc."""

    column, reason = "disc_quality", "poor disc quality (blurred, hazy or dark)"
    halfway = 0.2

    def visibility(self, data: dict) -> float | None:
        return vessel_visibility(data["image"][1], np.ones(data["image"].shape[1:])) if data["disc"] else None
