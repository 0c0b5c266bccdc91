"""Every measurement of one photograph, from its masks."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import cv2
import numpy as np

from monai_uda.data.header import Header
from monai_uda.measures.blobs import largest_piece
from monai_uda.measures.disc import DISC_REASONS, NO_DISC, PARTLY_SEEN, assess_disc, nasal_and_temporal_rims
from monai_uda.measures.fovea import Landmarks, find_landmarks, name_view
from monai_uda.measures.ruler import UNITS, Ruler
from monai_uda.measures.vasculature import measure_vasculature

LEAST_DENSITY = 0.005
FEW_VESSELS = "almost no vessels found"
MASK_REASONS = (*DISC_REASONS, FEW_VESSELS)
"""The reasons for review that a corrected mask can remove."""
_RIMS = ("superior", "inferior", "nasal", "temporal")


@dataclass(frozen=True)
class Setting:
    """What measuring needs to know of a photograph besides its masks."""

    span: float
    wide: bool = False
    poor: bool = False
    """Its quality is too low for a model's vessels to be measured."""
    min_diameter: float = 50
    header: Header = Header()  # noqa: RUF009 - frozen


def is_from_masks(column: str) -> bool:
    """Whether a pipeline's own measurement is one that `measure_eye` makes again."""
    return column.endswith(("_cdr", "_px", "_density"))


def measure_eye(
    regions: Mapping[str, np.ndarray], valid: np.ndarray, picture: np.ndarray, setting: Setting
) -> tuple[dict[str, Any], list[str]]:
    """The table's columns, and reasons for review.

    Args:
        regions: boolean (H, W) masks: any of `vessels`, `disc` with `cup`, and `artery` with `vein`.
        picture: the photograph as (h, w, 3), at any size.
    """
    header = setting.header
    measures, review = _disc_and_eye(regions, valid, picture, setting) if "disc" in regions else ({}, [])
    disc = None
    if measures and not {NO_DISC, PARTLY_SEEN} & set(review):
        disc = measures["disc_x_px"], measures["disc_y_px"], measures["disc_diameter_px"]
    ruler = Ruler(valid.shape, disc, header.um_per_px, header.eye_diameter_um, setting.wide)
    if measures:
        measures |= {"um_per_px": ruler.disc_um and header.um_per_px, "disc_diameter_um": ruler.disc_um}
        for rim in _RIMS:
            known = ruler.at_disc(measures.pop(f"{rim}_rim_px"))
            measures |= {f"{rim}_rim_{unit}": known.get(unit) for unit in UNITS}
    elif header.eye:
        measures = {"eye": header.eye, "eye_source": header.eye_source}
    trees = {kind: regions[kind] for kind in ("artery", "vein") if kind in regions}
    if trees or "vessels" in regions:
        vessels = regions["vessels"] if "vessels" in regions else trees["artery"] | trees["vein"]
        density = float(np.count_nonzero(vessels & (valid > 0)) / np.count_nonzero(valid))
        review += [FEW_VESSELS] * (density < LEAST_DENSITY)
        trusted = density >= LEAST_DENSITY and not setting.poor
        measures |= measure_vasculature({"vessel": vessels} | trees, valid, setting.span, ruler, trusted)
        measures["vessel_density"] = density
    return measures, [*review, *header.problems]


def _disc_and_eye(
    regions: Mapping[str, np.ndarray], valid: np.ndarray, picture: np.ndarray, setting: Setting
) -> tuple[dict[str, Any], list[str]]:
    disc = largest_piece(regions["disc"])
    cup = largest_piece(regions["cup"]) & disc
    assessed, reason = assess_disc(disc, cup, valid, setting.min_diameter)
    measures: dict[str, Any] = dict(assessed)
    seen, view, header, review = Landmarks(), None, setting.header, [reason] if reason else []
    if reason != NO_DISC:
        centre = measures["disc_x_px"], measures["disc_y_px"]
        seen = _landmarks(picture, valid, centre, measures["disc_diameter_px"], setting.span)
        view = name_view(valid, centre, seen.fovea, setting.span)
    eye, source = (header.eye, header.eye_source) if header.eye_source else (seen.eye, "image")
    if eye and seen.eye and eye != seen.eye:
        review.append(f"given as a {eye} eye, but looks like a {seen.eye} one")
    nasal, temporal = nasal_and_temporal_rims(disc, cup, eye) if eye and not reason else (None, None)
    x, y = seen.fovea or (None, None)
    landmarks = {"eye": eye, "eye_source": eye and source, "view": view, "fovea_x_px": x, "fovea_y_px": y}
    return measures | landmarks | {"nasal_rim_px": nasal, "temporal_rim_px": temporal}, review


def _landmarks(picture: np.ndarray, valid: np.ndarray, centre: tuple, diameter: float, span: float) -> Landmarks:
    zoom = picture.shape[1] / valid.shape[1]
    small = cv2.resize(valid, picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    disc = *((np.array(centre) + 0.5) * zoom - 0.5), diameter * zoom
    eye, fovea = find_landmarks(np.ascontiguousarray(picture[..., 1]), small, disc, span * zoom)
    return Landmarks(eye, fovea and (float(fovea[0] + 0.5) / zoom - 0.5, float(fovea[1] + 0.5) / zoom - 0.5))
