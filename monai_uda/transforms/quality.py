"""Quality scores from 0 to 1, for a whole photograph and for its disc."""

import cv2
import numpy as np
from monai.transforms import Transform

from monai_uda.measures import findings_of, tree_coverage, vessel_visibility, with_findings
from monai_uda.transforms.crop import thumbnail

_SPAN = 448
_HALFWAY_CONTRAST = 0.15
"""What scores 0.5."""


class Qualityd(Transform):
    """Adds `quality` to the findings, from the picture's contrast. Under `threshold` it is poor.

    The score falls again if little of a tree is found: see `tree_quality`.
    """

    def __init__(self, threshold: float) -> None:
        self.threshold = threshold

    def __call__(self, data: dict) -> dict:
        if findings_of(data).quality is not None:
            return data
        contrast = vessel_visibility(*_middle(data["image"][1:2], data))
        return with_findings(data, quality=contrast / (contrast + _HALFWAY_CONTRAST), min_quality=self.threshold)


class DiscQualityd(Qualityd):
    """The same as `disc_quality`, on the crop around the disc."""

    def __call__(self, data: dict) -> dict:
        if not data["weight"]:
            return data
        contrast = vessel_visibility(data["image"][1], data["crop"].take_drawing(data["valid_region"])[0] > 0.99)
        return with_findings(data, disc_quality=contrast / (contrast + _HALFWAY_CONTRAST))


def tree_quality(data: dict) -> float:
    """From 0 where a sample's `vessels` reach none of the retina, to 1 where they reach all of it."""
    vessels, inside = _middle(255 * data["vessels"], data)
    return tree_coverage(vessels > 50, inside, _SPAN)


def _middle(plane: np.ndarray, data: dict) -> tuple[np.ndarray, np.ndarray]:
    """A (1, H, W) plane and the valid region, at one scale. Of a wide view only the middle, where the vessels are."""
    region, span = data["valid_region"], data["findings"].span
    left, top, width, height = cv2.boundingRect(region[0])
    across, down = (round(max(length - 1.25 * span, 0) / 2) for length in (width, height))
    box = np.s_[:, top + down : top + height - down, left + across : left + width - across]
    side = max(round(_SPAN * max(region[box].shape[1:]) / span), 1)
    return thumbnail(plane[box], side)[..., 0], thumbnail(region[box], side)[..., 0]
