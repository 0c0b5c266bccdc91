"""The vessel mask, which every later step reads."""

from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import torch
from monai.transforms import MapTransform, Transform
from scipy.ndimage import median_filter
from scipy.special import expit, logit

from monai_uda.errors import InputError
from monai_uda.measures import connected_share, with_findings
from monai_uda.measures.blobs import pieces_on
from monai_uda.networks import UNet
from monai_uda.transforms.arrays import sigmoid
from monai_uda.transforms.intensity import GreenChanneld, LocalContrastd
from monai_uda.transforms.quality import tree_quality
from monai_uda.transforms.scale import ResizeToScaled, Span, working_span
from monai_uda.transforms.survey import NOT_A_RETINA

_RIM = 0.1
"""In spans."""


class RemoveScanLinesd(MapTransform):
    """In a wide view, evens out rows that the laser drew darker or brighter than their neighbours.

    No vessel fills half of a row that is a span long, so such a row's median shows only the line.
    """

    def __init__(self, keys: str = "image") -> None:
        super().__init__(keys)

    def __call__(self, data: dict) -> dict:
        if not data["findings"].wide_field:
            return data
        image, valid = np.asarray(data[self.keys[0]]), data["valid"]
        rows = np.flatnonzero(np.count_nonzero(valid[0], axis=1) > working_span(data))
        sample, outside = image[:, rows, ::8], valid[:, rows, ::8] == 0
        medians = np.ma.median(np.ma.array(sample, mask=np.broadcast_to(outside, sample.shape)), 2).filled(0)
        lines = np.zeros(image.shape[:2], np.float32)
        lines[:, rows] = medians - median_filter(medians, (1, 41))
        evened = np.multiply(-lines[..., None], valid, dtype=np.float32)
        evened += image
        return data | {self.keys[0]: evened}


class VesselMaskd(MapTransform):
    """Turns logits into a 0/1 mask at the photograph's size, inside the valid region, which is also `vessels`.

    In a wide view it leaves out pieces that lie along the region's rim.
    Adds the `probabilities` in the crop, and lowers the `quality` if little of a tree is found.

    Args:
        bias: lowers the threshold by this many logits, which marks fainter vessels and softer edges.
        widen: moves each edge outwards by about this many of the network's pixels, or inwards. No centreline moves.
    """

    def __init__(self, keys: str = "pred", threshold: float = 0.5, bias: float = 0.0, widen: float = 0.0) -> None:
        super().__init__(keys)
        self.threshold, self.bias, self.widen = threshold, bias, widen

    def threshold_at(self, bias: Any) -> Any:
        return expit(logit(self.threshold) - bias)

    def probabilities(self, data: dict, widen: float) -> np.ndarray:
        """(1, h, w), in the network's crop."""
        logits = torch.as_tensor(data[self.keys[0]]).float().cpu().numpy()
        if widen:
            logits = logits + widen * (cv2.dilate(logits[0], np.ones((3, 3))) - logits)
        small = sigmoid(logits)
        if data["findings"].wide_field:
            small[0, _at_the_rim(small[0] > self.threshold / 2, data["valid"][0], _RIM * working_span(data))] = 0
        return small

    def __call__(self, data: dict) -> dict:
        probabilities, threshold = self.probabilities(data, self.widen), float(self.threshold_at(self.bias))
        mask, findings = data["crop"].restore_mask(lambda plane: plane > threshold, *probabilities), data["findings"]
        mask &= data["valid_region"]
        data = data | {
            self.keys[0]: mask,
            "vessels": mask,
            "probabilities": probabilities,
            "within": data["valid_region"],
        }
        tree = tree_quality(data)
        if findings.refuse_without_vessels and not _is_a_tree(mask[0], tree, findings.span):
            raise InputError(NOT_A_RETINA)
        return with_findings(data, quality=findings.quality and min(findings.quality, tree))


def _at_the_rim(mask: np.ndarray, valid: np.ndarray, depth: float) -> np.ndarray:
    """The pieces of a mask that lie mostly within `depth` of the outside, as lashes and the edge of a lid do.

    The picture is cut to the valid region, so its border is outside too, unless the region fills it as a crop's does.
    """
    if np.count_nonzero(valid) > 0.9 * valid.size:
        return np.zeros(mask.shape, bool)
    inwards = 4 * cv2.distanceTransform(np.pad(valid[::4, ::4], 1), cv2.DIST_L2, 3)[1:-1, 1:-1]
    near = (inwards < depth).repeat(4, 1).repeat(4, 0)[: len(mask), : mask.shape[1]]
    return pieces_on(mask, near, 0.7)


def _is_a_tree(vessels: np.ndarray, coverage: float, span: float) -> bool:
    """Fur, leaves and cloth have dark lines all over too, but theirs do not join up."""
    return coverage > 0.5 and connected_share(vessels, min(span, max(cv2.boundingRect(vessels)[2:])) / 2) > 0.6


class FindVesselsd(Transform):
    """Adds `vessels` from a bundle's own copy of the vessel network, unless a vessel model has run before it.

    Args:
        working_span, wide_zoom: as for `ResizeToScaled`. Finding the disc needs only the larger vessels.
    """

    def __init__(self, network: UNet, inferer: Callable, working_span: Span, wide_zoom: float) -> None:
        self.network, self.inferer = network, inferer
        self.steps = (
            GreenChanneld(),
            ResizeToScaled(working_span, wide_zoom=wide_zoom),
            LocalContrastd(),
            RemoveScanLinesd(),
        )

    def __call__(self, data: dict) -> dict:
        if "vessels" in data:
            return data
        own = {key: value for key, value in data.items() if key != "label"}
        for step in self.steps:
            own = step(own)
        logits = self.inferer(torch.as_tensor(own["image"])[None].to(self.network.head.weight), self.network)[0]
        found = VesselMaskd()(own | {"pred": logits})
        return with_findings(data, quality=found["findings"].quality) | {"vessels": found["vessels"]}
