"""Trains `localiser.pt`, the network that finds the optic disc: `python -m training.localiser DATA OUT`.

It sees no Canon image, so the Zeiss to Canon benchmark stays honest.
"""

import math
from pathlib import Path

import cv2
import numpy as np
import typer
from monai.transforms import Randomizable, Transform

from monai_uda.data import list_labelled, read_disc_cup_label
from monai_uda.data.layouts import Sample
from monai_uda.losses import RegionLoss
from monai_uda.transforms import Crop, LoadFundus, RelativeBrightness
from monai_uda.transforms.augment import log_uniform
from monai_uda.transforms.localise import CLOSE_UP
from training.helper import train_helper
from training.synthesis import cut, draw_lesions, frame, other_camera, place
from training.uwf import draw_disc, list_uwf

_DIAMETER = 44


def prepare(sample: Sample) -> Sample:
    """The image and its disc, resized so that the disc is `_DIAMETER` pixels wide."""
    image = LoadFundus()(sample["image"])
    disc = draw_disc(sample, image.shape[1:]) if "disc" in sample else read_disc_cup_label(sample["label"])[0]
    factor = _DIAMETER / (2 * math.sqrt(disc.sum() / math.pi))
    crop = Crop.whole(disc.shape, (round(disc.shape[0] * factor), round(disc.shape[1] * factor)))
    return {"image": crop.take(image), "label": crop.take_drawing(disc[None])}


class Scene(Randomizable, Transform):
    """A patch at any magnification, around the disc or anywhere else, sometimes as small as a crop on its canvas."""

    def __call__(self, data: dict) -> dict:
        image, disc = data["image"], data["label"]
        zoom = log_uniform(self.R, 15, 68) / _DIAMETER
        size = np.array(image.shape[:0:-1])
        moments = cv2.moments(disc[0])
        centre = np.array([moments["m10"], moments["m01"]]) / moments["m00"]
        is_crop = size.max() < 3 * _DIAMETER
        if is_crop or self.R.random_sample() < 0.55:
            centre += self.R.uniform(-1, 1, 2) * self.R.choice([0.08, 0.4]) * CLOSE_UP / zoom
        else:
            centre = self.R.uniform(0.05, 0.95, 2) * size
        matrix = place(self.R, centre, zoom, 30, CLOSE_UP)
        image, disc = cut(image, matrix, CLOSE_UP), cut(disc, matrix, CLOSE_UP)
        if self.R.random_sample() < 0.3:
            image = image * disc + (1 - disc) * draw_lesions(self.R, image, _DIAMETER * zoom)
        picture = frame(self.R, CLOSE_UP, smallest=0.5) if self.R.random_sample() < 0.3 else 1
        return {"image": RelativeBrightness()(other_camera(self.R, image) * picture), "label": disc * picture}


def main(data: Path, output: Path, epochs: int = 40) -> None:
    palm = list_labelled(data / "PALM")
    samples = [sample | {"set": f"PALM {index % 3}"} for index, sample in enumerate(palm)]
    samples += [*list_labelled(data / "REFUGE" / "zeiss_crops"), *list_uwf(data / "UWF")]
    train_helper("localiser", samples, prepare, Scene(), RegionLoss(), epochs, output)


if __name__ == "__main__":
    typer.run(main)
