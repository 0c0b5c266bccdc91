"""From the network's logits to one disc with one cup on the photograph."""

import cv2
import numpy as np
import torch
from monai.transforms import MapTransform
from scipy.special import expit

from monai_uda.measures import assess_disc, convex_blob


class DiscCupMaskd(MapTransform):
    """Turns logits into classes at the photograph's size: 0 background, 1 rim, 2 cup. Both outlines are convex.

    Adds the `probabilities` of disc and cup at that size, the row's `measures`, and reasons for `review`.

    Args:
        min_diameter: a disc of fewer pixels gets no ratios. At 50, one pixel of cup is already 0.02 of CDR.
    """

    def __init__(self, keys: str = "pred", threshold: float = 0.5, min_diameter: float = 50) -> None:
        super().__init__(keys)
        self.threshold, self.min_diameter = threshold, min_diameter

    def __call__(self, data: dict) -> dict:
        logits = torch.as_tensor(data[self.keys[0]]).float().cpu().numpy()
        smooth = expit(np.stack([cv2.GaussianBlur(plane, (0, 0), 1.5) for plane in logits]))
        probabilities = data["view"].restore(smooth * (data["disc"] is not None))
        disc = convex_blob(probabilities[0] > self.threshold)
        cup = convex_blob((probabilities[1] > self.threshold) & disc.view(bool)) & disc
        measures, reason = assess_disc(disc, cup, data["valid_region"][0], self.min_diameter)
        return data | {
            self.keys[0]: (disc + cup)[None],
            "probabilities": probabilities,
            "measures": data.get("measures", {}) | measures,
            "review": [*data.get("review", ()), *filter(None, [reason])],
            "min_diameter": self.min_diameter,
        }
