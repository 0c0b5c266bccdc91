"""Where a picture shows retina, of what kind and at what magnification, from a look or two at a thumbnail."""

import math
from dataclasses import replace
from itertools import product
from typing import NamedTuple

import cv2
import numpy as np

from monai_uda.errors import InputError
from monai_uda.measures import Findings
from monai_uda.measures.blobs import without_holes
from monai_uda.measures.projection import OPTOS_SPANS
from monai_uda.networks import UNet
from monai_uda.reasons import Reason
from monai_uda.transforms.crop import Crop, brightest, resize, thumbnail
from monai_uda.transforms.field_of_view import THUMBNAIL, FieldOfViewd, enlarge_mask, refuse_blank
from monai_uda.transforms.frames import lit_field, photograph_box
from monai_uda.transforms.helper import run_helper
from monai_uda.transforms.image_kind import find_kind, is_coloured

SIDE = 256
NOT_A_RETINA = "not a fundus photograph"
_UNSURE, _SURE = 0.5, 3.5
"""Logits. Between the two, the vessels decide whether it is a retina."""
_WIDE_CROP = 1.45
"""Spans across."""
_SMALLEST = 128
"""Pixels across a retina that is only a part of its picture."""


class _Look(NamedTuple):
    """The network's answer for one box of a picture, at the size of the box's thumbnail."""

    crop: Crop
    small: np.ndarray
    logits: np.ndarray
    retinas: list[np.ndarray]
    """Largest first."""
    span: float

    @property
    def sureness(self) -> float:
        if not self.retinas:
            return -math.inf
        sureness = float(np.percentile(self.logits[self.retinas[0]], 75))
        return max(sureness, _UNSURE) if self.retinas[0].all() and not is_coloured(self.small) else sureness

    @property
    def across(self) -> float:
        """The largest retina's longer side, in the picture's pixels."""
        return max(cv2.boundingRect(self.retinas[0].view(np.uint8))[2:]) * self.crop.width / self.crop.shape[1]


class SurveyRetinad(FieldOfViewd):
    """`FieldOfViewd` for any camera in any frame: it leaves out captions, pages, windows, lids and lashes.

    `network` gives each pixel a logit for retina, and the logarithm of the span in units of `SIDE`. A photograph on a
    page, and a retina that is small in its picture, get another look. An ordinary photograph keeps its whole field.

    Args:
        refuse: raise an `InputError` for what is not a retina. Otherwise it is only marked for review.
    """

    def __init__(self, network: UNet, refuse: bool = True, keys: str = "image") -> None:
        super().__init__(keys)
        self.network, self.refuse = network, refuse

    def find(self, image: np.ndarray) -> tuple[np.ndarray, Findings]:
        first, frame, look = self._close_in(image)
        sureness = min(first.sureness + 1, look.sureness)
        if sureness < _UNSURE or look.across < min(_SMALLEST, max(image.shape[1:]) / 2):
            if self.refuse:
                raise InputError(NOT_A_RETINA)
            valid, findings = super().find(image)
            return valid, findings.with_reasons(Reason.MAYBE_NO_RETINA)
        zoom, field = look.crop.shape[1] / look.crop.width, lit_field(look.small, look.retinas[0])
        is_wide_crop = not _is_round(field) and max(cv2.boundingRect(field)[2:]) > 1.1 * look.span
        estimate = self._span_from_afar(look) if is_wide_crop else look.span
        span, wide = steady_span(estimate, field, (frame.crop.height * zoom, frame.crop.width * zoom))
        region = _wide_region(look, field) if wide else field
        kind, colours = find_kind(look.small, region, span)
        valid = np.zeros((1, *image.shape[1:]), np.uint8)
        valid[look.crop.box] = enlarge_mask(region, (look.crop.height, look.crop.width))
        doubt = Reason.MAYBE_NO_RETINA if sureness < _SURE else None
        # Many a photograph has a smooth, warm patch in it, so a small one must also prove itself.
        unproven = bool(doubt) or np.count_nonzero(region) / zoom**2 < 0.2 * frame.crop.height * frame.crop.width
        findings = Findings(span / zoom, wide, kind, refuse_without_vessels=bool(self.refuse and unproven))
        return valid, findings.with_reasons(doubt, Reason.TWO_RETINAS if _shows_two(first) else None, colours)

    def _close_in(self, image: np.ndarray) -> tuple[_Look, _Look, _Look]:
        """Looks at the whole picture, at the photograph in it, and at the retina in that. They may be the same."""
        first = self._look(image, Crop.whole(image.shape[1:], image.shape[1:]))
        refuse_blank(first.small)
        box = first.retinas and photograph_box(first.small, first.retinas[0])
        frame = self._look(image, first.crop.part(*box)) if box else first
        closer = frame.retinas and _closer_box(frame)
        return first, frame, self._look(image, frame.crop.part(*closer)) if closer else frame

    def _look(self, image: np.ndarray, box: Crop) -> _Look:
        """A pale picture with bright vessels is easier to know as its negative."""
        small = thumbnail(image[box.box], THUMBNAIL)
        crop, lit = replace(box, shape=small.shape[:2]), brightest(small)[..., None] > 20
        looks = [self._ask(crop, small, small)]
        if np.count_nonzero(small[..., 2] > 140) > 0.3 * np.count_nonzero(lit):
            looks.append(self._ask(crop, small, (255 - small) * lit))
        return max(looks, key=lambda look: np.maximum(look.logits - _UNSURE, 0).sum())

    def _span_from_afar(self, look: _Look) -> float:
        """For a crop of a wide view. Its errors all lean towards an ordinary photograph, so the least estimate wins.

        Smaller looks help. So do its upper and lower parts alone, since atrophy in the middle looks like a large disc.
        """

        def estimates(top: float, bottom: float) -> list[float]:
            logs = []
            for side, step in product((192, 144), (1, -1)):
                pixels = thumbnail(look.small.transpose(2, 0, 1), side)
                rows = slice(int(top * len(pixels)), math.ceil(bottom * len(pixels)))
                logits, log_span = run_helper(self.network, pixels[rows, ::step], SIDE)
                logs += [np.median(log_span[logits > -1]) + math.log(SIDE / side)] if logits.max() > -1 else []
            return logs or [math.log(look.span / THUMBNAIL)]

        least = min(estimates(0, 1))
        if math.exp(-least) > _WIDE_CROP:
            least = min(least, *(float(np.mean(estimates(*rows))) for rows in ((0, 0.4), (0.6, 1))))
        return THUMBNAIL * math.exp(least)

    def _ask(self, crop: Crop, small: np.ndarray, shown: np.ndarray) -> _Look:
        logits, log_span = run_helper(self.network, thumbnail(shown.transpose(2, 0, 1), SIDE), canvas=SIDE)
        logits = resize(cv2.GaussianBlur(logits, (0, 0), 1), crop.shape, cv2.INTER_LINEAR)
        retinas = [np.ones(crop.shape, bool)] if _may_be_all_scan(small, logits) else _pieces(logits > 0)
        spans = resize(log_span, crop.shape, cv2.INTER_NEAREST)[retinas[0]] if retinas else np.zeros(1)
        return _Look(crop, small, logits, retinas, THUMBNAIL * math.exp(np.median(spans)))


def steady_span(estimate: float, field: np.ndarray, frame: tuple[float, ...]) -> tuple[float, bool]:
    """The span, and whether the view is wider than an ordinary camera's. `frame` is the whole picture's shape.

    An estimate differs a little between visits, and a camera's geometry does not. So where the estimate agrees with
    an ordinary field of view or a whole Optos frame, that gives the span. A crop gets the nearest of fixed steps.
    """
    across = max(cv2.boundingRect(field)[2:])
    estimate = max(estimate, across / 6)  # no camera sees more, and a sliver would be enlarged without end
    low, high = (0.4, 1.6) if _is_round(field) else (0.5, _WIDE_CROP)
    if low < across / estimate < high:
        return across, False
    if max(frame) / min(frame) < 1.42 and across > estimate and 0.72 < max(frame) / estimate / OPTOS_SPANS < 1.35:
        return max(frame) / OPTOS_SPANS, True
    return across / 2 ** (round(4 * math.log2(across / estimate)) / 4), across > estimate


def _may_be_all_scan(small: np.ndarray, logits: np.ndarray) -> bool:
    """The network is lukewarm about a speckled grey scan, but never as sure as it is of a frame or of other things."""
    least, low = np.percentile(logits[::4, ::4], (3, 10))
    return bool(least > -4.5 and low > -3.2) and not is_coloured(small)


def _is_round(field: np.ndarray) -> bool:
    return int(np.count_nonzero(field)) < 0.93 * math.prod(cv2.boundingRect(field)[2:])


def _pieces(mask: np.ndarray) -> list[np.ndarray]:
    """Those of any size, largest first. Two round fields that touch are parted at their waist."""
    depth = cv2.distanceTransform(np.pad(without_holes(mask), 1).view(np.uint8), cv2.DIST_L2, 3)[1:-1, 1:-1]
    if depth.max() < 8:
        return []
    count, cores = cv2.connectedComponents((depth > 0.62 * depth.max()).view(np.uint8))
    _, blobs = cv2.connectedComponents(mask.view(np.uint8))
    away = [cv2.distanceTransform((cores != core).view(np.uint8), cv2.DIST_L2, 3) for core in range(1, count)]
    nearest = 1 + np.argmin(away, 0)
    pieces = [mask & (nearest == core) & (blobs == blobs[cores == core].max()) for core in range(1, count)]
    return sorted(pieces, key=np.count_nonzero, reverse=True)


def _shows_two(look: _Look) -> bool:
    return len(look.retinas) > 1 and np.percentile(look.logits[look.retinas[1]], 75) > _SURE


def _closer_box(look: _Look) -> tuple[float, ...] | None:
    """The left, top, width and height around a retina that is small in its picture, or is one of several."""
    left, top, width, height = cv2.boundingRect(look.retinas[0].view(np.uint8))
    if max(width, height) > 0.72 * THUMBNAIL and not _shows_two(look):
        return None
    margin = 4 + 0.05 * max(width, height)
    return left - margin, top - margin, width + 2 * margin, height + 2 * margin


def _wide_region(look: _Look, field: np.ndarray) -> np.ndarray:
    """Lids and lashes cut into it, so it need not be convex."""
    # Leaning to retina: a stray lash costs less than a lost stretch of the periphery.
    near = cv2.dilate(look.retinas[0].view(np.uint8), np.ones((15, 15))) > 0
    retina = without_holes(near & (look.logits > -1)) & (field > 0)
    return _without_lit_lids(retina, look.small[..., 1]).view(np.uint8) if retina.any() else field


def _without_lit_lids(retina: np.ndarray, green: np.ndarray) -> np.ndarray:
    """Skin throws back several times the retina's light. A disc or a scar does too, but lies inside the retina."""
    brush = cv2.getStructuringElement(cv2.MORPH_ELLIPSE, (25, 25))
    lit = cv2.morphologyEx((retina & (green > 3 * np.median(green[retina]))).view(np.uint8), cv2.MORPH_OPEN, brush)
    rest = without_holes(retina & (cv2.dilate(lit, brush) == 0))
    rest = cv2.morphologyEx(rest.view(np.uint8), cv2.MORPH_OPEN, np.ones((5, 5))) > 0
    return rest if 0 < np.count_nonzero(rest) < 0.9 * np.count_nonzero(retina) else retina
