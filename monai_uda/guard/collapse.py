"""Noticing a training run that ended in nonsense without any error."""

import numpy as np
import torch

from monai_uda.data import PatchDataset
from monai_uda.metrics import dice

_PATCHES = 96


@torch.no_grad()
def find_collapse(network: torch.nn.Module, source: PatchDataset, target: PatchDataset) -> str | None:
    """Why the network looks collapsed on the target, or None. It reads no target label."""
    random, device = np.random.default_rng(0), next(network.parameters()).device
    labels, images = source.batch(_PATCHES, random)["label"], target.batch(_PATCHES, random)["image"].to(device)
    marked, mirrored = ((x > 0).cpu().numpy() for x in (network(images), network(images.flip(3)).flip(3)))
    for region, label in enumerate(labels.transpose(0, 1)):
        if not (label > 0).any():
            continue
        share, expected = marked[:, region].mean(), label[label >= 0].mean().item()
        # Wide bounds: an ultra-widefield image really holds about half the vessel of an ordinary one.
        if not expected / 5 < share < min(3 * expected, (1 + expected) / 2):
            return f"it marks {share:.1%} of the target images, where the source's labels mark {expected:.1%}"
    if (agreement := dice(marked, mirrored)) < 0.6:
        return f"its masks of the target images and of their mirror images agree with a Dice of only {agreement:.2f}"
    return None
