"""A study's corrected masks, as labelled samples."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path, PurePosixPath

import cv2
import numpy as np

from monai_uda.data import MaskFormat
from monai_uda.data.green_copy import read_green_copy
from monai_uda.data.layouts import Sample, split_frames
from monai_uda.results.identity import content_of, file_id
from monai_uda.results.records import Record
from monai_uda.results.study import Study
from monai_uda.transforms.crop import resize

logger = logging.getLogger(__name__)


def list_corrections(folder: Path, mask_format: MaskFormat, photographs: Sequence[Sample], most: int) -> list[Sample]:
    """The last `most` corrections of one mask, one for each photograph, but for empty or excluded ones.

    Each has its regions as its `label`. A study knows no photograph's path, so the `image` is found by its content
    among the files in `photographs`. Failing that, it is the study's own copy.
    """
    candidates = defaultdict(list)
    for sample in photographs:
        for key in (file_id(sample["image"]), PurePosixPath(sample["name"]).name):
            candidates[key].append(sample)
    found: dict[str, Sample] = {}
    with Study.locked(folder) as study:
        for record in reversed([record for record in study if _may_be_corrected(record, folder)]):
            assert record.eye
            if len(found) == most or record.photograph in found:
                continue
            if (classes := record.eye.correction(folder, mask_format)) is not None and classes.any():
                likely = candidates[record.source.file_id] + candidates[PurePosixPath(record.name).name]
                same = [sample for sample in split_frames(likely) if content_of(sample) == record.source.content]
                sample = same[0] if same else {"image": _own_copy(study, record), "name": record.name}
                found[record.photograph] = sample | {"label": mask_format.as_label(classes), "set": str(folder)}
    if copies := sum(isinstance(sample["image"], np.ndarray) for sample in found.values()):
        logger.warning("Using the study's own copies of %d photographs: give their folder as --target", copies)
    return [*found.values()]


def _may_be_corrected(record: Record, folder: Path) -> bool:
    if not record.eye or record.unfinished or record.decision.decision == "excluded":
        return False
    return bool(record.row.get("corrected")) or record.eye.was_touched(folder)


def _own_copy(study: Study, record: Record) -> np.ndarray:
    """The report's picture at full size, with the detail of the green copy."""
    assert record.eye
    files, shape = study.files_of(record.stem), tuple(record.eye.shape)
    picture = resize(files.read_photograph(), shape)
    green = read_green_copy(files.read_green_copy(), shape)
    if green is not None and not record.eye.findings.bright_vessels:
        picture[..., 1] = cv2.convertScaleAbs(green, alpha=float(picture[..., 1].mean() / max(green.mean(), 1)))
    return picture.transpose(2, 0, 1)
