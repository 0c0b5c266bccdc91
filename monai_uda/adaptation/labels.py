"""Finding one model's labels, and refusing those that would teach it something else."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from monai_uda.data import (
    MaskFormat,
    list_labelled,
    read_artery_vein_label,
    read_disc_cup_label,
    read_vessel_label,
)
from monai_uda.data.layouts import Folders, Sample, as_paths, list_unlabelled_files
from monai_uda.errors import InputError
from monai_uda.measures import convex_blob
from monai_uda.metrics import dice
from monai_uda.results import Study, list_corrections


def list_labels(
    folders: Folders | None, mask_format: MaskFormat, target: Folders | None, most: int, alone: bool
) -> list[Sample]:
    """From labelled sets and from studies. Unless the model is adapted `alone`, another model's are passed over."""
    samples = []
    for folder in as_paths(folders):
        if Study.exists(folder):
            found = list_corrections(folder, mask_format, list_unlabelled_files(target, "all"), most)
            if alone and not found:
                raise InputError(f"has no corrected mask in its folder {mask_format.name}", folder)
            samples += found
        elif (found := list_labelled(folder)) and (alone or mask_format.name in masks_in(found[0]["label"])):
            samples += found
    return samples


def masks_in(label: Path) -> tuple[str, ...]:
    """The names of the masks that a label file can teach."""
    with suppress(InputError):
        if is_one_blob(read_disc_cup_label(label)[0]):
            return ("disc_cup",)
    with suppress(InputError):
        read_artery_vein_label(label)
        return "vessels", "artery_vein"
    read_vessel_label(label)  # which says what is wrong with anything else
    return ("vessels",)


def is_one_blob(mask: np.ndarray) -> bool:
    """As a disc is, and vessels are not."""
    return bool(mask.any()) and dice(mask > 0, convex_blob(mask > 0) > 0) > 0.8
