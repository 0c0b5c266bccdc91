"""The page that says what an adaptation did."""

import base64
import io
from collections import defaultdict
from pathlib import Path

import numpy as np
from PIL import Image

from monai_uda.data import MaskFormat, write_atomically
from monai_uda.data.table import readable
from monai_uda.inferers import Eye
from monai_uda.report.pictures import entropy_layer, mask_layers, overlay, retina_picture
from monai_uda.report.rendering import render
from monai_uda.transforms.crop import thumbnail

_SIDE = 700
_SHOWN = 4
_CDR = "Vertical CDR"


class AdaptationPage:
    """Collects the guard's images one at a time, and shows those whose masks changed most."""

    def __init__(self, mask_format: MaskFormat, anatomy: str) -> None:
        self.mask_format, self.anatomy = mask_format, anatomy
        self.measures: dict[str, list[tuple[float, float]]] = defaultdict(list)
        self.examples: list[dict] = []

    def add(self, name: str, photograph: np.ndarray, eyes: list[Eye], measures: dict[str, tuple[float, float]]) -> None:
        for measure, pair in measures.items():
            self.measures[measure].append(pair)
        before, after = (eye.segmentations[self.mask_format.name].classes for eye in eyes)
        change = np.count_nonzero(before != after) / (np.count_nonzero(before) + 1)
        if len(self.examples) < _SHOWN or change > self.examples[-1]["change"]:
            example = {"name": readable(name), "change": change, "pictures": self._pictures(photograph, eyes)}
            self.examples = sorted([*self.examples, example], key=lambda shown: -shown["change"])[:_SHOWN]

    def write(self, path: Path, findings: dict, images: int) -> None:
        groups = {name: np.array(pairs) for name, pairs in self.measures.items()}
        if _CDR in groups:
            by_size = groups[_CDR][np.argsort(groups[_CDR].mean(1))]
            groups[f"{_CDR}, the quarter with the largest cups"] = by_size[-max(len(by_size) // 4, 1) :]
        shifts = [
            {"name": name, "images": len(pairs), "means": pairs.mean(0), "largest": max(np.diff(pairs)[:, 0], key=abs)}
            for name, pairs in groups.items()
        ]
        values = {"images": images, "shifts": shifts, "examples": self.examples, "anatomy": self.anatomy}
        with write_atomically(path) as partial:
            partial.write_text(render("adaptation.html", **findings, **values), encoding="utf-8")

    def _pictures(self, photograph: np.ndarray, eyes: list[Eye]) -> dict[str, str]:
        """Of the part that the network saw, which for a disc is a small part of the photograph."""
        answers = [eye.segmentations[self.mask_format.name] for eye in eyes]
        box = answers[0].crop.box
        picture = retina_picture(photograph[box], eyes[0].masks["valid_region"].view(np.uint8)[None][box], _SIDE)
        if max(picture.shape) < _SIDE / 2:
            picture = thumbnail(picture.transpose(2, 0, 1), _SIDE // 2)
        pictures = {}
        for moment, answer in zip(("before", "after"), answers, strict=True):
            layers = mask_layers(answer.classes[None][box], self.mask_format, picture.shape)
            pictures[f"Mask {moment}"] = overlay(picture, layers.values())
        for moment, answer in zip(("before", "after"), answers, strict=True):
            entropy = entropy_layer(answer.probabilities[box], picture.shape)
            pictures[f"Entropy {moment}"] = overlay(picture // 4, [entropy])
        return {caption: _embedded(image) for caption, image in pictures.items()}


def _embedded(image: Image.Image) -> str:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
