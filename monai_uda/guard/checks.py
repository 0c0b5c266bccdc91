"""How much evidence a change to a model needs."""

import math
from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike


@dataclass(frozen=True)
class Check:
    """One score's mean before and after a `remedy`, and the least change that passes."""

    remedy: str
    name: str
    before: float
    after: float
    least_change: float
    images: int

    @property
    def passed(self) -> bool:
        return bool(self.after - self.before >= self.least_change)


@dataclass(frozen=True)
class Guard:
    """Holds the scores of images that a change did not learn from against its `limits`.

    Args:
        limits: for each score, what its mean change must reach. That is the largest of `least`, of `errors` times its
            standard error, and of `one_image` over the number of images, since a few may agree by chance.
        enforce: turn it off to train whatever the first look says, and keep the result. The bench tests the look so.
    """

    limits: Mapping[str, Mapping[str, float]]
    enforce: bool = True

    def check(self, remedy: str, name: str, before: ArrayLike, after: ArrayLike) -> Check:
        """From each image's score."""
        before, after = np.asarray(before), np.asarray(after)
        units = {"least": 1, "errors": float(standard_error(after - before)), "one_image": 1 / len(before)}
        least = max(units[unit] * limit for unit, limit in self.limits[name].items())
        return Check(remedy, name, float(before.mean()), float(after.mean()), least, len(before))


def standard_error(values: np.ndarray) -> np.ndarray:
    """Of the mean along the first axis. A single value has none."""
    return values.std(0) / math.sqrt(max(len(values) - 1, 1))
