"""One mask's vessels, traced at a standard scale, placed on the photograph and measured across it."""

import math
from functools import cached_property
from itertools import chain, pairwise
from statistics import median
from typing import NamedTuple

import cv2
import numpy as np

from monai_uda.measures.centrelines import Centrelines, smooth, split_like, trace
from monai_uda.measures.profiles import Profiles, normals, read_profiles, sample_across, unblurred
from monai_uda.measures.ruler import Ruler
from monai_uda.measures.shape import FRACTAL_RADII
from monai_uda.measures.whole_vessels import Arm, whole_vessels

TRACING_SPAN = 896
"""Masks are traced at this many pixels to a span, so that a figure does not depend on the camera's resolution."""
_MARGIN = 4
_REACH = int(FRACTAL_RADII[-1]) + 2
_ACROSS = np.linspace(-1, 1, 33)


class Vessel(NamedTuple):
    """One vessel from end to end, through its junctions."""

    points: np.ndarray
    """(n, 2) of x and y on the photograph, a `Tree.step` apart on the retina."""
    widths: np.ndarray
    """In pixels. NaN at a junction, and where the photograph shows no vessel."""
    contrasts: np.ndarray

    def is_inside(self, step: float) -> np.ndarray:
        """Within a width of either end, a centreline may turn off towards a corner of the mask."""
        along = step * np.arange(len(self.points))
        return np.minimum(along, along[::-1]) >= self.widths


class Tree:
    """A boolean (H, W) `mask` on the photograph's `green`, in which vessels are dark."""

    def __init__(self, mask: np.ndarray, span: float, green: np.ndarray, ruler: Ruler) -> None:
        self.mask, self.ruler, self.step = mask, ruler, span / TRACING_SPAN
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        margin, zoom = math.ceil(_MARGIN * self.step), 1 / self.step
        self.corner = np.array([left, top]) - margin
        cropped = np.pad(mask[top : top + height, left : left + width], margin).view(np.uint8)
        cropped *= 255
        interpolation = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        coverage = cv2.resize(cropped, None, fx=zoom, fy=zoom, interpolation=interpolation).astype(np.float32)
        coverage /= 255
        self.lines = trace(coverage)
        centred, self.mask_widths = _centre(self.lines, coverage)
        self.segments = centred and split_like(self.placed(np.concatenate(centred)), centred)
        self.profiles = Profiles(*np.zeros((3, 0)))
        if centred:
            self.profiles = read_profiles(green, self.segments, self.mask_widths * self.step)

    def placed(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) * self.step - 0.5 + self.corner

    def vessels(self) -> list[Vessel]:
        profiles = np.column_stack([unblurred(self.profiles), self.profiles.contrast])
        parts = split_like(
            np.column_stack([np.concatenate([np.zeros((0, 2)), *self.segments]), profiles]), self.segments
        )
        return [self._join(arms, parts) for arms in whole_vessels(self.lines, self.mask_widths)]

    def distance_to_centrelines(self, points: np.ndarray) -> np.ndarray:
        """From each (x, y) on the photograph, in steps."""
        x, y = (((points[:, axis] + (0.5 - self.corner[axis])) / self.step + _REACH).astype(int) for axis in (0, 1))
        return self._distances[y.clip(0, len(self._distances) - 1), x.clip(0, self._distances.shape[1] - 1)]

    @cached_property
    def _distances(self) -> np.ndarray:
        elsewhere = np.ones(np.add(self.lines.radius.shape, 2 * _REACH), np.uint8)
        elsewhere[*(self.lines.pixels + _REACH).T[::-1]] = 0
        return cv2.distanceTransform(elsewhere, cv2.DIST_L2, cv2.DIST_MASK_5)

    def _join(self, arms: list[Arm], segments: list[np.ndarray]) -> Vessel:
        """Each segment has rows of x, y, width and contrast."""
        parts = [segments[index][:: -1 if end else 1] for index, end in arms]
        junctions = [(before[-1:] + after[:1]) / 2 * (1, 1, np.nan, np.nan) for before, after in pairwise(parts)]
        rows = np.concatenate([parts[0], *chain(*zip(junctions, parts[1:], strict=True))])
        steps = np.hypot(*np.diff(rows[:, :2], axis=0).T) * self.ruler.pixel_size(rows[1:, :2])
        arc = np.concatenate([[0], steps]).cumsum()
        even = np.linspace(0, arc[-1], max(round(arc[-1] / self.step), 1) + 1)
        x, y, width, contrast = (np.interp(even, arc, column) for column in rows.T)
        return Vessel(np.column_stack([x, y]), width, contrast)


def _centre(lines: Centrelines, coverage: np.ndarray) -> tuple[list[np.ndarray], np.ndarray]:
    """The segments, moved to the middle of the mask to a fraction of a pixel, and the mask's width on each."""
    if not lines.segments:
        return [], np.zeros(0)
    points = np.concatenate(lines.segments)
    x, y = lines.nearest_pixels(points)
    reach = np.minimum(lines.radius[y, x], 60) + 1.5
    covered = sample_across(coverage, lines.segments, reach, _ACROSS)
    total = covered.sum(1) + 1e-3
    moved = points + normals(lines.segments) * (covered @ _ACROSS * reach / total).clip(-1, 1)[:, None]
    widths = split_like(total * reach * (_ACROSS[1] - _ACROSS[0]), lines.segments)
    return smooth(split_like(moved, lines.segments), 2), np.array([median(width.tolist()) for width in widths])
