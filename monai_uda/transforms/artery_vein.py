"""From the artery and vein network's logits to a mask with one class along each vessel."""

from functools import partial
from typing import Any

import cv2
import numpy as np
from monai.transforms import MapTransform
from skimage.morphology import skeletonize

from monai_uda.measures import with_findings
from monai_uda.measures.blobs import pieces_on
from monai_uda.measures.cross_check import check_classes, check_shares
from monai_uda.transforms.arrays import sigmoid
from monai_uda.transforms.trees import decide_trees

_NEAR = 25


class DivideVesselsd(MapTransform):
    """Gives each pixel of `vessels` a class from the logits: 1 artery, 2 vein, 3 crossing. Nothing else gets one.

    Adds the `probabilities` in the crop, and a reason for review if the shares are implausible.

    Args:
        threshold: at a crossing, both probabilities must pass this.
        artery_bias: favours arteries over veins by this many logits.
    """

    def __init__(self, keys: str = "pred", threshold: float = 0.8, artery_bias: float = 0.0) -> None:
        super().__init__(keys)
        self.threshold, self.artery_bias = threshold, artery_bias

    def __call__(self, data: dict) -> dict:
        crop, vessels = data["crop"], data["vessels"]
        small = class_probabilities(data[self.keys[0]], self.artery_bias)
        lean = lean_of(small, crop.take_drawing(vessels)[0])
        classes = crop.restore_mask(partial(_classes, self.threshold), *_levels(small, lean))
        classes *= vessels
        if vessels.any():
            data = with_findings(data, check_shares(classes[0] & 1, classes[0] & 2))
        return data | {self.keys[0]: classes, "probabilities": small, "within": vessels}


class ArteryVeinMaskd(MapTransform):
    """The same classes from a network that draws its own vessels, as a bundle stored by release 0.1.0 does.

    A pixel is vessel where its two probabilities add up to `threshold`, so doubt about its class does not lose it.
    Adds the `probabilities` in the crop. If the sample has `vessels`, pieces that lie apart from them are dropped,
    and classes that do not fit them get a reason for review.

    Args:
        centreline: a vessel's middle line needs only this much. One threshold loses thin vessels and fattens wide ones.
        crossing: both probabilities must pass this.
        artery_bias: as for `DivideVesselsd`.
    """

    def __init__(
        self,
        keys: str = "pred",
        threshold: float = 0.6,
        centreline: float = 0.3,
        crossing: float = 0.5,
        artery_bias: float = 0.0,
    ) -> None:
        super().__init__(keys)
        self.threshold, self.centreline, self.crossing = threshold, centreline, crossing
        self.artery_bias = artery_bias

    def __call__(self, data: dict) -> dict:
        region, crop = data["valid_region"], data["crop"]
        small = class_probabilities(data[self.keys[0]], self.artery_bias)
        lean, vessel = decide_trees(*small), small.sum(0)
        vessel[skeletonize(vessel > self.centreline)] = 1
        classes = crop.restore_mask(partial(_classes, self.crossing), *_levels(small, lean))[0]
        classes *= crop.restore_mask(lambda plane: plane > self.threshold, vessel)[0] & region[0]
        if "vessels" in data:
            classes *= pieces_on(
                np.sign(classes), data["vessels"][0], 0.2
            )  # the vessel network is not fooled by lashes
            data = with_findings(data, check_classes(classes & 1, classes >> 1, data["vessels"][0]))
        return data | {self.keys[0]: classes[None], "probabilities": small, "within": region}


def class_probabilities(logits: Any, artery_bias: Any = None) -> np.ndarray:
    """(2, H, W). A bias, which may be a map, changes the odds of artery against vein and keeps their sum."""
    probabilities = sigmoid(logits)
    if not np.any(artery_bias):
        return probabilities
    biased = probabilities + np.float32(1e-30)
    biased[0] *= np.exp(artery_bias)
    return np.minimum(biased * (probabilities.sum(0) / biased.sum(0)), 1)


def lean_of(probabilities: np.ndarray, vessels: np.ndarray) -> np.ndarray:
    """Positive for artery and negative for vein, on an (H, W) share of each pixel that is vessel."""
    marked, shares = np.flatnonzero(vessels > 0), np.zeros(probabilities.shape, np.float32)
    on_vessels = probabilities.reshape(2, -1)[:, marked]
    shares.reshape(2, -1)[:, marked] = on_vessels / (on_vessels.sum(0) + 1e-12) * vessels.take(marked)
    return decide_trees(*shares)


def _levels(probabilities: np.ndarray, lean: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The lean and the probability of a crossing, as 0-255. Away from an artery and a vein, two high ones are doubt."""
    artery, vein = (cv2.convertScaleAbs(plane, alpha=255) for plane in probabilities)
    both, brush = np.minimum(artery, vein), np.ones((_NEAR, _NEAR), np.uint8)
    single = (np.maximum(artery, vein) > 127) & (both <= 127)
    for side in (lean > 0, lean < 0):
        both *= cv2.dilate((single & side).view(np.uint8), brush)
    return cv2.convertScaleAbs(lean, alpha=127, beta=128), both


def _classes(crossing: float, lean: np.ndarray, both: np.ndarray) -> np.ndarray:
    return np.maximum(1 + (lean < 128).view(np.uint8), 3 * (both > int(255 * crossing)).view(np.uint8))
