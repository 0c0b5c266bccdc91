"""The photographs in the studies' folder: their ids, the copies that viewers get, and uploads."""

import hashlib
import os
import re
import tempfile
import time
from collections import Counter
from functools import lru_cache
from pathlib import Path

import numpy as np
import SimpleITK
from PIL import Image

from monai_uda.apps.volumes import geometry_of
from monai_uda.data import copy_file, file_hash, list_inputs, read_image, save_picture
from monai_uda.data.file_kinds import SUFFIXES, is_container, is_nifti, stem_of
from monai_uda.data.inputs import stems_like
from monai_uda.data.layouts import Sample
from monai_uda.errors import InputError
from monai_uda.results.identity import digest

_LISTING_SECONDS = 20
_SENT_WHOLE = (".png", ".jpg", ".jpeg")
"""QuPath uploads these files as they are. Of any other it can send only a rectangle."""


class Photographs:
    """An id is a path without its suffix. QuPath keeps only a file's name, so each also has an `alias` of its own."""

    def __init__(self, folder: Path, workspace: Path) -> None:
        self.folder, self.workspace = folder, workspace
        self.refresh()

    def refresh(self) -> None:
        samples = [sample for sample in list_inputs(self.folder) if not is_container(sample["image"])]
        self._by_alias = {_alias(sample): sample for sample in samples if sample["image"].exists()}
        self._by_id = {sample["stem"]: sample for sample in samples}
        self._namesakes = Counter(stem_of(sample["image"].name) for sample in samples)
        self._listed = time.monotonic()

    def ids(self) -> list[str]:
        if time.monotonic() - self._listed > _LISTING_SECONDS:
            self.refresh()
        return list(self._by_id)

    def find(self, name: str) -> Sample | None:
        """By id or by alias."""
        if name not in self._by_id and name not in self._by_alias:
            self.refresh()
        return self._by_id.get(name) or self._by_alias.get(name)

    def is_certain(self, name: str) -> bool:
        """Whether to trust a viewer that has a file of this name, sooner than ask for the file."""
        if not (sample := self.find(name)):
            return False
        sendable = sample["image"].suffix.lower() in _SENT_WHOLE
        return name in self._by_alias or "/" in name or not (sendable or self.is_shared(name))

    def is_shared(self, name: str) -> bool:
        return self._namesakes[name] > 1

    def copy_path(self, sample: Sample) -> Path:
        """What a viewer gets: 3D Slicer's own volume if there is one, and otherwise a plain PNG."""
        if (volume := self._volume_path(sample)).exists():
            return volume
        return self._png_path(sample) if geometry_of(sample["image"]) is None else sample["image"]

    def plain_copy(self, sample: Sample) -> Path:
        """Viewers disagree about rotation tags, bit depths and spacing, but not about this."""
        if not (path := self._png_path(sample)).exists():
            save_picture(Image.fromarray(read_image(sample["image"], sample.get("frame"))), path, compress_level=1)
        return path

    def add(self, name: str, upload: Path) -> str:
        """Keep an upload, unless the photograph is here already. Returns the name by which to ask for it."""
        suffix = upload.name[len(stem_of(upload.name)) :]
        if upload.suffix == ".nrrd":
            with tempfile.TemporaryDirectory() as folder:
                return self.add(name, _as_nifti(upload, Path(folder, "volume.nii.gz")))
        if not re.fullmatch(r"[^./\\:\0][^/\\:\0]*", name) or suffix.lower() not in SUFFIXES:
            raise InputError(f"cannot add {name!r}: the name is not plain, or the format is unknown")
        pixels = read_image(upload)
        self.refresh()
        if is_nifti(upload) and (sample := self.find(name)):  # Slicer goes on with its own name, whatever we answer
            if not np.array_equal(read_image(sample["image"], sample.get("frame")), pixels):
                raise InputError(f"another photograph is called {name!r}: rename the volume, and upload it again")
            copy_file(upload, self._volume_path(sample))
            return name
        if is_nifti(upload) or not (sample := self._same_file(upload, name, pixels)):
            taken = {stem_of(s["name"]).casefold() for s in self._by_id.values()}
            stem = name if is_nifti(upload) else next(s for s in stems_like(name) if s.casefold() not in taken)
            if stem.casefold() in taken:
                raise InputError(f"cannot add {name!r}: the name is taken")
            copy_file(upload, self.folder / f"{stem}{suffix}")
            self.refresh()
            sample = next(s for s in self._by_id.values() if s["name"] == stem + suffix)
        return _alias(sample) if self.is_shared(sample["stem"]) and not is_nifti(upload) else sample["stem"]

    def _same_file(self, upload: Path, name: str, pixels: np.ndarray) -> Sample | None:
        size, content = upload.stat().st_size, digest(pixels)
        for sample in self._by_alias.values():
            alike = (
                stem_of(sample["image"].name) in (name, name.rpartition("-")[0])
                or sample["image"].stat().st_size == size
            )
            if alike and digest_of(sample) == content:
                return sample
        return None

    def _png_path(self, sample: Sample) -> Path:
        return self.workspace / "cache" / f"{_alias(sample)}.png"

    def _volume_path(self, sample: Sample) -> Path:
        return self.workspace / "volumes" / f"{_alias(sample)}.nii.gz"


def hash_of(sample: Sample) -> str:
    return _hash(sample["image"], _alias(sample))


def digest_of(sample: Sample) -> str:
    return _digest(sample["image"], sample.get("frame"), _alias(sample))


def _alias(sample: Sample) -> str:
    """It changes with the file, and has no dot, where QuPath might cut it."""
    stat = sample["image"].stat()
    version = hashlib.sha256(os.fsencode(f"{sample['name']} {stat.st_size} {stat.st_mtime_ns}")).hexdigest()[:12]
    return f"{Path(sample['stem']).name[:50].replace('.', '_')}-{version}"


@lru_cache(maxsize=100_000)
def _hash(path: Path, alias: str) -> str:
    return file_hash(path)


@lru_cache(maxsize=100_000)
def _digest(path: Path, frame: int | None, alias: str) -> str:
    try:
        return digest(read_image(path, frame))
    except InputError:
        return ""


def _as_nifti(volume: Path, path: Path) -> Path:
    try:
        SimpleITK.WriteImage(SimpleITK.ReadImage(str(volume)), str(path))
    except RuntimeError as error:
        raise InputError("the uploaded volume is corrupt") from error
    return path
