"""Pieces of a boolean (H, W) mask. A stray dot would otherwise stretch a disc or a cup."""

import cv2
import numpy as np


def largest_piece(mask: np.ndarray) -> np.ndarray:
    return _fill_largest(mask, convex=False)


def convex_blob(mask: np.ndarray) -> np.ndarray:
    """The convex hull of the largest piece."""
    return _fill_largest(mask, convex=True)


def _fill_largest(mask: np.ndarray, convex: bool) -> np.ndarray:
    blob = np.zeros(mask.shape, np.uint8)
    if outlines := cv2.findContours(mask.view(np.uint8), cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_SIMPLE)[0]:
        outline = max(outlines, key=cv2.contourArea)
        if convex:
            cv2.fillConvexPoly(blob, cv2.convexHull(outline), (1,))
        else:
            cv2.fillPoly(blob, [outline], (1,))
    return blob


def without_holes(mask: np.ndarray) -> np.ndarray:
    flooded = np.pad(mask.view(np.uint8), 1)
    cv2.floodFill(flooded, None, (0, 0), (2,))
    return flooded[1:-1, 1:-1] != 2


def edge_of(blob: np.ndarray) -> np.ndarray:
    """The (x, y) of each pixel on the edge of a uint8 mask that is in one piece."""
    return cv2.findContours(blob, cv2.RETR_EXTERNAL, cv2.CHAIN_APPROX_NONE)[0][0][:, 0]


def pieces_on(mask: np.ndarray, region: np.ndarray, share: float) -> np.ndarray:
    """The pieces of an (H, W) mask of 0 and 1 that have more than `share` of their pixels in `region`."""
    count, pieces = cv2.connectedComponents(mask.view(np.uint8))
    marked = np.flatnonzero(mask.view(bool))
    owners = pieces.ravel()[marked].astype(np.intp)
    chosen = np.bincount(owners, region.ravel()[marked], count) > share * np.bincount(owners, minlength=count)
    kept = np.zeros(mask.shape, bool)
    kept.ravel()[marked] = chosen[owners]
    return kept


def points_of(mask: np.ndarray) -> np.ndarray:
    """The (x, y) of each pixel of an (H, W) mask of 0 and 1, row by row."""
    places = np.flatnonzero(mask.view(bool))
    rows = places // mask.shape[1]
    return np.stack([places - rows * mask.shape[1], rows]).T
