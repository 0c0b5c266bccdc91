"""Where a photograph shows retina, and at what magnification, from one look at a thumbnail."""

import math

import cv2
import numpy as np
import torch
from scipy.ndimage import binary_fill_holes

from monai_uda.errors import InputError
from monai_uda.networks import UNet
from monai_uda.transforms.field_of_view import FieldOfViewd, find_field, largest_blob
from monai_uda.transforms.intensity import RelativeBrightness
from monai_uda.transforms.memo import Memo
from monai_uda.transforms.view import resize, thumbnail

SIDE = 256
OPTOS_SPANS = 3.6
"""Spans across a whole Optos frame."""
_DOUBT = "may not be a fundus photograph"


class SurveyRetinad(FieldOfViewd):
    """`FieldOfViewd` for any camera: `valid` leaves out lids, lashes and the frame, and `span` follows the anatomy.

    The span is the number of pixels across as much retina as an ordinary 45-degree photograph shows. `network` gives
    each pixel a logit for retina, and the logarithm of the span in units of `SIDE`. An ordinary photograph keeps its
    whole field of view, whatever the network says of its parts. Any wider view is marked `wide`.

    Args:
        refuse: raise an `InputError` for what is clearly not a retina. Otherwise it is only marked for `review`.
    """

    def __init__(self, network: UNet, refuse: bool = True, keys: str = "image") -> None:
        super().__init__(keys)
        self.network, self.refuse, self.memo = network, refuse, Memo(network)

    def measure(self, small: np.ndarray) -> tuple[np.ndarray, float, dict]:
        return self.memo.recall(lambda: self._survey(small), small, self.refuse)

    def _survey(self, small: np.ndarray) -> tuple[np.ndarray, float, dict]:
        field, (height, width) = find_field(small), small.shape[:2]
        logits, log_span = run_helper(self.network, thumbnail(small.transpose(2, 0, 1), SIDE), canvas=SIDE)
        sureness = np.percentile(resize(logits, field.shape)[field > 0], 80)
        review = [_DOUBT] if sureness < 3.5 else []
        red, _, blue = cv2.mean(small, field)[:3]
        if sureness < (1.0 if red > 1.15 * blue else 4.5):  # a retina's warm colours earn the benefit of the doubt
            if self.refuse:
                raise InputError("not a fundus photograph")
            return field, max(cv2.boundingRect(field)[2:]), {"review": [_DOUBT]}
        estimate = max(height, width) * math.exp(np.median(log_span[logits > 0]))
        span, wide = steady_span(estimate, field)
        if not wide:
            return field, span, {"review": review}
        # Leaning to retina: a stray lash costs less than a lost stretch of the periphery.
        retina = largest_blob(resize(cv2.GaussianBlur(logits, (0, 0), 1.5), (height, width), cv2.INTER_LINEAR) > -0.5)
        return (
            (binary_fill_holes(retina).astype(np.uint8) if retina.any() else field),
            span,
            {"review": review, "wide": True},
        )


def steady_span(estimate: float, field: np.ndarray) -> tuple[float, bool]:
    """The span, and whether the view is wider than an ordinary camera's.

    An estimate differs a little between visits, and a camera's geometry does not. So where the estimate agrees with
    an ordinary field of view or a whole Optos frame, that gives the span. A crop gets the nearest of fixed steps.
    """
    _, _, width, height = cv2.boundingRect(field)
    across, frame = max(width, height), max(field.shape)
    is_round = field.sum() < 0.93 * width * height
    low, high = (0.4, 1.9) if is_round else (0.7, 1.45)
    if low < across / estimate < high:
        return across, False
    if frame / min(field.shape) < 1.42 and 0.72 < frame / estimate / OPTOS_SPANS < 1.35:
        return frame / OPTOS_SPANS, True
    return frame / 2 ** (round(4 * math.log2(frame / estimate)) / 4), across > estimate


@torch.no_grad()
def run_helper(network: UNet, pixels: np.ndarray, canvas: int) -> np.ndarray:
    """A helper network's (C, h, w) output for (h, w, 3) pixels, set in the middle of at least `canvas` of black."""
    pads = [max(canvas, -(-length // network.stride) * network.stride) - length for length in pixels.shape[:2]]
    top, left = pads[0] // 2, pads[1] // 2
    padded = np.pad(pixels.transpose(2, 0, 1), ((0, 0), (top, pads[0] - top), (left, pads[1] - left)))
    images = torch.from_numpy(RelativeBrightness()(padded))[None].to(next(network.parameters()).device)
    return network(images)[0, :, top : top + pixels.shape[0], left : left + pixels.shape[1]].cpu().numpy()
