"""Telling a photograph from the page, window or caption around it. Pictures are (h, w, 3) thumbnails."""

import cv2
import numpy as np

from monai_uda.measures import convex_blob
from monai_uda.transforms.crop import brightest
from monai_uda.transforms.field_of_view import find_field

_BRUSH = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (21, 21))
_BLACK = 40
"""A surround no brighter than this may be the camera's own."""


def flat_surround(small: np.ndarray, retina: np.ndarray) -> np.ndarray:
    """The areas of one even colour that lie mostly outside a rough mask of the retina, which is never so even."""
    pixels = small.clip(0, 255).astype(np.uint8)
    flat = brightest(cv2.morphologyEx(pixels, cv2.MORPH_GRADIENT, np.ones((3, 3)))) <= 3
    _, areas = cv2.connectedComponents(flat.view(np.uint8), connectivity=4)
    surround = np.zeros(flat.shape, bool)
    for area in np.flatnonzero(np.bincount(areas[flat & ~retina], minlength=1) > 0.004 * flat.size):
        part = areas == area
        colour = np.median(pixels.reshape(-1, 3)[np.flatnonzero(part & ~retina)[::5]], 0)
        part &= cv2.inRange(pixels, colour - 5, colour + 5) > 0
        surround |= part if np.mean(retina[part]) < 0.5 else False
    return surround


def photograph_box(small: np.ndarray, retina: np.ndarray) -> tuple[int, int, int, int] | None:
    """The left, top, width and height of the oblong photograph that holds the retina, if it lies on a page."""
    page = flat_surround(small, retina) & (brightest(small) > _BLACK)
    if not page.any():
        return None
    # Opening parts the photograph from the text beside it.
    rest = cv2.morphologyEx((~page).view(np.uint8), cv2.MORPH_OPEN, np.ones((31, 31)))
    _, parts = cv2.connectedComponents(rest)
    if not (held := parts[retina & (parts > 0)]).size:
        return None
    photograph = parts == np.bincount(held).argmax()
    rows, columns = (np.flatnonzero(counts > counts.max() / 2) for counts in (photograph.sum(1), photograph.sum(0)))
    box = np.s_[rows[0] : rows[-1] + 1, columns[0] : columns[-1] + 1]
    if photograph[box].mean() < 0.98 or retina[box].sum() < 0.9 * np.count_nonzero(retina & photograph):
        return None
    # The page's last pixels are not flat, and the photograph's first are mixed with it.
    top, left = (int(ends[0]) + 2 * bool(ends[0]) for ends in (rows, columns))
    bottom, right = (
        int(ends[-1]) + (1 if ends[-1] == n - 1 else -1) for ends, n in zip((rows, columns), page.shape, strict=True)
    )
    return left, top, right - left, bottom - top


def lit_field(small: np.ndarray, retina: np.ndarray) -> np.ndarray:
    """The convex field of view: a rough mask of the retina, moved to the nearest sharp edge.

    A plain surround gives it more exactly, and keeps a deep shadow inside it. That answer is taken where it adds
    little, and nothing that is bright, as a caption or a window would be.
    """
    surround = flat_surround(small, retina)
    rough = convex_blob(cv2.morphologyEx((retina & ~surround).view(np.uint8), cv2.MORPH_OPEN, _BRUSH) > 0)
    # What is dark is left open: a shadow fades in from the retina, and a glow around the field ends at its edge.
    brightness = brightest(small)
    usual = np.median(brightness[retina])
    inside = cv2.erode(rough, _BRUSH) * cv2.erode((brightness > 0.3 * usual).view(np.uint8), np.ones((5, 5)))
    outside = ((cv2.dilate(rough, _BRUSH) == 0) | surround) & (inside == 0)
    markers = np.pad(inside + 2 * outside, 1, "edge").astype(np.int32)
    lightness = np.pad(15.9 * np.sqrt(small.clip(0, 255), dtype=np.float32), ((1, 1), (1, 1), (0, 0)), "edge")
    snapped = (cv2.watershed(lightness.astype(np.uint8), markers)[1:-1, 1:-1] == 1).view(np.uint8)
    if not (snapped := convex_blob(cv2.morphologyEx(snapped, cv2.MORPH_OPEN, _BRUSH) > 0)).any():
        return convex_blob(retina)
    plain, area = find_field(small), np.count_nonzero(snapped)
    added = (plain > cv2.dilate(snapped, np.ones((7, 7)))) & (brightness > 0.6 * usual)
    agrees = np.count_nonzero(added) < 0.003 * area and np.count_nonzero(snapped > plain) < 0.08 * area
    is_plain = agrees and np.count_nonzero(plain) < 1.035 * area
    field = _without_dark_rim(plain if is_plain else snapped, brightness)
    # A bright surround left inside the edge would make the retina beside it look like a dark vessel.
    beside = brightness[cv2.dilate(field, np.ones((7, 7))) > field]
    margin = 5 if beside.size and np.median(beside) > 0.5 * usual else 1 if is_plain else 3
    return cv2.erode(field, cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (margin, margin)))


def _without_dark_rim(field: np.ndarray, brightness: np.ndarray) -> np.ndarray:
    """Stray light makes the frame glow for a few pixels around the field, and that would be drawn as a vein."""
    dark = (brightness < 0.4 * cv2.dilate(brightness * cv2.erode(field, np.ones((5, 5))), _BRUSH)) & (
        field > cv2.erode(field, _BRUSH)
    )
    rim = cv2.morphologyEx(dark.view(np.uint8), cv2.MORPH_OPEN, np.ones((4, 4)), borderValue=(0,))
    if np.count_nonzero(rim) < 0.01 * np.count_nonzero(field):
        return field
    return cv2.erode(convex_blob(cv2.morphologyEx(field * ~dark, cv2.MORPH_OPEN, _BRUSH) > 0), np.ones((3, 3)))
