"""Resizing a photograph to the scale that a network works at."""

from collections.abc import Sequence
from typing import Any

import cv2
import numpy as np
from monai.transforms import MapTransform, Transform
from monai.utils import ensure_tuple_rep

from monai_uda.data.limits import MAX_PIXELS, TOO_LARGE
from monai_uda.errors import InputError
from monai_uda.measures import findings_of, with_findings
from monai_uda.transforms.arrays import as_planes
from monai_uda.transforms.crop import Crop

Span = float | Sequence[float]
_MEASURING_SPAN, _WIDEST_VESSELS = 768, 9.0


class ResizeToScale(Transform):
    """Crops a (C, H, W) image to its `valid` region and resizes it, so that `span` pixels become `working_span`.

    Args:
        working_span: the pixels across an ordinary camera's field of view, as the network expects it.
        scale: a fixed factor to use instead.
    """

    def __init__(self, working_span: float, scale: float | None = None) -> None:
        if scale is not None and not (isinstance(scale, int | float) and 0.02 <= scale <= 16):
            raise InputError(f"scale must be a number from 0.02 to 16, not {scale!r}")
        self.working_span, self.scale = working_span, scale

    def __call__(self, image: Any, valid: Any = None, span: float | None = None) -> np.ndarray:
        image = as_planes(image)
        valid = np.ones((1, *image.shape[1:]), np.uint8) if valid is None else np.asarray(valid, np.uint8)
        return self.crop(valid, self.factor(span or max(cv2.boundingRect(valid[0])[2:]))).take(image)

    def factor(self, span: float) -> float:
        return self.scale or self.working_span / span

    @staticmethod
    def crop(valid: np.ndarray, factor: float) -> Crop:
        left, top, width, height = cv2.boundingRect(valid[0])
        shape = max(1, round(height * factor)), max(1, round(width * factor))
        if shape[0] * shape[1] > MAX_PIXELS:
            raise InputError(f"{TOO_LARGE} at scale {factor:g}")
        return Crop((valid.shape[1], valid.shape[2]), top, left, height, width, shape)


class ZoomOutOfNarrowViewd(Transform):
    """Sets a `zoom` under 1 if the main `vessels` are wider than a 45-degree photograph shows them.

    A 30-degree field passes for an ordinary one, and so is enlarged. That suits finding vessels, but telling arteries
    from veins takes a sight of their neighbours.
    """

    def __call__(self, data: dict) -> dict:
        if (findings := findings_of(data)).wide_field:
            return data
        crop = ResizeToScale.crop(data["valid_region"], _MEASURING_SPAN / findings.span)
        vessels = (crop.take_drawing(data["vessels"])[0] > 0.5).view(np.uint8)
        if not vessels.any():
            return data
        radii = cv2.distanceTransform(np.pad(vessels, 1), cv2.DIST_L2, 5)[1:-1, 1:-1][vessels > 0]
        return data | {"zoom": min(_WIDEST_VESSELS / (2 * float(np.sort(radii)[-len(radii) // 10 :].mean())), 1.0)}


class ResizeToScaled(MapTransform):
    """Resizes the image, `valid` and any loaded `label` by the span, and by any `zoom`. Keeps the way back in `crop`.

    A fixed `scale` is of the photograph as it was before it was `reduced` by any factor.

    Args:
        working_span: as for `ResizeToScale`, or the least and the most. Between those a picture keeps its own size,
            and so its thin vessels.
        wide_zoom: multiplies the working span of a wide view, in which a scanning laser draws the vessels finer.
        zoom: multiplies whatever factor the others come to. `adapt` fits it to a camera.
    """

    def __init__(
        self,
        working_span: Span,
        scale: float | None = None,
        wide_zoom: float = 1.0,
        keys: str = "image",
        zoom: float = 1.0,
    ) -> None:
        super().__init__(keys)
        self.wide_zoom, self.zoom = wide_zoom, zoom
        least, self.most = ensure_tuple_rep(working_span, 2)
        self.transform = ResizeToScale(least, scale)

    def __call__(self, data: dict) -> dict:
        findings, region = findings_of(data), np.asarray(data["valid"])
        span = findings.span / (self.wide_zoom if findings.wide_field else 1)
        chosen = min(max(self.transform.factor(span), 1), self.most / span) * data.get("zoom", 1)
        scale = self.zoom * (self.transform.scale / data.get("reduced", 1) if self.transform.scale else chosen)
        crop = self.transform.crop(region, scale)
        cropped = region[0, crop.top : crop.top + crop.height, crop.left : crop.left + crop.width]
        valid = (cv2.resize(cropped * 255, crop.shape[::-1], interpolation=cv2.INTER_LINEAR) > 127).view(np.uint8)[None]
        resized = {self.keys[0]: crop.take(data[self.keys[0]]), "valid": valid}
        if isinstance(data.get("label"), np.ndarray):
            resized["label"] = crop.take_drawing(data["label"]) * valid
        return with_findings(data | resized | {"crop": crop}, scale=findings.scale or scale)


def working_span(data: dict) -> float:
    """The span of a sample that `ResizeToScaled` has had, in the network's pixels."""
    return data["findings"].span * data["crop"].shape[1] / data["crop"].width
