"""The page that says what an adaptation did."""

import base64
import io
import shlex
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from monai_uda.data.table import readable
from monai_uda.inferers import Eye
from monai_uda.report.pictures import entropy_layer, mask_layers, overlay, retina_picture
from monai_uda.report.rendering import render_to
from monai_uda.transforms.crop import shrink, thumbnail

_SIDE = 700
_SHOWN = 3
_CDR = "Vertical CDR"


class Comparison:
    """Collects images before and after, one at a time, and keeps pictures of those whose masks changed most."""

    def __init__(self) -> None:
        self.measures: dict[str, list[tuple[float, float]]] = defaultdict(list)
        self.examples: list[dict] = []

    def add(self, name: str, photograph: np.ndarray, eyes: Sequence[Eye], measures: Sequence[dict]) -> None:
        for measure in measures[0]:
            if None not in (pair := (measures[0][measure], measures[1][measure])):
                self.measures[measure].append(pair)
        before, after = (answer.classes for eye in eyes for answer in eye.segmentations.values())
        change = np.count_nonzero(before != after) / (np.count_nonzero(before) + 1)
        if len(self.examples) < _SHOWN or change > self.examples[-1]["change"]:
            example = {"name": name, "change": change, "pictures": _pictures(photograph, eyes)}
            self.examples = sorted([*self.examples, example], key=lambda shown: -shown["change"])[:_SHOWN]

    @property
    def shifts(self) -> list[dict]:
        groups = {name: np.array(pairs) for name, pairs in self.measures.items()}
        if _CDR in groups:
            by_size = groups[_CDR][np.argsort(groups[_CDR].mean(1))]
            groups[f"{_CDR}, the quarter with the largest cups"] = by_size[-max(len(by_size) // 4, 1) :]
        return [
            {"name": name, "images": len(pairs), "means": pairs.mean(0), "largest": max(np.diff(pairs)[:, 0], key=abs)}
            for name, pairs in groups.items()
        ]


class Section(NamedTuple):
    """One model's part of the page."""

    task: Any
    verdict: Any
    comparison: Comparison


def write_adaptation_page(path: Path, folder: str, sections: Sequence[Section]) -> None:
    """`folder` is the name of the one that `segment --model` takes."""
    render_to(path, "adaptation.html", folder=shlex.quote(folder), sections=sections, readable=readable)


def _pictures(photograph: np.ndarray, eyes: Sequence[Eye]) -> dict[str, str]:
    """Of the part that the network saw, which for a disc is a small part of the photograph."""
    answers = [answer for eye in eyes for answer in eye.segmentations.values()]
    box = answers[0].crop.box
    picture = retina_picture(photograph[box], eyes[0].masks["valid_region"].view(np.uint8)[None][box], _SIDE)
    if max(picture.shape) < _SIDE / 2:
        picture = thumbnail(picture.transpose(2, 0, 1), _SIDE // 2)
    pictures = {}
    for moment, answer in zip(("before", "after"), answers, strict=True):
        layers = mask_layers(answer.mask_format.split(answer.classes[None][box][0]), answer.mask_format, picture.shape)
        pictures[f"Mask {moment}"] = overlay(picture, layers.values())
    for moment, answer in zip(("before", "after"), answers, strict=True):
        entropy = entropy_layer(shrink(plane, picture.shape) for plane in answer.levels(answer.classes.shape)[box])
        pictures[f"Entropy {moment}"] = overlay(picture // 4, [entropy])
    return {caption: _embedded(image) for caption, image in pictures.items()}


def _embedded(image: Image.Image) -> str:
    file = io.BytesIO()
    image.save(file, "JPEG", quality=85)
    return f"data:image/jpeg;base64,{base64.b64encode(file.getvalue()).decode()}"
