"""Telling whether a folder's pictures are from one camera."""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from monai_uda.errors import InputError
from monai_uda.measures import ImageKind

_STRAYS = 0.15
"""A smaller share of the folder, or fewer than three pictures, is left out and does not make it mixed."""
_KINDS = {ImageKind.COLOUR: "colour picture", ImageKind.GREY: "grey picture", ImageKind.ANGIOGRAM: "angiogram"}


class Camera(NamedTuple):
    """What a picture shows of the camera that took it."""

    kind: ImageKind
    wide_field: bool
    shape: tuple[int, ...]

    def __str__(self) -> str:
        name = "wide-field " * self.wide_field + _KINDS[self.kind]
        return f"{'an' if name[0] == 'a' else 'a'} {name} of {self.shape[1]} × {self.shape[0]} pixels"


def keep_one_camera(pictures: Sequence[tuple[Camera, str]], labelled: Sequence[Camera] = ()) -> list[int]:
    """The indices of the named pictures that are from the `labelled` ones' cameras, or else from the folder's one."""
    shapes = Counter(camera.shape for camera, _ in pictures)

    def alike(first: Camera, second: Camera) -> bool:
        sides = zip(sorted(first.shape), sorted(second.shape), strict=True)
        same_size = all(abs(one - other) < 0.03 * one for one, other in sides)
        cropped = min(shapes[first.shape], shapes[second.shape]) < 3  # a crop's size says nothing of its camera
        return first.kind == second.kind and (same_size or (cropped and first.wide_field == second.wide_field))

    if labelled:
        return [index for index, (camera, _) in enumerate(pictures) if any(alike(camera, one) for one in labelled)]
    groups: list[list[int]] = []
    for index in sorted(range(len(pictures)), key=lambda index: -shapes[pictures[index][0].shape]):
        group = next((group for group in groups if alike(pictures[group[0]][0], pictures[index][0])), None)
        group.append(index) if group else groups.append([index])
    groups.sort(key=len, reverse=True)
    if len(groups) > 1 and len(groups[1]) >= max(3, _STRAYS * len(pictures)):
        found = ", and ".join("{0} are like {2}, {1}".format(len(group), *pictures[group[0]]) for group in groups[:2])
        advice = "Give each its own folder, and adapt to each"
        raise InputError(f"mixes cameras, export sizes or kinds of picture. Of {len(pictures)}, {found}. {advice}")
    return sorted(groups[0]) if groups else []
