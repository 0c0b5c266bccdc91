"""Every measurement of one photograph, from its masks. What a reason puts in doubt is blank."""

from collections.abc import Collection, Mapping
from dataclasses import replace
from typing import Any

import numpy as np

from monai_uda.data.header import Header
from monai_uda.measures.blobs import largest_piece
from monai_uda.measures.cross_check import fovea_fits, same_disc
from monai_uda.measures.disc import RATIOS_AND_RIMS, assess_disc, nasal_and_temporal_rims
from monai_uda.measures.findings import Disc, Findings, Landmarks
from monai_uda.measures.ruler import UNITS, Ruler
from monai_uda.measures.vasculature import measure_vasculature
from monai_uda.measures.view import eye_from_fovea, name_view
from monai_uda.reasons import Reason

LEAST_DENSITY = 0.005
_RIMS = ("superior", "inferior", "nasal", "temporal")

_NO_DISC_MEASURES = {Reason.DISC_UNCERTAIN, Reason.DISC_WRONG_SIZE}
_NO_RATIOS = {Reason.DISC_UNCLEAR, Reason.POOR_DISC_QUALITY, Reason.COLOURS_EXCHANGED}
_DISC_DOUBTS = {*_NO_DISC_MEASURES, *_NO_RATIOS, Reason.DISC_PARTLY_SEEN}
_NO_CLASSES = {Reason.GREY, Reason.COLOURS_EXCHANGED, Reason.CLASSES_DO_NOT_FIT, Reason.CLASSES_LOPSIDED}
_SETTLED_BY = {
    "disc_cup": _DISC_DOUBTS,
    "vessels": {Reason.POOR_QUALITY},
    "artery_vein": {*_NO_CLASSES, Reason.POOR_QUALITY},
}
"""The doubts that no longer blank a cell once a person has corrected that mask."""
_ABOUT_THE_PICTURE = {Reason.POOR_QUALITY, Reason.POOR_DISC_QUALITY, Reason.COLOURS_EXCHANGED}


def measure_eye(
    masks: Mapping[str, np.ndarray], findings: Findings, corrected: Collection[str] = ()
) -> tuple[dict[str, Any], list[Reason]]:
    """The table's columns, and the reasons for review.

    Args:
        masks: boolean (H, W): `valid_region`, and any of `vessels`, `disc` with `cup`, and `artery` with `vein`.
        corrected: those of `vessels`, `disc_cup` and `artery_vein` that a person has corrected.
    """
    valid, header = masks["valid_region"].view(np.uint8), findings.header
    scores = {Reason.POOR_QUALITY: findings.quality, Reason.POOR_DISC_QUALITY: findings.disc_quality}
    poor = [reason for reason, score in scores.items() if score is not None and score < findings.min_quality]
    found = [*findings.reasons, *poor]
    doubts = set(found).difference(*(_SETTLED_BY.get(name, ()) for name in corrected))
    review = [reason for reason in found if reason in doubts | _ABOUT_THE_PICTURE]

    measures: dict[str, Any] = {"eye": header.eye, "eye_source": header.eye_source} if header.eye else {}
    ruler = Ruler(valid.shape, None, header.um_per_px, header.eye_diameter_um, findings.wide_field)
    if "disc" in masks:
        measures, ruler, reasons = _measure_disc(masks, findings, doubts)
        review += reasons
    trees = {kind: masks[kind] for kind in ("artery", "vein") if kind in masks}
    if trees or "vessels" in masks:
        vessels = masks["vessels"] if "vessels" in masks else trees["artery"] | trees["vein"]
        if np.count_nonzero(vessels & masks["valid_region"]) < LEAST_DENSITY * np.count_nonzero(valid):
            review.append(Reason.FEW_VESSELS)
        kinds = {"vessel": vessels} | trees
        blank = kinds if Reason.FEW_VESSELS in review or Reason.POOR_QUALITY in doubts else {}
        blank = blank or (trees if doubts & _NO_CLASSES else {})
        measures |= measure_vasculature(kinds, valid, findings.span, ruler, blank)
    review += filter(None, [*header.problems, _why_no_micrometres(header, ruler)])
    return measures | _describe(findings, masks), list(dict.fromkeys(review))


def _why_no_micrometres(header: Header, ruler: Ruler) -> Reason | None:
    if not header.um_per_px or ruler.disc_um:
        return None
    if not ruler.disc:
        return Reason.SPACING_UNCHECKED if header.spacing_from_manifest else None
    as_millimetres = replace(ruler, um_per_px=1000 * header.um_per_px)
    return Reason.SPACING_IN_MILLIMETRES if as_millimetres.disc_um else Reason.SPACING_IMPLAUSIBLE


def _describe(findings: Findings, masks: Collection[str]) -> dict[str, Any]:
    kind = findings.image_kind and findings.image_kind.value
    columns: dict[str, Any] = {"image_kind": kind, "wide_field": findings.wide_field, "quality": findings.quality}
    columns |= {"scale": findings.scale} if "vessels" in masks else {}
    columns |= {"disc_quality": findings.disc_quality} if "disc" in masks else {}
    return columns | {f"{name}_weights": weights for name, weights in findings.weights.items()}


def _measure_disc(
    masks: Mapping[str, np.ndarray], findings: Findings, doubts: set[Reason]
) -> tuple[dict[str, Any], Ruler, list[Reason]]:
    valid, header = masks["valid_region"].view(np.uint8), findings.header
    outline = largest_piece(masks["disc"])
    cup = largest_piece(masks["cup"]) & outline
    assessed, reason = assess_disc(outline, cup, valid, findings.min_diameter)
    measures: dict[str, Any] = dict(assessed)
    if doubts & _DISC_DOUBTS:
        measures |= dict.fromkeys(measures if doubts & _NO_DISC_MEASURES else RATIOS_AND_RIMS)
        reason = None if reason is Reason.NO_CUP else reason
    place = measures["disc_x_px"], measures["disc_y_px"], measures["disc_diameter_px"]
    disc = None if None in place else Disc(*place)
    whole = disc and Reason.DISC_PARTLY_SEEN not in {reason, *doubts}
    if not whole:  # the part that is in view has another size than the disc
        measures["disc_diameter_px"] = None
    ruler = Ruler(valid.shape, place if whole else None, header.um_per_px, header.eye_diameter_um, findings.wide_field)

    _, fovea, seen = _landmarks(findings.landmarks or Landmarks(), disc, bool(whole))
    eye, source = (header.eye, header.eye_source) if header.eye_source else (seen, "image")
    mismatch = {("right", "left"): Reason.LOOKS_LEFT, ("left", "right"): Reason.LOOKS_RIGHT}.get(
        (eye or "", seen or "")
    )
    sides = nasal_and_temporal_rims(outline, cup, eye) if eye and measures["area_cdr"] else (None, None)
    rims = measures.pop("superior_rim_px"), measures.pop("inferior_rim_px"), *sides
    measures |= {
        "eye": eye,
        "eye_source": eye and source,
        "view": disc and name_view(valid, disc[:2], fovea, findings.span),
        "fovea_x_px": fovea and fovea[0],
        "fovea_y_px": fovea and fovea[1],
        "um_per_px": ruler.disc_um and header.um_per_px,
        "disc_diameter_um": ruler.disc_um,
    }
    for rim, length in zip(_RIMS, rims, strict=True):
        measures |= {f"{rim}_rim_{unit}": ruler.at_disc(length).get(unit) for unit in UNITS}
    return measures, ruler, list(filter(None, [reason, mismatch]))


def _landmarks(found: Landmarks, disc: Disc | None, whole: bool) -> Landmarks:
    """What still holds of the finders' answers, beside a disc that may be in doubt or that a person may have moved."""
    if not disc:
        return Landmarks(fovea=None if found.disc else found.fovea)
    if found.disc and (not whole or same_disc(found.disc, disc, most_ratio=np.inf)):
        return found
    if found.fovea and fovea_fits(disc, found.fovea):
        return Landmarks(disc, found.fovea, eye_from_fovea(disc[:2], found.fovea))
    return Landmarks(disc)
