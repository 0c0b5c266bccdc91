"""What the artery and vein network takes, and the way from its logits to a mask with one class along each vessel."""

import cv2
import numpy as np
import torch
from monai.transforms import MapTransform, Randomizable, Transform
from scipy.spatial import KDTree
from skimage.morphology import skeletonize

from monai_uda.errors import NotApplicable
from monai_uda.measures import ImageKind, with_findings
from monai_uda.measures.centrelines import Centrelines, trace
from monai_uda.measures.cross_check import check_classes
from monai_uda.reasons import Reason
from monai_uda.transforms.augment import log_uniform, smooth_noise
from monai_uda.transforms.image_kind import has_true_colours

_NEAR = 25
_SURE, _LONG = 0.8, 60
"""A patch overrules its vessel's vote if this many of its pixels lean this far the other way."""
_CARRY = 0.5
"""The share of a stretch's votes that counts in the next."""


class GreenAndRedd(MapTransform):
    """Green shows the vessels, and red how much darker a vein is. Blue is left out, as many cameras leave it empty."""

    def __init__(self, keys: str = "image") -> None:
        super().__init__(keys)

    def __call__(self, data: dict) -> dict:
        if not has_true_colours(findings := data["findings"]):
            raise NotApplicable(Reason.COLOURS_EXCHANGED if findings.image_kind is ImageKind.COLOUR else Reason.GREY)
        return data | {self.keys[0]: data[self.keys[0]][1::-1]}


class RandRedContrastd(Randomizable, Transform):
    """Gives the red of a green and red `image` another camera's contrast, crosstalk and grain, or overexposes it."""

    def __call__(self, data: dict) -> dict:
        green, red = data["image"]
        red = log_uniform(self.R, 0.6, 1.5) * red + self.R.uniform(-0.25, 0.35) * green
        if self.R.random_sample() < 0.3:
            red += self.R.uniform(0, 0.6) * smooth_noise(self.R, red.shape, log_uniform(self.R, 1, 16))
        if self.R.random_sample() < 0.15:
            red *= np.clip(smooth_noise(self.R, red.shape, len(red) / 2) + 0.3, 0, 1)
        return data | {"image": np.stack([green, red])}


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
        lean, vessel = vote_along_vessels(*small), small.sum(0)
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


def vote_along_vessels(artery: np.ndarray, vein: np.ndarray) -> np.ndarray:
    """Positive for artery and negative for vein, from (H, W) probabilities.

    All the pixels of a stretch between junctions vote for one class, and so does the stretch that continues it. Only
    pixels of which the network is sure, and which together are long, keep another: an artery may run beside a vein.
    """
    lean, vessel = artery - vein, artery + vein
    lines = trace(vessel * 0.7)
    if not lines.segments:
        return lean
    rows, columns = np.nonzero(vessel > 0.15)
    owners = np.repeat(np.arange(len(lines.segments)), [len(segment) for segment in lines.segments])
    distance, nearest = KDTree(np.concatenate(lines.segments)).query(np.column_stack([columns, rows]))
    owner, own = owners[nearest], lean[rows, columns]
    votes = _with_neighbours(np.bincount(owner, own * (distance < 8), len(lines.segments)), lines)[owner]
    dissent = np.zeros(lean.shape, np.uint8)
    dissent[rows, columns] = own * np.sign(votes) < -0.2
    _, patches = cv2.connectedComponents(dissent)
    patch = patches[rows, columns].astype(int)
    stands = (np.bincount(patch, np.abs(own) > _SURE) > _LONG)[patch] & (patch > 0)
    lean[rows, columns] = np.where(stands | (distance > 20), own, np.sign(votes) * vessel[rows, columns])
    return lean


def _with_neighbours(votes: np.ndarray, lines: Centrelines) -> np.ndarray:
    """Add to each segment's votes a part of those of the segment that runs straightest on from each of its ends."""
    leaving: dict[int, list[tuple[int, np.ndarray]]] = {}
    for index, (segment, ends) in enumerate(zip(lines.segments, lines.ends, strict=True)):
        for junction, path in zip(ends, (segment[:12], segment[:-13:-1]), strict=True):
            direction = path[-1] - path[0]
            leaving.setdefault(junction, []).append((index, direction / (np.hypot(*direction) + 1e-6)))
    total = votes.copy()
    for junction, arms in leaving.items():
        for index, direction in arms if junction >= 0 else ():
            cosine, onward = min((direction @ other_direction, other) for other, other_direction in arms)
            if cosine < -0.7:
                total[index] += _CARRY * np.clip(votes[onward], -100, 100)
    return total
