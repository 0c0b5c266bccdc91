"""A photograph's green channel at full size, as a JPEG: all that measuring the vessels' widths needs of it."""

import cv2
import numpy as np

_QUALITY = 95


def make_green_copy(photograph: np.ndarray, valid: np.ndarray, bright_vessels: bool) -> bytes:
    """Of (3, H, W) pixels. It is black outside `valid`, its vessels are dark, and a dim one is brightened first."""
    green = photograph[1]
    gain = 230 / max(np.percentile(green[::8, ::8] * valid[::8, ::8], 99.8), 1)
    green = cv2.convertScaleAbs(green, alpha=float(max(gain, 1)))
    green = 255 - green // 2 if bright_vessels else green  # a black vessel would have endless contrast
    green *= valid
    return cv2.imencode(".jpg", green, (cv2.IMWRITE_JPEG_QUALITY, _QUALITY))[1].tobytes()


def read_green_copy(copy: bytes, shape: tuple[int, ...]) -> np.ndarray | None:
    """(H, W) of this `shape`, or None if it is damaged. A reduced colour picture serves too."""
    if (picture := cv2.imdecode(np.frombuffer(copy, np.uint8), cv2.IMREAD_UNCHANGED)) is None:
        return None
    green = picture[..., 1] if picture.ndim == 3 else picture
    return green if picture.shape == shape else cv2.resize(green, shape[::-1], interpolation=cv2.INTER_CUBIC)
