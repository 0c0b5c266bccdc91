"""Finding, moving and deleting the files that an image has in a study."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from itertools import product
from pathlib import Path, PurePosixPath

import cv2
import numpy as np

from monai_uda.data import copy_file, is_edited, read_image
from monai_uda.data.masks import VALID_REGION
from monai_uda.errors import InputError
from monai_uda.report import as_saved, retina_picture

_ROUNDING = (2, 10)
"""The grey levels by which a JPEG of the same picture may differ: nearly everywhere, and anywhere."""


class StoredFiles:
    """The files called `stem` in each of a study's `folders`, by their paths inside it."""

    def __init__(self, output: Path, stem: str, folders: Sequence[str]) -> None:
        self.output, self.stem, self.folders = output, stem, folders

    def masks(self, name: str | None = None) -> list[str]:
        """Those that are on the disk, of one format or of all."""
        folders = [name] if name else [folder for folder in self.folders if "/" not in folder and folder != "overlays"]
        files = (f"{folder}/{self.stem}{suffix}" for folder in folders for suffix in (".png", ".nii.gz"))
        return [file for file in files if self.stem and (self.output / file).is_file()]

    def corrections(self, name: str | None = None, but: Collection[str] = ()) -> list[str]:
        return [file for file in self.masks(name) if file not in but and is_edited(self.output / file)]

    def renamed(self, stem: str) -> dict[str, str]:
        """Every file that it may have, and that file's name under another stem."""
        kinds = [(folder, suffix) for folder in self.folders for suffix in (".png", ".jpg", ".nii.gz") if self.stem]
        return {f"{folder}/{self.stem}{suffix}": f"{folder}/{stem}{suffix}" for folder, suffix in kinds}

    def move(self, stem: str) -> None:
        for old, new in self.renamed(stem).items():
            if (self.output / old).is_file():
                (self.output / new).parent.mkdir(parents=True, exist_ok=True)
                (self.output / old).replace(self.output / new)
        self._remove_empty_folders()

    def copy_corrections(self, stem: str) -> None:
        """To another row of the same photograph, where it has none of its own."""
        for file in self.corrections():
            if not is_edited(target := self.output / self.renamed(stem)[file]):
                copy_file(self.output / file, target)

    def delete(self, files: Collection[str] | None = None) -> None:
        """These files, or all with the folders that they leave empty."""
        for file in self.renamed("") if files is None else files:
            (self.output / file).unlink(missing_ok=True)
        if files is None:  # otherwise another worker may be about to write into one
            self._remove_empty_folders()

    def _remove_empty_folders(self) -> None:
        """Their names may be a patient's."""
        for folder, parent in product(self.folders, PurePosixPath(self.stem).parents[:-1]):
            with suppress(OSError):
                (self.output / folder / parent).rmdir()

    def read_photograph(self) -> np.ndarray:
        """The report's copy, which is all that `measure` has to draw on."""
        return read_image(self.output / "report" / "photograph" / f"{self.stem}.jpg")

    def read_green_copy(self) -> bytes:
        """Release 0.1.0 kept none, so there the report's smaller picture stands in."""
        green, photograph = (self.output / "report" / name / f"{self.stem}.jpg" for name in ("green", "photograph"))
        return (green if green.is_file() else photograph).read_bytes()

    def shows(self, photograph: np.ndarray) -> bool:
        """Whether the report's copy is of these (H, W, 3) pixels."""
        try:
            copy, valid = self.read_photograph(), read_image(self.output / VALID_REGION.name / f"{self.stem}.png")
        except InputError:
            return False
        if valid.shape != photograph.shape:
            return False
        expected = retina_picture(photograph.transpose(2, 0, 1), valid[None, ..., 0], max(copy.shape))
        first, second = (
            cv2.resize(cv2.cvtColor(picture, cv2.COLOR_RGB2GRAY), (256, 256), interpolation=cv2.INTER_AREA)
            for picture in (copy, as_saved(expected))
        )
        return bool((np.percentile(cv2.absdiff(first, second), (99.5, 100)) <= _ROUNDING).all())
