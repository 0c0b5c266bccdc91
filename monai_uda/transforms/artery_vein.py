"""From the artery and vein network's logits to a mask with one class along each vessel."""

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
    """

    def __init__(self, keys: str = "pred", threshold: float = 0.8) -> None:
        super().__init__(keys)
        self.threshold = threshold

    def __call__(self, data: dict) -> dict:
        crop, vessels = data["crop"], data["vessels"]
        small = torch.as_tensor(data[self.keys[0]]).float().sigmoid().cpu().numpy()
        coverage = crop.take_drawing(vessels)
        shares = small / (small.sum(0) + 1e-12)
        lean = decide_trees(*(shares * coverage))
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
    """

    def __init__(
        self, keys: str = "pred", threshold: float = 0.6, centreline: float = 0.3, crossing: float = 0.5
    ) -> None:
        super().__init__(keys)
        self.threshold, self.centreline, self.crossing = threshold, centreline, crossing

    def __call__(self, data: dict) -> dict:
        region, crop = data["valid_region"], data["crop"]
        small = torch.as_tensor(data[self.keys[0]]).float().sigmoid().cpu().numpy()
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


def _crossings(probabilities: np.ndarray, lean: np.ndarray) -> np.ndarray:
    """The lesser probability, but only where an artery and a vein are both near: elsewhere two high ones are doubt."""
    both, brush = probabilities.min(0), np.ones((_NEAR, _NEAR), np.uint8)
    single = (probabilities.max(0) > 0.5) & (both < 0.5)
    artery, vein = (cv2.dilate((single & side).view(np.uint8), brush) for side in (lean > 0, lean < 0))
    return both * np.minimum(artery, vein)
