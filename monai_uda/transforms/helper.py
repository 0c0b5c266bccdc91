"""Running a bundle's small helper networks, and reading blobs off their maps."""

import math

import cv2
import numpy as np
import torch

from monai_uda.measures import Disc
from monai_uda.networks import UNet
from monai_uda.networks.runtime import accelerate, runs_in_onnx
from monai_uda.transforms.crop import Crop
from monai_uda.transforms.intensity import RelativeBrightness


@torch.no_grad()
def run_network(network: torch.nn.Module, images: np.ndarray) -> np.ndarray:
    """On a (B, C, H, W) array, in full precision."""
    batch = torch.as_tensor(images).to(next(network.parameters()))
    return (accelerate(network) if runs_in_onnx(network) else network)(batch).cpu().numpy()


def run_helper(network: UNet, pixels: np.ndarray, canvas: int) -> np.ndarray:
    """A helper network's (C, h, w) output for (h, w, 3) pixels, set in the middle of at least `canvas` of black."""
    pads = [max(canvas, -(-length // network.stride) * network.stride) - length for length in pixels.shape[:2]]
    top, left = pads[0] // 2, pads[1] // 2
    padded = np.pad(pixels.transpose(2, 0, 1), ((0, 0), (top, pads[0] - top), (left, pads[1] - left)))
    maps = run_network(network, RelativeBrightness()(padded)[None])[0]
    return maps[:, top : top + pixels.shape[0], left : left + pixels.shape[1]]


def find_blobs(probabilities: np.ndarray, crop: Crop, threshold: float) -> list[Disc]:
    """Each patch above the threshold, weightiest first. Its confidence is its soft Dice with its own surroundings."""
    count, blobs, stats, centres = cv2.connectedComponentsWithStats((probabilities > threshold).view(np.uint8))
    masses = np.bincount(blobs.ravel(), probabilities.ravel(), count)
    across, down = crop.width / crop.shape[1], crop.height / crop.shape[0]
    return [
        Disc(
            x=float(crop.left + (centres[blob, 0] + 0.5) * across - 0.5),
            y=float(crop.top + (centres[blob, 1] + 0.5) * down - 0.5),
            diameter=2 * math.sqrt(stats[blob, cv2.CC_STAT_AREA] * across * down / math.pi),
            confidence=float(2 * masses[blob] / (stats[blob, cv2.CC_STAT_AREA] + masses[blob] + masses[0])),
        )
        for blob in 1 + np.argsort(-masses[1:])
        if stats[blob, cv2.CC_STAT_AREA] >= 16
    ]
