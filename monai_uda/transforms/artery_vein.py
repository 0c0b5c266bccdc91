"""From the artery and vein network's logits to a mask with one class along each vessel."""

from typing import Any

import cv2
import numpy as np
import torch
from monai.transforms import MapTransform
from skimage.morphology import skeletonize

from monai_uda.measures import with_findings
from monai_uda.measures.blobs import pieces_on
from monai_uda.measures.cross_check import check_classes, check_shares
from monai_uda.transforms.trees import decide_trees

_NEAR = 25


class DivideVesselsd(MapTransform):
    """Gives each pixel of `vessels` a class from the logits: 1 artery, 2 vein, 3 crossing. Nothing else gets one.

    Adds the `probabilities` at the photograph's size, and a reason for review if the shares are implausible.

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
        lean, both = crop.restore(np.stack([lean, _crossings(small, lean)]))
        classes = np.where(both > self.threshold, np.uint8(3), 1 + (lean < 0).view(np.uint8)) * vessels
        probabilities = crop.restore(small)
        probabilities *= vessels
        if vessels.any():
            data = with_findings(data, check_shares(classes[0] & 1, classes[0] >> 1))
        return data | {self.keys[0]: classes, "probabilities": probabilities}


class ArteryVeinMaskd(MapTransform):
    """The same classes from a network that draws its own vessels, as a bundle stored by release 0.1.0 does.

    A pixel is vessel where its two probabilities add up to `threshold`, so doubt about its class does not lose it.
    Adds the `probabilities` at that size. If the sample has `vessels`, pieces that lie apart from them are dropped,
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
        vessel, lean, both = (crop.restore(plane[None])[0] for plane in (vessel, lean, _crossings(small, lean)))
        classes = np.where(both > self.crossing, np.uint8(3), 1 + (lean < 0).view(np.uint8))
        classes *= (vessel > self.threshold) & (region[0] > 0)
        probabilities = crop.restore(small)
        probabilities *= region
        if "vessels" in data:
            classes *= pieces_on(
                np.sign(classes), data["vessels"][0], 0.2
            )  # the vessel network is not fooled by lashes
            data = with_findings(data, check_classes(classes & 1, classes >> 1, data["vessels"][0]))
        return data | {self.keys[0]: classes[None], "probabilities": probabilities}


def class_probabilities(logits: Any, artery_bias: Any = None) -> np.ndarray:
    """(2, H, W). A bias, which may be a map, changes the odds of artery against vein and keeps their sum."""
    probabilities = torch.as_tensor(logits).float().sigmoid().cpu().numpy()
    if not np.any(artery_bias):
        return probabilities
    biased = probabilities + np.float32(1e-30)
    biased[0] *= np.exp(artery_bias)
    return np.minimum(biased * (probabilities.sum(0) / biased.sum(0)), 1)


def lean_of(probabilities: np.ndarray, vessels: np.ndarray) -> np.ndarray:
    """Positive for artery and negative for vein, on an (H, W) share of each pixel that is vessel."""
    return decide_trees(*(probabilities / (probabilities.sum(0) + 1e-12) * vessels))


def _crossings(probabilities: np.ndarray, lean: np.ndarray) -> np.ndarray:
    """The lesser probability, but only where an artery and a vein are both near: elsewhere two high ones are doubt."""
    both, brush = probabilities.min(0), np.ones((_NEAR, _NEAR), np.uint8)
    single = (probabilities.max(0) > 0.5) & (both < 0.5)
    artery, vein = (cv2.dilate((single & side).view(np.uint8), brush) for side in (lean > 0, lean < 0))
    return both * np.minimum(artery, vein)
