"""Trains `survey.pt`, the network that finds the retina and its scale: `python -m training.survey DATA EXTRA OUT`."""

import math
from pathlib import Path

import cv2
import numpy as np
import skimage.data
import torch.nn.functional as F
import typer
from monai.transforms import Randomizable, Transform
from torch import Tensor, nn

from monai_uda.data import list_labelled, list_unlabelled, read_disc_cup_label
from monai_uda.data.layouts import Sample
from monai_uda.losses import RegionLoss
from monai_uda.measures.disc import DISC_SHARE
from monai_uda.transforms import FieldOfView, LoadFundus
from monai_uda.transforms.augment import log_uniform, smooth_noise
from monai_uda.transforms.survey import OPTOS_SPANS, SIDE
from monai_uda.transforms.view import thumbnail
from training.helper import train_helper
from training.synthesis import cut, draw_eyelid, draw_lesions, frame, place
from training.uwf import draw_outline, list_uwf

# scikit-image's own pictures, as things that are not a retina. Its others are kept to test on.
NOT_RETINA = "astronaut.png brick.png camera.png chelsea.png coffee.png color.png grass.png ihc.png moon.png page.png"
NOT_RETINA += " motorcycle_left.png phantom.png rocket.jpg cell.png"


def prepare(sample: Sample) -> Sample:
    """The image at twice the network's size. Its label is where the retina is, and the span in pixels."""
    image = np.ascontiguousarray(thumbnail(LoadFundus()(sample["image"]), 2 * SIDE).transpose(2, 0, 1))
    image = np.stack([cv2.GaussianBlur(plane, (0, 0), 0.6) for plane in image])
    if sample["set"] == "not retina":
        retina, span = np.zeros(image.shape[1:], np.uint8), 2.0 * SIDE
    elif "outline" in sample:
        retina, span = draw_outline(sample, image.shape[1:]), 2 * SIDE / OPTOS_SPANS
    else:
        retina = FieldOfView()(image)[0]
        span = max(cv2.boundingRect(retina)[2:])
    if sample["set"] == "disc crops":
        span = 4 * SIDE * math.sqrt(read_disc_cup_label(sample["label"])[0].mean() / math.pi) / DISC_SHARE
    return {"image": image, "label": np.stack([retina, np.full(retina.shape, span)]).astype(np.float32)}


class Scene(Randomizable, Transform):
    """A whole or cropped photograph on the network's canvas, often behind made-up lids and lashes."""

    def __call__(self, data: dict) -> dict:
        image, retina, span = data["image"], data["label"][:1], float(data["label"][1, 0, 0])
        wide, cropped = span < SIDE, self.R.random_sample() < 0.5
        if not retina.any():
            image = self._not_retina(image)
        zoom = 0.5 * (log_uniform(self.R, 1.1, 3.2) if cropped else log_uniform(self.R, 0.8 if wide else 0.6, 1.08))
        zoom = min(zoom, 0.7) if span > 3 * SIDE else zoom
        room = np.maximum(np.array(image.shape[:0:-1]) - SIDE / zoom, 24) * (0.25 if wide else 0.4)
        matrix = place(self.R, np.array(image.shape[:0:-1]) / 2 + self.R.uniform(-room, room), zoom, 12, SIDE)
        image, retina = cut(image, matrix, SIDE), cut(retina, matrix, SIDE)[0]
        if wide:  # the outlines are good to a few pixels only
            unsure = cv2.blur(retina, (5, 5))
            retina[(unsure > 0.02) & (unsure < 0.98)] = -1
        if self.R.random_sample() < 0.3:
            image = draw_lesions(self.R, image, DISC_SHARE * span * zoom * 2)
        for _ in range(self.R.choice([0, 0, 1, 2]) if wide else int(self.R.random_sample() < 0.08)):
            image, hidden = draw_eyelid(self.R, image)
            retina[hidden] = 0
        picture = frame(self.R, SIDE, smallest=1) if cropped else np.ones_like(retina)
        if not wide and not cropped and self.R.random_sample() < 0.1:
            image = np.where(image.max(0) < 12, 255, image)
        log_span = np.full_like(retina, math.log(span * zoom / SIDE))
        return {"image": image * picture, "label": np.stack([retina * picture, log_span])}

    def _not_retina(self, image: np.ndarray) -> np.ndarray:
        """The picture as it is, with its channels swapped, or replaced by noise."""
        if self.R.random_sample() < 0.15:
            noise = [smooth_noise(self.R, image.shape[1:], log_uniform(self.R, 1, 12)) for _ in range(3)]
            return np.clip(128 + 70 * np.stack(noise), 0, 255)
        return image[self.R.permutation(3)] if self.R.random_sample() < 0.4 else image


class SurveyLoss(nn.Module):
    """The segmentation loss on the retina, and the absolute error of the log span inside it."""

    def __init__(self) -> None:
        super().__init__()
        self.region = RegionLoss()

    def forward(self, output: Tensor, label: Tensor) -> Tensor:
        inside = (label[:, 0] > 0.5).float()
        error = F.smooth_l1_loss(output[:, 1], label[:, 1], reduction="none", beta=0.05)
        return self.region(output[:, :1], label[:, :1]) + (error * inside).sum() / inside.sum().clamp(min=1)


def main(data: Path, extra: Path, output: Path, epochs: int = 16) -> None:
    vessel_sets = list_unlabelled(
        [data / "DRIVE", data / "STARE", data / "CHASE_DB1", extra / "HRF-AV", extra / "FIVES"]
    )
    groups = {
        "vessel sets": vessel_sets,
        "PALM": list_unlabelled(data / "PALM")[::2],
        "disc crops": list_labelled(data / "REFUGE" / "zeiss_crops")[::3],
        "not retina": [{"image": Path(skimage.data.data_dir, name)} for name in NOT_RETINA.split()],
    } | {f"UWF {share}": list_uwf(data / "UWF") for share in range(4)}
    samples = [sample | {"set": name} for name, group in groups.items() for sample in group]
    train_helper("survey", samples, prepare, Scene(), SurveyLoss(), epochs, output)


if __name__ == "__main__":
    typer.run(main)
