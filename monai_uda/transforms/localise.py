"""Finding the optic disc in a whole photograph, and cropping around it."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import cv2
import numpy as np
import torch
from monai.transforms import MapTransform, Transform
from scipy.special import expit

from monai_uda.measures.disc import DISC_SHARE
from monai_uda.networks import UNet
from monai_uda.transforms.memo import Memo
from monai_uda.transforms.survey import run_helper
from monai_uda.transforms.view import View, thumbnail

CLOSE_UP = 96
"""The side of the localiser's second look, and of its training patches."""
_SEARCH_DIAMETER, _CLOSE_UP_DIAMETER = 26, 40


class Disc(NamedTuple):
    """A centre, and the diameter of the circle with the same area, in the photograph's pixels."""

    x: float
    y: float
    diameter: float
    confidence: float = 1.0


class LocateDisc(Transform):
    """The `Disc` in a (3, H, W) photograph, or None.

    `network` marks the disc in a thumbnail. Its best candidates get a close-up each, which measures them at one
    magnification whatever the camera, and shows up the bright lesions among them.
    """

    def __init__(self, network: UNet, min_confidence: float = 0.7) -> None:
        self.network, self.min_confidence, self.memo = network, min_confidence, Memo(network)

    def __call__(self, image: Any, span: float | None = None) -> Disc | None:
        image = np.asarray(image)
        return self.memo.recall(lambda: self._locate(image, span), image.transpose(1, 2, 0), span, self.min_confidence)

    def _locate(self, image: np.ndarray, span: float | None) -> Disc | None:
        longer = max(image.shape[1:])
        expected = round(_SEARCH_DIAMETER * longer / (DISC_SHARE * (span or longer)))
        found: list[Disc] = []
        # The other sizes suit a crop of the disc and a wide view, in case the span misled us.
        for side in (min(max(expected, 64), 1024), 72, 384):
            found += filter(None, (self._look_closer(image, disc) for disc in self._search(image, side)))
            if any(disc.confidence > 0.88 for disc in found):
                break
        best = max(found, key=lambda disc: disc.confidence, default=None)
        return best if best and best.confidence >= self.min_confidence else None

    def _mark(self, pixels: np.ndarray) -> np.ndarray:
        """Averaged with the mirror image, so that a left and a right eye are treated alike."""
        plain, mirrored = (run_helper(self.network, view, CLOSE_UP)[0] for view in (pixels, pixels[:, ::-1]))
        return expit((plain + mirrored[:, ::-1]) / 2)

    def _search(self, image: np.ndarray, side: int) -> list[Disc]:
        small = thumbnail(image, side)
        probabilities = self._mark(small)
        return _blobs(probabilities, View.whole(image.shape[1:], small.shape), 0.2)[:3]

    def _look_closer(self, image: np.ndarray, disc: Disc) -> Disc | None:
        for _ in range(3):
            side = disc.diameter * CLOSE_UP / _CLOSE_UP_DIAMETER
            view = View.square(image.shape[1:], disc.x, disc.y, side, CLOSE_UP)
            pixels = view.take(image).transpose(1, 2, 0)
            if not (blobs := _blobs(self._mark(pixels), view, 0.5)):
                return None
            guess, disc = disc, blobs[0]
            if not (0 <= disc.x < image.shape[2] and 0 <= disc.y < image.shape[1]):
                return None
            # Stop once two looks agree: going on lets a disc with a pale halo grow into it.
            if 0.8 < disc.diameter / guess.diameter < 1.25 and math.dist(disc[:2], guess[:2]) < disc.diameter / 4:
                return disc._replace(diameter=math.sqrt(disc.diameter * guess.diameter))
        return disc


def _blobs(probabilities: np.ndarray, view: View, threshold: float) -> list[Disc]:
    """Each patch above the threshold, weightiest first. Its confidence is its soft Dice with its own surroundings."""
    count, blobs, stats, centres = cv2.connectedComponentsWithStats((probabilities > threshold).view(np.uint8))
    masses = np.bincount(blobs.ravel(), probabilities.ravel(), count)
    across, down = view.width / view.shape[1], view.height / view.shape[0]
    return [
        Disc(
            x=view.left + (centres[blob, 0] + 0.5) * across - 0.5,
            y=view.top + (centres[blob, 1] + 0.5) * down - 0.5,
            diameter=2 * math.sqrt(stats[blob, cv2.CC_STAT_AREA] * across * down / math.pi),
            confidence=2 * masses[blob] / (stats[blob, cv2.CC_STAT_AREA] + masses[blob] + masses[0]),
        )
        for blob in 1 + np.argsort(-masses[1:])
        if stats[blob, cv2.CC_STAT_AREA] >= 16
    ]


class CropDiscd(MapTransform):
    """Crops `diameters` discs' width around the disc, to `size` pixels. A loaded `label` says where it is.

    Sets `disc` and `view`. With no disc, the crop is the whole image, and its `weight` of 0 keeps it out of training.

    Args:
        network: the localiser.
        segmenter, normalise: if given, the crop is taken again around the disc that the segmenter draws in it. The
            localiser can take a pale halo for the disc, and the segmenter's outline depends a little on its crop.
    """

    def __init__(
        self,
        network: UNet,
        diameters: float,
        size: int,
        segmenter: UNet | None = None,
        normalise: Callable[[dict], dict] = dict,
        keys: str = "image",
    ) -> None:
        super().__init__(keys)
        self.locate, self.diameters, self.size = LocateDisc(network), diameters, size
        self.segmenter, self.normalise = segmenter, normalise

    def __call__(self, data: dict) -> dict:
        image, labelled = data[self.keys[0]], isinstance(data.get("label"), np.ndarray)
        disc = _disc_in(data["label"][0]) if labelled else self._find(image, data.get("span"))
        view = self._around(disc, image) if disc else View.whole(image.shape[1:], (self.size, self.size))
        cropped = {self.keys[0]: view.take(image)} | ({"label": view.take_drawing(data["label"])} if labelled else {})
        kept = {key: value for key, value in data.items() if key != "valid"}
        return kept | cropped | {"disc": disc, "view": view, "weight": float(disc is not None)}

    def _around(self, disc: Disc, image: np.ndarray) -> View:
        return View.square(image.shape[1:], disc.x, disc.y, self.diameters * disc.diameter, self.size)

    @torch.no_grad()
    def _find(self, image: np.ndarray, span: float | None) -> Disc | None:
        disc = self.locate(image, span)
        if not disc or not self.segmenter:
            return disc
        view = self._around(disc, image)
        crop = torch.as_tensor(self.normalise({"image": view.take(image)})["image"])
        plain, mirrored = self.segmenter(torch.stack([crop, crop.flip(2)]).to(self.segmenter.head.weight))[:, 0]
        drawn = _blobs(((plain + mirrored.flip(1)) / 2).sigmoid().cpu().numpy(), view, 0.5)
        return drawn[0] if drawn and drawn[0].diameter > disc.diameter / 2 else disc


def _disc_in(mask: np.ndarray) -> Disc:
    moments = cv2.moments(mask.astype(np.uint8), binaryImage=True)
    area = moments["m00"]
    return Disc(moments["m10"] / area, moments["m01"] / area, 2 * math.sqrt(area / math.pi))
