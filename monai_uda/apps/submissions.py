"""Reading a label as a viewer submits it."""

from pathlib import Path

import numpy as np
import SimpleITK

from monai_uda.apps.qupath import read_annotations
from monai_uda.data import read_artery_vein_label, read_disc_cup_label
from monai_uda.data.limits import check_size
from monai_uda.data.reader import read_pixels
from monai_uda.errors import InputError
from monai_uda.measures import convex_blob

VOLUME_SUFFIXES = (".nii.gz", ".nii", ".nrrd")


def read_submission(path: Path, label_info: list[dict], shape: tuple[int, ...]) -> dict[str, np.ndarray]:
    """Each region that was drawn, by name, as a boolean mask of the photograph's `shape`."""
    if path.suffix == ".xml":
        regions = read_annotations(path, shape)
    else:
        picture = None if path.name.endswith(VOLUME_SUFFIXES) else read_pixels(path)
        values = _read_volume(path) if picture is None else picture.max(2)
        if values.shape != tuple(shape):
            found = " x ".join(map(str, values.shape[::-1]))
            raise InputError(f"the label is {found}, but its image is {shape[1]} x {shape[0]}")
        if picture is not None and _is_red_and_blue(picture):
            regions = dict(zip(("artery", "vein"), read_artery_vein_label(path) > 0, strict=True))
        else:
            regions = _named(values, label_info) if label_info else _recognised(values, path)
    return {name.casefold(): mask for name, mask in regions.items() if mask.any()}


def _is_red_and_blue(picture: np.ndarray) -> bool:
    """Whether a picture holds thin lines in both of RITE's colours."""
    red, green, blue = picture.transpose(2, 0, 1) > 127
    artery, vein = red & ~green & ~blue, blue & ~green & ~red
    return bool(artery.any() and vein.any() and not _is_solid(artery | vein))


def _is_solid(drawn: np.ndarray) -> bool:
    return bool(drawn.any() and drawn.sum() >= 0.7 * convex_blob(drawn).sum())


def _read_volume(path: Path) -> np.ndarray:
    reader = SimpleITK.ImageFileReader()
    reader.SetFileName(str(path))
    try:
        reader.ReadImageInformation()
        check_size(int(np.prod(reader.GetSize())), path)
        return SimpleITK.GetArrayFromImage(reader.Execute()).squeeze()
    except RuntimeError as error:
        raise InputError("the label is corrupt") from error


def _named(values: np.ndarray, label_info: list[dict]) -> dict[str, np.ndarray]:
    """3D Slicer numbers the segments that it exports from 1, in order, whatever gaps their `idx` has."""
    segments = sorted(label_info, key=lambda segment: segment["idx"])
    numbers = [s["idx"] for s in segments] if values.max() > len(segments) else range(1, len(segments) + 1)
    if strangers := set(np.unique(values).tolist()) - {0, *numbers}:
        raise InputError(f"the label has the value {min(strangers)}, which label_info does not name")
    return {segment["name"]: values == number for segment, number in zip(segments, numbers, strict=True)}


def _recognised(values: np.ndarray, path: Path) -> dict[str, np.ndarray]:
    """With no names, a solid blob is a disc, lines numbered 1 and 2 are arteries and veins, and the rest vessels."""
    drawn = values != np.median(values)
    if not _is_solid(drawn):
        if {1, 2} <= set(np.unique(values).tolist()) <= {0, 1, 2, 3}:
            return {"artery": np.isin(values, (1, 3)), "vein": np.isin(values, (2, 3))}
        return {"vessels": drawn}
    if path.name.endswith(VOLUME_SUFFIXES):
        return {"disc": drawn, "cup": (values == values.max()) & (values[drawn].min() < values.max())}
    disc, cup = read_disc_cup_label(path) > 0
    return {"disc": disc, "cup": cup}
