"""Writing what `segment` found: each image's files, `results.csv` and `report.html`."""

from pathlib import Path
from typing import Any

import numpy as np
from ignite.engine import Events

from monai_uda.data.layouts import MARKER, Sample
from monai_uda.data.masks import VALID_REGION
from monai_uda.engines import Outcome, Segmenter, SegmenterEvents
from monai_uda.engines.hardware import gather, rank_and_world_size
from monai_uda.errors import InputError
from monai_uda.reasons import Reason
from monai_uda.results import PAGE, TABLE, ImageFiles, Records, StoredEye, Summary, checksum, folder_names


class ResultsWriter:
    """Gives every image a row. Images that an earlier run finished are skipped, and edited masks are left alone.

    Args:
        probabilities: also save each region's probabilities, as 0-255.
    """

    def __init__(self, output_dir: str | Path, probabilities: bool = False) -> None:
        self.output, self.probabilities = Path(output_dir), probabilities

    def attach(self, engine: Segmenter) -> None:
        self.formats = [pipeline.mask_format for pipeline in engine.pipelines]
        self.records = Records(self.output, [pipeline.fingerprint for pipeline in engine.pipelines])
        engine.add_event_handler(SegmenterEvents.PLANNING, self._plan)
        engine.add_event_handler(Events.ITERATION_COMPLETED, lambda: self._write(engine.state.output))
        engine.add_event_handler(SegmenterEvents.SUMMING_UP, self._sum_up)

    def _plan(self, engine: Segmenter) -> None:
        self._claim(engine.samples)
        engine.pending = [sample for sample in engine.pending if not self.records.is_done(sample)]

    def _sum_up(self, engine: Segmenter) -> None:
        gather([])  # every process has written its records
        summary = Summary(self.output, self.formats, {s["stem"]: s.get("columns", {}) for s in engine.samples})
        engine.summary = gather(summary.write() if rank_and_world_size()[0] == 0 else [])

    def _claim(self, samples: list[Sample]) -> None:
        """Mark the folders as ours, unless that would put somebody's files or privacy at risk."""
        folders = [self.output / name for name in folder_names(self.formats, self.probabilities)]
        strangers = [] if self.records.folder.exists() else [self.output / TABLE, self.output / PAGE]
        strangers += [folder for folder in folders if any(folder.glob("*")) and not (folder / MARKER).exists()]
        if taken := next(filter(Path.exists, strangers), None):
            raise InputError("is not from an earlier run, and could be overwritten: choose another folder", taken)
        resolved = {folder.resolve() for folder in folders}
        if inside := next((s for s in samples if not resolved.isdisjoint(s["image"].resolve().parents)), None):
            raise InputError("is among the results, and could be overwritten: choose another folder", inside["image"])
        real_names, pseudonymised = self.records.folder / "real-names", samples[0].get("pseudonymised")
        if pseudonymised and real_names.exists():
            raise InputError("holds results under the files' real names: use a new folder for pseudonyms", self.output)
        try:
            for folder in [self.records.folder, *folders]:
                folder.mkdir(parents=True, exist_ok=True)
                (folder / MARKER).touch()
            if not pseudonymised:
                real_names.touch()
        except OSError as error:
            raise InputError(f"cannot be written to ({error.strerror})", self.output) from error

    def _write(self, outcome: Any) -> None:
        assert isinstance(outcome, Outcome)
        sample = outcome.sample
        if error := outcome.error:
            status = error.reason if error.path == sample["image"] else f"valid-region mask: {error.reason}"
            return self.records.save(sample, {"image": sample["name"], "status": status, "review": ""}, [])
        assert outcome.photograph is not None and outcome.eye
        files, eye = ImageFiles(self.output, sample["stem"]), outcome.eye
        valid, answers = eye.masks["valid_region"].view(np.uint8), eye.segmentations.values()
        masks = [*((answer.mask_format, answer.classes) for answer in answers), (VALID_REGION, valid)]
        mask_files = files.write_masks(masks, sample["image"])
        shape = files.write_photograph(outcome.photograph, valid, eye.findings.span)
        probabilities = {
            region: plane
            for answer in answers
            for region, plane in zip(answer.mask_format.regions, answer.probabilities, strict=True)
        }
        files.write_uncertainty(probabilities, shape)
        if self.probabilities:
            files.write_probabilities(probabilities)
        drawn_on = photograph = checksum(outcome.photograph.transpose(1, 2, 0))
        if files.kept_edits and (earlier := (self.records.find(sample["stem"]) or {}).get("eye")):
            drawn_on = earlier["drawn_on"]
        stored = StoredEye(
            name=sample["name"],
            shape=valid.shape,
            findings=eye.findings.with_reasons(Reason.DRAWN_ON_ANOTHER if drawn_on != photograph else None),
            columns=dict(files.columns),
            mask_files=mask_files,
            model_checksums={mask_format.name: checksum(classes) for mask_format, classes in masks},
            drawn_on=drawn_on,
        )
        row = stored.measure(files, self.formats, {mask_format.name: classes for mask_format, classes in masks})
        self.records.save(sample, row, files.files, stored.to_json())
