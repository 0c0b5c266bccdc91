"""Which eye a photograph shows, and which landmark it is centred on."""

import math

import cv2
import numpy as np

from monai_uda.measures.findings import Point


def eye_from_fovea(disc: Point, fovea: Point) -> str | None:
    """The fovea is on the temporal side, which is the picture's left in a right eye. None if it is above or below."""
    across, down = fovea[0] - disc[0], fovea[1] - disc[1]
    return None if abs(down) > abs(across) else "left" if across > 0 else "right"


def name_view(valid: np.ndarray, disc: Point, fovea: Point | None, span: float) -> str | None:
    """`disc` or `macula`, whichever is nearer the middle of the field, or None if neither is near it."""
    left, top, width, height = cv2.boundingRect(valid)
    middle = left + (width - 1) / 2, top + (height - 1) / 2
    if not fovea:
        return "disc" if math.dist(disc, middle) < 0.12 * span else None
    distance, view = min((math.dist(disc, middle), "disc"), (math.dist(fovea, middle), "macula"))
    return view if distance < 0.25 * span else None
