"""The central retinal artery and vein equivalents: Knudtson et al. 2003."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.ndimage import map_coordinates
from scipy.stats import trim_mean

from monai_uda.measures.blanks import Blank
from monai_uda.measures.regions import ZONES
from monai_uda.measures.tree import Vessel

BRANCHING = {"artery": 0.88, "vein": 0.95}
_RADII = np.linspace(*ZONES["zone_b"], 22)[1:-1]
"""These and the other distances are from the disc's centre, in its diameters."""
_MARGIN = 0.5
_ALL_IN_VIEW = 0.6
"""With this circle in the picture, every trunk shows for long enough to be measured."""
_STRETCH = 0.25
_JUNCTION = 0.04
"""A branch's centreline starts this far from where it parts."""
_FEWEST_POINTS = 6
_VESSELS = 6


def knudtson(widths: Sequence[float], branching: float) -> float:
    """The trunk that the six widest vessels would come from.

    The widest and the narrowest make a trunk of `branching` × √(w₁² + w₂²), then the next two, and an odd one is
    carried over. This repeats until one is left.

    >>> round(knudtson([100, 90, 80, 70, 60, 50], BRANCHING["artery"]), 1)
    134.4
    """
    trunks = sorted(widths)[-_VESSELS:]
    while (count := len(trunks)) > 1:
        pairs = [branching * math.hypot(trunks[index], trunks[-1 - index]) for index in range(count // 2)]
        trunks = sorted(pairs + [trunks[count // 2]] * (count % 2))
    return trunks[0]


class Equivalent(NamedTuple):
    width: float
    """In pixels."""
    trunks: list[np.ndarray]
    """The (x, y) of the vessels that went into it."""


def central_equivalent(
    vessels: Sequence[Vessel], disc: tuple[float, ...], valid: np.ndarray, branching: float
) -> Equivalent | Blank:
    """`knudtson` for the vessels that cross a circle around the disc, as a trimmed mean over circles in zone B.

    A circle meets a trunk or its branches, never both. Each vessel is followed from the disc outwards, and has the
    median width of its stretch around the circle. One that leaves the picture keeps the width that it last had.
    """
    angles = np.linspace(0, 2 * np.pi, 180, endpoint=False)
    around = disc[:2] + _ALL_IN_VIEW * disc[2] * np.column_stack([np.cos(angles), np.sin(angles)])
    if _in_view(around, valid).mean() < 0.97:
        return Blank.TRUNK_OUT_OF_VIEW
    trunks = [trunk for vessel in vessels for trunk in _follow(vessel, disc, valid)]
    widths, contrasts = np.array([values for _, values in trunks]).reshape(-1, 2, len(_RADII)).transpose(1, 0, 2)
    whole = np.flatnonzero((widths > 0).sum(0) >= _VESSELS)
    if len(whole) < len(_RADII) / 4:
        return Blank.TOO_FEW_TRUNKS
    largest = (widths * np.sqrt(contrasts)).argsort(0)[-_VESSELS:]  # blur makes a faint twig look wide
    used = [trunks[index][0] for index in np.unique(largest[:, whole])]
    directions = np.sort([math.atan2(*(points.mean(0) - disc[:2])) for points, values in trunks if values.any()])
    if np.diff(directions, append=directions[0] + 2 * np.pi).max() > np.pi:
        return Blank.TRUNK_MISSING
    return Equivalent(
        float(trim_mean([knudtson(widths[largest[:, circle], circle], branching) for circle in whole], 0.2)), used
    )


def _follow(vessel: Vessel, disc: tuple[float, ...], valid: np.ndarray) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each outward course of a vessel: its points, and its width and contrast at each circle, or 0."""
    distance = np.hypot(*(vessel.points - disc[:2]).T) / disc[2]
    if distance.min() > _RADII[-1] or distance.max() < _MARGIN:
        return
    nearest = int(distance.argmin())  # a vessel may run through the disc, or two branches may pass for one vessel
    for course in (np.s_[nearest::-1], np.s_[nearest:]):
        points, widths, reached = vessel.points[course], vessel.widths[course], np.maximum.accumulate(distance[course])
        known = np.isfinite(widths) & (reached > _MARGIN)
        if known.sum() < _FEWEST_POINTS:
            continue
        heading = points[-1] - points[-_FEWEST_POINTS]
        ahead = points[-1] + 0.15 * disc[2] * heading / (np.hypot(*heading) + 1e-6)
        leaves = not _in_view(ahead[None], valid)[0]
        crossed = (reached[0] - _JUNCTION <= _RADII) & ((reached[-1] >= _RADII) | leaves)
        away = np.abs(reached[known] - _RADII[crossed, None])
        near = away <= np.maximum(_STRETCH, np.sort(away)[:, _FEWEST_POINTS - 1, None])
        at_circles = np.zeros((2, len(_RADII)))
        values = np.stack([widths, vessel.contrasts[course]])[:, known]
        ordered, counts = np.sort(np.where(near, values[:, None], np.inf)), near.sum(1)
        at_circles[:, crossed] = ordered[:, np.arange(len(near)), [(counts - 1) // 2, counts // 2]].mean(1)  # medians
        shown = (reached > min(_RADII[0], reached[-1] - _STRETCH)) & (reached < _RADII[-1] + _JUNCTION)
        if shown.any():
            yield points[shown], at_circles


def _in_view(points: np.ndarray, valid: np.ndarray) -> np.ndarray:
    return map_coordinates(valid, points.T[::-1], order=0) > 0
