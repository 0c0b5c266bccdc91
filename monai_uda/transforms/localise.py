"""Finding the optic disc in a whole photograph, and cropping around it."""

import math
from collections.abc import Callable
from typing import Any

import cv2
import numpy as np
import torch
from monai.transforms import MapTransform, Transform
from scipy.special import expit

from monai_uda.measures import Disc, Findings
from monai_uda.measures.cross_check import same_disc
from monai_uda.measures.disc import DISC_SHARE
from monai_uda.networks import UNet
from monai_uda.transforms.crop import Crop, thumbnail
from monai_uda.transforms.helper import find_blobs, run_helper, run_network

CLOSE_UP = 96
"""The side of the localiser's second look, and of its training patches."""
_SEARCH_DIAMETER, _CLOSE_UP_DIAMETER = 26, 40


class LocateDisc(Transform):
    """The `Disc` in a (3, H, W) photograph, or None.

    `network` marks the disc in a thumbnail. Its best candidates get a close-up each, which measures them at one
    magnification whatever the camera, and shows up the bright lesions among them.
    """

    def __init__(self, network: UNet, min_confidence: float = 0.7) -> None:
        self.network, self.min_confidence = network, min_confidence

    def __call__(self, image: Any, span: float | None = None) -> Disc | None:
        image = np.asarray(image)
        longer = max(image.shape[1:])
        expected = round(_SEARCH_DIAMETER * longer / (DISC_SHARE * (span or longer)))
        found: list[Disc] = []
        # The other sizes suit a crop of the disc and a wide view, in case the span misled us.
        for side in (min(max(expected, 64), 1024), 72, 384):
            found += filter(None, (self.look_closer(image, disc) for disc in self._search(image, side)))
            if any(disc.confidence > 0.88 for disc in found):
                break
        best = max(found, key=lambda disc: disc.confidence, default=None)
        return best if best and best.confidence >= self.min_confidence else None

    def _mark(self, pixels: np.ndarray) -> np.ndarray:
        """Averaged with the mirror image, so that a left and a right eye are treated alike."""
        plain, mirrored = (run_helper(self.network, crop, CLOSE_UP)[0] for crop in (pixels, pixels[:, ::-1]))
        return expit((plain + mirrored[:, ::-1]) / 2)

    def _search(self, image: np.ndarray, side: int) -> list[Disc]:
        small = thumbnail(image, side)
        probabilities = self._mark(small)
        return find_blobs(probabilities, Crop.whole(image.shape[1:], small.shape), 0.2)[:3]

    def look_closer(self, image: np.ndarray, disc: Disc, region: np.ndarray | None = None) -> Disc | None:
        """The disc at about this place and size, more exactly."""
        for _ in range(3):
            side = disc.diameter * CLOSE_UP / _CLOSE_UP_DIAMETER
            crop = Crop.square(image.shape[1:], disc.x, disc.y, side, CLOSE_UP)
            pixels = _take(crop, image, region).transpose(1, 2, 0)
            if not (blobs := find_blobs(self._mark(pixels), crop, 0.5)):
                return None
            guess, disc = disc, blobs[0]
            if not (0 <= disc.x < image.shape[2] and 0 <= disc.y < image.shape[1]):
                return None
            # Stop once two looks agree: going on lets a disc with a pale halo grow into it.
            if 0.8 < disc.diameter / guess.diameter < 1.25 and math.dist(disc[:2], guess[:2]) < disc.diameter / 4:
                return disc._replace(diameter=math.sqrt(disc.diameter * guess.diameter))
        return disc


class CropDiscd(MapTransform):
    """Crops `diameters` discs' width around the disc, to `size` pixels, and sets `crop`.

    A loaded `label` says where the disc is, or else the findings' landmarks do. With neither, the localiser searches.
    With no disc, the crop is the whole image, and its `weight` of 0 keeps it out of training.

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
        segmenter: torch.nn.Module | None = None,
        normalise: Callable[[dict], dict] = dict,
        keys: str = "image",
    ) -> None:
        super().__init__(keys)
        self.locate, self.diameters, self.size = LocateDisc(network), diameters, size
        self.segmenter, self.normalise = segmenter, normalise

    def __call__(self, data: dict) -> dict:
        image, labelled = data[self.keys[0]], isinstance(data.get("label"), np.ndarray)
        disc = disc_in(data["label"][0]) if labelled else self._find(image, data["valid_region"], data["findings"])
        crop = self._around(disc, image) if disc else Crop.whole(image.shape[1:], (self.size, self.size))
        cropped = {self.keys[0]: _take(crop, image, data["valid_region"])}
        cropped |= {"label": crop.take_drawing(data["label"])} if labelled else {}
        kept = {key: value for key, value in data.items() if key != "valid"}
        return kept | cropped | {"crop": crop, "weight": float(disc is not None)}

    def _around(self, disc: Disc, image: np.ndarray) -> Crop:
        return Crop.square(image.shape[1:], disc.x, disc.y, self.diameters * disc.diameter, self.size)

    def _find(self, image: np.ndarray, region: np.ndarray, findings: Findings) -> Disc | None:
        if not findings.landmarks:
            disc = self.locate(image, findings.span)
        elif disc := findings.landmarks.disc:
            closer = self.locate.look_closer(image, disc, region)
            if closer and same_disc(closer, disc):  # the one can take in a halo, and the other is only roughly right
                disc = Disc(*np.mean([closer, disc], 0).tolist())
        if not disc or not self.segmenter:
            return disc
        crop = self._around(disc, image)
        planes = np.asarray(self.normalise({"image": _take(crop, image, region)})["image"])
        plain, mirrored = run_network(self.segmenter, np.stack([planes, planes[..., ::-1]]))[:, 0]
        drawn = find_blobs(expit((plain + mirrored[:, ::-1]) / 2), crop, 0.5)
        return drawn[0] if drawn and drawn[0].diameter > disc.diameter / 2 else disc


def _take(crop: Crop, image: np.ndarray, region: np.ndarray | None) -> np.ndarray:
    """Black outside the valid region, so that a page or a caption beside the disc changes nothing."""
    return crop.take(image) if region is None else crop.take(image) * crop.take_drawing(region)


def disc_in(mask: np.ndarray) -> Disc:
    left, top, width, height = cv2.boundingRect(mask := mask.astype(np.uint8, copy=False))
    moments = cv2.moments(mask[top : top + height, left : left + width], binaryImage=True)
    area = moments["m00"]
    return Disc(left + moments["m10"] / area, top + moments["m01"] / area, 2 * math.sqrt(area / math.pi))
