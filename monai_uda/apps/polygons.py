"""Masks as polygons and back, exactly. Corners lie between pixels, as in QuPath: pixel (x, y) spans x to x + 1."""

from collections.abc import Iterable

import cv2
import numpy as np
import shapely
from scipy.spatial import KDTree


def to_polygons(mask: np.ndarray) -> list[np.ndarray]:
    """An (n, 2) outline of x and y for each piece of an (H, W) mask.

    Neither QuPath's plugin nor CVAT's takes holes, and vessels close many loops. Each hole joins its outline by a cut
    of no width.
    """
    left, top, width, height = cv2.boundingRect(mask.astype(np.uint8))
    if not width:
        return []
    # OpenCV traces pixel centres. At twice the size, those round to the original pixels' corners.
    doubled = mask[top : top + height, left : left + width].astype(np.uint8).repeat(2, 0).repeat(2, 1)
    contours, hierarchy = cv2.findContours(doubled, cv2.RETR_CCOMP, cv2.CHAIN_APPROX_SIMPLE)
    rings = [(contour[:, 0] + 1) // 2 + (left, top) for contour in contours]
    rings = [ring[(ring != np.roll(ring, 1, 0)).any(1)] for ring in rings]
    parents = hierarchy[0, :, 3]
    return [
        _with_holes(rings[index], [rings[hole] for hole in np.flatnonzero(parents == index)])
        for index in np.flatnonzero(parents < 0)
    ]


def _with_holes(outline: np.ndarray, holes: list[np.ndarray]) -> np.ndarray:
    tree, cuts = KDTree(outline), []
    for hole in holes:
        distances, corners = tree.query(hole)
        start = int(np.argmin(distances))
        corner = np.asarray(corners)[start]
        cuts.append((corner, np.concatenate([np.roll(hole, -start, 0), hole[[start]], outline[[corner]]])))
    for corner, detour in sorted(cuts, key=lambda cut: -cut[0]):
        outline = np.insert(outline, corner + 1, detour, 0)
    return outline


def to_mask(polygons: Iterable[np.ndarray | shapely.Geometry], shape: tuple[int, ...]) -> np.ndarray:
    """The pixels whose centres lie inside any of the areas, or of the (n, 2) outlines."""
    mask = np.zeros(shape, bool)
    areas = [enclosed(polygon) if isinstance(polygon, np.ndarray) else polygon for polygon in polygons]
    for piece in shapely.get_parts(shapely.intersection(np.array(areas, object), shapely.box(0, 0, *shape[::-1]))):
        if not piece.area:
            continue
        (left, top), (right, bottom) = np.floor(piece.bounds[:2]).astype(int), np.ceil(piece.bounds[2:]).astype(int)
        # OpenCV fills quickly but rounds, so Shapely decides the pixels along the edges.
        rings = [(shapely.get_coordinates(ring) - (left, top)).astype(np.int32) for ring in shapely.get_rings(piece)]
        inside = cv2.fillPoly(np.zeros((bottom - top, right - left), np.uint8), rings, (1,))
        rows, columns = cv2.polylines(np.zeros_like(inside), rings, True, (1,), 4).nonzero()
        shapely.prepare(piece)
        inside[rows, columns] = shapely.contains_xy(piece, left + columns + 0.5, top + rows + 0.5)
        mask[top:bottom, left:right] |= inside.view(bool)
    return mask


def enclosed(outline: np.ndarray) -> shapely.Geometry:
    """The area inside an (n, 2) outline, which may touch or cross itself."""
    if len(outline) < 3:
        return shapely.Polygon()
    return shapely.make_valid(shapely.Polygon(outline), method="structure", keep_collapsed=False)
