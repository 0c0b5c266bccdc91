"""More large cups than the training sets hold: glaucoma is one eye in ten there, and those are the eyes that matter."""

from collections.abc import Hashable, Mapping
from typing import Any

import cv2
import numpy as np
from monai.config import KeysCollection
from monai.transforms import Transform

from monai_uda.transforms.arrays import EDGE, RandSpatialTransformd, like, resample

_TYPICAL_RATIO = 0.47


def _cup_ratio(label: np.ndarray) -> float:
    """The cup's mean diameter over the disc's, or 0 where the cup is unknown."""
    return float(np.sqrt(max(label[1].sum(), 0) / label[0].sum()))


class FavourLargeCupsd(Transform):
    """Raises a labelled sample's `weight`, from 1 at a ratio of 0.55 to `most` at 0.7."""

    def __init__(self, most: float = 4.0) -> None:
        self.most = most

    def __call__(self, data: dict) -> dict:
        if not isinstance(data.get("label"), np.ndarray):
            return data
        return data | {"weight": float(np.interp(_cup_ratio(data["label"]), (0.55, 0.7), (1, self.most)))}


class RandEnlargeCupd(RandSpatialTransformd):
    """Stretches the middle of a centred disc and squeezes its rim, in `image` and `label` alike.

    Unlabelled images are stretched too. Otherwise a discriminator would know the source by its large cups, and teach
    the segmenter to enlarge the target's.

    Args:
        diameter: the disc's, in pixels.
        most: the largest magnification. The cup stops at 0.9 of the disc.
    """

    def __init__(
        self,
        keys: KeysCollection | None = None,
        *,
        diameter: float,
        prob: float = 0.3,
        most: float = 1.5,
        allow_missing_keys: bool = False,
    ) -> None:
        super().__init__(keys, allow_missing_keys)
        self.diameter, self.prob, self.most = diameter, prob, most

    def __call__(self, data: Mapping[Hashable, Any]) -> dict:
        if not (arrays := self.planes(data)) or self.R.random_sample() >= self.prob:
            return dict(data)
        ratio = _cup_ratio(arrays["label"]) if "label" in arrays else _TYPICAL_RATIO
        if not 0.2 < ratio < 0.88:
            return dict(data)
        enlarged, shape = self.R.uniform(ratio, min(0.9, self.most * ratio)), next(iter(arrays.values())).shape[1:]
        centre = (np.array(shape, np.float32)[:, None, None] - 1) / 2
        offsets = np.indices(shape, np.float32) - centre
        radius = np.hypot(*offsets) / (self.diameter / 2) + 1e-6
        taken_from = np.interp(radius, (0, enlarged, 1, 100), (0, ratio, 1, 100))
        rows, columns = (centre + offsets * taken_from / radius).astype(np.float32)

        def stretch(plane: np.ndarray, how: int) -> np.ndarray:
            return cv2.remap(plane, columns, rows, how, None, EDGE)

        return {**data, **{key: like(resample(planes, stretch), data[key]) for key, planes in arrays.items()}}
