"""The parts of the retina that are measured: all of it, rings around the disc, and a wide view's around the fovea."""

import math
from collections.abc import Callable
from dataclasses import dataclass

import cv2
import numpy as np

from monai_uda.measures.blanks import Blank, Why
from monai_uda.measures.blobs import points_of
from monai_uda.measures.findings import Point
from monai_uda.measures.projection import Circle, Projection
from monai_uda.measures.ruler import Ruler

ZONES = {"zone_b": (1.0, 1.5), "zone_c": (1.0, 2.5)}
"""From the disc's centre, in disc diameters: half a diameter more than from its margin."""
WIDE_ZONES = {"posterior_pole": (0.0, 10.0), "mid_periphery": (10.0, 15.0), "far_periphery": (15.0, math.inf)}
"""From the fovea, in millimetres along the retina (Silva et al. 2022)."""
RETINA_ENDS_MM = 20.0
"""The far periphery's coverage is of the retina out to here."""
LEAST_COVERAGE, LEAST_FAR_COVERAGE = 0.5, 0.1
FOVEA_MM = (3.3, 6.3)
"""From the disc."""
_SAMPLES = 100_000


@dataclass
class Region:
    holds: Callable[[np.ndarray], np.ndarray]
    """Which (x, y) lie in it, in view or not."""
    samples: np.ndarray
    """An even grid of (x, y) over the part that is in view."""
    area: float
    """Of that part, in the pixels of the picture's middle."""
    coverage: float = 1.0
    least_coverage: float = LEAST_COVERAGE

    @property
    def is_in_view(self) -> bool:
        return self.area > 0 and self.coverage >= self.least_coverage


def find_regions(valid: np.ndarray, ruler: Ruler) -> dict[str, Region | Why]:
    """By name. The whole valid region has none."""
    left, top, width, height = cv2.boundingRect(valid)
    samples, each = _grid(valid, left, top, left + width, top + height)
    areas = each * ruler.pixel_size(samples) ** 2
    area = areas.sum() if ruler.projection else np.count_nonzero(valid)
    regions: dict[str, Region | Why] = {"": Region(lambda points: np.ones(len(points), bool), samples, float(area))}
    regions |= {name: _around_the_disc(valid, ruler, *radii) for name, radii in ZONES.items()}
    return regions | {name: _around_the_fovea(samples, areas, ruler, *radii) for name, radii in WIDE_ZONES.items()}


def zone_edges(ruler: Ruler) -> list[Circle]:
    disc, centre = ruler.disc, _wide_zones_centre(ruler)
    edges = [(disc.x, disc.y, radius * disc.diameter) for radius in {*sum(ZONES.values(), ())}] if disc else []
    if not isinstance(centre, Why):
        edges += [centre[0].circle(centre[1], inner) for inner, _ in WIDE_ZONES.values() if inner]
    return edges


def _wide_zones_centre(ruler: Ruler) -> tuple[Projection, Point] | Why:
    if not (projection := ruler.projection):
        return Blank.NO_PROJECTION if ruler.wide else Blank.NOT_WIDE
    if isinstance(fovea := ruler.fovea, Why):
        return fovea
    if not ruler.disc:
        return ruler.no_disc
    fits = FOVEA_MM[0] < projection.distance_mm(np.array([ruler.disc[:2]]), fovea)[0] < FOVEA_MM[1]
    return (projection, fovea) if fits else Blank.FOVEA_MISPLACED


def _around_the_disc(valid: np.ndarray, ruler: Ruler, inner: float, outer: float) -> Region | Why:
    if not ruler.disc:
        return ruler.no_disc
    x, y, diameter, _ = ruler.disc

    def holds(points: np.ndarray) -> np.ndarray:
        squared = ((points[:, 0] - x) ** 2 + (points[:, 1] - y) ** 2) / diameter**2
        return (inner**2 <= squared) & (squared <= outer**2)

    reach = outer * diameter + 1
    samples, each = _grid(valid, x - reach, y - reach, x + reach, y + reach)
    samples = samples[holds(samples)]
    coverage = min(each * len(samples) / (math.pi * diameter**2 * (outer**2 - inner**2)), 1.0)
    return Region(holds, samples, float(each * np.sum(ruler.pixel_size(samples) ** 2)), coverage)


def _around_the_fovea(samples: np.ndarray, areas: np.ndarray, ruler: Ruler, inner: float, outer: float) -> Region | Why:
    if isinstance(found := _wide_zones_centre(ruler), Why):
        return found
    projection, fovea = found

    def holds(points: np.ndarray) -> np.ndarray:
        return (inner <= (distance := projection.distance_mm(points, fovea))) & (distance < outer)

    area = float(areas[held := holds(samples)].sum())
    whole = projection.area_within(min(outer, RETINA_ENDS_MM)) - projection.area_within(inner)
    least = LEAST_COVERAGE if math.isfinite(outer) else LEAST_FAR_COVERAGE
    return Region(holds, samples[held], area, min(area * projection.mm_per_px**2 / whole, 1.0), least)


def _grid(valid: np.ndarray, left: float, top: float, right: float, bottom: float) -> tuple[np.ndarray, int]:
    """The valid (x, y) of a grid over a box, and how many pixels each stands for."""
    stride = max(round(math.sqrt((right - left) * (bottom - top) / _SAMPLES)), 1)
    x, y = (max(int(at), 0) + stride // 2 for at in (left, top))
    grid = valid[y : max(int(bottom) + 1, 0) : stride, x : max(int(right) + 1, 0) : stride]
    return points_of(grid > 0) * stride + (x, y), stride**2
