"""The tables, the page and the texts that sum a study up, from its records."""

import math
from functools import partial

from monai_uda.data import write_table
from monai_uda.engines.workers import Workers
from monai_uda.report import PageRow, render_to, write_results_page
from monai_uda.results.datapackage import Table, write_datapackage
from monai_uda.results.decisions import decision_row, row_id, take_decisions, write_decisions
from monai_uda.results.eyes import Eyes
from monai_uda.results.image_files import layer_colours
from monai_uda.results.records import NOT_FINISHED, Record
from monai_uda.results.rows import Rows
from monai_uda.results.study import PAGE, TABLE, Study
from monai_uda.results.tally import Tally

_FIRST_COLUMNS = (
    *("image", "status", "review", "vessels_mask", "disc_cup_mask", "vertical_cdr", "artery_vein_mask", "corrected"),
    *("decision", "decision_note", "why_blank", "measures_version"),
)


def summarise(study: Study) -> Rows:
    """Measure again each image whose masks have changed, and write all that is not one image's."""
    take_decisions(study)
    touched = [record.number for record in study if record.eye and record.eye.was_touched(study.folder)]
    workers = Workers(len(touched), on_gpu=False)
    list(workers.map(partial(_bring_up_to_date, study, workers), touched))
    numbers, ours, theirs = [], dict.fromkeys(_FIRST_COLUMNS), dict[str, None]()
    first_name, duplicate_of, decisions = dict[str, str](), {}, []
    tally, eyes = Tally(), Eyes(study)
    for record in study:
        numbers.append(record.number)
        ours |= dict.fromkeys(record.row)
        theirs |= dict.fromkeys(record.columns)
        if record.photograph in first_name:
            duplicate_of[record.number], ours["duplicate_of"] = first_name[record.photograph], None
        elif record.photograph:
            first_name[record.photograph] = record.name
        if any(record.decision):
            decisions.append(decision_row(study, record))
        tally.add(record, record.number in duplicate_of)
        eyes.add(record)
    rows = Rows(study, numbers, [*ours], [*theirs], duplicate_of, len(tally.measures_versions) > 1)
    with study.rewriting(TABLE) as path:
        tables = [Table(TABLE, rows.columns, write_table(path, rows, [column.name for column in rows.columns]))]
    tables += [*eyes.write(rows), write_decisions(study, decisions)]
    write_datapackage(study, tables)
    with study.rewriting("methods.md") as path:
        render_to(path, "methods.md", **tally.for_methods(bool(eyes.groups)))
    page_rows = (_page_row(rows, record) for record in rows.records())
    write_results_page(study.folder / PAGE, study.id, rows.columns, page_rows, layer_colours([*study.formats.values()]))
    return rows


def _bring_up_to_date(study: Study, workers: Workers, number: int) -> None:
    record = study.records.read(number)
    if not (eye := record.eye) or not eye.was_touched(study.folder):
        return
    if eye.has_changed(study.folder):
        files = study.files_of(record.stem)
        if record.unfinished:
            record.row, eye.measured_hashes = {"status": NOT_FINISHED, "review": ""}, []
        else:
            with workers.turn(math.prod(eye.shape)):
                record.row = eye.measure(files, study.formats_of(record))
        record.files = list(dict.fromkeys(record.files + files.files))
    study.records.write(record)


def _page_row(rows: Rows, record: Record) -> PageRow:
    layers = {file.split("/")[1] for file in record.files if file.startswith("report/")}
    shape = record.eye.shape if record.eye else ()
    return PageRow(rows.row_of(record), row_id(record), record.stem, layers, shape, record.decision.decided_at)
