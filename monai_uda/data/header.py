"""The little that we take from a file's header or a manifest: which eye it is, and the size of a pixel."""

import math
import re
import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import nibabel
import pydicom

from monai_uda.data.file_kinds import is_dicom, is_nifti
from monai_uda.reasons import Reason

_EYES = dict.fromkeys(("r", "right", "od", "re"), "right") | dict.fromkeys(("l", "left", "os", "le"), "left")
_EYE_COLUMNS = ("eye", "laterality")
_SPACING_COLUMN = re.compile(
    r"(um|microns?|mm)(?:per)?(?:px|pixel)|(?:pixelspacing|pixelsize|spacing)(um|microns?|mm)?"
)
_SPACING_CELL = re.compile(r"(.*?)\s*(um|microns?|mm)?")


@dataclass(frozen=True)
class Header:
    eye: str | None = None
    eye_source: str | None = None
    um_per_px: float | None = None
    """In the middle of the picture."""
    eye_diameter_um: float | None = None
    """Only if the picture is a stereographic projection of a sphere of this size, as DICOM defines it."""
    problems: tuple[Reason, ...] = ()
    spacing_from_manifest: bool = False


def read_header(path: Path, columns: dict[str, str] | None = None) -> Header:
    """What the file says, unless the manifest's `columns` say otherwise."""
    header = _from_nifti(path) if is_nifti(path) else _from_dicom(path) if is_dicom(path) else Header()
    eye, spacing = overriding_cells(columns)
    if eye:
        known = _EYES.get(eye.casefold().removesuffix(" eye"))
        problems = () if known else (Reason.MANIFEST_EYE,)
        header = replace(header, eye=known, eye_source="manifest", problems=header.problems + problems)
    if spacing:
        text, _, unit = spacing.rpartition(" ")
        number = _positive(text.replace(",", "."))
        if not unit:  # the file's own spacing may still do
            return replace(header, problems=(*header.problems, *[Reason.SPACING_WITHOUT_UNIT] * (not header.um_per_px)))
        others = [problem for problem in header.problems if problem is not Reason.SPACING_NOT_SQUARE]
        header = replace(
            header,
            um_per_px=number and number * (1000 if unit == "mm" else 1),
            problems=(*others, *[Reason.MANIFEST_SPACING] * (not number)),
            spacing_from_manifest=True,
        )
    return header


def overriding_cells(columns: dict[str, str] | None) -> tuple[str, str]:
    """A manifest row's eye and spacing. The spacing ends in a space and its unit, from the cell or its heading."""
    cells = {re.sub(r"[\W_]", "", name.casefold().replace("μ", "u")): cell for name, cell in (columns or {}).items()}
    spacings = [
        f"{cell[1]} {cell[2] or column[1] or column[2] or ''}"
        for name, text in cells.items()
        if text
        and (column := _SPACING_COLUMN.fullmatch(name))
        and (cell := _SPACING_CELL.fullmatch(text.casefold().replace("μ", "u")))
    ]
    eye = next(filter(None, map(cells.get, _EYE_COLUMNS)), "")
    return eye, min(spacings, key=lambda spacing: spacing.endswith(" "), default="")


def _from_dicom(path: Path) -> Header:
    with warnings.catch_warnings(action="ignore"):  # pydicom's warnings quote the header's values
        dataset = pydicom.dcmread(path, stop_before_pixels=True)
        eye = _EYES.get(str(_tag(dataset, "ImageLaterality") or _tag(dataset, "Laterality")).casefold())
        header = Header(eye, eye and "dicom")
        degrees = _square([_tag(dataset, f"{axis}CoordinatesCenterPixelViewAngle") for axis in "XY"])
        if degrees and (diameter := _positive(_tag(dataset, "OphthalmicAxialLength"))):
            return replace(header, um_per_px=500 * diameter * math.radians(degrees), eye_diameter_um=1000 * diameter)
        return _with_spacing(header, _tag(dataset, "PixelSpacing"), 1000)


def _from_nifti(path: Path) -> Header:
    header: Any = nibabel.load(path).header
    sides = [side for side, length in zip(header.get_zooms(), header.get_data_shape(), strict=True) if length > 4]
    unit = {"micron": 1, "mm": 1000, "meter": 1e6}.get(header.get_xyzt_units()[0])
    return _with_spacing(Header(), sides, unit) if unit else Header()


def _with_spacing(header: Header, sides: Any, unit_um: float) -> Header:
    if side := _square(sides):
        return header if side == 1 else replace(header, um_per_px=side * unit_um)  # 1 is what writers put for "unknown"
    stated = isinstance(sides, Sequence) and len(sides) == 2 and all(map(_positive, sides))
    return replace(header, problems=(Reason.SPACING_NOT_SQUARE,)) if stated else header


def _tag(dataset: Any, keyword: str) -> Any:
    try:
        return dataset.get(keyword)
    except ValueError:  # a camera that writes 0,006 for a number still gets its photograph segmented
        return None


def _square(sides: Any) -> float | None:
    """The side of a pixel, if two are given and they are equal. Widths in other pixels would depend on direction."""
    try:
        first, second = map(_positive, sides)
    except (TypeError, ValueError):
        return None
    return (first + second) / 2 if first and second and math.isclose(first, second, rel_tol=0.02) else None


def _positive(value: Any) -> float | None:
    try:
        return float(value) if 0 < float(value) < math.inf else None
    except (TypeError, ValueError):
        return None
