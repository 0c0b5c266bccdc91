"""Made-up surroundings of a photograph: pages, captions, viewers and rooms. Pictures are (h, w, 3), 0-255."""

import string
from collections.abc import Sequence

import cv2
import numpy as np

from monai_uda.transforms.augment import log_uniform, smooth_noise
from training.synthesis import Random

_LETTERS = list(string.ascii_letters + string.digits + " :./-" * 4)


class Frames:
    """Sets a photograph among other things. `backgrounds` are pictures with no retina in them."""

    def __init__(self, backgrounds: Sequence[np.ndarray]) -> None:
        self.backgrounds = backgrounds

    def __call__(
        self, random: Random, photograph: np.ndarray, retina: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray, float]:
        """The framed picture, no longer than the photograph was, its retina, and the photograph's zoom."""
        side = max(retina.shape)
        shape = (round(side * random.uniform(0.55, 1)), side)[:: random.choice([1, 1, -1])]
        copies = 2 if random.random_sample() < 0.12 else 1
        zoom = min(shape[0] / retina.shape[0], shape[1] / copies / retina.shape[1])
        zoom *= (
            random.uniform(0.8, 1) if copies == 2 or random.random_sample() < 0.5 else log_uniform(random, 0.22, 0.8)
        )
        size = max(int(retina.shape[1] * zoom), 8), max(int(retina.shape[0] * zoom), 8)
        photograph = cv2.resize(photograph, size, interpolation=cv2.INTER_AREA)
        retina = cv2.resize(retina, size, interpolation=cv2.INTER_NEAREST if retina.min() < 0 else cv2.INTER_AREA)
        opacity = np.abs(retina)[..., None] if random.random_sample() < 0.3 else np.float32(1)
        page, label = self._page(random, shape), np.zeros(shape, np.float32)
        for copy in range(copies):
            top = random.choice([0, shape[0] - size[1], *random.randint(shape[0] - size[1] + 1, size=2)])
            left = copy * (shape[1] // 2) + random.randint(max(shape[1] // copies - size[0], 0) + 1)
            box = np.s_[top : top + size[1], left : left + size[0]]
            page[box] += opacity * (photograph - page[box])
            label[box] = retina
        return page, label, zoom

    def background(self, random: Random, shape: Sequence[int]) -> np.ndarray:
        picture = self.backgrounds[random.randint(len(self.backgrounds))]
        top, left = (random.randint(length // 3) for length in picture.shape[:2])
        return cv2.resize(picture[top:, left:], (shape[1], shape[0]), interpolation=cv2.INTER_AREA).astype(np.float32)

    def _page(self, random: Random, shape: Sequence[int]) -> np.ndarray:
        if random.random_sample() < 0.25:
            return self.background(random, shape) * np.float32(log_uniform(random, 0.2, 1))
        page = np.full((*shape, 3), _paint(random), np.float32)
        for _ in range(random.choice([0, 0, 1, 2, 5])):
            height, width = (round(length * log_uniform(random, 0.04, 1)) for length in shape)
            top, left = random.randint(shape[0] - height + 1), random.randint(shape[1] - width + 1)
            kind, panel = random.random_sample(), page[top : top + height, left : left + width]
            if kind < 0.6:
                panel[:] = _paint(random)
            else:
                panel[:] = self.background(random, panel.shape) if kind < 0.8 else _cross_section(random, panel.shape)
        return write_text(random, page, random.choice([0, 4, 12, 30]))


def write_text(random: Random, picture: np.ndarray, lines: int) -> np.ndarray:
    ink = np.zeros(picture.shape[:2], np.uint8)
    size = log_uniform(random, 0.15, 0.6)
    for _ in range(lines):
        words = "".join(random.choice(_LETTERS, random.randint(4, 30)))
        corner = random.randint(-20, picture.shape[1]), random.randint(picture.shape[0])
        cv2.putText(ink, words, corner, cv2.FONT_HERSHEY_SIMPLEX, size, (255,), 1, cv2.LINE_AA)
    colour = _paint(random) if random.random_sample() < 0.3 else np.float32(255 * (np.median(picture[::8, ::8]) < 128))
    return picture + ink[..., None] / np.float32(255) * (colour - picture)


def _paint(random: Random) -> np.ndarray:
    level = random.choice([0, 255, 255, random.uniform(5, 50), random.uniform(50, 250), random.uniform(50, 250)])
    return np.clip(level + random.normal(0, random.choice([0, 0, 6, 60]), 3), 0, 255).astype(np.float32)


def _cross_section(random: Random, shape: Sequence[int]) -> np.ndarray:
    """Speckled, wavy layers, like the tomogram that a report prints beside the photograph."""
    depth = np.linspace(-3, 3, shape[0])[:, None] + 0.3 * smooth_noise(random, [1, shape[1]], shape[1] / 4)
    layers = 15 + 130 * np.exp(-(depth**4)) * (1 + 0.5 * np.sin(depth * random.uniform(6, 14)))
    return np.clip(layers * (1 + 0.2 * smooth_noise(random, shape[:2], 1)), 0, 255)[..., None]
