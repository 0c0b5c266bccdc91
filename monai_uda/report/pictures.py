"""Pictures of a result. They show the retina alone, and none of what was burned in around it."""

import io
from collections.abc import Iterable, Mapping
from functools import reduce
from pathlib import Path
from typing import NamedTuple

import cv2
import numpy as np
import torch
from PIL import Image

from monai_uda.data import MaskFormat, save_picture
from monai_uda.data.png import write_png
from monai_uda.losses import entropy_map
from monai_uda.measures import Measured
from monai_uda.transforms.crop import fitted, shrink

COLOURS = {"trunks": (255, 190, 255), "zones_and_fovea": (255, 255, 255), "uncertainty": (255, 240, 0)}
"""Of the layers that are no mask."""
_QUALITY = 88
_ENTROPY = (255 * entropy_map(torch.logit(torch.linspace(0, 1, 256), 1e-6))).round().byte().numpy()


class Layer(NamedTuple):
    """One colour, with an opacity from 0 to 255 for each pixel."""

    opacity: np.ndarray
    colour: tuple[int, ...]


def retina_picture(photograph: np.ndarray, valid: np.ndarray, side: int) -> np.ndarray:
    """(h, w, 3), at most `side` pixels long, and black outside the valid region."""
    picture = shrink(photograph.transpose(1, 2, 0), fitted(photograph.shape[1:], min(side, max(photograph.shape[1:]))))
    inside = cv2.resize(valid[0], picture.shape[1::-1], interpolation=cv2.INTER_NEAREST)
    return cv2.bitwise_and(picture, picture, mask=inside)


def mask_layers(masks: Mapping[str, np.ndarray], mask_format: MaskFormat, shape: tuple[int, ...]) -> dict[str, Layer]:
    """A layer for each of a format's regions, from boolean (H, W) masks, at the size of a picture."""
    draw = _outline if mask_format.outlined else _filled
    regions = mask_format.regions.items()
    return {region: Layer(draw(masks[region].view(np.uint8), shape), tuple(colour)) for region, colour in regions}


def landmark_layer(measured: Measured, shape: tuple[int, ...], zoom: float) -> Layer:
    """The zones' circles and a cross on the fovea. `zoom` is the picture's."""
    opacity, cells = np.zeros(shape[:2], np.uint8), measured.cells
    for x, y, radius in (zoom * np.reshape(measured.zone_edges, (-1, 3))).round().astype(int).tolist():
        cv2.circle(opacity, (x, y), radius, (170,), 1 + max(shape) // 1500, cv2.LINE_AA)
    if cells.get("fovea_x_px") is not None:
        fovea = round(zoom * cells["fovea_x_px"]), round(zoom * cells["fovea_y_px"])
        cv2.drawMarker(opacity, fovea, (255,), cv2.MARKER_CROSS, 30, 2)
    return Layer(opacity, COLOURS["zones_and_fovea"])


def trunk_layer(measured: Measured, shape: tuple[int, ...], zoom: float) -> Layer:
    lines = [np.rint((trunk + 0.5) * zoom - 0.5).astype(np.int32) for trunk in measured.trunks]
    return Layer(cv2.polylines(np.zeros(shape[:2], np.uint8), lines, False, (255,), 2), COLOURS["trunks"])


def entropy_layer(levels: Iterable[np.ndarray]) -> Layer:
    """The largest entropy of any of several (h, w) maps of probabilities as 0-255."""
    return Layer(reduce(np.maximum, (cv2.LUT(level, _ENTROPY) for level in levels)), COLOURS["uncertainty"])


def overlay(picture: np.ndarray, layers: Iterable[Layer]) -> Image.Image:
    """Only the covered pixels are blended. Pillow's `paste` blends them all, and takes several times as long."""
    pixels = picture.reshape(-1, 3).copy()
    for opacity, colour in layers:
        covered = np.flatnonzero(opacity > 0)
        share = opacity.take(covered).astype(np.uint16)
        for channel, value in zip(pixels.T, colour, strict=True):
            channel[covered] = (channel[covered] * (255 - share) + value * share + 127) // 255
    return Image.fromarray(pixels.reshape(picture.shape))


def write_picture(image: Image.Image, path: Path) -> None:
    save_picture(image, path, quality=_QUALITY)


def as_saved(picture: np.ndarray) -> np.ndarray:
    """What would be read back from its JPEG."""
    Image.fromarray(picture).save(file := io.BytesIO(), "JPEG", quality=_QUALITY)
    return np.asarray(Image.open(file))


def write_layer(layer: Layer, path: Path) -> None:
    """A transparent PNG of 16 opacities, which is a third of the size of one with 256."""
    write_png(layer.opacity >> 4, path, {b"PLTE": bytes(layer.colour) * 16, b"tRNS": bytes(range(0, 256, 17))})


def _filled(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    return shrink(255 * mask, shape)


def _outline(mask: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    contours = cv2.findContours(cv2.resize(mask, shape[1::-1]), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]
    return cv2.drawContours(np.zeros(shape[:2], np.uint8), contours, -1, (255,), 1 + max(shape) // 900, cv2.LINE_AA)
