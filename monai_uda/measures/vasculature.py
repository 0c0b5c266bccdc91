"""Density, fractal dimension, tortuosity, calibre and branch points, over the retina and in its zones."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from monai_uda.measures.blanks import Blank, Cells, Why
from monai_uda.measures.blobs import points_of
from monai_uda.measures.calibre import BRANCHING, Equivalent, central_equivalent
from monai_uda.measures.columns import vessel_columns
from monai_uda.measures.disc import DISC_SHARE
from monai_uda.measures.profiles import is_out_of_focus
from monai_uda.measures.regions import WIDE_ZONES, ZONES, Region, find_regions
from monai_uda.measures.ruler import UNITS, Ruler
from monai_uda.measures.shape import arc_chord_ratios, curvatures, fractal_dimension, interquartile_mean
from monai_uda.measures.tree import TRACING_SPAN, Tree, Vessel

_EQUIVALENTS = {"artery": "crae", "vein": "crve"}


def measure_vasculature(
    masks: Mapping[str, np.ndarray | Why],
    valid: np.ndarray,
    green: np.ndarray | None,
    span: float,
    ruler: Ruler,
    needs_focus: bool = True,
) -> tuple[Cells, list[np.ndarray]]:
    """Every column for each of the boolean (H, W) `masks`, and the trunks that went into `crae` and `crve`.

    The masks are `vessel`, `artery` or `vein`. One that is only a reason gets the same columns, blank for that reason.
    """
    regions, trunks = find_regions(valid, ruler), []
    no_projection = Blank.NO_PROJECTION if ruler.wide else Blank.NOT_WIDE
    cells: Cells = {"projection": ruler.projection.source if ruler.projection else no_projection}
    cells |= {f"{name}_coverage": r if isinstance(r, Why) else r.coverage for name, r in regions.items() if name}
    green = np.zeros_like(valid) if green is None else green
    fullest, no_widths = next((kind for kind, mask in masks.items() if not isinstance(mask, Why)), None), None
    for kind, mask in masks.items():
        vessels: _Vessels | Why
        if isinstance(mask, Why):
            vessels = mask
        else:
            vessels = _Vessels(Tree(mask & valid.view(bool), span, green, ruler), no_widths)
            if kind == fullest and needs_focus:
                vessels.no_widths = no_widths = _why_no_widths(vessels.tree, span, ruler)
        for zone, region in regions.items():
            names = vessel_columns(kind, zone)
            if isinstance(region, Why) or isinstance(vessels, Why):
                found = dict.fromkeys(names, region if isinstance(region, Why) else vessels)
            elif not region.is_in_view:
                found = dict.fromkeys(names, Blank.ZONE_OUT_OF_VIEW)
            else:
                found = vessels.measure(region, central=zone in ZONES, in_full=zone not in WIDE_ZONES)
            cells |= {name: found[measure] for measure, name in names.items()}
        if kind in BRANCHING:
            trunk = (
                vessels if isinstance(vessels, Why) else vessels.equivalent(valid, regions["zone_b"], BRANCHING[kind])
            )
            width, used = (trunk, []) if isinstance(trunk, Why) else trunk
            cells |= {f"{_EQUIVALENTS[kind]}_{unit}": cell for unit, cell in ruler.at_disc(width).items()}
            trunks += used
        del vessels  # before the next is traced: each may take hundreds of megabytes
    if "crae_px" in cells and "crve_px" in cells:
        pair = cells["crae_px"], cells["crve_px"]
        cells["avr"] = next((cell for cell in pair if isinstance(cell, Why)), None) or pair[0] / pair[1]
    return cells, trunks


def _why_no_widths(fullest: Tree, span: float, ruler: Ruler) -> Why | None:
    if ruler.wide and ruler.disc and not ruler.projection:  # an infant camera's field passes for an ordinary one
        span = min(span, ruler.disc.diameter / DISC_SHARE)
    return Blank.OUT_OF_FOCUS if is_out_of_focus(fullest.profiles, span) else None


class _Vessels:
    """One mask's whole vessels, with what is measured at each of their points."""

    def __init__(self, tree: Tree, no_widths: Why | None) -> None:
        self.tree, self.ruler, self.no_widths, self.vessels = tree, tree.ruler, no_widths, tree.vessels()
        none = Vessel(np.zeros((0, 2)), np.zeros(0), np.zeros(0))
        self.points, self.widths, self.contrasts = map(np.concatenate, zip(none, *self.vessels, strict=True))
        paths = [vessel.points for vessel in self.vessels]
        self.ratios, self.turns = arc_chord_ratios(paths), curvatures(paths)
        self.has_width = np.concatenate([vessel.is_inside(tree.step) for vessel in (none, *self.vessels)])
        self.marked = points_of(tree.mask)

    def equivalent(self, valid: np.ndarray, zone: Region | Why, branching: float) -> Equivalent | Why:
        if isinstance(zone, Why) or not self.ruler.disc:
            return self.ruler.no_disc
        if not zone.is_in_view:
            return Blank.ZONE_OUT_OF_VIEW
        return self.no_widths or central_equivalent(self.vessels, self.ruler.disc, valid, branching)

    @cached_property
    def _areas(self) -> np.ndarray:
        return self.ruler.pixel_size(self.marked) ** 2

    def measure(self, region: Region, central: bool, in_full: bool) -> Cells:
        held, curvature = region.holds(self.points), DISC_SHARE * TRACING_SPAN * self.turns
        cells: Cells = {
            "density": float(self._areas[region.holds(self.marked)].sum() / region.area),
            "tortuosity": interquartile_mean(self.ratios[held]),
            "curvature_tortuosity": interquartile_mean(curvature[held]),
        }
        if in_full:
            cells["fractal_dimension"] = fractal_dimension(self.tree.distance_to_centrelines(region.samples))
            cells["branch_points"] = int(
                np.count_nonzero(region.holds(self.tree.placed(self.tree.lines.branch_points)))
            )
        seen = held & self.has_width
        calibres = dict.fromkeys(UNITS, self.no_widths or (Blank.NO_PROFILE if held.any() else Blank.TOO_FEW_VESSELS))
        if not self.no_widths and seen.sum() > held.sum() / 3:
            calibres = self.ruler.mean_length(self.widths[seen], self.points[seen], self.contrasts[seen], central)
        return cells | {f"calibre_{unit}": cell for unit, cell in calibres.items()}
