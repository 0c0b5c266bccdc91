"""Random patches, and the ways in which another camera might have shown them. OpenCV keeps these off the profile."""

import math
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

import cv2
import numpy as np
import torch
from monai.config import KeysCollection
from monai.data import MetaTensor

from monai_uda.transforms.arrays import (
    EDGE,
    RandIntensityTransformd,
    RandSpatialTransformd,
    as_planes,
    like,
    resample,
    white_level,
)


class RandPatchd(RandSpatialTransformd):
    """Cuts the same turned, mirrored and zoomed (C, size, size) square from each (C, H, W) key.

    Floats are interpolated, and whole numbers such as classes are not. `valid` no longer fits, so it is dropped.

    >>> sample = {"image": np.ones((3, 200, 300), np.float32), "label": np.ones((1, 200, 300), np.uint8)}
    >>> RandPatchd(["image", "label"], size=64, zoom=(0.8, 1.2))(sample)["label"].shape
    (1, 64, 64)

    Args:
        shift: how far the patch's centre may lie from the image's, as a fraction of `size`. By default it lies
            anywhere in `valid`.
        zoom: the range of magnification.
        stretch: the largest ratio between the zooms of the two axes.
        rotation: the largest angle, in degrees.
        quarter_turns: turn only by multiples of 90 degrees, with no interpolation, as Feng et al. do.
    """

    def __init__(
        self,
        keys: KeysCollection | None = None,
        size: int = 96,
        *,
        shift: float | None = None,
        zoom: Sequence[float] = (1.0, 1.0),
        stretch: float = 1.0,
        rotation: float = 180.0,
        quarter_turns: bool = False,
        allow_missing_keys: bool = False,
    ) -> None:
        super().__init__(keys, allow_missing_keys)
        self.size, self.shift, self.zoom, self.stretch = size, shift, zoom, stretch
        self.rotation, self.quarter_turns = rotation, quarter_turns

    def __call__(self, data: Mapping[Hashable, Any]) -> dict:
        if not (arrays := self.planes(data)):
            return dict(data)
        linear = self._draw_linear_part()
        offset = self._draw_centre(next(iter(arrays.values())), data.get("valid")) - linear @ np.full(
            2, (self.size - 1) / 2
        )
        matrix = np.column_stack([linear, np.floor(offset) if self.quarter_turns else offset])
        patches = {key: like(self._cut(planes, matrix), data[key]) for key, planes in arrays.items()}
        for patch in patches.values():
            if isinstance(patch, MetaTensor):
                moved = torch.eye(len(patch.affine), dtype=patch.affine.dtype)
                moved[:2, [1, 0, -1]] = torch.from_numpy(matrix).flip(0).to(moved)  # OpenCV puts columns first
                patch.affine = patch.affine @ moved
        return {key: value for key, value in data.items() if key != "valid"} | patches

    def _draw_linear_part(self) -> np.ndarray:
        degrees = 90 * self.R.randint(4) if self.quarter_turns else self.R.uniform(-self.rotation, self.rotation)
        cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
        zoom, stretch = log_uniform(self.R, *self.zoom), self.stretch ** self.R.uniform(-0.5, 0.5)
        return np.array([[cos, -sin], [sin, cos]]) * [stretch * self.R.choice([-1, 1]), 1 / stretch] / zoom

    def _draw_centre(self, image: np.ndarray, valid: Any) -> np.ndarray:
        height, width = image.shape[1:]
        if self.shift is not None:
            return (np.array([width, height]) - 1) / 2 + self.size * self.R.uniform(-self.shift, self.shift, 2)
        columns, rows = self.R.randint(width, size=64), self.R.randint(height, size=64)
        first_valid = 0 if valid is None else as_planes(valid)[0, rows, columns].argmax()
        return np.array([columns[first_valid], rows[first_valid]]) + 0.5

    def _cut(self, planes: np.ndarray, matrix: np.ndarray) -> np.ndarray:
        size = self.size, self.size
        return resample(planes, lambda x, how: cv2.warpAffine(x, matrix, size, None, how | cv2.WARP_INVERSE_MAP, EDGE))


class RandDegraded(RandIntensityTransformd):
    """Blurs, coarsens, adds grain to and unevenly fades (C, H, W), each with probability `prob`, and varies its gain.

    >>> RandDegraded("image", prob=1)({"image": torch.randn(1, 64, 64)})["image"].shape
    torch.Size([1, 64, 64])

    Args:
        blur, coarsen, noise, gain: the largest Gaussian sigma, loss of resolution, deviation and factor. The noise is
            in the image's units, and its default suits a standardised one.
    """

    def __init__(
        self,
        keys: KeysCollection = "image",
        *,
        prob: float = 0.25,
        blur: float = 1.6,
        coarsen: float = 3.0,
        noise: float = 0.5,
        gain: float = 1.5,
        allow_missing_keys: bool = False,
    ) -> None:
        super().__init__(keys, allow_missing_keys)
        self.prob, self.blur, self.coarsen, self.noise, self.gain = prob, blur, coarsen, noise, gain

    def apply(self, image: np.ndarray, data: Mapping) -> np.ndarray:
        planes = image.transpose(1, 2, 0)
        shape, size = planes.shape, planes.shape[1::-1]
        blur, coarsen, grain, fade = self.R.random_sample(4) < self.prob
        if blur:
            planes = cv2.GaussianBlur(planes, (0, 0), self.R.uniform(0.4, self.blur))
        if coarsen:
            shrink = 1 / log_uniform(self.R, 1.2, self.coarsen)
            planes = cv2.resize(planes, None, fx=shrink, fy=shrink, interpolation=cv2.INTER_AREA)
            planes = cv2.resize(planes, size, interpolation=cv2.INTER_CUBIC)
        planes = planes.reshape(shape)
        if fade:
            planes = planes * np.exp(0.35 * smooth_noise(self.R, shape[:2], shape[0] / 3))[..., None]
        if grain:
            noise = smooth_noise(self.R, shape[:2], log_uniform(self.R, 1, 3))[..., None]
            planes = planes + self.R.uniform(0, self.noise) * noise
        return planes.transpose(2, 0, 1) * log_uniform(self.R, 1 / self.gain, self.gain)


class RandColourd(RandIntensityTransformd):
    """Gives (3, H, W) RGB of 0-1 or 0-255 another camera's colours, exposure and shading, or no blue, or only grey.

    >>> bool(RandColourd("image")({"image": torch.rand(3, 64, 64)})["image"].max() <= 1)
    True
    """

    channels = (3,)

    def __init__(
        self, keys: KeysCollection = "image", *, strength: float = 1.0, allow_missing_keys: bool = False
    ) -> None:
        super().__init__(keys, allow_missing_keys)
        self.strength = strength

    def apply(self, image: np.ndarray, data: Mapping) -> np.ndarray:
        white = white_level(image)
        image = np.clip(image / white, 1e-3, 1)
        spread = self.strength * self.R.uniform(0.2, 1)
        gamma = np.exp(spread * (self.R.normal(0, 0.35) + self.R.normal(0, 0.2, 3)))
        gain = np.exp(spread * (self.R.normal(0, 0.25) + self.R.normal(0, 0.15, 3)))
        mixing = gain[:, None] * (np.eye(3) + spread * self.R.normal(0, 0.1, (3, 3)))
        shading = np.exp(0.15 * spread * smooth_noise(self.R, image.shape[1:], image.shape[1] / 2))
        image = np.einsum("ij,jhw->ihw", mixing.astype(np.float32), image ** gamma.astype(np.float32)[:, None, None])
        image = np.clip(image * shading, 0, 1)
        oddity = self.R.random_sample() / self.strength
        if oddity < 0.07:
            image[2] = 0
        elif oddity < 0.14:
            image[:] = image[1] if oddity < 0.105 else image.mean(0)
        return image * white


def log_uniform(random: np.random.RandomState, low: float, high: float) -> float:
    return math.exp(random.uniform(math.log(low), math.log(high)))


def smooth_noise(random: np.random.RandomState, shape: Sequence[int], grain: float) -> np.ndarray:
    """Gaussian noise of deviation about 1, in blobs `grain` pixels wide."""
    coarse = random.standard_normal([math.ceil(length / grain) for length in shape]).astype(np.float32)
    return cv2.resize(coarse, (shape[1], shape[0]), interpolation=cv2.INTER_CUBIC)
