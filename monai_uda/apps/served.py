"""A model as the server has it: the bundle that it started from, and the versions trained since."""

import json
from collections.abc import Callable
from pathlib import Path

import numpy as np

from monai_uda.data import copy_file, write_json, write_mask
from monai_uda.data.versions import migrate
from monai_uda.errors import InputError
from monai_uda.inferers import Pipeline
from monai_uda.measures import convex_blob
from monai_uda.shipped import MODELS, find_bundle, is_camera_folder
from monai_uda.workflows import load_pipeline

_MIGRATIONS: list[Callable[[dict], dict]] = []


class ServedModel:
    """Everything is on disk under `workspace`, since training runs in another process and the server may restart."""

    def __init__(self, model: str, workspace: Path) -> None:
        self.original = find_bundle(model).resolve()
        self.name = model if model in MODELS else self.original.name
        if is_camera_folder(self.original.parent):  # the shipped model of that name has versions of its own
            self.name = f"{self.original.parent.name}-{self.name}"
        self.folder = workspace / "models" / self.name
        self._loaded: tuple[Path, Pipeline] | None = None
        self.mask_format = self.pipeline.mask_format
        self.labels = {region: number for number, region in enumerate(self.mask_format.class_names, 1)}
        self.corrections = workspace / "corrections" / self.mask_format.name
        """A labelled set, of every correction that shows this model's regions."""

    @property
    def needed(self) -> list[str]:
        """What a correction must draw. A disc may lack its cup, but arteries alone would teach "no veins"."""
        return list(self.mask_format.regions)[: 2 if self.mask_format.overlap else 1]

    @property
    def versions(self) -> list[str]:
        """The accepted versions, oldest first. The last is served."""
        path = self.folder / "served.json"
        return migrate(json.loads(path.read_bytes()), _MIGRATIONS, path)["versions"] if path.exists() else []

    @property
    def bundle(self) -> Path:
        return self.folder / self.versions[-1] if self.versions else self.original

    @property
    def pipeline(self) -> Pipeline:
        bundle = self.bundle
        if not self._loaded or self._loaded[0] != bundle:
            self._loaded = bundle, load_pipeline(bundle)
        return self._loaded[1]

    def new_version(self) -> Path:
        numbers = [int(path.name[:4]) for path in self.folder.glob("[0-9]" * 4 + "*")]
        return self.folder / f"{max(numbers, default=0) + 1:04}"

    def serve(self, version: Path) -> None:
        self._set_versions([*self.versions, version.name])

    def roll_back(self) -> None:
        if not self.versions:
            raise InputError(f"{self.name} already has its original weights")
        self._set_versions(self.versions[:-1])

    def add_correction(self, stem: str, photograph: Path, regions: dict[str, np.ndarray]) -> bool:
        """Keep a submitted label for training, if it draws this model's regions."""
        if not regions.keys() >= set(self.needed):
            return False
        copy_file(photograph, self.corrections / "images" / f"{stem}.png")
        mask = self.mask_format.encode(self._classes(photograph, regions))
        write_mask(mask, self.corrections / "labels" / f"{stem}.png")
        return True

    def _classes(self, photograph: Path, regions: dict[str, np.ndarray]) -> np.ndarray:
        """A viewer's label map has one value for each pixel, so where vessels cross the disc, one hides the other."""
        if self.mask_format.outlined:
            own = [regions[name] for name in self.labels if name in regions]
            outer = convex_blob(np.any(own, 0))
            return outer + sum(convex_blob(inner) & outer for inner in own[1:])
        classes = np.bitwise_or.reduce(
            [np.uint8(n) * regions[name] for name, n in self.labels.items() if name in regions]
        )
        if others := [mask for name, mask in regions.items() if name not in self.labels]:
            hidden = np.any(others, 0)
            if not classes[hidden].any():
                return np.where(
                    hidden, self.pipeline({"image": photograph}).segmentations[self.mask_format.name].classes, classes
                )
        return classes

    def _set_versions(self, versions: list[str]) -> None:
        write_json(self.folder / "served.json", {"format_version": len(_MIGRATIONS) + 1, "versions": versions})
