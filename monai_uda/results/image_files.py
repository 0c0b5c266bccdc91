"""The files that one segmented photograph gets."""

from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

import cv2
import numpy as np
from PIL import Image

from monai_uda.data import MaskFormat, is_edited, write_atomically, write_mask
from monai_uda.data.file_kinds import is_nifti
from monai_uda.data.masks import VALID_REGION
from monai_uda.data.png import write_png
from monai_uda.inferers import Eye
from monai_uda.report import (
    entropy_layer,
    landmark_layer,
    mask_layers,
    overlay,
    retina_picture,
    trunk_layer,
    write_layer,
    write_picture,
)
from monai_uda.report.pictures import COLOURS
from monai_uda.results.stored_files import StoredFiles

_PIXELS_PER_SPAN = 1000
_LONGEST_PICTURE = 2000

Masks = Sequence[tuple[MaskFormat, np.ndarray]]
"""(H, W) class maps."""


def folder_names(formats: Sequence[MaskFormat], probabilities: bool) -> list[str]:
    return [*(f.name for f in (*formats, VALID_REGION)), "overlays", "report", *["probabilities"] * probabilities]


def picture_folders(formats: Sequence[MaskFormat], top_folders: Sequence[str]) -> list[str]:
    """Every folder in which an image of a study may have a file."""
    regions = [region for mask_format in formats for region in mask_format.regions]
    inside = {"report": ["photograph", "green", *layer_colours(formats)], "probabilities": regions}
    return [folder for top in top_folders for folder in [f"{top}/{name}" for name in inside.get(top, [])] or [top]]


def layer_colours(formats: Sequence[MaskFormat]) -> dict[str, Sequence[int]]:
    """The report's layers, from the lowest up."""
    regions = {name: colour for f in sorted(formats, key=_drawing_order) for name, colour in f.regions.items()}
    marks = [*["trunks"] * ({"artery", "disc"} <= regions.keys()), *["zones_and_fovea"] * ("disc" in regions)]
    return (
        regions
        | {name: COLOURS[name] for name in marks}
        | {**VALID_REGION.regions, "uncertainty": COLOURS["uncertainty"]}
    )


def _drawing_order(mask_format: MaskFormat) -> tuple[bool, bool]:
    """Arteries and veins over the vessels, and outlines over both."""
    return mask_format.outlined, mask_format.coloured


class ImageFiles(StoredFiles):
    """Writes one photograph's masks and pictures, and notes the `files` and the table's `columns` for them."""

    def __init__(self, output: Path, stem: str, folders: Sequence[str]) -> None:
        super().__init__(output, stem, folders)
        self.files: list[str] = []
        self.columns: dict[str, str] = {}
        self.fresh: dict[str, Mapping[str, np.ndarray]] = {}
        """The regions of each format whose files were all just written, which spares reading them back."""

    def keep(self, mask_format: MaskFormat, masks: Sequence[str], earlier: Collection[str]) -> None:
        """Note masks that are there already, with those of their probabilities that are among the `earlier` files."""
        self.files += masks
        self.columns[mask_format.column] = masks[0]
        for region in mask_format.regions:
            if f"probabilities/{region}/{self.stem}.png" in earlier:
                self._path(f"probabilities/{region}", ".png", column=f"{region}_probabilities")

    def write_masks(self, masks: Masks, regions: Mapping[str, np.ndarray], source: Path) -> dict[str, list[str]]:
        """Returns each format's files. One that a person has edited is left alone."""
        written = {}
        for mask_format, classes in masks:
            versions = {self._path(mask_format.name, ".png", mask_format.column): mask_format.encode(classes)}
            if is_nifti(source):
                versions[self._path(mask_format.name, ".nii.gz")] = mask_format.encode_volume(classes)
            unedited = [path for path in versions if not is_edited(path)]
            for path in unedited:
                write_mask(versions[path], path, like=source)
            if len(unedited) == len(versions):
                self.fresh[mask_format.name] = {name: regions[name] for name in mask_format.regions}
            written[mask_format.name] = self.files[-len(versions) :]
        return written

    def write_photograph(self, photograph: np.ndarray, valid: np.ndarray, span: float) -> tuple[int, ...]:
        """Returns the picture's shape."""
        side = min(round(_PIXELS_PER_SPAN * max(photograph.shape[1:]) / span), _LONGEST_PICTURE)
        picture = retina_picture(photograph, valid[None], max(side, _PIXELS_PER_SPAN))
        write_picture(Image.fromarray(picture), self._path("report/photograph", ".jpg"))
        return picture.shape

    def write_green_copy(self, copy: bytes) -> None:
        with write_atomically(self._path("report/green", ".jpg")) as partial:
            partial.write_bytes(copy)

    def write_layers(self, picture: np.ndarray, formats: Sequence[MaskFormat], eye: Eye) -> None:
        """The overlay, and the report's layers."""
        layers: dict = {}
        for mask_format in sorted(formats, key=_drawing_order):
            layers |= mask_layers(eye.masks, mask_format, picture.shape)
        shown = [layer for name, layer in layers.items() if name != "vessels" or "artery" not in layers]
        write_picture(overlay(picture, shown), self._path("overlays", ".jpg", column="overlay"))
        if "disc" in layers:
            zoom, measured = picture.shape[1] / eye.masks["disc"].shape[1], eye.measured
            layers["zones_and_fovea"] = landmark_layer(measured, picture.shape, zoom)
            layers |= {"trunks": trunk_layer(measured, picture.shape, zoom)} if "artery" in layers else {}
        for name, layer in (layers | mask_layers(eye.masks, VALID_REGION, picture.shape)).items():
            write_layer(layer, self._path(f"report/{name}", ".png"))

    def write_uncertainty(self, levels: Sequence[np.ndarray]) -> None:
        write_layer(entropy_layer(levels), self._path("report/uncertainty", ".png"))

    def write_probabilities(self, probabilities: Mapping[str, np.ndarray]) -> None:
        for region, plane in probabilities.items():
            write_png(
                cv2.convertScaleAbs(plane, alpha=255),
                self._path(f"probabilities/{region}", ".png", column=f"{region}_probabilities"),
            )

    def _path(self, folder: str, suffix: str, column: str | None = None) -> Path:
        self.files.append(f"{folder}/{self.stem}{suffix}")
        if column:
            self.columns[column] = self.files[-1]
        return self.output / self.files[-1]
