"""Masks as 3D Slicer takes them: volumes on the grid of its photograph."""

from pathlib import Path
from typing import Any

import nibabel
import numpy as np
import SimpleITK

from monai_uda.data.file_kinds import is_nifti

_RAS_TO_LPS = np.diag([-1, -1, 1])


def geometry_of(path: Path) -> np.ndarray | None:
    """From voxels to ITK's millimetres, as (3, 4), for a NIfTI file that a viewer shows as one picture.

    SimpleITK would read a colour picture as flat, and lose its place along the third axis.
    """
    if not is_nifti(path):
        return None
    try:
        header: Any = nibabel.load(path).header
    except (nibabel.filebasedimages.ImageFileError, EOFError, OSError):
        return None  # reading its pixels says why
    shape = header.get_data_shape()
    if min(shape[:2]) < 5 or max(shape[2:4], default=1) > 1:
        return None
    millimetres = {"micron": 0.001, "meter": 1000}.get(header.get_xyzt_units()[0], 1)
    if not header["sform_code"] and not header["qform_code"]:
        return millimetres * np.diag([*header.get_zooms()[:2], 1, 1])[:3]
    return millimetres * _RAS_TO_LPS @ header.get_best_affine()[:3]


def write_volume(classes: np.ndarray, path: str, like: Path) -> None:
    """An (H, W) class map, with the spacing, origin and axes of the file that the viewer has."""
    volume = SimpleITK.GetImageFromArray(classes[None])
    if (geometry := geometry_of(like)) is not None:
        spacing = np.linalg.norm(geometry[:, :3], axis=0)
        volume.SetSpacing(spacing.tolist())
        volume.SetOrigin(geometry[:, 3].tolist())
        volume.SetDirection((geometry[:, :3] / spacing).ravel().tolist())
    SimpleITK.WriteImage(volume, path, useCompression=True, compressionLevel=1)
