"""The one mask writer. A mask carries a checksum of its pixels, which shows whether a person has edited it since."""

import zlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import cv2
import nibabel
import numpy as np
from PIL import Image

from monai_uda.data.atomic import write_atomically
from monai_uda.data.file_kinds import is_nifti
from monai_uda.data.nifti import on_grid_of, read_nifti
from monai_uda.data.png import write_png

_CHECKSUM = "monai-uda checksum"


@dataclass(frozen=True)
class MaskFormat:
    """How a task's class map is saved and shown.

    Args:
        name: of its folder.
        values: the grey value, or the RGB, of each class.
        regions: each one's name, and its RGB in an overlay.
        outlined: draw the regions' outlines, and do not fill them.
        overlap: for two regions that may cross, the name of class 3, which is in both. Otherwise regions are nested:
            region k is the classes above k, as a disc holds its cup.
    """

    name: str
    values: Sequence[Any]
    regions: Mapping[str, Sequence[int]] = field(default_factory=dict)
    outlined: bool = False
    overlap: str | None = None

    @property
    def column(self) -> str:
        return f"{self.name}_mask"

    @property
    def class_names(self) -> list[str]:
        """Of each class from 1 up."""
        return [*self.regions, *filter(None, [self.overlap])]

    @property
    def coloured(self) -> bool:
        return np.ndim(self.values) == 2

    def split(self, classes: np.ndarray) -> dict[str, np.ndarray]:
        """Each region of an (H, W) class map, as a boolean mask. A lone region's shares the map's memory."""
        classes = classes.astype(np.uint8, copy=False)
        if len(self.values) == 2:
            return dict.fromkeys(self.regions, classes.view(bool))
        left, top, width, height = cv2.boundingRect(classes)
        box = np.s_[top : top + height, left : left + width]  # the zeros around it are never touched, and cost nothing
        masks = {name: np.zeros(classes.shape, bool) for name in self.regions}
        for k, mask in enumerate(masks.values()):
            mask[box] = (classes[box] & 1 << k) > 0 if self.overlap else classes[box] > k
        return masks

    def as_label(self, classes: np.ndarray) -> np.ndarray:
        """A class map's regions as the label readers give them, (regions, H, W)."""
        return np.stack([*self.split(classes).values()]).view(np.int8)

    def join(self, regions: np.ndarray) -> np.ndarray:
        """The class map of boolean (regions, H, W) masks."""
        return (regions[0] + 2 * regions[1] if self.overlap else regions.sum(0)).astype(np.uint8)

    def encode(self, classes: np.ndarray) -> np.ndarray:
        """The pixels that are saved: (H, W) grey, or (H, W, 3)."""
        table = np.zeros((256, 1, 3 if self.coloured else 1), np.uint8)
        table[: len(self.values)] = np.reshape(self.values, (len(self.values), 1, -1))
        return cv2.applyColorMap(classes, table) if self.coloured else cv2.LUT(classes, table)

    def encode_volume(self, classes: np.ndarray) -> np.ndarray:
        """For NIfTI, whose viewers take a label map and no colours."""
        return classes if self.coloured else self.encode(classes)


VALID_REGION = MaskFormat("valid_region", (0, 255), {"valid_region": (255, 255, 255)}, outlined=True)


def write_mask(mask: np.ndarray, path: Path, like: Path | None = None) -> None:
    """As PNG or, if `path` says so, as NIfTI on the grid of the photograph `like`."""
    if like and is_nifti(path):
        volume = on_grid_of(like, mask)
        volume.header["descrip"] = _checksum(mask)
        with write_atomically(path) as partial:
            nibabel.save(volume, partial)
    else:
        write_png(mask, path, {b"tEXt": f"{_CHECKSUM}\0{_checksum(mask)}".encode()})


def is_edited(path: Path) -> bool:
    """Whether there is a file at `path` that is not exactly as `write_mask` left it."""
    try:
        if is_nifti(path):
            header: Any = nibabel.load(path).header
            return header["descrip"].item().decode() != _checksum(read_nifti(path))
        with Image.open(path) as mask:
            return mask.mode not in ("L", "RGB") or mask.info.get(_CHECKSUM) != _checksum(np.asarray(mask))
    except Exception:  # missing, or no longer anything that we could have written
        return path.exists()


def _checksum(mask: np.ndarray) -> str:
    return f"{'L' if mask.ndim == 2 else 'RGB'} {mask.shape[1]} {zlib.crc32(np.ascontiguousarray(mask).data):08x}"
