"""What the artery and vein network takes, and the way from its logits to a mask with one class along each vessel."""

from collections.abc import Sequence

import cv2
import numpy as np
import torch
from monai.transforms import MapTransform, Randomizable, Transform
from skimage.morphology import skeletonize

from monai_uda.data.labels import UNKNOWN
from monai_uda.errors import NotApplicable
from monai_uda.measures import ImageKind, with_findings
from monai_uda.measures.cross_check import check_classes
from monai_uda.reasons import Reason
from monai_uda.transforms.augment import log_uniform, smooth_noise
from monai_uda.transforms.image_kind import has_true_colours
from monai_uda.transforms.lookalikes import blend_in_red
from monai_uda.transforms.trees import decide_trees

_NEAR = 25


class GreenAndRedd(MapTransform):
    """Green shows the vessels, and red how much darker a vein is. Blue is left out, as many cameras leave it empty.

    Args:
        grey: the network also knows red-free and infrared pictures, whose two channels are the same.
    """

    def __init__(self, keys: str = "image", grey: bool = False) -> None:
        super().__init__(keys)
        self.grey = grey

    def __call__(self, data: dict) -> dict:
        kind = data["findings"].image_kind
        if not (has_true_colours(data["findings"]) or (self.grey and kind is ImageKind.GREY)):
            raise NotApplicable(Reason.COLOURS_EXCHANGED if kind is ImageKind.COLOUR else Reason.GREY)
        return data | {self.keys[0]: data[self.keys[0]][1::-1]}


class AppendVesselsd(MapTransform):
    """Adds the vessel mask as a last channel, and lays any artery and vein `label` on it.

    The label then teaches the class and never the width: each vessel pixel takes the class that was drawn on it or
    just beside it, and is `UNKNOWN` where there is none.
    """

    def __init__(self, keys: str = "image") -> None:
        super().__init__(keys)

    def __call__(self, data: dict) -> dict:
        vessels = data["view"].take_drawing(data["vessels"])
        data = data | {self.keys[0]: np.concatenate([data[self.keys[0]], 2 * vessels])}
        if not isinstance(data.get("label"), np.ndarray):
            return data
        near = np.stack([cv2.GaussianBlur(plane, (0, 0), 1) for plane in data["label"]])
        drawn = near.max(0)
        label = np.where((vessels > 0.2) & (drawn < 0.03), UNKNOWN, vessels * near / np.maximum(drawn, 0.03))
        return data | {"label": label.astype(np.float32)}


class RandRedContrastd(Randomizable, Transform):
    """Gives the red of a green and red `image` another camera's contrast, crosstalk and grain, or overexposes it.

    Args:
        gain: the range of red's contrast.
        grey: how often both become one blend of the two, as in a red-free or an infrared picture.
    """

    def __init__(self, gain: Sequence[float] = (0.6, 1.5), grey: float = 0.0) -> None:
        self.gain, self.grey = gain, grey

    def __call__(self, data: dict) -> dict:
        green, red, *others = data["image"]
        if self.grey and self.R.random_sample() < self.grey:
            blend = blend_in_red(green, red, max(0, self.R.uniform(-0.3, 0.75)))
            return data | {"image": np.stack([blend, blend, *others])}
        red = log_uniform(self.R, *self.gain) * red + self.R.uniform(-0.25, 0.35) * green
        if self.R.random_sample() < 0.3:
            red += self.R.uniform(0, 0.6) * smooth_noise(self.R, red.shape, log_uniform(self.R, 1, 16))
        if self.R.random_sample() < 0.15:
            red *= np.clip(smooth_noise(self.R, red.shape, len(red) / 2) + 0.3, 0, 1)
        return data | {"image": np.stack([green, red, *others])}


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
        view, vessels = data["view"], data["vessels"]
        small = torch.as_tensor(data[self.keys[0]]).float().sigmoid().cpu().numpy()
        coverage = view.take_drawing(vessels)
        shares = small / (small.sum(0) + 1e-12)
        lean = decide_trees(*(shares * coverage))
        lean, both = view.restore(np.stack([lean, _crossings(small, lean)]))
        classes = np.where(both > self.threshold, np.uint8(3), 1 + (lean < 0).view(np.uint8)) * vessels
        probabilities = view.restore(small)
        probabilities *= vessels
        data = with_findings(data, check_classes(classes[0] & 1, classes[0] >> 1, vessels[0]))
        return data | {self.keys[0]: classes, "probabilities": probabilities}


class ArteryVeinMaskd(MapTransform):
    """Turns logits into classes at the photograph's size: 1 artery, 2 vein, 3 crossing.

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
        region, view = data["valid_region"], data["view"]
        small = torch.as_tensor(data[self.keys[0]]).float().sigmoid().cpu().numpy()
        lean, vessel = decide_trees(*small), small.sum(0)
        vessel[skeletonize(vessel > self.centreline)] = 1
        vessel, lean, both = (view.restore(plane[None])[0] for plane in (vessel, lean, _crossings(small, lean)))
        classes = np.where(both > self.crossing, np.uint8(3), 1 + (lean < 0).view(np.uint8))
        classes *= (vessel > self.threshold) & (region[0] > 0)
        probabilities = view.restore(small)
        probabilities *= region
        if "vessels" in data:
            classes *= _touching(np.sign(classes), data["vessels"][0])
            data = with_findings(data, check_classes(classes & 1, classes >> 1, data["vessels"][0]))
        return data | {self.keys[0]: classes[None], "probabilities": probabilities}


def _touching(mask: np.ndarray, vessels: np.ndarray) -> np.ndarray:
    """The pieces of a mask that the vessel network also saw, if only in part. It is not fooled by lashes."""
    count, pieces = cv2.connectedComponents(mask)
    marked = np.flatnonzero(mask)
    owners = pieces.ravel()[marked].astype(np.intp)
    seen = np.bincount(owners, vessels.ravel()[marked], count) > 0.2 * np.bincount(owners, minlength=count)
    kept = np.zeros(mask.shape, bool)
    kept.ravel()[marked] = seen[owners]
    return kept


def _crossings(probabilities: np.ndarray, lean: np.ndarray) -> np.ndarray:
    """The lesser probability, but only where an artery and a vein are both near: elsewhere two high ones are doubt."""
    both, brush = probabilities.min(0), np.ones((_NEAR, _NEAR), np.uint8)
    single = (probabilities.max(0) > 0.5) & (both < 0.5)
    artery, vein = (cv2.dilate((single & side).view(np.uint8), brush) for side in (lean > 0, lean < 0))
    return both * np.minimum(artery, vein)
