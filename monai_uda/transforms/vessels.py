"""The vessel mask, which every later step reads."""

from collections.abc import Callable

import cv2
import numpy as np
import torch
from monai.transforms import MapTransform, Transform

from monai_uda.errors import InputError
from monai_uda.measures import connected_share, with_findings
from monai_uda.networks import UNet
from monai_uda.transforms.intensity import GreenChanneld, LocalContrastd
from monai_uda.transforms.quality import tree_quality
from monai_uda.transforms.scale import ResizeToScaled, Span
from monai_uda.transforms.survey import NOT_A_RETINA


class VesselMaskd(MapTransform):
    """Turns logits into a 0/1 mask at the photograph's size, inside the valid region, which is also `vessels`.

    Adds the `probabilities` at that size, and lowers the `quality` if little of a tree is found.
    """

    def __init__(self, keys: str = "pred", threshold: float = 0.5) -> None:
        super().__init__(keys)
        self.threshold = threshold

    def __call__(self, data: dict) -> dict:
        probabilities = data["view"].restore(torch.as_tensor(data[self.keys[0]]).float().sigmoid().cpu().numpy())
        probabilities *= data["valid_region"]
        mask, findings = (probabilities > self.threshold).view(np.uint8), data["findings"]
        data = data | {self.keys[0]: mask, "vessels": mask, "probabilities": probabilities}
        tree = tree_quality(data)
        if findings.refuse_without_vessels and not _is_a_tree(mask[0], tree, findings.span):
            raise InputError(NOT_A_RETINA)
        return with_findings(data, quality=findings.quality and min(findings.quality, tree))


def _is_a_tree(vessels: np.ndarray, coverage: float, span: float) -> bool:
    """Fur, leaves and cloth have dark lines all over too, but theirs do not join up."""
    return coverage > 0.5 and connected_share(vessels, min(span, max(cv2.boundingRect(vessels)[2:])) / 2) > 0.6


class FindVesselsd(Transform):
    """Adds `vessels` from a bundle's own copy of the vessel network, unless a vessel model has run before it.

    Args:
        working_span, wide_zoom: as for `ResizeToScaled`. Finding the disc needs only the larger vessels.
    """

    def __init__(self, network: UNet, inferer: Callable, working_span: Span, wide_zoom: float) -> None:
        self.network, self.inferer = network, inferer
        self.steps = GreenChanneld(), ResizeToScaled(working_span, wide_zoom=wide_zoom), LocalContrastd()

    def __call__(self, data: dict) -> dict:
        if "vessels" in data:
            return data
        own = {key: value for key, value in data.items() if key != "label"}
        for step in self.steps:
            own = step(own)
        logits = self.inferer(torch.as_tensor(own["image"])[None].to(self.network.head.weight), self.network)[0]
        found = VesselMaskd()(own | {"pred": logits})
        return with_findings(data, quality=found["findings"].quality) | {"vessels": found["vessels"]}
