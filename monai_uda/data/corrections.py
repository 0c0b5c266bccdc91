"""Reading one of our masks back, after a person may have corrected it."""

from pathlib import Path

import cv2
import numpy as np

from monai_uda.data.limits import check_same_size
from monai_uda.data.masks import VALID_REGION, MaskFormat
from monai_uda.data.reader import read_pixels
from monai_uda.errors import InputError

_NEAR = 48
"""How far a channel may be from a class's, since editors' colour profiles and palettes move it a little."""
_STRAYS = 10


def read_mask(path: Path, mask_format: MaskFormat, shape: tuple[int, ...]) -> np.ndarray:
    """The (H, W) classes of a mask in `mask_format`'s colours, or numbered from 0 as a label map.

    A soft brush's edge between two classes goes to the nearer. Any other colour is refused, and not guessed at.
    """
    pixels, count = read_pixels(path), len(mask_format.values)
    check_same_size(pixels.shape[:2], shape, path)
    if 0 < (brightest := pixels.max()) < _NEAR:
        classes, strangers = pixels[..., 0].astype(np.uint8), pixels.max(2) >= count
    else:
        classes, strangers = _nearest_colours(pixels // 257 if brightest > 255 else pixels, mask_format)
    if np.count_nonzero(strangers) > _STRAYS or classes.max() >= count:
        row, column = np.argwhere(strangers)[0]
        found = f"has the colour {tuple(pixels[row, column].tolist())} at x {column}, y {row}"
        raise InputError(f"{found}, but may hold only {_legend(mask_format)}", path)
    border = np.concatenate([classes[0], classes[-1], classes[:, 0], classes[:, -1]])
    if mask_format is VALID_REGION:
        if not classes.any():
            raise InputError("marks no retina", path)
    elif np.mean(border > 0) > 0.5:
        raise InputError(f"looks inverted: it should hold {_legend(mask_format)}", path)
    return classes


def _nearest_colours(pixels: np.ndarray, mask_format: MaskFormat) -> tuple[np.ndarray, np.ndarray]:
    """Only the few pixels that are not exactly a class's colour are compared with each."""
    pixels = pixels if pixels.dtype == np.uint8 else pixels.astype(np.int16)
    colours = np.array([np.broadcast_to(value, 3) for value in mask_format.values], np.int16)
    classes, strangers = np.full(pixels.shape[:2], len(colours), np.uint8), np.zeros(pixels.shape[:2], bool)
    for number, colour in enumerate(colours.tolist()):
        np.putmask(classes, cv2.inRange(pixels, tuple(colour), tuple(colour)) > 0, number)
    if not (odd := np.flatnonzero(classes == len(colours))).size:
        return classes, strangers
    distances = np.stack([abs(pixels.reshape(-1, 3)[odd] - colour).max(1) for colour in colours])
    nearby = np.zeros(len(odd), np.uint8)
    for number, distance in enumerate(distances):
        (pure := classes == number).ravel()[odd] = distance <= _NEAR
        nearby += cv2.dilate(pure.view(np.uint8), np.ones((7, 7))).take(odd) > 0
    classes.ravel()[odd], strangers.ravel()[odd] = distances.argmin(0), (distances.min(0) > _NEAR) & (nearby < 2)
    return classes, strangers


def _legend(mask_format: MaskFormat) -> str:
    values = [tuple(value) if mask_format.coloured else value for value in mask_format.values]
    return ", ".join(
        f"{value} for {name}" for value, name in zip(values, ["background", *mask_format.class_names], strict=False)
    )
