"""The camera's field of view: the photograph less its black or white surround, and any text written there."""

from typing import Any

import cv2
import numpy as np
from monai.config import KeysCollection
from monai.transforms import MapTransform, Transform

from monai_uda.errors import InputError
from monai_uda.measures import Findings, ImageKind, convex_blob
from monai_uda.transforms.arrays import as_planes, like, white_level
from monai_uda.transforms.crop import resize, thumbnail
from monai_uda.transforms.image_kind import find_kind, with_dark_vessels

THUMBNAIL = 512


class FieldOfView(Transform):
    """A 0/1 mask, (1, H, W), of the lit part of (C, H, W) in 0-1 or 0-255. An image with no surround is all field.

    >>> import skimage.data
    >>> round(float(FieldOfView()(skimage.data.retina().transpose(2, 0, 1)).mean()), 1)
    0.8
    """

    def __call__(self, image: Any) -> Any:
        refuse_blank(small := thumbnail(_to_255(image), THUMBNAIL))
        return like(enlarge_mask(find_field(small), image.shape[1:]), image)


class FieldOfViewd(MapTransform):
    """Sets `valid` to the field of view unless the user gave one, and starts the sample's `findings`.

    Later transforms resize `valid` with the image. `valid_region` keeps it at the photograph's size. A sample that
    has findings already, from another model's pipeline, is not looked at again.
    """

    def __init__(self, keys: KeysCollection = "image", allow_missing_keys: bool = False) -> None:
        super().__init__(keys, allow_missing_keys)

    def __call__(self, data: dict) -> dict:
        for key in self.key_iterator(data):
            image = _to_255(data[key])
            if "findings" not in data:
                region, findings = self.find(image)
                data = data | {"valid_region": data.get("valid", region), "findings": findings}
            if (shown := with_dark_vessels(image, data["findings"])) is not image:
                in_ones = white_level(as_planes(data[key])) == 1
                data = data | {key: like(shown / np.float32(255) if in_ones else shown, data[key])}
            data = data | {"valid": like(data["valid_region"], data[key])}
        return data

    def find(self, image: np.ndarray) -> tuple[np.ndarray, Findings]:
        """The (1, H, W) valid region of a (C, H, W) picture. The span is the field's width."""
        refuse_blank(small := thumbnail(image, THUMBNAIL))
        field = find_field(small)
        span = max(cv2.boundingRect(field)[2:])
        kind, colours = find_kind(small, field, span) if len(image) == 3 else (ImageKind.GREY, None)
        findings = Findings(span * max(image.shape[1:]) / THUMBNAIL, image_kind=kind).with_reasons(colours)
        return enlarge_mask(field, image.shape[1:]), findings


def _to_255(image: Any) -> np.ndarray:
    planes = as_planes(image)
    if planes.dtype == np.uint8:
        return planes
    return np.rint(planes * (255 / white_level(planes))).clip(0, 255).astype(np.uint8)


def refuse_blank(pixels: np.ndarray) -> None:
    """Raise an `InputError` if these (..., C) pixels are all alike."""
    if np.ptp(pixels.reshape(-1, pixels.shape[-1])[::7], axis=0).max() < 3:
        raise InputError("blank: it shows no retina")


def find_field(small: np.ndarray) -> np.ndarray:
    """The field of an (h, w, C) thumbnail, as a convex uint8 mask: a dark macula or a shadow stays inside it."""
    small = cv2.medianBlur(np.clip(small, 0, 255).astype(np.uint8), 3).reshape(small.shape)
    lit = np.ones(small.shape[:2], bool)
    for _ in range(2):  # a black surround may lie on a white page, or the reverse
        x, y, width, height = cv2.boundingRect(lit.astype(np.uint8))
        box = np.s_[y : y + height, x : x + width]
        rest = lit.copy()
        rest[box] &= ~_surround(small[box])
        if not (rest := _largest_blob(rest)).any():
            break
        lit = rest
    return convex_blob(lit)


def enlarge_mask(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    """A thumbnail's 0/1 mask at full size, (1, H, W), without the thumbnail's steps along its outline."""
    smooth = cv2.GaussianBlur(mask.astype(np.uint8) * 255, (0, 0), 1)
    return (resize(smooth, shape, cv2.INTER_LINEAR) > 127).view(np.uint8)[None]


def _surround(small: np.ndarray) -> np.ndarray:
    """Pixels with the corners' colour, if the corners are white, or far darker than the rest."""
    side = max(1, min(small.shape[:2]) // 24)
    corners = [small[:side, :side], small[:side, -side:], small[-side:, :side], small[-side:, -side:]]
    # One corner may hold text, or be reached by the field, so the darkest and the brightest are passed over.
    _, darker, brighter, _ = np.sort([np.median(corner, (0, 1)) for corner in corners], 0)
    channels = np.ascontiguousarray(small.transpose(2, 0, 1))
    if darker.min() > 235:
        return channels.min(0) > 225
    black, retina = brighter.max(), np.percentile(channels.max(0)[::4, ::4], 85)
    if black > min(70, 0.4 * retina):
        return np.zeros(small.shape[:2], bool)
    limit = brighter + max(2, 0.03 * (retina - black), 0.8 * black)
    return (channels <= limit.astype(np.uint8)[:, None, None]).all(0)


def _largest_blob(mask: np.ndarray) -> np.ndarray:
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (15, 15))
    count, blobs = cv2.connectedComponents(cv2.morphologyEx(mask.view(np.uint8), cv2.MORPH_OPEN, brush))
    return blobs == 1 + (np.bincount(blobs.ravel())[1:].argmax() if count > 2 else 0)
