"""The part of a photograph that a network sees, and the way back from it."""

from dataclasses import dataclass

import cv2
import numpy as np


def resize(plane: np.ndarray, shape: tuple[int, ...], enlarge: int = cv2.INTER_CUBIC) -> np.ndarray:
    """An (H, W) or (H, W, C) array at another size, averaged when it shrinks so that thin vessels survive."""
    interpolation = cv2.INTER_AREA if shape[1] < plane.shape[1] else enlarge
    return cv2.resize(plane, (shape[1], shape[0]), interpolation=interpolation)


def thumbnail(image: np.ndarray, side: int) -> np.ndarray:
    """A (C, H, W) image as (h, w, C), with `side` pixels along its longer edge."""
    pixels = np.asarray(image).transpose(1, 2, 0)
    height, width = (max(1, round(length * side / max(pixels.shape[:2]))) for length in pixels.shape[:2])
    if max(pixels.shape[:2]) > 4 * side:  # averaging every pixel of a large image would cost more than its network
        pixels = cv2.resize(pixels, (3 * width, 3 * height), interpolation=cv2.INTER_LINEAR)
    return resize(pixels, (height, width)).reshape(height, width, -1)


@dataclass(frozen=True)
class Crop:
    """A box in a photograph, resized to `shape`. The box may reach past the photograph's edges."""

    image_shape: tuple[int, int]
    top: int
    left: int
    height: int
    width: int
    shape: tuple[int, int]

    @classmethod
    def whole(cls, image_shape: tuple[int, ...], shape: tuple[int, ...]) -> "Crop":
        return cls((image_shape[0], image_shape[1]), 0, 0, image_shape[0], image_shape[1], (shape[0], shape[1]))

    @classmethod
    def square(cls, image_shape: tuple[int, int], x: float, y: float, side: float, size: int) -> "Crop":
        """A square around the centre of pixel (x, y)."""
        side = max(round(side), 2)
        return cls(image_shape, round(y + 0.5 - side / 2), round(x + 0.5 - side / 2), side, side, (size, size))

    def part(self, left: float, top: float, width: float, height: float) -> "Crop":
        """The crop, at the photograph's own size, of a box in this one's pixels. It stays inside this one."""
        rows = np.clip(np.array([top, top + height]) * self.height / self.shape[0], 0, self.height).round()
        columns = np.clip(np.array([left, left + width]) * self.width / self.shape[1], 0, self.width).round()
        size = max(int(rows[1] - rows[0]), 1), max(int(columns[1] - columns[0]), 1)
        first = min(int(rows[0]), self.height - 1), min(int(columns[0]), self.width - 1)
        return Crop(self.image_shape, self.top + first[0], self.left + first[1], *size, size)

    @property
    def box(self) -> tuple[slice, ...]:
        """Indexes the part of a (C, H, W) photograph that is inside the box."""
        return slice(None), *self._overlap()[0]

    def take(self, image: np.ndarray, enlarge: int = cv2.INTER_CUBIC) -> np.ndarray:
        """(C, H, W) in the photograph to float32 (C, *shape)."""
        in_image, in_box = self._overlap()
        rows, columns = in_box
        margins = (rows.start, self.height - rows.stop, columns.start, self.width - columns.stop)
        planes = [plane[in_image].astype(np.float32) for plane in np.asarray(image)]
        if any(margins):
            planes = [cv2.copyMakeBorder(plane, *margins, cv2.BORDER_REPLICATE) for plane in planes]
        resized = [resize(plane, self.shape, enlarge) for plane in planes]
        return np.stack(resized) if len(resized) > 1 else resized[0][None]  # stacking copies, which shows at 16 Mpx

    def take_drawing(self, drawing: np.ndarray) -> np.ndarray:
        """As `take`, for a mask: each value is the share of the new pixel that the mask covers."""
        return self.take(drawing, enlarge=cv2.INTER_LINEAR)

    def restore(self, maps: np.ndarray) -> np.ndarray:
        """(C, *shape) back to (C, H, W), with zeros outside the box."""
        in_image, in_box = self._overlap()
        restored = np.zeros((len(maps), *self.image_shape), maps.dtype)
        for plane, small in zip(restored, maps, strict=True):
            plane[in_image] = resize(small, (self.height, self.width), cv2.INTER_LINEAR)[in_box]
        return restored

    def _overlap(self) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
        top, left = max(self.top, 0), max(self.left, 0)
        bottom = min(self.top + self.height, self.image_shape[0])
        right = min(self.left + self.width, self.image_shape[1])
        in_box = slice(top - self.top, bottom - self.top), slice(left - self.left, right - self.left)
        return (slice(top, bottom), slice(left, right)), in_box
