"""From the network's logits to one disc with one cup on the photograph."""

import math

import cv2
import numpy as np
import torch
from monai.transforms import MapTransform
from scipy.ndimage import map_coordinates
from scipy.special import expit

from monai_uda.measures import Disc, ImageKind, convex_blob, with_findings
from monai_uda.measures.blobs import edge_of
from monai_uda.measures.cross_check import check_disc_size, is_wide, same_disc
from monai_uda.measures.findings import Point
from monai_uda.reasons import Reason
from monai_uda.transforms.localise import disc_in

_ROUND = 0.8
_WHOLE = 0.88
"""The share of the finders' circle that must lie in the valid region. The circle is only about the disc's size."""


class DiscCupMaskd(MapTransform):
    """Turns logits into classes at the photograph's size: 0 background, 1 rim, 2 cup. Both outlines are convex.

    Adds the `probabilities` of disc and cup in the crop, and holds the outline against the landmarks and the vessels.

    Args:
        min_diameter: a disc of fewer pixels gets no ratios. At 50, one pixel of cup is already 0.02 of CDR.
        circle: where the outline is not the disc that the finders saw, or misses a dark disc's edge, draw their circle
            instead, with no cup.
        disc_size: multiplies the width of the disc and of its cup.
        cup_offset: is added to the cup's width, in disc diameters, and so to the CDR.
    """

    def __init__(
        self,
        keys: str = "pred",
        threshold: float = 0.5,
        min_diameter: float = 50,
        circle: bool = True,
        disc_size: float = 1.0,
        cup_offset: float = 0.0,
    ) -> None:
        super().__init__(keys)
        self.threshold, self.min_diameter, self.circle = threshold, min_diameter, circle
        self.disc_size, self.cup_offset = disc_size, cup_offset

    def probabilities(self, data: dict, disc_size: float, cup_offset: float) -> np.ndarray:
        """(2, h, w), in the network's crop."""
        logits = torch.as_tensor(data[self.keys[0]]).float().cpu().numpy()
        smooth = expit(np.stack([cv2.GaussianBlur(plane, (0, 0), 1.5) for plane in logits])) * data["weight"]
        if (disc_size, cup_offset) == (1, 0) or not (classes := self.classes(smooth)).any():
            return smooth
        disc = disc_in(classes > 0)
        if (classes == 2).any():
            cup = disc_in(classes == 2)
            ratio = cup.diameter / disc.diameter
            smooth[1] = _enlarged(smooth[1], cup, max(min(ratio + cup_offset, max(ratio, 0.95)) / ratio, 0.5))
        return np.stack([_enlarged(plane, disc, disc_size) for plane in smooth])

    def classes(self, probabilities: np.ndarray) -> np.ndarray:
        disc = convex_blob(probabilities[0] > self.threshold)
        return disc + (convex_blob((probabilities[1] > self.threshold) & disc.view(bool)) & disc)

    def __call__(self, data: dict) -> dict:
        probabilities = self.probabilities(data, self.disc_size, self.cup_offset)
        classes = data["crop"].restore_mask(lambda *both: self.classes(np.stack(both)), *probabilities)[0]
        data = with_findings(data, min_diameter=self.min_diameter)
        if (landmarks := data["findings"].landmarks) and landmarks.disc:
            data, classes = self._check(data, classes, landmarks.disc, landmarks.fovea)
        return data | {self.keys[0]: classes[None], "probabilities": probabilities}

    def _check(self, data: dict, classes: np.ndarray, found: Disc, fovea: Point | None) -> tuple[dict, np.ndarray]:
        region, findings, disc = data["valid_region"][0], data["findings"], (classes > 0).view(np.uint8)
        outline, circle = disc_in(disc) if disc.any() else None, _draw(found, region)
        is_clear = Reason.DISC_UNCLEAR not in findings.reasons or _follows_a_dark_edge(data, disc)
        outline = outline if outline and same_disc(outline, found) and is_clear else None
        is_cut = int(np.count_nonzero(circle)) < _WHOLE * math.pi * found.diameter**2 / 4
        if self.circle and not outline:
            classes = circle
        if _is_cut_off(disc, region, is_cut) if outline else is_cut:
            return with_findings(data, Reason.DISC_PARTLY_SEEN), classes
        reason = check_disc_size(outline, fovea, data["vessels"][0]) if outline else Reason.DISC_UNCLEAR
        wide = findings.wide_field or is_wide(region, outline or found, fovea)
        return with_findings(data, reason, wide_field=wide), classes


def _enlarged(plane: np.ndarray, about: Disc, factor: float) -> np.ndarray:
    return cv2.warpAffine(plane, cv2.getRotationMatrix2D((about.x, about.y), 0, factor), plane.shape[::-1])


def _follows_a_dark_edge(data: dict, disc: np.ndarray) -> bool:
    """Whether a grey scan is darker just inside the outline than just outside it, nearly all the way round."""
    if data["findings"].image_kind is not ImageKind.GREY or not disc.any():
        return False
    grey, drawn = np.asarray(data["image"])[1], data["crop"].take_drawing(disc[None])[0] > 0.5
    if not drawn.any():
        return False
    smooth, edge = cv2.GaussianBlur(grey, (0, 0), 2), edge_of(drawn.view(np.uint8))
    inside, outside = (
        map_coordinates(smooth, (edge.mean(0) + reach * (edge - edge.mean(0))).T[::-1], order=1, mode="nearest")
        for reach in (0.85, 1.15)
    )
    return bool(np.mean(outside - inside > 0.3 * grey.std()) > 0.7)


def _draw(disc: Disc, region: np.ndarray) -> np.ndarray:
    centre = round(disc.x), round(disc.y)
    return cv2.circle(np.zeros_like(region), centre, round(disc.diameter / 2), (1,), cv2.FILLED) & region


def _is_cut_off(disc: np.ndarray, region: np.ndarray, circle_is_cut: bool) -> bool:
    """The segmenter knows tilted discs, so it rounds the visible part of a cut one off into an oval at the edge."""
    edge = edge_of(disc)
    (shorter, longer), outward = sorted(cv2.minAreaRect(edge)[1]), edge - edge.mean(0)
    beyond = edge + 0.04 * longer * outward / (np.hypot(*outward.T)[:, None] + 1e-6)
    outside = 1 - map_coordinates(region, np.rint(beyond).T[::-1], order=0).mean()
    return bool((circle_is_cut and outside > 0.15) or (shorter < _ROUND * longer and outside > 0.05))
