"""The pixels of a NIfTI file, and masks on its grid."""

from pathlib import Path
from typing import Any

import nibabel
import numpy as np

from monai_uda.data.limits import check_size
from monai_uda.errors import InputError


def read_nifti(path: Path) -> np.ndarray:
    """(H, W) or (H, W, 3). The file's first axis runs across the picture, as in ITK and 3D Slicer."""
    volume: Any = nibabel.load(path)
    sides = [length for length in volume.shape if length > 1]
    if len(sides) < 2 or sorted(sides)[:-2] not in ([], [3], [4]):
        raise InputError(f"a NIfTI volume of shape {volume.shape}, not one photograph", path)
    check_size(int(np.prod(sorted(sides)[-2:])), path)
    pixels = np.asanyarray(volume.dataobj).squeeze()
    if pixels.dtype.names:
        pixels = np.stack([pixels[name] for name in "RGB"], -1)
    if pixels.ndim == 3:
        pixels = np.moveaxis(pixels, np.argmin(pixels.shape), -1)[..., :3]
    return pixels.swapaxes(0, 1)


def on_grid_of(photograph: Path, mask: np.ndarray) -> nibabel.Nifti1Image:
    """An (H, W) mask on the voxel grid of a NIfTI photograph, with its affine and nothing else of its header."""
    volume: Any = nibabel.load(photograph)
    shape = [length if length > 4 else 1 for length in volume.shape[:3]]
    return nibabel.Nifti1Image(mask.T.reshape(shape), volume.affine)
