"""Finding the optic disc and the fovea in the vessel map, with the colours as a second opinion."""

from typing import NamedTuple

import cv2
import numpy as np
from monai.transforms import Transform
from scipy.special import expit

from monai_uda.measures import Disc, ImageKind, Landmarks, findings_of, with_findings
from monai_uda.measures.cross_check import FOVEA_DISTANCE, same_disc
from monai_uda.measures.findings import Point
from monai_uda.measures.view import eye_from_fovea
from monai_uda.networks import UNet
from monai_uda.reasons import Reason
from monai_uda.transforms.crop import Crop, thumbnail
from monai_uda.transforms.helper import find_blobs, run_network
from monai_uda.transforms.intensity import RelativeBrightness

FINDER_SPAN = 192
_MARGIN = 16
"""Room beyond the field, into which a finder draws the hidden part of a half disc."""
_FAINT, _LIKELY, _SURE = 0.2, 0.7, 0.9
_FOVEA_BESIDE_A_DISC, _FOVEA_ALONE = 0.3, 0.6
_DARK_IN_COLOUR, _DARK_IN_GREY = 0.75, 0.95
"""A red disc in a colour photograph is a little dark in green, too."""
_SURE_EYE = 5.0
"""Log-odds. A fovea on that side counts as much."""


def vessel_input(vessels: np.ndarray, inside: np.ndarray) -> np.ndarray:
    """The vessel finder's two channels, from the share of each (h, w) pixel that is vessel and that is retina."""
    return np.stack([3 * np.sqrt(np.maximum(vessels * inside, 0)), inside]).astype(np.float32)


def colour_input(image: np.ndarray, inside: np.ndarray) -> np.ndarray:
    return RelativeBrightness()(image * inside)


class _Opinion(NamedTuple):
    """One finder's maps. It is sure of a blob as far as the blob's peak reaches."""

    disc: np.ndarray
    fovea: np.ndarray
    left: np.ndarray
    """The logit of a left eye, which holds inside the disc."""


class FindLandmarksd(Transform):
    """Adds the `landmarks` to a sample's findings, from its `vessels` and its `image`.

    Two networks each mark the disc and the fovea, and say which eye it is. One sees only the vessel map, so a dark
    disc or a bright lesion is nothing to it. The other sees only the colours, and still works where blur hides the
    vessels. Where they disagree, the disc gets a reason for review.

    Args:
        bright_discs_only: the segmenter learned from no real dark discs and no angiograms, so mark those.
    """

    def __init__(self, from_vessels: UNet, from_colours: UNet, bright_discs_only: bool = True) -> None:
        self.from_vessels, self.from_colours = from_vessels, from_colours
        self.bright_discs_only = bright_discs_only

    def __call__(self, data: dict) -> dict:
        if findings_of(data).landmarks:
            return data
        crop, inside, green, opinions = self.consult(data)
        kind = data["findings"].image_kind
        disc, doubt = _choose_disc(*opinions, crop, kind)
        lean = _at(opinions[0].left + opinions[1].left, crop, disc) if disc else 0.0
        fovea = _choose_fovea(*opinions, crop, disc, lean)
        eye = disc and _choose_eye(disc, fovea, lean)
        darkness = _DARK_IN_COLOUR if kind is ImageKind.COLOUR else _DARK_IN_GREY
        unclear = disc and (kind is ImageKind.ANGIOGRAM or _brightness(green, inside, crop, disc) < darkness)
        reasons = doubt, Reason.DISC_UNCLEAR if unclear and self.bright_discs_only else None
        return with_findings(data, *reasons, landmarks=Landmarks(disc, fovea, eye))

    def consult(self, data: dict) -> tuple[Crop, np.ndarray, np.ndarray, tuple[_Opinion, _Opinion]]:
        """The box that the finders saw, its valid region and green channel, and the two opinions."""
        region, stride = data["valid_region"], self.from_vessels.stride
        left, top, width, height = cv2.boundingRect(region[0])
        side = max(round(max(width, height) * FINDER_SPAN / data["findings"].span), 8)
        box = np.s_[:, top : top + height, left : left + width]
        planes = [thumbnail(part, side) for part in (255 * region[box], 255 * data["vessels"][box], data["image"][box])]
        shape = planes[0].shape[:2]
        spare = [2 * _MARGIN + -(length + 2 * _MARGIN) % stride for length in shape]
        pads = [(room // 2, room - room // 2) for room in spare]
        inside, vessels, colours = (
            np.pad(part.astype(np.float32).transpose(2, 0, 1), [(0, 0), *pads]) for part in planes
        )
        down, across = height / shape[0], width / shape[1]
        corner = top - round(pads[0][0] * down), left - round(pads[1][0] * across)
        size = round(inside.shape[1] * down), round(inside.shape[2] * across)
        inside = inside[0] / 255
        opinions = (
            _ask(self.from_vessels, vessel_input(vessels[0] / 255, inside)),
            _ask(self.from_colours, colour_input(colours, inside)),
        )
        return Crop(region.shape[1:], *corner, *size, inside.shape), inside, colours[1], opinions


def _ask(network: UNet, planes: np.ndarray) -> _Opinion:
    """Averaged with the mirror image, so that a left and a right eye are treated alike."""
    plain, mirrored = run_network(network, np.stack([planes, planes[..., ::-1]]))
    disc, fovea, left = (plain + mirrored[..., ::-1] * np.array([1, 1, -1], np.float32)[:, None, None]) / 2
    return _Opinion(expit(cv2.GaussianBlur(disc, (0, 0), 1)), expit(cv2.GaussianBlur(fovea, (0, 0), 1)), left)


def _peak(probabilities: np.ndarray, crop: Crop) -> Disc | None:
    """The weightiest blob, with its highest probability as its confidence."""
    if (highest := float(probabilities.max())) < _FAINT:
        return None
    blobs = find_blobs(probabilities, crop, highest / 2)
    return blobs[0]._replace(confidence=_at(probabilities, crop, blobs[0])) if blobs else None


def _around(shape: tuple[int, ...], crop: Crop, disc: Disc) -> np.ndarray:
    """Each of a map's pixels' distance from a disc's centre, in its diameters."""
    rows = crop.top + (np.arange(shape[0]) + 0.5) * crop.height / shape[0] - 0.5
    return np.sqrt((_columns(shape[1], crop) - disc.x) ** 2 + (rows[:, None] - disc.y) ** 2) / disc.diameter


def _columns(count: int, crop: Crop) -> np.ndarray:
    return crop.left + (np.arange(count) + 0.5) * crop.width / count - 0.5


def _at(plane: np.ndarray, crop: Crop, disc: Disc) -> float:
    distance = _around(plane.shape, crop, disc)
    return float(plane[distance <= max(0.25, distance.min())].mean())


def _choose_disc(
    vessels: _Opinion, colours: _Opinion, crop: Crop, kind: ImageKind
) -> tuple[Disc | None, Reason | None]:
    first, second = (_peak(opinion.disc, crop) for opinion in (vessels, colours))
    sure = [disc for disc in (first, second) if disc and disc.confidence > _SURE]
    if first and second and same_disc(first, second, most_ratio=2) and first.confidence + second.confidence > 1.2:
        # The colours show the edge that the vessels only imply, but in a scan they may show the cup's.
        return second if second in sure and kind is ImageKind.COLOUR else first, None
    if sure == [first]:
        return first, None
    likely = first if first and first.confidence > _LIKELY else next(iter(sure), None)
    return likely, likely and Reason.DISC_UNCERTAIN


def _choose_fovea(vessels: _Opinion, colours: _Opinion, crop: Crop, disc: Disc | None, lean: float) -> Point | None:
    """`lean` is the log-odds of a left eye, by the look of the disc."""
    both = (vessels.fovea + colours.fovea) / 2
    if disc:
        distance, rightward = _around(both.shape, crop, disc), _columns(both.shape[1], crop) > disc.x
        both = both * ((distance > FOVEA_DISTANCE[0]) & (distance < FOVEA_DISTANCE[1]))
        both *= (rightward == (lean > 0)) | (abs(lean) < _SURE_EYE)
    spot = _peak(both, crop)
    return (spot.x, spot.y) if spot and spot.confidence > (_FOVEA_BESIDE_A_DISC if disc else _FOVEA_ALONE) else None


def _choose_eye(disc: Disc, fovea: Point | None, lean: float) -> str | None:
    lean += {"left": _SURE_EYE, "right": -_SURE_EYE}.get((fovea and eye_from_fovea(disc[:2], fovea)) or "", 0)
    return None if abs(lean) < _SURE_EYE else "left" if lean > 0 else "right"


def _brightness(green: np.ndarray, inside: np.ndarray, crop: Crop, disc: Disc) -> float:
    """The rim's over the retina's, nearby or as a whole, whichever is darker. A scan's cup can be bright."""
    distance, lit = _around(green.shape, crop, disc), inside > 0.99
    own, near, rest = (
        green[lit & part] for part in (abs(distance - 0.33) < 0.12, abs(distance - 1.1) < 0.3, distance > 0.8)
    )
    return float(np.median(own) / (min(np.median(near), np.median(rest)) + 1e-3)) if own.size and near.size else 1.0
