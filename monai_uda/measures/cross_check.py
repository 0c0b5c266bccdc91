"""Holding the models' answers against each other and against anatomy. Masks are (H, W), of 0 and 1."""

import math

import cv2
import numpy as np

from monai_uda.measures.disc import DISC_SHARE
from monai_uda.measures.findings import Disc, Point
from monai_uda.reasons import Reason

FOVEA_DISTANCE = (1.5, 5.0)
"""From the disc's centre, in its diameters. It is 2.6 in a typical adult, and more where the disc is small."""
_TRUNK_WIDTH = (0.035, 0.3)
_ARTERY_SHARE = (0.25, 0.75)
_LEAST_OVERLAP = 0.6


def same_disc(first: Disc, second: Disc, most_ratio: float = 1.6) -> bool:
    """Whether two answers have about the same place and size."""
    smaller, larger = sorted((first.diameter, second.diameter))
    return math.dist(first[:2], second[:2]) < 0.45 * larger and larger < most_ratio * smaller


def fovea_fits(disc: Disc, fovea: Point) -> bool:
    return FOVEA_DISTANCE[0] < math.dist(disc[:2], fovea) / disc.diameter < FOVEA_DISTANCE[1]


def is_wide(field: np.ndarray, disc: Disc, fovea: Point | None) -> bool:
    """An infant camera's field is as round as an ordinary one. Only the anatomy in it is much smaller."""
    span = disc.diameter / DISC_SHARE
    if fovea:
        span = math.sqrt(span * math.dist(disc[:2], fovea) / (2.6 * DISC_SHARE))
    return max(cv2.boundingRect(field)[2:]) > (1.45 if fovea else 1.8) * span


def trunk_width(disc: Disc, vessels: np.ndarray) -> float | None:
    """The width of the largest vessels around a disc, in its diameters."""
    reach = 1.5 * disc.diameter
    near = vessels[tuple(slice(max(int(at - reach), 0), int(at + reach) + 1) for at in (disc.y, disc.x))]
    if not near.any():
        return None
    radius = cv2.distanceTransform(np.ascontiguousarray(near), cv2.DIST_L2, 3)
    return float(2 * np.percentile(radius[near > 0], 98) - 1) / disc.diameter


def check_disc_size(disc: Disc, fovea: Point | None, vessels: np.ndarray) -> Reason | None:
    """A disc's size must fit the distance to the fovea, and the vessels that leave it."""
    width = trunk_width(disc, vessels)
    fits = (not fovea or fovea_fits(disc, fovea)) and (not width or _TRUNK_WIDTH[0] < width < _TRUNK_WIDTH[1])
    return None if fits else Reason.DISC_WRONG_SIZE


def check_classes(artery: np.ndarray, vein: np.ndarray, vessels: np.ndarray) -> Reason | None:
    """Arteries and veins must together be the vessels, and neither may be nearly all of them."""
    both = artery | vein
    overlap = 2 * np.count_nonzero(both & vessels) / (np.count_nonzero(both) + np.count_nonzero(vessels) + 1)
    return Reason.CLASSES_DO_NOT_FIT if overlap < _LEAST_OVERLAP else check_shares(artery, vein)


def check_shares(artery: np.ndarray, vein: np.ndarray) -> Reason | None:
    share = np.count_nonzero(artery) / (np.count_nonzero(artery) + np.count_nonzero(vein))
    return None if _ARTERY_SHARE[0] < share < _ARTERY_SHARE[1] else Reason.CLASSES_LOPSIDED
