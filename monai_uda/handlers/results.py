"""Writing what `segment` found into a study."""

from dataclasses import replace
from pathlib import Path

from monai_uda.engines import Outcome, Segmenter, SegmenterEvents
from monai_uda.engines.hardware import gather, on_first_process
from monai_uda.results import Admission, Record, Rows, Run, Study, folder_names, summarise, take_decisions
from monai_uda.results.identity import content_of


class ResultsWriter:
    """Gives every image a row in a study. Finished images are skipped, and edited masks are left alone.

    The engine's `run` then returns the rows of its own inputs.

    Args:
        probabilities: also save each region's probabilities, as 0-255.
    """

    def __init__(self, output_dir: str | Path, probabilities: bool = False) -> None:
        self.output, self.probabilities = Path(output_dir), probabilities

    def attach(self, engine: Segmenter) -> None:
        engine.add_event_handler(SegmenterEvents.PLANNING, self._plan)
        engine.add_step(self._write, lambda failure: self.failures.update(failure))
        engine.add_event_handler(SegmenterEvents.SUMMING_UP, self._sum_up)

    def _plan(self, engine: Segmenter) -> None:
        engine.pending, self.numbers = on_first_process(lambda: self._admit(engine))
        self.run, self.failures = Run(Study(self.output), engine.pipelines, self.probabilities), dict[int, str]()

    def _admit(self, engine: Segmenter) -> tuple[list[dict], list[int]]:
        """The samples that need work, each with its `record`, and the numbers of all of this command's rows."""
        formats = [pipeline.mask_format for pipeline in engine.pipelines]
        folders = folder_names(formats, self.probabilities)
        Study(self.output).check_room(folders, engine.samples)
        study = engine.held.enter_context(Study.locked(self.output, create=True))
        study.claim(formats, folders, bool(engine.samples[0].get("pseudonymised")))
        take_decisions(study)  # a file that is refused should stop the run before its work
        admission, run = Admission(study, engine.samples), Run(study, engine.pipelines)
        pending = [
            arrival.sample | {"record": record, "columns": record.columns}
            for arrival, record in zip(admission.arrivals, admission.records, strict=True)
            if not arrival.record or not run.is_done(study.records.read(record.number), arrival.sample)
        ]
        return pending, admission.numbers

    def _write(self, outcome: Outcome) -> dict[int, str]:
        """Returns its row's status if it failed."""
        sample = outcome.sample
        record: Record = self.run.study.records.find(sample["record"].number) or replace(sample["record"], runs={})
        if record.photograph and content_of(sample) != record.source.content:
            return {record.number: "its file changed during the run: run segment on it again"}
        if error := outcome.error:
            status = error.reason if error.path == sample["image"] else f"valid-region mask: {error.reason}"
            self.run.save_failure(record, sample, outcome.photograph, status)
            return {record.number: status}
        assert outcome.photograph is not None and outcome.eye
        self.run.save(record, sample, outcome.photograph, outcome.eye)
        return {}

    def _sum_up(self, engine: Segmenter) -> None:
        failures = dict(gather([*self.failures.items()]))  # every process has now written its records
        rows: Rows = on_first_process(lambda: summarise(self.run.study))
        engine.summary = replace(rows, numbers=self.numbers, failures=failures)
