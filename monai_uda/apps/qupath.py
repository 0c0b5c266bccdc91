"""What QuPath's plugin sends, read as QuPath means it."""

import sys
from collections import defaultdict
from collections.abc import Awaitable, Callable
from functools import reduce
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import shapely
from fastapi import Request, Response

from monai_uda.apps.polygons import enclosed, to_mask
from monai_uda.errors import InputError

_LINES = ("Line", "Polyline", "Points")


def read_annotations(path: Path, shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    """Each class in an ASAP file, as a boolean mask."""
    areas = defaultdict(list)
    try:
        for annotation in ElementTree.parse(path).iter("Annotation"):
            name, kind = annotation.attrib["Name"], annotation.get("Type", "Polygon")
            points = [(float(point.attrib["X"]), float(point.attrib["Y"])) for point in annotation.iter("Coordinate")]
            areas[name].append(_area(kind, np.asarray_chkfinite(points).reshape(-1, 2)))
            if not areas[name][-1].area:
                place = f" at x {points[0][0]:g}, y {points[0][1]:g}" if points else ""
                raise InputError(
                    f"the {kind} of {name!r}{place} encloses nothing: draw it with the brush, or delete it"
                )
    except (ElementTree.ParseError, KeyError, ValueError) as error:
        raise InputError("the label is not a readable ASAP file") from error
    return {name: to_mask(drawn, shape) for name, drawn in areas.items()}


def _area(kind: str, points: np.ndarray) -> shapely.Geometry:
    if kind in _LINES or len(points) < 3:
        return shapely.Polygon()
    if kind == "Ellipse":  # the ends of its two axes
        angles = np.linspace(0, 2 * np.pi, 720)[:, None]
        middle, radii = (points.max(0) + points.min(0)) / 2, np.ptp(points, axis=0) / 2
        return enclosed(middle + radii * np.hstack([np.cos(angles), np.sin(angles)]))
    if kind == "Geometry":  # a ring inside another is a hole
        return reduce(shapely.symmetric_difference, map(enclosed, _rings(points)))
    return enclosed(points)


def _rings(points: np.ndarray) -> list[np.ndarray]:
    """Closed rings stand in a row. The plugin rounds their points, so one may pass its start before it ends."""
    end_of: dict[int, int] = {len(points): 0}
    closers: dict[tuple, list[int]] = defaultdict(list)
    for start in reversed(range(len(points))):
        same = closers[tuple(points[start])]
        if ends := [last + 1 for last in same if last >= start + 3]:
            end_of[start] = ends[-1]
        if start + 1 in end_of:  # what follows is whole rings
            same.append(start)
    if 0 not in end_of:
        raise InputError("a Geometry in the label is not made of closed rings")
    rings, start = [], 0
    while start < len(points):
        rings.append(points[start : (start := end_of[start])])
    return rings


def welcome_qupath(is_certain: Callable[[str], bool]) -> None:
    """Mend two of the plugin's requests, if this process is the server.

    Args:
        is_certain: whether a bare file name is enough to say which of the studies' photographs is meant.
    """
    if not (server := sys.modules.get("monailabel.app")):
        return
    server.app.middleware_stack = None  # under MONAI Label's own command it is built already, and is now built again

    @server.app.middleware("http")
    async def mend(request: Request, respond: Callable[[Request], Awaitable[Response]]) -> Response:
        if "content-type" not in request.headers:
            request.scope["headers"] = [*request.scope["headers"], (b"content-type", b"application/json")]
        # Told that an image is not here, the plugin sends the file, and that is known by its content.
        asks_by_name = request.method == "HEAD" and "check_sum" not in request.query_params
        if (
            asks_by_name
            and request.url.path == "/datastore/image"
            and not is_certain(request.query_params.get("image", ""))
        ):
            return Response(status_code=404)
        return await respond(request)
