"""The ultra-widefield images with their model-labelled outlines and discs."""

import json
from pathlib import Path

import cv2
import numpy as np

from monai_uda.data.layouts import Sample


def list_uwf(folder: Path, test: bool = False) -> list[Sample]:
    """The images to train on, or those kept to test on: every third pair by name, and one with lashes."""
    labels = json.loads(Path(__file__).with_name("uwf_outlines.json").read_bytes())["images"]
    names = [name for index, name in enumerate(sorted(labels)) if (index // 2 % 3 == 1 or name == "dcp.jpg") == test]
    return [{"image": folder / name, "name": name, "set": "UWF"} | labels[name] for name in names]


def draw_outline(sample: Sample, shape: tuple[int, ...]) -> np.ndarray:
    corners = np.rint(np.array(sample["outline"]) * (shape[1], shape[0])).astype(np.int32)
    return cv2.fillPoly(np.zeros(shape[:2], np.uint8), [corners], (1,))


def draw_disc(sample: Sample, shape: tuple[int, ...]) -> np.ndarray:
    x, y, diameter = np.array(sample["disc"]) * (shape[1], shape[0], shape[1])
    rows, columns = np.indices(shape[:2]) + 0.5
    return (np.hypot(columns - x, rows - y) < diameter / 2).astype(np.uint8)
