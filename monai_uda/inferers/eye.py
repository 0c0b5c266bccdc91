"""The one result of reading a picture."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import cv2
import numpy as np

from monai_uda.data import MaskFormat
from monai_uda.data.green_copy import read_green_copy
from monai_uda.measures import Findings, Measured, measure_eye
from monai_uda.reasons import Reason
from monai_uda.transforms import Crop


@dataclass(frozen=True, eq=False)
class Segmentation:
    """One model's answer, at the photograph's size."""

    mask_format: MaskFormat
    classes: np.ndarray
    """(H, W), numbered as in `mask_format`."""
    crop: Crop
    """The part of the photograph that the network saw."""
    in_crop: np.ndarray
    """Each region's probabilities, (regions, h, w)."""
    within: np.ndarray | None = None
    """(1, H, W). Outside it they count as 0."""

    @cached_property
    def probabilities(self) -> np.ndarray:
        """(regions, H, W)."""
        probabilities = self.crop.restore(self.in_crop)
        return probabilities if self.within is None else np.multiply(probabilities, self.within, out=probabilities)

    def levels(self, shape: tuple[int, ...]) -> np.ndarray:
        """The probabilities as 0-255, on a copy of the photograph of any size."""
        levels = self.crop.on_copy(shape).restore(np.stack([cv2.convertScaleAbs(p, alpha=255) for p in self.in_crop]))
        return levels if self.within is None else levels * cv2.resize(self.within[0], (shape[1], shape[0]))


@dataclass(frozen=True, eq=False, repr=False)
class Eye:
    """What the models made of one picture. It is measured once, when `measures` or `review` is first read."""

    masks: Mapping[str, np.ndarray]
    """Boolean (H, W): `valid_region`, and the models' `vessels`, `artery`, `vein`, `disc` and `cup`. The disc includes
    its cup, and a crossing is both artery and vein. A model that has no answer for this picture leaves its masks empty.
    """
    findings: Findings
    segmentations: Mapping[str, Segmentation] = field(default_factory=dict)
    """Of each model that had an answer, by the name of its masks: `vessels`, `disc_cup` or `artery_vein`."""
    corrected: Collection[str] = ()
    """The names of the masks that a person has corrected."""
    green_copy: bytes | None = None
    """The JPEG on which widths are measured. A study keeps it, so that corrected masks are measured on the same."""

    @property
    def measures(self) -> dict[str, Any]:
        """The measured columns of `results.csv`, with None where a cell is blank."""
        return self.measured.cells

    @property
    def review(self) -> list[Reason]:
        """Why a person should look at it. Each reason is also a string."""
        return self.measured.review

    @property
    def measured(self) -> Measured:
        if "_measured" not in vars(self):  # in Python 3.11, `cached_property` would measure one eye at a time
            green = read_green_copy(self.green_copy, self.masks["valid_region"].shape) if self.green_copy else None
            vars(self)["_measured"] = measure_eye(self.masks, self.findings, green, self.corrected)
        return vars(self)["_measured"]

    def __repr__(self) -> str:
        return f"Eye(masks={list(self.masks)}, review={[str(reason) for reason in self.review]})"
