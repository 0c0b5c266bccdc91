"""Where the fovea is, and from that which eye a photograph shows."""

import math
from typing import NamedTuple

import cv2
import numpy as np

from monai_uda.measures.disc import DISC_SHARE

Point = tuple[float, float]

_UNIT = 24
"""The search's pixels to a disc diameter."""
_REACH = 108
_SURE = 3.0
"""Log-odds. The cues' weights are rounded from a logistic fit on training images, whole and cropped to the disc."""
_FOVEA_SEEN = 2.0


class Landmarks(NamedTuple):
    eye: str | None = None
    fovea: Point | None = None


def find_landmarks(green: np.ndarray, valid: np.ndarray, disc: tuple[float, ...], span: float) -> Landmarks:
    """The fovea is a round, dark spot without large vessels, about 2.6 disc diameters to the temporal side.

    In a right eye that is the picture's left. The disc is also paler on that side and the arcades bend towards it,
    which can tell the eye where the fovea is diseased or out of view. Where the disc lies in the frame counts for
    nothing, as a protocol may put it anywhere. Either answer is None where it is in doubt.

    Args:
        disc: x, y and diameter.
    """
    x, y, diameter = disc
    # A small disc is no nearer to its fovea than a large one, so the field's size has a say.
    unit = diameter * float(np.clip(math.sqrt(DISC_SHARE * span / diameter), 0.8, 1.3))
    around = _Surroundings(_cut(green, x, y, unit), _cut(valid * np.uint8(255), x, y, unit) > 252)
    if not around.inside.any():
        return Landmarks()
    (left, on_left), (right, on_right) = around.darkest_spots()
    in_disc = around.distance * unit / diameter < 0.5
    arcades = (around.distance > 0.6) & (around.distance < 1.8) & (abs(around.down) > abs(around.across))
    lean = (
        1.6 * (max(right, 1) - max(left, 1))
        + 5.4 * around.rightward(around.brightness / (around.brightness[in_disc].std() + 1e-6), in_disc)
        - 0.6 * around.rightward(around.vessels / (around.vessels[in_disc].mean() + 1e-6), in_disc)
        + 2.7 * around.rightward(around.vessels, arcades)
    )
    if abs(lean) < _SURE:
        return Landmarks()
    eye, score, (across, down) = ("left", right, on_right) if lean > 0 else ("right", left, on_left)
    return Landmarks(eye, (x + across * unit, y + down * unit) if score > _FOVEA_SEEN else None)


def name_view(valid: np.ndarray, disc: Point, fovea: Point | None, span: float) -> str | None:
    """`disc` or `macula`, whichever is nearer the middle of the field, or None if neither is near it."""
    left, top, width, height = cv2.boundingRect(valid)
    middle = left + (width - 1) / 2, top + (height - 1) / 2
    if not fovea:
        return "disc" if math.dist(disc, middle) < 0.12 * span else None
    distance, view = min((math.dist(disc, middle), "disc"), (math.dist(fovea, middle), "macula"))
    return view if distance < 0.25 * span else None


class _Surroundings:
    """A square around the disc, as log brightness split into vessels and what lies behind them."""

    def __init__(self, green: np.ndarray, valid: np.ndarray) -> None:
        self.inside = cv2.erode(valid.view(np.uint8), np.ones((5, 5))) > 0
        self.down, self.across = (np.indices(green.shape) - _REACH) / _UNIT
        self.distance = np.hypot(self.across, self.down)
        brightness = np.log(green + np.float32(8))
        self.brightness = np.where(self.inside, brightness, _blur(brightness, self.inside, 0.25))
        brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (7, 7))
        self.background = cv2.morphologyEx(self.brightness, cv2.MORPH_CLOSE, brush)
        vessels = self.background - self.brightness
        self.vessels = vessels / max(vessels[self.inside].sum() / max(self.inside.sum(), 1), 0.004)

    def darkest_spots(self) -> list[tuple[float, Point]]:
        """The score and place of the spot most like a fovea, left of the disc and right of it."""
        retina = self.inside & (self.distance > 0.9)
        darkness = _blur(self.background, retina, 0.7) - _blur(self.background, retina, 0.2)
        darkness /= 1.5 * (np.median(abs(darkness[retina])) if retina.any() else 0) + 0.003
        expected = -(((self.distance - 2.6) / 0.55) ** 2 + ((self.down - 0.3) / 0.75) ** 2) / 2
        scores = np.minimum(darkness, 6) - 2 * (_blur(self.vessels, retina, 0.35) - 1) + expected
        in_view = cv2.GaussianBlur(self.inside.astype(np.float32), (0, 0), 0.35 * _UNIT) > 0.85
        spots = []
        for side in (-1, 1):
            allowed = np.where(in_view & (self.distance > 1.6) & (side * self.across > 1), scores, -np.inf)
            best = np.unravel_index(allowed.argmax(), allowed.shape)
            near = in_view & (np.hypot(self.across - self.across[best], self.down - self.down[best]) < 0.6)
            pit = np.unravel_index(np.where(near, darkness, -np.inf).argmax(), near.shape)
            spots.append((float(allowed[best]), (float(self.across[pit]), float(self.down[pit]))))
        return spots

    def rightward(self, values: np.ndarray, region: np.ndarray) -> float:
        """Half the mean on the right less that on the left, over the part of `region` that both sides show."""
        region = region & self.inside & self.inside[:, ::-1]
        return float(np.mean(values[region] * np.sign(self.across[region]))) if region.sum() > 20 else 0.0


def _cut(plane: np.ndarray, x: float, y: float, unit: float) -> np.ndarray:
    zoom = _UNIT / unit
    small = cv2.resize(plane, None, fx=zoom, fy=zoom, interpolation=cv2.INTER_AREA).astype(np.float32)
    shift = _REACH + 0.5 - zoom * (np.array([x, y]) + 0.5)
    return cv2.warpAffine(small, np.column_stack([np.eye(2), shift]), (2 * _REACH + 1,) * 2)


def _blur(plane: np.ndarray, inside: np.ndarray, diameters: float) -> np.ndarray:
    weights, sigma = inside.astype(np.float32), diameters * _UNIT
    return cv2.GaussianBlur(plane * weights, (0, 0), sigma) / (cv2.GaussianBlur(weights, (0, 0), sigma) + 1e-4)
