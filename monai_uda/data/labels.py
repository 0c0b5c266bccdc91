"""Reading what people drew, in whichever convention they saved it. Each reader returns (regions, H, W)."""

from collections.abc import Callable
from pathlib import Path

import cv2
import numpy as np

from monai_uda.data.limits import check_same_size
from monai_uda.data.reader import read_pixels
from monai_uda.errors import InputError

UNKNOWN = -1
"""Fills the channel of a region that a label says nothing about. Losses and metrics skip it."""

_LARGEST_CLASS_INDEX = 8
_NEIGHBOURS = np.ones((3, 3), np.uint8)


def read_matching(read: Callable[[Path], np.ndarray], path: Path, shape: tuple[int, ...]) -> np.ndarray:
    """A drawing, which must be the size of its photograph."""
    drawing = read(path)
    check_same_size(drawing.shape[1:], shape, path)
    return drawing


def read_vessel_label(path: str | Path) -> np.ndarray:
    """Vessels as 1, from 0/1, 0/255, class indices, two greys, colours, JPEG or black on white."""
    vessels = _read_binary(path, "a vessel label", lines=True)
    return (~vessels if vessels.mean() > 0.5 else vessels)[None].astype(np.int8)


def read_artery_vein_label(path: str | Path) -> np.ndarray:
    """Arteries and veins as two channels, from red and blue, the classes 1 and 2, or RAVIR's greys 128 and 255.

    What is green, white, magenta or class 3 is a crossing, or could not be told. It is in both channels.
    """
    pixels = read_pixels(path)
    if (pixels == 128).any() and (pixels == pixels[..., :1]).all() and np.isin(pixels[..., 0], (0, 128, 255)).all():
        pixels = pixels // 127
    if pixels.max() <= _LARGEST_CLASS_INDEX:
        classes = pixels[..., 0]
        regions = np.stack([classes & 1, classes >> 1]) if classes.max() <= 3 else np.zeros((2, 1, 1))
    else:
        lit = np.ascontiguousarray(pixels.transpose(2, 0, 1)) > pixels.max() / 2
        red, green, blue = lit & ~lit.all(0) if lit.all(0).mean() > 0.5 else lit  # on a white page
        regions = np.stack([red | green, blue | green])
    if not ((regions[0] > regions[1]).any() and (regions[1] > regions[0]).any()) or regions.any(0).mean() > 0.5:
        raise InputError("an artery and vein label has red arteries and blue veins, or the classes 0 to 3", path)
    return regions.astype(np.int8)


def read_valid_region(path: str | Path) -> np.ndarray:
    """The part of a photograph to work on, as 1."""
    region = _read_binary(path, "a valid-region mask").astype(np.uint8)
    # Many sets keep their *labels* in `masks/`. Taken for a valid region, those would silently hide the retina.
    width = max(3, min(region.shape) // 12)
    if cv2.erode(region, np.ones((width, width), np.uint8)).mean() < 0.02:
        raise InputError("marks thin lines or almost nothing, but a valid-region mask covers the retina in white", path)
    return region[None]


def read_disc_cup_label(path: str | Path) -> np.ndarray:
    """The disc and its cup as two channels, told apart by where they lie and not by their values.

    The background is what fills the border, and the cup is what the rim encloses. A label with a single region is
    a disc whose cup is `UNKNOWN`.
    """
    classes, values = _read_classes(path)
    border = np.concatenate([classes[0], classes[-1], classes[:, 0], classes[:, -1]])
    background = np.bincount(border).argmax()
    disc = classes != background
    inner = [index for index in range(len(values)) if index != background]
    if not 1 <= len(inner) <= 2:
        raise InputError(f"expected background, rim and cup, but found the values {_listed(values)}", path)
    if len(inner) == 1:
        solid = np.zeros(disc.shape, np.uint8)
        cv2.fillPoly(solid, cv2.findContours(disc.astype(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0], (1,))
        if disc.sum() < 0.98 * solid.sum():
            raise InputError(f"the values {_listed(values)} draw a ring or an outline, not a filled disc", path)
        return np.stack([disc, np.full(disc.shape, UNKNOWN)]).astype(np.int8)
    outline = disc & ~cv2.erode(disc.astype(np.uint8), _NEIGHBOURS).astype(bool)
    share_of_outline, cup = min((float(np.mean(classes[outline] == index)), index) for index in inner)
    if share_of_outline > 0.35:
        raise InputError(f"of the values {_listed(values)}, none lies inside another as a cup does in its disc", path)
    return np.stack([disc, classes == cup]).astype(np.int8)


def _read_binary(path: str | Path, kind: str, lines: bool = False) -> np.ndarray:
    pixels = read_pixels(path)
    level = np.maximum(np.maximum(pixels[..., 0], pixels[..., 1]), pixels[..., 2])
    top = level.max()
    if top <= _LARGEST_CLASS_INDEX:
        return level > 0
    marked = level > top / 2
    # JPEG and antialiasing leave greys along edges. Whole areas of grey mean another kind of picture.
    grey = ((level > 0.25 * top) & (level < 0.75 * top)).astype(np.uint8)
    if cv2.erode(grey, _NEIGHBOURS, iterations=2).mean() > 0.001:
        width = max(3, min(level.shape) // 16)
        if lines and len(np.unique(level)) == 3 and not cv2.erode(np.sign(level), np.ones((width, width))).any():
            return level > 0  # arteries in grey and veins in white
        raise InputError(f"{kind} has two values, but found {_listed(np.unique(level).tolist())}", path)
    return marked


def _read_classes(path: str | Path) -> tuple[np.ndarray, list]:
    """Each pixel's class, and the grey value or colour of each class."""
    pixels = read_pixels(path)
    grey = pixels[..., 0]
    if (pixels != grey[..., None]).any():
        codes = np.unique(packed := pixels.astype(np.int32) @ (65536, 256, 1))
        return np.searchsorted(codes, packed), [f"#{code:06x}" for code in codes]
    values = np.unique(grey)
    if len(values) > 3 and values[-1] > 200:
        snapped = np.rint(cv2.medianBlur(grey.astype(np.uint8), 3) / 127.5).astype(np.uint8)
        if np.mean(np.abs(grey - 127.5 * snapped) > 24) < 0.02 and len(values) > _LARGEST_CLASS_INDEX:
            return _without_blurred_edges(snapped)
    return np.searchsorted(values, grey), values.tolist()


def _without_blurred_edges(snapped: np.ndarray) -> tuple[np.ndarray, list]:
    """Classes of a 0/128/255 label that JPEG or resizing blurred: grey is a class only if it is more than a line."""
    if not cv2.erode((snapped == 1).astype(np.uint8), _NEIGHBOURS, iterations=2).any():
        snapped = np.where(snapped == 1, 2, snapped)
    present = np.unique(snapped)
    return np.searchsorted(present, snapped), [(0, 128, 255)[index] for index in present]


def _listed(values: list) -> str:
    return ", ".join(map(str, values[:8])) + (f" and {len(values) - 8} more" if len(values) > 8 else "")
