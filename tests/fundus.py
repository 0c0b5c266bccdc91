"""Test photographs, all made from scikit-image's CC0 retina."""

import csv
import subprocess
import sys
from functools import cache
from pathlib import Path

import numpy as np
import skimage.data
from PIL import Image

REFERENCE = Path(__file__).parent.resolve() / "reference"
"""Masks of `retina()`, model-labelled by release 0.1.0. They are frozen, so they do not follow today's models."""
TINY = {"epochs": 2, "epoch_length": 2, "batch_size": 2}


@cache
def retina():
    """640 rows by 700 columns."""
    return np.asarray(Image.fromarray(skimage.data.retina()).resize((700, 700), Image.Resampling.LANCZOS))[30:670]


def save(pixels, path, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    (pixels if isinstance(pixels, Image.Image) else Image.fromarray(np.ascontiguousarray(pixels))).save(path, **options)
    return path


def load(path):
    return np.asarray(Image.open(path))


def write_set(folder, mask_path, count=3):
    """Mirror images of the retina, each with the same mirror image of a mask."""
    for index, flip in enumerate([np.asarray, np.fliplr, np.flipud][:count]):
        save(flip(retina()), folder / "images" / f"patient{index}.png")
        save(flip(load(mask_path)), folder / "labels" / f"patient{index}.png")
    return folder


def dice(first, second):
    first, second = np.asarray(first, bool), np.asarray(second, bool)
    return 2 * (first & second).sum() / (first.sum() + second.sum())


def disc_label(size=120, disc=40, cup=20, values=(255, 128, 0), cup_shift=0):
    rows, columns = np.indices((size, size)) - size // 2
    classes = (np.hypot(rows, columns) < disc).astype(int) + (np.hypot(rows - cup_shift, columns) < cup)
    return np.uint8(values)[classes]


def read_table(path):
    with path.open(encoding="utf-8-sig", newline="") as file:
        return list(csv.DictReader(file))


def python(*arguments, **options):
    return subprocess.run([sys.executable, *map(str, arguments)], capture_output=True, text=True, **options)
