"""Made-up things that look like vessels, or hide them, painted into patches of local contrast."""

import math
from collections.abc import Mapping

import cv2
import numpy as np
from monai.config import KeysCollection

from monai_uda.transforms.arrays import RandIntensityTransformd, as_planes
from monai_uda.transforms.augment import log_uniform, smooth_noise


class RandBlendRedd(RandIntensityTransformd):
    """One channel from green and red: green or, with probability `prob`, a blend with as much as `most` of red.

    Red shows the choroid and pales the arteries, as infrared and a scanning laser do.
    """

    channels = (2,)

    def __init__(
        self, keys: KeysCollection = "image", *, prob: float = 0.25, most: float = 0.6, allow_missing_keys: bool = False
    ) -> None:
        super().__init__(keys, allow_missing_keys)
        self.prob, self.most = prob, most

    def apply(self, image: np.ndarray, data: Mapping) -> np.ndarray:
        green, red = image
        share = self.R.uniform(0, self.most) if self.R.random_sample() < self.prob else 0
        return blend_in_red(green, red, share)[None]


def blend_in_red(green: np.ndarray, red: np.ndarray, share: float) -> np.ndarray:
    """Scaled to keep its spread, as the two are only partly alike."""
    return ((1 - share) * green + share * red) / math.sqrt(1 - share * (1 - share))


class RandLookalikesd(RandIntensityTransformd):
    """Adds bleeds, exudates, lashes, a shadow's edge and a central reflex, each with about the probability `prob`.

    With the probability `choroid` it adds the choroid's vessels, which are wide, faint and out of focus.

    The `label` stays as it is. Sizes suit a span of about 1,000 pixels.
    """

    def __init__(
        self,
        keys: KeysCollection = "image",
        *,
        prob: float = 0.15,
        choroid: float = 0.0,
        allow_missing_keys: bool = False,
    ) -> None:
        super().__init__(keys, allow_missing_keys)
        self.prob, self.choroid = prob, choroid

    def apply(self, image: np.ndarray, data: Mapping) -> np.ndarray:
        shape = image.shape[1:]
        bleeds, exudates, lashes, shadow, reflex = self.R.random_sample(5) < self.prob * np.array([1, 1, 0.7, 0.7, 1.3])
        choroid = self.choroid and self.R.random_sample() < self.choroid
        if not (bleeds or exudates or lashes or shadow or reflex or choroid):
            return image
        paint = np.zeros(shape, np.float32)
        if bleeds:
            paint -= self.R.uniform(1, 4) * self._blobs(shape, log_uniform(self.R, 7, 40))
        if exudates:
            paint += self.R.uniform(1.5, 6) * self._blobs(shape, log_uniform(self.R, 4, 24))
        if lashes:
            paint += self.R.choice([-1, -1, 1]) * self.R.uniform(1.5, 6) * self._lashes(shape)
        if choroid:
            paint += self.R.choice([-1, -1, 1]) * log_uniform(self.R, 0.6, 3) * self._choroid(shape)
        if shadow:
            paint += self.R.uniform(-8, 8) * self._edge(shape)
        if reflex and "label" in data:
            depth = cv2.distanceTransform((as_planes(data["label"]).max(0) > 0.5).view(np.uint8), cv2.DIST_L2, 3)
            middle = np.clip(depth - cv2.dilate(depth, np.ones((7, 7))) * 0.6, 0, 1) * (depth > 2.5)
            paint -= self.R.uniform(0.3, 0.9) * cv2.GaussianBlur(middle, (0, 0), 0.8) * np.minimum(image[0], 0)
        painted = np.clip(image[:2] + paint * (image[0] != 0), -8, 8)  # a third channel is the vessel mask
        return np.concatenate([painted, image[2:]])

    def _blobs(self, shape: tuple[int, ...], size: float) -> np.ndarray:
        noise = smooth_noise(self.R, shape, size) + 0.3 * smooth_noise(self.R, shape, size / 3)
        noise += 0.5 * smooth_noise(self.R, shape, 100)
        return np.clip((noise - self.R.uniform(1.3, 2.3)) * log_uniform(self.R, 1.5, 6), 0, 1)

    def _choroid(self, shape: tuple[int, ...]) -> np.ndarray:
        """Where stretched noise passes through 0, which gives winding bands side by side. Drawn at a quarter size."""
        side, apart = shape[0] // 4, log_uniform(self.R, 6, 20)
        noise = smooth_noise(self.R, (2 * side, int(2 * side / self.R.uniform(1.5, 5))), apart)
        turn = cv2.getRotationMatrix2D((side, side), self.R.uniform(0, 180), 1) - np.array([0, 0, side / 2])
        noise = cv2.warpAffine(cv2.resize(noise, (2 * side, 2 * side)), turn, (side, side))
        away = np.abs(noise) / (np.hypot(*np.gradient(noise)) + 0.02)
        bands = cv2.GaussianBlur(np.exp(-((away / self.R.uniform(0.8, 2.5)) ** 2)), (0, 0), self.R.uniform(0.6, 1.2))
        bands *= np.clip(smooth_noise(self.R, bands.shape, side / 3) + 0.8, 0, 1.5)
        return cv2.resize(bands - cv2.blur(bands, (11, 11)), shape[::-1], interpolation=cv2.INTER_CUBIC) * 1.5

    def _edge(self, shape: tuple[int, ...]) -> np.ndarray:
        """An arc of a step in brightness, as local contrast shows it: dark on one side and bright on the other."""
        radius, angle = log_uniform(self.R, 60, 1000), self.R.uniform(0, 2 * math.pi)
        x, y = self.R.uniform(0, shape[0], 2) + radius * np.array([math.cos(angle), math.sin(angle)])
        inside = cv2.circle(np.zeros(shape, np.float32), (round(x), round(y)), round(radius), (1,), cv2.FILLED)
        return cv2.GaussianBlur(inside, (0, 0), self.R.uniform(1, 4)) - cv2.blur(inside, (45, 45))

    def _lashes(self, shape: tuple[int, ...]) -> np.ndarray:
        """Long, nearly straight and side by side, and out of focus. Drawn at half size."""
        canvas, heading = np.zeros((shape[0] // 2, shape[1] // 2), np.float32), self.R.uniform(0, 2 * math.pi)
        along, blur = np.linspace(0, 2 * len(canvas), 12), self.R.uniform(1.2, 3.5)
        for _ in range(self.R.randint(1, 8)):
            angles = heading + self.R.normal(0, 0.25) + along * self.R.normal(0, 0.0015)
            path = self.R.uniform(0, len(canvas), 2) + along[:, None] * np.column_stack(
                [np.cos(angles), np.sin(angles)]
            )
            cv2.polylines(canvas, [path.astype(np.int32)], False, (self.R.uniform(0.5, 1),), self.R.randint(2, 10))
        return cv2.resize(cv2.GaussianBlur(canvas, (0, 0), blur), shape[::-1])
