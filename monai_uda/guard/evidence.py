"""Comparing a model before and after adaptation, on one image."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

import numpy as np
import torch
from torch import Tensor

from monai_uda.data import read_matching
from monai_uda.guard.anatomy import Anatomy
from monai_uda.inferers import Eye, Pipeline, average_augmented, predict_augmented
from monai_uda.metrics import dice
from monai_uda.networks import stride_of
from monai_uda.transforms import RandDegraded

_SIDE = 576
_TEACHER_AUGMENTATIONS = (((), 0.85), ((3,), 1.0), ((), 1.2), ((3,), 0.92))
_OTHER_AUGMENTATION = ((3,), 1.15)


@dataclass
class Evidence:
    """Pairs of values, before and after, by name."""

    scores: dict[str, tuple[float, float]] = field(default_factory=dict)
    measures: dict[str, tuple[float, float]] = field(default_factory=dict)


@torch.no_grad()
def compare(
    pipelines: tuple[Pipeline, Pipeline],
    sample: dict,
    anatomy: Anatomy,
    read_label: Callable[[Path], np.ndarray],
    prior: Callable | None = None,
) -> tuple[Evidence, list[Eye]]:
    """The evidence from one image, and each pipeline's reading of it.

    The reference is the original network averaged over mirrors and zooms, and corrected by any `prior`.
    """
    data = pipelines[0].prepare(sample)
    eyes = [pipeline.finish(data) for pipeline in pipelines]
    images = _middle(torch.as_tensor(data["image"])[None]).to(next(pipelines[0].network.parameters()).device)
    networks = [partial(pipeline.inferer, network=pipeline.network) for pipeline in pipelines]
    stride = stride_of(pipelines[0].network)
    averaged = (average_augmented(networks[0], images, stride, _TEACHER_AUGMENTATIONS) > 0.5).float()
    teacher = _regions(prior(images, averaged) if prior else averaged)
    scores = [_score(network, images, stride, teacher, anatomy) for network in networks]
    if "label" in sample:
        label = read_matching(read_label, sample["label"], eyes[0].masks["valid_region"].shape)
        for score, eye in zip(scores, eyes, strict=True):
            marked = [eye.masks[region] for region in pipelines[0].mask_format.regions]
            known = [(mask, region > 0) for mask, region in zip(marked, label, strict=True) if region.min() >= 0]
            score["accuracy"] = _mean_dice(*zip(*known, strict=True))
    return Evidence(_paired(*scores), _paired(*map(anatomy.measure, eyes))), eyes


def _score(network: Callable, images: Tensor, stride: int, teacher: np.ndarray, anatomy: Anatomy) -> dict[str, float]:
    plain = _regions(network(images).sigmoid())
    degrade = RandDegraded(prob=1, blur=1.0, coarsen=1.5, noise=0.3)
    degrade.set_random_state(0)
    degraded = degrade({"image": images[0].cpu().numpy()})
    relit = torch.as_tensor(degraded["image"]).to(images)[None] * (images != 0)
    others = [predict_augmented(network, images, _OTHER_AUGMENTATION, stride), network(relit).sigmoid()]
    areas = np.count_nonzero(plain[-1]), np.count_nonzero(teacher[-1])
    stability = float(np.mean([_mean_dice(plain, _regions(other)) for other in others]))
    agreement = _mean_dice(plain, teacher)
    return {
        # Self-training can always buy stability by drifting from the reference, so the two must rise together.
        "consistency": (stability + agreement) / 2,
        "stability": stability,
        "agreement": agreement,
        "anatomy": anatomy.plausibility(plain),
        "extent": (min(areas) + 1) / (max(areas) + 1),
    }


def _middle(images: Tensor) -> Tensor:
    """The middle of a large image, which keeps the guard's time the same for any camera."""
    top, left = (max(length - _SIDE, 0) // 2 for length in images.shape[2:])
    return images[..., top : top + _SIDE, left : left + _SIDE]


def _regions(probabilities: Tensor) -> np.ndarray:
    return probabilities[0].cpu().numpy() > 0.5


def _mean_dice(first: np.ndarray | tuple, second: np.ndarray | tuple) -> float:
    return float(np.mean([dice(*pair) for pair in zip(first, second, strict=True)]))


def _paired(before: dict, after: dict) -> dict[str, tuple[float, float]]:
    return {name: (before[name], after[name]) for name in before if None not in (before[name], after[name])}
