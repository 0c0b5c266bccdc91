"""`results.csv` and `report.html`, from a study's records."""

import logging
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count
from pathlib import Path

from monai_uda.data import file_hash, write_atomically, write_table
from monai_uda.reasons import Reason
from monai_uda.report import write_results_page
from monai_uda.results.image_files import layer_names
from monai_uda.results.records import NOT_FINISHED, Record
from monai_uda.results.study import PAGE, TABLE, Study

_FIRST_COLUMNS = (
    "image",
    "status",
    "review",
    "vessels_mask",
    "disc_cup_mask",
    "vertical_cdr",
    "artery_vein_mask",
    "corrected",
)

logger = logging.getLogger(__name__)


@dataclass
class Rows:
    """Rows of a study's table. Each is read from its record when it is needed, so that they take no memory."""

    study: Study
    numbers: Sequence[int]
    our_columns: Sequence[str]
    duplicate_of: Mapping[int, str]
    failures: Mapping[int, str] = field(default_factory=dict)
    """Statuses that stand in for these records' rows."""

    def __iter__(self) -> Iterator[dict]:
        return (self.row_of(self.study.records.read(number)) for number in self.numbers)

    def row_of(self, record: Record) -> dict:
        failure = self.failures.get(record.number)
        row = {"image": record.name} | ({"status": failure, "review": ""} if failure else record.row)
        if original := self.duplicate_of.get(record.number):
            row |= {"review": "; ".join(filter(None, [row["review"], Reason.DUPLICATE])), "duplicate_of": original}
        return row | {f"manifest_{n}" if n in self.our_columns else n: cell for n, cell in record.columns.items()}


def summarise(study: Study) -> Rows:
    """Measure again each image whose masks have changed, and write the table and the page."""
    numbers, ours, first_name, duplicate_of = [], dict.fromkeys(_FIRST_COLUMNS), dict[str, str](), {}
    for record in study:
        _bring_up_to_date(study, record)
        numbers.append(record.number)
        ours |= dict.fromkeys(record.row)
        if record.photograph in first_name:
            duplicate_of[record.number], ours["duplicate_of"] = first_name[record.photograph], None
        elif record.photograph:
            first_name[record.photograph] = record.name
    rows = Rows(study, numbers, [*ours], duplicate_of)
    _write_table(study, rows)
    images = ((rows.row_of(record), record.stem, _layers(record)) for record in map(study.records.read, numbers))
    write_results_page(study.folder / PAGE, images, layer_names([*study.formats.values()]))
    return rows


def _bring_up_to_date(study: Study, record: Record) -> None:
    if not (eye := record.eye) or not eye.was_touched(study.folder):
        return
    if eye.has_changed(study.folder):
        files = study.files_of(record.stem)
        if record.unfinished:
            record.row, eye.measured_hashes = {"status": NOT_FINISHED, "review": ""}, []
        else:
            record.row = eye.measure(files, study.formats_of(record), fresh={})
        record.files = list(dict.fromkeys(record.files + files.files))
    study.records.write(record)


def _layers(record: Record) -> set[str]:
    return {file.split("/")[1] for file in record.files if file.startswith("report/")}


def _write_table(study: Study, rows: Rows) -> None:
    table: Path = study.folder / TABLE
    with write_atomically(table) as partial:
        write_table(partial, rows, rows.our_columns)
        if table.exists() and file_hash(table) not in study.table_hashes:  # a grader may have typed notes into it
            kept = next(path for n in count(1) if not (path := table.with_name(f"results-edited-{n}.csv")).exists())
            table.rename(kept)
            logger.warning("%s had been edited, so it is kept as %s", TABLE, kept.name)
        study.table_hashes = [file_hash(table), file_hash(partial)]  # a kill may leave either
        study.save()
