"""How well a photograph shows its vessels."""

import cv2
import numpy as np


def vessel_visibility(green: np.ndarray, inside: np.ndarray) -> float:
    """The contrast of vessel-sized detail that stands above the noise, over the root of the brightness.

    Blur and haze lower the contrast. Darkness lowers it faster than the root, which stands for photon noise.
    `green` is (H, W), 0-255, at a scale where the main vessels are 3 to 6 pixels wide.
    """
    green = green.astype(np.float32)
    inside = cv2.erode(inside.astype(np.uint8), np.ones((11, 11), np.uint8)) > 0
    if not inside.any():
        return 0.0
    detail = (cv2.GaussianBlur(green, (0, 0), 0.8) - cv2.GaussianBlur(green, (0, 0), 1.6))[inside]
    typical, strong = np.percentile(np.abs(detail), (50, 97))
    noise = 3.217 * typical  # what the 97th percentile would be if the detail were all Gaussian noise
    return float(np.sqrt(max(strong**2 - noise**2, 0) / (green[inside].mean() + 16)))


def tree_coverage(vessels: np.ndarray, inside: np.ndarray, span: float) -> float:
    """The share of the region `inside` that lies near a long vessel. Both are (H, W) masks, with `span` in pixels.

    Exudates, dust and noise have contrast too, but only a picture that shows its vessels has them all over.
    """
    _, pieces, stats, _ = cv2.connectedComponentsWithStats(vessels.astype(np.uint8))
    is_long = np.hypot(stats[:, cv2.CC_STAT_WIDTH], stats[:, cv2.CC_STAT_HEIGHT]) > 0.1 * span
    is_long[0] = False
    distance = cv2.distanceTransform(
        (~is_long.take(pieces.astype(np.intp))).view(np.uint8), cv2.DIST_L2, cv2.DIST_MASK_PRECISE
    )
    return float(np.mean(distance[inside > 0] < 0.06 * span)) if inside.any() else 0.0
