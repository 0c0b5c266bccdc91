"""The shape of a vessel tree's centrelines. Lengths are in steps, of which a typical disc is 121 wide."""

from collections.abc import Sequence

import numpy as np
from scipy.stats import trim_mean

from monai_uda.measures.blanks import Blank
from monai_uda.measures.centrelines import smooth, split_like

FRACTAL_RADII = 2.0 ** np.arange(2, 7) + 0.5
STRETCH = 40
SMOOTHING = 10
"""About a main vein's width. A finer wiggle is the tracing's, and not the vessel's."""
_FEWEST = 20


def fractal_dimension(distances: np.ndarray) -> float | Blank:
    """From the distances of a region's points to the nearest centreline (Minkowski and Bouligand's dimension).

    The share of them within r grows as r to the power of 2 less the dimension. Centrelines beyond the region count
    too, so a narrow ring does not cut a tree into pieces that would pass for dots.
    """
    near = np.array([np.count_nonzero(distances < radius) for radius in FRACTAL_RADII])
    if near[0] < _FEWEST:
        return Blank.TOO_FEW_VESSELS
    dimension = 2 - float(np.polyfit(np.log(FRACTAL_RADII), np.log(near), 1)[0])
    # Bare lines come within a few hundredths of their 1, on either side. Only scraps come out lower.
    return max(dimension, 1.0) if dimension > 0.96 else Blank.TOO_FEW_VESSELS


def arc_chord_ratios(paths: Sequence[np.ndarray]) -> np.ndarray:
    """For each of the vessels' evenly spaced points, that of the `STRETCH` around it. NaN where one ends too soon."""
    points, ratios, inner = _joined(paths, STRETCH // 2)
    arc = np.concatenate([[0], abs(np.diff(points)).cumsum()])
    before, after = inner - STRETCH // 2, inner + STRETCH // 2
    ratios[inner] = (arc[after] - arc[before]) / np.maximum(abs(points[after] - points[before]), 1e-6)
    return ratios


def curvatures(paths: Sequence[np.ndarray]) -> np.ndarray:
    """The angle, in radians, by which the vessels turn at each of their evenly spaced points. NaN at their ends."""
    points, turns, inner = _joined(smooth(paths, SMOOTHING), SMOOTHING)
    turns[inner] = abs(np.angle((points[inner + 1] - points[inner]) * np.conj(points[inner] - points[inner - 1])))
    return turns


def _joined(paths: Sequence[np.ndarray], margin: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All points as x + iy, a NaN for each, and the indices of those that are `margin` from a long vessel's ends."""
    points, is_inner = np.concatenate([np.zeros((0, 2)), *paths]) @ (1, 1j), np.zeros(sum(map(len, paths)), bool)
    for part in split_like(is_inner, paths):
        part[margin:-margin] = len(part) > STRETCH
    return points, np.full(len(points), np.nan), np.flatnonzero(is_inner)


def interquartile_mean(values: np.ndarray) -> float | Blank:
    """Of those that are known. A wrong turn at one junction would move a plain mean more than eyes differ."""
    known = values[np.isfinite(values)]
    return float(trim_mean(known, 0.25)) if len(known) >= _FEWEST else Blank.TOO_FEW_VESSELS
