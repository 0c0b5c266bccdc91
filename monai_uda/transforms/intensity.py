"""From a photograph's colours to what a network takes. Each transform maps (C, H, W) to (C, H, W)."""

from collections.abc import Hashable, Mapping
from typing import Any

import cv2
import numpy as np
from monai.config import KeysCollection
from monai.transforms import MapTransform, Transform
from monai.utils import TransformBackends

from monai_uda.errors import InputError
from monai_uda.transforms.arrays import as_planes, check_brightness, like, white_level
from monai_uda.transforms.crop import resize

_LUMA = np.array([[0.299, 0.587, 0.114]], np.float32)


class IntensityTransform(Transform):
    """Takes an array, a tensor or a `MetaTensor` and returns the same kind. Statistics come from inside `valid`."""

    backend = [TransformBackends.NUMPY]  # noqa: RUF012 - MONAI's own attribute
    channels: tuple[int, ...] = ()

    def __call__(self, image: Any, valid: Any = None) -> Any:
        planes = as_planes(image, self.channels)
        inside = np.ones(planes.shape[1:], bool) if valid is None else as_planes(valid, (1,))[0].astype(bool)
        if inside.shape != planes.shape[1:] or not inside.any():
            raise InputError(f"expected a valid region of shape {(1, *planes.shape[1:])} that is not empty")
        return like(self.apply(planes, inside), image)

    def apply(self, image: np.ndarray, inside: np.ndarray) -> np.ndarray:
        raise NotImplementedError


class GreenChannel(IntensityTransform):
    """(3, H, W) RGB to (1, H, W): green shows vessels best, and is the only channel that every camera fills.

    >>> GreenChannel()(np.uint8([[[200]], [[100]], [[50]]])).tolist()
    [[[100]]]
    """

    channels = (1, 3, 4)

    def apply(self, image: np.ndarray, inside: np.ndarray) -> np.ndarray:
        return image[1:2] if len(image) > 1 else image


class Grayscale(GreenChannel):
    """(3, H, W) RGB to (1, H, W) luma, 0.299 R + 0.587 G + 0.114 B (ITU-R BT.601), in the range that it came in.

    >>> round(Grayscale()(np.uint8([[[200]], [[100]], [[50]]])).item(), 1)
    124.2
    """

    def apply(self, image: np.ndarray, inside: np.ndarray) -> np.ndarray:
        return np.tensordot(_LUMA, image[:3].astype(np.float32), 1) if len(image) > 1 else image


class NormalizeGrayscale(IntensityTransform):
    """(C, H, W) of any range to 0-255: 255 (x − min) / (max − min).

    This is Feng et al. 2021's z-score and their mapping to 0-255 in one, as both are affine.

    >>> NormalizeGrayscale()(np.float32([[[1, 2, 5]]])).tolist()
    [[[0.0, 63.75, 255.0]]]
    """

    def apply(self, image: np.ndarray, inside: np.ndarray) -> np.ndarray:
        low, high = float(image[:, inside].min()), float(image[:, inside].max())
        if not np.isfinite(high - low):
            raise InputError("expected finite values, not NaN or infinity")
        return np.clip((image.astype(np.float32) - low) * (255 / max(high - low, 1e-6)), 0, 255)


class CLAHE(IntensityTransform):
    """Contrast-limited adaptive histogram equalisation (Zuiderveld 1994) of each channel.

    It takes (C, H, W) of 0-1 or of 0-255, and gives 0-1, with 0 outside `valid`.

    >>> image = np.random.default_rng(0).integers(100, 120, (1, 128, 128), np.uint8)
    >>> np.array_equal(CLAHE()(image), CLAHE()(image / 255))
    True

    Args:
        tiles: along each side.
        clip_limit: the largest height of a tile's histogram, over its mean.
    """

    def __init__(self, tiles: int = 8, clip_limit: float = 2.0) -> None:
        self.tiles, self.clip_limit = tiles, clip_limit

    def apply(self, image: np.ndarray, inside: np.ndarray) -> np.ndarray:
        equalise = cv2.createCLAHE(self.clip_limit, (self.tiles, self.tiles)).apply
        levels = np.rint(image * (255 / white_level(image, darkest_white=16))).clip(0, 255).astype(np.uint8)
        return np.stack([equalise(plane) for plane in levels]).astype(np.float32) * inside / 255


class LocalContrast(IntensityTransform):
    """Each pixel's ratio to the mean around it, in (C, H, W), less 1, in units of a robust spread; 0 outside `valid`.

    A vessel absorbs a share of the light, so this ratio is much the same under any lighting, exposure and pigment.

    >>> image = np.random.default_rng(0).uniform(0.2, 0.4, (1, 64, 64))
    >>> np.allclose(LocalContrast()(image), LocalContrast()(255 * image), atol=1e-3)
    True

    Args:
        sigma: of the Gaussian neighbourhood, in pixels.
    """

    def __init__(self, sigma: float = 16.0) -> None:
        self.sigma = sigma

    def apply(self, image: np.ndarray, inside: np.ndarray) -> np.ndarray:
        check_brightness(image)
        coverage = self._coarse_blur(inside.astype(np.float32)) + 1e-4
        contrast = np.multiply(image, inside, dtype=np.float32)
        for plane in contrast:  # in place: an ultra-widefield image is 16 megapixels here
            mean = self._coarse_blur(plane) / coverage
            # Without this floor, noise in the darkest corners would be amplified into vessels.
            floor = 0.03 * float(np.average(mean, weights=coverage)) + 1e-6
            plane += floor
            plane /= resize(mean + floor, plane.shape, cv2.INTER_LINEAR)
            plane -= 1
            sample = np.abs(plane[::3, ::3][inside[::3, ::3]])
            plane *= inside
            plane /= max(np.percentile(sample, 90) if sample.size else 0, 0.005)
            np.clip(plane, -8, 8, out=plane)
        return contrast

    def _coarse_blur(self, plane: np.ndarray) -> np.ndarray:
        step = max(1, int(self.sigma / 4))
        coarse = resize(plane, (-(-plane.shape[0] // step), -(-plane.shape[1] // step)))
        return cv2.GaussianBlur(coarse, (0, 0), self.sigma / step)


class Standardise(IntensityTransform):
    """Each channel of (C, H, W) to mean 0 and deviation 1. One with no signal, like Optos's blue, stays near 0.

    >>> Standardise()(np.float32([[[10, 30]]])).tolist()
    [[[-1.0, 1.0]]]
    """

    def apply(self, image: np.ndarray, inside: np.ndarray) -> np.ndarray:
        image = image.astype(np.float32)
        pixels = image.reshape(len(image), -1) if inside.all() else image[:, inside]
        mean, deviation = pixels.mean(1), pixels.std(1)
        deviation = np.maximum(deviation, 0.2 * deviation.max() + 1e-6)
        return (image - mean[:, None, None]) / deviation[:, None, None] * inside


class RelativeBrightness(IntensityTransform):
    """Each channel as 2 (√(value / mean) − 1), where the mean leaves out black. What the helper networks take."""

    def apply(self, image: np.ndarray, inside: np.ndarray) -> np.ndarray:
        image = np.maximum(image, 0, dtype=np.float32)
        sample = image[:, ::3, ::3]
        brightness = sample.max(0)
        mean = sample[:, brightness >= 0.2 * brightness.mean()].mean(1)
        return 2 * np.sqrt(image / np.maximum(mean, 0.2 * mean.max() + 1e-6)[:, None, None]) - 2


class IntensityTransformd(MapTransform):
    """Applies `array_form`, which takes the other arguments, inside the region under `valid_key` if there is one."""

    array_form: type[IntensityTransform]

    def __init__(
        self,
        keys: KeysCollection = "image",
        allow_missing_keys: bool = False,
        *,
        valid_key: str | None = "valid",
        **arguments: Any,
    ) -> None:
        super().__init__(keys, allow_missing_keys)
        self.valid_key, self.transform = valid_key, self.array_form(**arguments)

    def __call__(self, data: Mapping[Hashable, Any]) -> dict:
        return {**data, **{key: self.transform(data[key], data.get(self.valid_key)) for key in self.key_iterator(data)}}


class GreenChanneld(IntensityTransformd):
    """The dictionary form of `GreenChannel`."""

    array_form = GreenChannel


class Grayscaled(IntensityTransformd):
    """The dictionary form of `Grayscale`."""

    array_form = Grayscale


class NormalizeGrayscaled(IntensityTransformd):
    """The dictionary form of `NormalizeGrayscale`."""

    array_form = NormalizeGrayscale


class CLAHEd(IntensityTransformd):
    """The dictionary form of `CLAHE`."""

    array_form = CLAHE


class LocalContrastd(IntensityTransformd):
    """The dictionary form of `LocalContrast`."""

    array_form = LocalContrast


class Standardised(IntensityTransformd):
    """The dictionary form of `Standardise`."""

    array_form = Standardise
