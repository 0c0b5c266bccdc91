"""Putting what the models found into a study, beside what other models and people have put there."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from monai_uda import __version__
from monai_uda.data import file_hash
from monai_uda.data.green_copy import make_green_copy
from monai_uda.data.header import overriding_cells
from monai_uda.data.layouts import Sample
from monai_uda.data.masks import VALID_REGION
from monai_uda.inferers import Eye, Pipeline
from monai_uda.measures.columns import MEASURES_VERSION
from monai_uda.results.identity import checksum, content_of, digest
from monai_uda.results.image_files import ImageFiles
from monai_uda.results.records import Record
from monai_uda.results.stored_eye import StoredEye
from monai_uda.results.study import Study


@dataclass
class Run:
    """One command's models, at work on a study."""

    study: Study
    pipelines: Sequence[Pipeline]
    probabilities: bool = False

    def is_done(self, record: Record, sample: Sample) -> bool:
        if not record.eye or record.unfinished or not all((self.study.folder / f).is_file() for f in record.files):
            return False
        fingerprints = self._fingerprints(record, sample)
        return all(fingerprints.items() <= record.runs.get(name, {}).items() for name in fingerprints)

    def save_failure(self, record: Record, sample: Sample, photograph: np.ndarray | None, status: str) -> None:
        """Results that the image already has stay."""
        if not record.eye:
            self._identify(record, sample, photograph)
            self.study.records.write(replace(record, row={"status": status, "review": ""}))

    def save(self, record: Record, sample: Sample, photograph: np.ndarray, eye: Eye) -> None:
        """Edited masks are left alone, and so are those of models that did not run."""
        self._identify(record, sample, photograph)
        self.study.records.write(replace(record, unfinished=True))
        fingerprints, files = self._fingerprints(record, sample), self.study.files_of(record.stem)
        others = [mask_format for mask_format in self.study.formats_of(record) if mask_format.name not in fingerprints]
        record.runs |= dict.fromkeys(fingerprints, fingerprints)

        valid = eye.masks["valid_region"].view(np.uint8)
        masks = [*((found.mask_format, found.classes) for found in eye.segmentations.values()), (VALID_REGION, valid)]
        mask_files = files.write_masks(masks, eye.masks, sample["image"])
        shape = files.write_photograph(photograph, valid, eye.findings.span)
        if record.runs.keys() & {"vessels", "artery_vein"}:
            files.write_green_copy(eye.green_copy or make_green_copy(photograph, valid, eye.findings.bright_vessels))
        self._write_probabilities(files, record, eye, shape)
        checksums, findings = {mask_format.name: checksum(classes) for mask_format, classes in masks}, eye.findings
        if earlier := record.eye:
            findings = findings.keeping(earlier.findings, [mask_format.name for mask_format in others])
            for mask_format in (other for other in others if other.name in earlier.mask_files):
                mask_files[mask_format.name] = earlier.mask_files[mask_format.name]
                checksums[mask_format.name] = earlier.model_checksums.get(mask_format.name, -1)
                files.keep(mask_format, mask_files[mask_format.name], record.files)
        for mask_format in (*self.study.formats_of(record), VALID_REGION):  # even where no model has an answer now
            for file in files.corrections(mask_format.name, but=mask_files.get(mask_format.name, [])):
                mask_files[mask_format.name] = [*mask_files.get(mask_format.name, []), file]
                files.keep(mask_format, mask_files[mask_format.name], [])
                files.fresh.pop(mask_format.name, None)

        record.eye = StoredEye(valid.shape, findings, dict(files.columns), mask_files, checksums)
        record.row = record.eye.measure(files, self.study.formats_of(record))
        files.delete(set(record.files) - set(files.files))
        self.study.records.write(replace(record, files=list(dict.fromkeys(files.files)), unfinished=False))

    def _write_probabilities(self, files: ImageFiles, record: Record, eye: Eye, shape: tuple[int, ...]) -> None:
        answers = eye.segmentations.values()
        files.write_uncertainty([plane for answer in answers for plane in answer.levels(shape)])
        if self.probabilities or any(file.startswith("probabilities/") for file in record.files):
            for answer in answers:
                files.write_probabilities(dict(zip(answer.mask_format.regions, answer.probabilities, strict=True)))

    def _identify(self, record: Record, sample: Sample, photograph: np.ndarray | None) -> None:
        record.source = record.source._replace(content=record.source.content or content_of(sample))
        if photograph is not None:
            record.photograph = digest(photograph.transpose(1, 2, 0))

    def _fingerprints(self, record: Record, sample: Sample) -> dict[str, str]:
        """For each model, a hash of everything that goes into its result."""
        valid = file_hash(sample["valid"]) if "valid" in sample else ""
        inputs = [__version__, MEASURES_VERSION, record.source.content, valid, overriding_cells(record.columns)]
        return {
            pipeline.mask_format.name: hashlib.sha256(json.dumps([*inputs, pipeline.fingerprint]).encode()).hexdigest()[
                :16
            ]
            for pipeline in self.pipelines
        }
