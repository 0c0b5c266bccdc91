"""A vessel mask as centrelines that run from junction to junction."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from itertools import accumulate, pairwise

import cv2
import numpy as np
from scipy.ndimage import correlate1d
from skimage.morphology import skeletonize

from monai_uda.measures.blobs import points_of

_SPUR = 5
"""A side branch of up to this many pixels is a bump in the outline."""
_COVERED = 0.35
"""Under a half, so that a vessel thinner than a pixel stays in one piece."""
_AROUND = np.array([(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)])
_ARMS = np.array([(ring & ~(ring << 1 | ring >> 7)).bit_count() for ring in range(256)], np.uint8)
"""For the eight pixels around one, as the bits of a byte: how many runs of them are set."""


@dataclass
class Centrelines:
    """Points are (x, y). A junction's own surroundings belong to no segment, since a width means nothing there."""

    pixels: np.ndarray
    """Of the whole skeleton, junctions included."""
    segments: list[np.ndarray]
    """Each one's points in order, about a pixel apart."""
    junctions: np.ndarray
    ends: np.ndarray
    """For each segment, the index of the junction at its start and at its end, or −1."""
    radius: np.ndarray
    """Each pixel's distance to the background."""

    def nearest_pixels(self, points: np.ndarray) -> np.ndarray:
        """The x and the y of the pixel that each point lies on, or is nearest to, as (2, n)."""
        return np.clip(np.rint(points), 0, np.array(self.radius.shape[::-1]) - 1).astype(int).T

    @property
    def branch_points(self) -> np.ndarray:
        """Junctions of three segments. Four or more are vessels that cross."""
        return self.junctions[np.bincount(self.ends[self.ends >= 0], minlength=len(self.junctions)) == 3]


def trace(coverage: np.ndarray) -> Centrelines:
    """`coverage` is (H, W): the share of each pixel that is vessel, at a scale where main vessels are about 10 wide."""
    mask = (coverage > _COVERED).view(np.uint8)
    holes = [
        c
        for c in cv2.findContours(mask, cv2.RETR_LIST, cv2.CHAIN_APPROX_SIMPLE)[0]
        if 0 < cv2.contourArea(c, True) < 20
    ]
    cv2.drawContours(mask, holes, -1, (1,), cv2.FILLED)  # a pinhole would become a loop with two junctions
    radius = cv2.distanceTransform(mask, cv2.DIST_L2, 5)
    skeleton = np.pad(skeletonize(mask.view(bool)), 1).view(np.uint8)
    pixels = _prune(skeleton)
    points = np.column_stack(np.divmod(pixels, skeleton.shape[1])[::-1]) - 1
    near_junction = np.zeros(skeleton.shape, np.uint8)
    for x, y in points[_arms(skeleton, pixels) > 2].tolist():
        cv2.circle(near_junction[1:-1, 1:-1], (x, y), int(min(radius[y, x], 30) + 1.5), (1,), cv2.FILLED)
    skeleton.ravel()[pixels] &= ~near_junction.ravel()[pixels]
    paths = _paths(skeleton)
    junctions, ends = _junctions(near_junction[1:-1, 1:-1], np.reshape([(p[0], p[-1]) for p in paths], (-1, 2, 2)))
    return Centrelines(points, smooth(paths, 2), junctions, ends, radius)


def _junctions(near: np.ndarray, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The middle of each piece of a mask, and the index of the one that each (x, y) touches, or −1."""
    count, pieces = cv2.connectedComponents(touching := cv2.dilate(near, np.ones((3, 3))))
    x, y = points_of(touching).T
    owners = pieces[y, x] - 1
    middles = (
        np.column_stack([np.bincount(owners, along, count - 1) for along in (x, y)]) / np.bincount(owners)[:, None]
    )
    return middles, pieces[*points.astype(int).T[::-1]].T - 1


def _neighbours(skeleton: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """(n, 8). Here and below, pixels are indices into a flattened skeleton that has an empty border."""
    return pixels[:, None] + _AROUND @ (skeleton.shape[1], 1)


def _arms(skeleton: np.ndarray, pixels: np.ndarray) -> np.ndarray:
    """How many lines leave each pixel."""
    return _ARMS[np.packbits(skeleton.take(_neighbours(skeleton, pixels)))]


def _prune(skeleton: np.ndarray) -> np.ndarray:
    """Shorten every free end, then grow back those that did not reach a junction. Returns the pixels that remain."""
    pixels = changed = np.flatnonzero(skeleton.view(bool))
    flat, removed = skeleton.ravel(), []
    for _ in range(_SPUR):
        removed.append(ends := changed[_arms(skeleton, changed) < 2])
        flat[ends] = 0
        changed = np.unique((around := _neighbours(skeleton, ends))[flat[around] > 0])
    tips = np.zeros(skeleton.shape, np.uint8)
    tips.ravel()[changed[_arms(skeleton, changed) == 1]] = 1
    for ends in reversed(removed):
        regrown = ends[_arms(tips, ends) > 0]
        tips.ravel()[regrown] = flat[regrown] = 1
    return pixels[flat[pixels] > 0]


def _paths(lines: np.ndarray) -> list[np.ndarray]:
    """A line's contour runs to its far end and back, so half of it, starting from an end, is the line in order."""
    contours, hierarchy = cv2.findContours(lines, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_NONE)
    if not (outer := [c[:, 0] for n, c in enumerate(contours) if hierarchy[0, n, 3] < 0 and len(c) >= 4]):
        return []
    points, bounds = np.concatenate(outer).astype(int), np.cumsum([0, *map(len, outer)]).tolist()
    ends = np.flatnonzero(_arms(lines, points @ (1, lines.shape[1])) < 2)
    firsts, points, paths = np.searchsorted(ends, bounds).tolist(), points - 1, []
    for (start, stop), (first, after) in zip(pairwise(bounds), pairwise(firsts), strict=True):
        paths.append(points[ends[first] : ends[after - 1] + 1] if after - first > 1 else points[start:stop])
    return [path for path in paths if len(path) >= 3]


def smooth(paths: Sequence[np.ndarray], sigma: int) -> list[np.ndarray]:
    """Lines of (n, 2) points with their ends in place. The pixels' steps would lengthen a slanting one by up to 8%."""
    if not paths:
        return []
    points, counts, margin = np.concatenate(paths) @ (1, 1j), np.array([*map(len, paths)]), 3 * sigma
    # All lines at once, each with a margin at both ends.
    start, last = (np.repeat(each, counts + 2 * margin) for each in (counts.cumsum() - counts, counts - 1))
    along = np.arange(len(start)) - start - np.repeat((2 * np.arange(len(paths)) + 1) * margin, counts + 2 * margin)
    turn = along % (2 * last)  # mirrored through both ends, the bulge from the chord repeats
    place, slope = np.minimum(turn, 2 * last - turn), (points[start + last] - points[start]) / last
    chord = points[start] + slope * place
    bulge = np.where(turn > last, -1, 1) * (points[start + place] - chord)
    smoothed = chord + correlate1d(bulge, _gaussian(sigma))
    return split_like(smoothed[(along >= 0) & (along <= last)].view(float).reshape(-1, 2), paths)


def split_like(values: np.ndarray, paths: Sequence[np.ndarray]) -> list[np.ndarray]:
    """A value for each point of all the `paths`, as an array for each path."""
    return [values[start:stop] for start, stop in pairwise(accumulate(map(len, paths), initial=0))]


@cache
def _gaussian(sigma: int) -> np.ndarray:
    return cv2.getGaussianKernel(6 * sigma + 1, sigma)[:, 0]
