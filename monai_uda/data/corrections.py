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
    if 0 < pixels.max() < _NEAR:
        classes, strangers = pixels[..., 0].astype(np.uint8), pixels.max(2) >= count
    else:
        classes, strangers = _nearest_colours(pixels // 257 if pixels.max() > 255 else pixels, mask_format)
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
    planes = np.ascontiguousarray(pixels.transpose(2, 0, 1), np.int16)
    distances = np.stack([np.abs(planes - np.int16(value).reshape(-1, 1, 1)).max(0) for value in mask_format.values])
    classes, pure = distances.argmin(0).astype(np.uint8), distances <= _NEAR
    classes_nearby = np.sum([cv2.dilate(mask.view(np.uint8), np.ones((7, 7))) for mask in pure], 0, np.uint8)
    return classes, np.logical_and(~pure.any(0), classes_nearby < 2)


def _legend(mask_format: MaskFormat) -> str:
    values = [tuple(value) if mask_format.coloured else value for value in mask_format.values]
    return ", ".join(
        f"{value} for {name}" for value, name in zip(values, ["background", *mask_format.class_names], strict=False)
    )
