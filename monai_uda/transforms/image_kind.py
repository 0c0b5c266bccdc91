"""Telling colour photographs, grey scans and angiograms apart, and showing each as the networks expect it."""

import math

import cv2
import numpy as np

from monai_uda.measures import Findings, ImageKind
from monai_uda.reasons import Reason
from monai_uda.transforms.crop import brightest, resize, thumbnail

_LEAST_COLOUR = 0.005
_RIDGE_SPAN = 400


def find_kind(small: np.ndarray, region: np.ndarray, span: float) -> tuple[ImageKind, Reason | None]:
    """Of an (h, w, 3) thumbnail with its (h, w) valid region and its span. A retina is never bluer than it is red."""
    red, _, blue = cv2.mean(small, region)[:3]
    coloured = is_coloured(small, region)
    if coloured and red > 1.15 * blue:
        return ImageKind.COLOUR, None
    if ridge_polarity(small[..., 1] if coloured else brightest(small), region, span) > 0:
        return ImageKind.ANGIOGRAM, None
    if not coloured:
        return ImageKind.GREY, None
    return ImageKind.COLOUR, Reason.COLOURS_EXCHANGED if blue > 1.1 * red else None


def with_dark_vessels(image: np.ndarray, findings: Findings) -> np.ndarray:
    """A (3, H, W) picture as it is if its colours can be trusted, and otherwise as grey with dark vessels."""
    if has_true_colours(findings) or len(image) != 3:
        return image
    red, green, blue = np.asarray(image)[:, ::16, ::16].mean((1, 2))
    # Green is the same whichever way round red and blue are, but a tint can leave it empty.
    grey = image[1] if green > 0.25 * max(red, blue) else image.max(0)
    return np.stack([255 - grey if findings.image_kind is ImageKind.ANGIOGRAM else grey] * 3)


def has_true_colours(findings: Findings) -> bool:
    return findings.image_kind is ImageKind.COLOUR and Reason.COLOURS_EXCHANGED not in findings.reasons


def is_coloured(small: np.ndarray, region: np.ndarray | None = None) -> bool:
    """Of an (h, w, 3) thumbnail, or of an (h, w) region in it."""
    region = np.ones(small.shape[:2], np.uint8) if region is None else region
    return colourfulness(small.transpose(2, 0, 1), region[None]) >= _LEAST_COLOUR


def colourfulness(image: np.ndarray, valid: np.ndarray) -> float:
    """How much of red, or of blue, cannot be told from green, over the brightness. Near 0 for grey, tinted or not."""
    inside = cv2.erode(thumbnail(valid, 64)[..., 0], np.ones((5, 5))) > 0
    small = resize(thumbnail(image, 256) / 255, inside.shape)  # averaged as floats, to undo rounding
    pixels = small[inside if inside.sum() > 50 else ...].reshape(-1, 3)
    means = pixels.mean(0)
    powers = np.vander(pixels[:, 1 if means[1] > 0.1 * means.max() else means.argmax()], 4)
    residuals = pixels - powers @ np.linalg.lstsq(powers, pixels, rcond=None)[0]
    return float(np.median(np.abs(residuals), 0).max() / max(*means, 1e-3))


def ridge_polarity(grey: np.ndarray, region: np.ndarray, span: float) -> float:
    """From −1 if the long lines in an (h, w) picture are all dark, to 1 if they are all bright."""
    zoom = min(_RIDGE_SPAN / span, 1)
    shape = max(round(grey.shape[0] * zoom), 8), max(round(grey.shape[1] * zoom), 8)
    inside = cv2.erode(resize(region, shape), np.ones((25, 25)), borderValue=(0,)) > 0
    if not inside.any():
        return 0.0
    smooth = cv2.GaussianBlur(resize(grey.astype(np.float32), shape), (0, 0), 1.2)
    xx, yy, xy = (cv2.Sobel(smooth, -1, dx, dy) for dx, dy in ((2, 0), (0, 2), (1, 1)))
    # Against the contrast nearby, so that a patch of exudates counts no more than a faint vessel.
    nearby = cv2.blur(abs(xx + yy), (15, 15))
    nearby += np.median(nearby[inside]) / 2 + 1e-3
    lines = np.zeros((2, *shape), np.float32)
    for angle in np.arange(8) * math.pi / 8:
        cos, sin = math.cos(angle), math.sin(angle)
        across = xx * sin**2 + yy * cos**2 - 2 * xy * sin * cos
        x, y = round(5 * cos), round(5 * sin)
        stroke = cv2.line(np.zeros((11, 11), np.uint8), (5 - x, 5 - y), (5 + x, 5 + y), (1,))
        for strongest, sign in zip(lines, (1, -1), strict=True):  # curved across the stroke all along it, and not along
            np.maximum(strongest, cv2.erode((sign * across - abs(xx + yy - across)) / nearby, stroke), out=strongest)
    dark, bright = (lines[:, inside] ** 2).mean(1)
    return float((bright - dark) / (bright + dark + 1e-9))
