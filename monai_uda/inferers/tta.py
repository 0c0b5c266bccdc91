"""Test-time augmentation: predicting an image through mirrors and zooms."""

from collections.abc import Callable, Sequence

import torch
import torch.nn.functional as F
from torch import Tensor

Augmentation = tuple[Sequence[int], float]
"""The axes to mirror, and a zoom."""

TEACHER_AUGMENTATIONS: Sequence[Augmentation] = (((), 1.0), ((3,), 0.83), ((3,), 1.17))


def predict_augmented(
    network: Callable[[Tensor], Tensor], images: Tensor, augmentation: Augmentation, stride: int
) -> Tensor:
    """Probabilities for `images` under one augmentation, put back where they belong."""
    (axes, zoom), shape = augmentation, images.shape[2:]
    zoomed = [max(1, round(length * zoom / stride)) * stride for length in shape]
    seen = F.interpolate(images.flip(tuple(axes)), zoomed, mode="bilinear")
    return F.interpolate(network(seen).sigmoid(), shape, mode="bilinear").flip(tuple(axes))


def average_augmented(network: Callable[[Tensor], Tensor], images: Tensor, stride: int) -> Tensor:
    """The mean probability over several augmentations, which is a little more accurate than any one of them."""
    return torch.stack(
        [predict_augmented(network, images, augmentation, stride) for augmentation in TEACHER_AUGMENTATIONS]
    ).mean(0)
