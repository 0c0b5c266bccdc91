"""The part of a photograph that a network sees, and the way back from it."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import reduce

import cv2
import numpy as np


def resize(plane: np.ndarray, shape: tuple[int, ...], enlarge: int = cv2.INTER_CUBIC) -> np.ndarray:
    """An (H, W) or (H, W, C) array at another size, averaged when it shrinks so that thin vessels survive."""
    interpolation = cv2.INTER_AREA if shape[1] < plane.shape[1] else enlarge
    return cv2.resize(plane, (shape[1], shape[0]), interpolation=interpolation)


def shrink(pixels: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """Nearly `resize`, and much quicker for uint8: interpolation that skips no pixel, and then exact halvings."""
    halvings = max(math.ceil(math.log2(pixels.shape[1] / shape[1] / 1.5)), 0)
    pixels = cv2.resize(pixels, (shape[1] << halvings, shape[0] << halvings))
    for _ in range(halvings):
        pixels = cv2.resize(pixels, None, fx=0.5, fy=0.5, interpolation=cv2.INTER_AREA)
    return pixels


def brightest(pixels: np.ndarray) -> np.ndarray:
    """The largest of each (h, w, C) pixel's channels. NumPy's own `max` is slow along so short an axis."""
    return reduce(np.maximum, cv2.split(pixels))


def fitted(shape: tuple[int, ...], side: int) -> tuple[int, ...]:
    """The same proportions, with `side` pixels along the longer edge."""
    return tuple(max(1, round(length * side / max(shape))) for length in shape)


def thumbnail(image: np.ndarray, side: int) -> np.ndarray:
    """A (C, H, W) image as (h, w, C), with `side` pixels along its longer edge."""
    pixels = np.asarray(image).transpose(1, 2, 0)
    height, width = fitted(pixels.shape[:2], side)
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
        taken = np.empty((len(image), *self.shape), np.float32)
        for target, plane in zip(taken, np.asarray(image), strict=True):
            part = (
                cv2.copyMakeBorder(plane[in_image].astype(np.float32), *margins, cv2.BORDER_REPLICATE)
                if any(margins)
                else plane[in_image]
            )
            target[:] = part if part.shape == self.shape else resize(part.astype(np.float32), self.shape, enlarge)
        return taken

    def take_drawing(self, drawing: np.ndarray) -> np.ndarray:
        """As `take`, for a mask: each value is the share of the new pixel that the mask covers."""
        inside = drawing[self.box]
        is_binary = inside.dtype == np.uint8 and inside.shape[1:] == (self.height, self.width) and inside.max() <= 1
        if not is_binary or self.width <= self.shape[1]:
            return self.take(drawing, enlarge=cv2.INTER_LINEAR)
        return np.divide([shrink(255 * plane, self.shape) for plane in inside], 255, dtype=np.float32)

    def restore(self, maps: np.ndarray) -> np.ndarray:
        """(C, *shape) back to (C, H, W), with zeros outside the box."""
        restored = np.zeros((len(maps), *self.image_shape), maps.dtype)
        for plane, small in zip(restored, maps, strict=True):
            plane[self._overlap()[0]] = self._enlarged(small)
        return restored

    def restore_mask(self, decide: Callable[..., np.ndarray], *maps: np.ndarray) -> np.ndarray:
        """(1, H, W) uint8: what `decide` makes of the maps, which are restored only inside the box."""
        mask = np.zeros((1, *self.image_shape), np.uint8)
        mask[self.box] = decide(*map(self._enlarged, maps))
        return mask

    def on_copy(self, image_shape: tuple[int, ...]) -> "Crop":
        """The same box on a resized copy of the photograph."""
        down, across = np.divide(image_shape[:2], self.image_shape).tolist()
        top, left = round(self.top * down), round(self.left * across)
        height, width = round((self.top + self.height) * down) - top, round((self.left + self.width) * across) - left
        return Crop((image_shape[0], image_shape[1]), top, left, max(height, 1), max(width, 1), self.shape)

    def _enlarged(self, small: np.ndarray) -> np.ndarray:
        size = self.height, self.width
        if small.shape != size:
            small = shrink(small, size) if small.dtype == np.uint8 else resize(small, size, cv2.INTER_LINEAR)
        return small[self._overlap()[1]]

    def _overlap(self) -> tuple[tuple[slice, slice], tuple[slice, slice]]:
        top, left = max(self.top, 0), max(self.left, 0)
        bottom = min(self.top + self.height, self.image_shape[0])
        right = min(self.left + self.width, self.image_shape[1])
        in_box = slice(top - self.top, bottom - self.top), slice(left - self.left, right - self.left)
        return (slice(top, bottom), slice(left, right)), in_box
