"""Between what MONAI users pass and the NumPy arrays that our transforms work on."""

from collections.abc import Callable, Hashable, Mapping
from typing import Any

import cv2
import numpy as np
import torch
from monai.config import KeysCollection
from monai.transforms import MapTransform, Randomizable
from monai.utils import convert_to_dst_type
from torch import Tensor

from monai_uda.errors import InputError

EDGE = cv2.BORDER_REPLICATE


def as_planes(image: Any, channels: tuple[int, ...] = ()) -> np.ndarray:
    """An array or a tensor as a (C, H, W) array, with one of these numbers of `channels`."""
    if not isinstance(image, np.ndarray | Tensor):
        raise InputError(f"expected an array or a tensor, not a {type(image).__name__}: load the image first")
    shape = tuple(image.shape)
    if len(shape) != 3 or shape[0] > 4 >= shape[2] or shape[0] not in (channels or shape[:1]) or 0 in shape:
        wanted = " or ".join(map(str, channels)) or "C"
        raise InputError(f"expected an image of shape ({wanted}, H, W), with its channels first, not {shape}")
    return image.detach().cpu().numpy() if isinstance(image, Tensor) else image


def like(planes: np.ndarray, original: Any) -> Any:
    """As the same kind of object as `original`, on its device and with its metadata."""
    return convert_to_dst_type(planes, original, planes.dtype)[0] if isinstance(original, Tensor) else planes


def sigmoid(logits: Any) -> np.ndarray:
    """As a float32 array. PyTorch's is the quickest, and NumPy's large arrays are quicker to allocate."""
    logits = torch.as_tensor(logits).as_subclass(Tensor).detach().float().cpu()
    return torch.sigmoid(logits, out=torch.from_numpy(np.empty(logits.shape, np.float32))).numpy()


def resample(planes: np.ndarray, move: Callable[[np.ndarray, int], np.ndarray]) -> np.ndarray:
    """`move` on each plane, with the interpolation that its type allows: none for whole numbers, such as classes."""
    how = cv2.INTER_LINEAR if planes.dtype.kind == "f" else cv2.INTER_NEAREST
    usable = planes if planes.dtype in (np.uint8, np.float32, np.float64) else planes.astype(np.float32)
    return np.stack([move(plane, how) for plane in usable]).astype(planes.dtype, copy=False)


def check_brightness(planes: np.ndarray) -> None:
    """Refuse what has been standardised. Resizing alone overshoots 0 only here and there."""
    sample = planes[:, ::4, ::4]
    if not np.isfinite(brightest := sample.max()) or np.mean(sample < -0.02 * brightest) > 0.1:
        raise InputError(f"expected brightness from 0 up, not values from {planes.min():g} to {planes.max():g}")


def white_level(planes: np.ndarray, darkest_white: float = 0) -> int:
    """1 or 255. Floats that end between 1 and `darkest_white` could be either."""
    check_brightness(planes)
    brightest, is_float = float(planes.max()), planes.dtype.kind == "f"
    if brightest > 400 or (is_float and 1.25 < brightest < darkest_white):
        raise InputError(f"expected values of 0-1 or of 0-255, not from {planes.min():g} to {brightest:g}")
    return 1 if is_float and brightest <= 1.25 else 255


class RandIntensityTransformd(Randomizable, MapTransform):
    """Makes the same random change to each of its keys, whose values become float32."""

    channels: tuple[int, ...] = ()

    def __init__(self, keys: KeysCollection, allow_missing_keys: bool) -> None:
        MapTransform.__init__(self, keys, allow_missing_keys)

    def __call__(self, data: Mapping[Hashable, Any]) -> dict:
        changed, state = dict(data), self.R.get_state() if len(self.keys) > 1 else None
        for key in self.key_iterator(changed):
            if state:
                self.R.set_state(state)
            planes = as_planes(data[key], self.channels).astype(np.float32, copy=False)
            changed[key] = like(self.apply(planes, data), data[key])
        return changed

    def apply(self, image: np.ndarray, data: Mapping) -> np.ndarray:
        raise NotImplementedError


class RandSpatialTransformd(Randomizable, MapTransform):
    """Moves its keys together. With no `keys`, those are `image` and, if the sample has one, `label`."""

    def __init__(self, keys: KeysCollection | None, allow_missing_keys: bool) -> None:
        MapTransform.__init__(self, keys or "image", allow_missing_keys)
        self.optional_keys = [] if keys else ["label"]

    def planes(self, data: Mapping[Hashable, Any]) -> dict[Hashable, np.ndarray]:
        keys = [*self.key_iterator(data), *(key for key in self.optional_keys if key in data)]
        arrays = {key: as_planes(data[key]) for key in keys}
        if len(sizes := {array.shape[1:] for array in arrays.values()}) > 1:
            raise InputError(f"expected {' and '.join(map(str, keys))} to have one size, not {sorted(sizes)}")
        return arrays
