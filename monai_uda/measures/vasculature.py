"""Density, fractal dimension, tortuosity, calibre and branch points, over the retina and in zones around the disc."""

import math
from collections.abc import Collection, Mapping

import cv2
import numpy as np

from monai_uda.measures.calibre import BRANCHING, central_equivalent
from monai_uda.measures.centrelines import trace, widths
from monai_uda.measures.ruler import UNITS, Ruler
from monai_uda.measures.shape import fractal_dimension, tortuosity

Measures = dict[str, float | None]

ZONES = {"zone_b": (1.0, 1.5), "zone_c": (1.0, 2.5)}
"""From the disc's centre, in disc diameters: half a diameter more than from its margin."""
LEAST_COVERAGE = 0.5
_SPAN = 896
"""Masks are traced at this many pixels to a span, so that a figure does not depend on the camera's resolution."""
_SHORTEST = 20
_EQUIVALENTS = {"artery": "crae", "vein": "crve"}


def measure_vasculature(
    masks: Mapping[str, np.ndarray], valid: np.ndarray, span: float, ruler: Ruler, blank: Collection[str] = ()
) -> Measures:
    """Every column for each of the boolean (H, W) `masks`, which are `vessel`, `artery` or `vein`. Unknown is None.

    Those named in `blank` get the same columns, with nothing in them.
    """
    regions = {"": _Region(valid, ruler)} | {f"_{name}": _Region(valid, ruler, zone) for name, zone in ZONES.items()}
    measures: Measures = {f"{name}_coverage": regions[f"_{name}"].coverage for name in ZONES}
    for kind, mask in masks.items():
        tree = _Tree(mask & (valid > 0), span) if kind not in blank else None
        for suffix, region in regions.items():
            known = tree.measure(region) if tree and region.in_view else {}
            names = ("density", "fractal_dimension", "tortuosity", "branch_points")
            measures |= {f"{kind}_{name}{suffix}": known.get(name) for name in names}
            measures |= {f"{kind}_calibre{suffix}_{unit}": known.get(unit) for unit in UNITS}
        if kind in _EQUIVALENTS:
            trunk = tree.equivalent(regions["_zone_b"], BRANCHING[kind]) if tree else {}
            measures |= {f"{_EQUIVALENTS[kind]}_{unit}": trunk.get(unit) for unit in UNITS}
    if "crae_px" in measures:
        crae, crve = measures["crae_px"], measures.get("crve_px")
        measures["avr"] = crae / crve if crae and crve else None
    return measures


class _Region:
    """The valid region, or a ring around the disc with the share of it that is in view as its `coverage`."""

    def __init__(self, valid: np.ndarray, ruler: Ruler, zone: tuple[float, float] | None = None) -> None:
        self.ruler, self.zone, self.inside = ruler, zone, valid > 0
        self.box: tuple[slice, ...] = np.s_[:, :]
        self.coverage: float | None = None if zone else 1.0
        if zone and ruler.disc:
            x, y, diameter = ruler.disc
            reach = zone[1] * diameter
            self.box = np.s_[max(int(y - reach), 0) : int(y + reach) + 2, max(int(x - reach), 0) : int(x + reach) + 2]
            rows, columns = (
                np.arange(n, dtype=np.float32)[part] for n, part in zip(valid.shape, self.box, strict=True)
            )
            squared = ((rows[:, None] - y) ** 2 + (columns - x) ** 2) / diameter**2
            self.inside = self.inside[self.box] & (squared >= zone[0] ** 2) & (squared <= zone[1] ** 2)
            whole = math.pi * diameter**2 * (zone[1] ** 2 - zone[0] ** 2)
            self.coverage = min(np.count_nonzero(self.inside) / whole, 1.0)

    @property
    def in_view(self) -> bool:
        return (self.coverage or 0) >= LEAST_COVERAGE

    def distance(self, points: np.ndarray) -> np.ndarray:
        assert self.ruler.disc
        return np.hypot(*(points - self.ruler.disc[:2]).T) / self.ruler.disc[2]

    def holds(self, points: np.ndarray) -> np.ndarray:
        if not self.zone:
            return np.ones(len(points), bool)
        return (self.zone[0] <= (distance := self.distance(points))) & (distance <= self.zone[1])


class _Tree:
    """One mask's centrelines, traced at the standard scale and then placed on the photograph."""

    def __init__(self, mask: np.ndarray, span: float) -> None:
        self.mask, self.step = mask, span / _SPAN
        left, top, width, height = cv2.boundingRect(mask.view(np.uint8))
        margin, zoom = math.ceil(4 * self.step), 1 / self.step
        self.corner = np.array([left, top]) - margin
        cropped = np.pad(mask[top : top + height, left : left + width], margin).view(np.uint8) * 255
        interpolation = cv2.INTER_AREA if zoom < 1 else cv2.INTER_LINEAR
        coverage = cv2.resize(cropped, None, fx=zoom, fy=zoom, interpolation=interpolation) / np.float32(255)
        self.lines = trace(coverage)
        self.widths = [width * self.step for width in widths(self.lines, coverage)]
        self.segments = [self._placed(segment) for segment in self.lines.segments]

    def measure(self, region: _Region) -> Measures:
        marked = np.count_nonzero(self.mask[region.box] & region.inside)
        measures: Measures = {"density": float(marked / np.count_nonzero(region.inside))}
        paths, sizes = [], []
        for segment, width in zip(self.segments, self.widths, strict=True):
            held = region.holds(segment)
            for run in np.split(np.arange(len(held)), np.flatnonzero(np.diff(held)) + 1) if held.any() else ():
                if held[run[0]] and len(run) > 1:
                    paths.append(segment[run])
                    sizes.append(width[run])
        if not paths:
            return measures
        lengths = np.concatenate([np.hypot(*np.gradient(path, axis=0).T) for path in paths])
        calibres = region.ruler.convert(np.concatenate(sizes), np.concatenate(paths), central=bool(region.zone))
        return measures | {
            "fractal_dimension": fractal_dimension(self.lines.pixels[region.holds(self._placed(self.lines.pixels))]),
            "tortuosity": tortuosity(paths, _SHORTEST * self.step),
            "branch_points": int(np.count_nonzero(region.holds(self._placed(self.lines.branch_points)))),
            **{unit: float(np.average(calibre, weights=lengths)) for unit, calibre in calibres.items()},
        }

    def equivalent(self, region: _Region, branching: float) -> dict[str, float]:
        if not region.zone or not region.in_view:
            return {}
        stretches, junctions = [], self._placed(self.lines.junctions)
        for segment, width, ends in zip(self.segments, self.widths, self.lines.ends, strict=True):
            # Into its junctions, or a circle through one would miss the vessel.
            reach = region.distance(np.concatenate([segment, junctions[ends[ends >= 0]]]))
            if reach.min() < region.zone[1] and reach.max() > region.zone[0]:
                held = region.holds(segment)
                stretches.append((reach.min(), reach.max(), float(np.median(width[held] if held.sum() > 8 else width))))
        return region.ruler.at_disc(central_equivalent(stretches, region.zone, branching))

    def _placed(self, points: np.ndarray) -> np.ndarray:
        return (points + 0.5) * self.step - 0.5 + self.corner
