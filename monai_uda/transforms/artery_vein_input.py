"""What the artery and vein network takes."""

from collections.abc import Mapping, Sequence

import cv2
import numpy as np
from monai.config import KeysCollection
from monai.transforms import MapTransform

from monai_uda.data.labels import UNKNOWN
from monai_uda.errors import NotApplicable
from monai_uda.measures import ImageKind, findings_of
from monai_uda.reasons import Reason
from monai_uda.transforms.arrays import RandIntensityTransformd
from monai_uda.transforms.augment import log_uniform, smooth_noise
from monai_uda.transforms.image_kind import has_true_colours
from monai_uda.transforms.lookalikes import blend_in_red


class GreenAndRedd(MapTransform):
    """Green shows the vessels, and red how much darker a vein is. Blue is left out, as many cameras leave it empty.

    Args:
        grey: the network also knows red-free and infrared pictures, whose two channels are the same.
    """

    def __init__(self, keys: str = "image", grey: bool = False) -> None:
        super().__init__(keys)
        self.grey = grey

    def __call__(self, data: dict) -> dict:
        kind = findings_of(data).image_kind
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
        vessels = data["crop"].take_drawing(data["vessels"])
        data = data | {self.keys[0]: np.concatenate([data[self.keys[0]], 2 * vessels])}
        if not isinstance(data.get("label"), np.ndarray):
            return data
        near = np.stack([cv2.GaussianBlur(plane, (0, 0), 1) for plane in data["label"]])
        drawn = near.max(0)
        label = np.where((vessels > 0.2) & (drawn < 0.03), UNKNOWN, vessels * near / np.maximum(drawn, 0.03))
        return data | {"label": label.astype(np.float32)}


class RandRedContrastd(RandIntensityTransformd):
    """Gives the red of a green and red `image` another camera's contrast, crosstalk and grain, or overexposes it.

    Args:
        gain: the range of red's contrast.
        grey: how often both become one blend of the two, as in a red-free or an infrared picture.
    """

    channels = (2, 3)

    def __init__(
        self,
        keys: KeysCollection = "image",
        *,
        gain: Sequence[float] = (0.6, 1.5),
        grey: float = 0.0,
        allow_missing_keys: bool = False,
    ) -> None:
        super().__init__(keys, allow_missing_keys)
        self.gain, self.grey = gain, grey

    def apply(self, image: np.ndarray, data: Mapping) -> np.ndarray:
        green, red, *others = image
        if self.grey and self.R.random_sample() < self.grey:
            blend = blend_in_red(green, red, max(0, self.R.uniform(-0.3, 0.75)))
            return np.stack([blend, blend, *others])
        red = log_uniform(self.R, *self.gain) * red + self.R.uniform(-0.25, 0.35) * green
        if self.R.random_sample() < 0.3:
            red += self.R.uniform(0, 0.6) * smooth_noise(self.R, red.shape, log_uniform(self.R, 1, 16))
        if self.R.random_sample() < 0.15:
            red *= np.clip(smooth_noise(self.R, red.shape, len(red) / 2) + 0.3, 0, 1)
        return np.stack([green, red, *others])
