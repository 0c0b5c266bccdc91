"""A grid's records as Markdown tables and a plot."""

import re
from collections.abc import Sequence
from pathlib import Path
from statistics import fmean, stdev

from monai_uda.data import write_atomically
from monai_uda.grid.plan import METRICS, Grid, Task
from monai_uda.grid.records import read_record
from monai_uda.report.plots import plot_scores

Cells = dict[tuple[str, str], list[dict]]
"""The records of each seed, by task and row."""


def write_tables(grid: Grid, output: Path) -> Path:
    """Write `NAME.md` and `NAME.png` from whichever runs have ended."""
    cells = _read_cells(grid, output)
    scores = {
        METRICS[metric]: {
            task.title: {row.name: _scores(cells[task.title, row.name], metric) for row in grid.rows}
            for task in grid.tasks
        }
        for metric in grid.metrics
    }
    plot_scores(output / f"{grid.name}.png", scores)
    parts = f"# {_text(grid.title or grid.name)}", _text(grid.note), markdown_tables(grid, output)
    with write_atomically(path := output / f"{grid.name}.md") as partial:
        page = "\n\n".join(filter(None, parts)) + f"\n\n![The same scores, with a dot for each seed]({grid.name}.png)\n"
        partial.write_text(page, encoding="utf-8")
    return path


def markdown_tables(grid: Grid, output: Path, metric: str | None = None) -> str:
    """A table of every metric for each task or, given one `metric`, one table of the tasks and their mean.

    A cell is the mean over seeds ± their standard deviation, and then any published figure in brackets.
    """
    cells = _read_cells(grid, output)
    if metric:
        return _table(grid, METRICS[metric], [(task.title, task, metric) for task in grid.tasks], cells)
    return "\n\n".join(
        _table(grid, task.title, [(METRICS[metric], task, metric) for metric in grid.metrics], cells)
        for task in grid.tasks
    )


def join_table(lines: Sequence[Sequence[object]]) -> str:
    """The first line is the heading. Cells are already Markdown."""
    heading, *body = ("| " + " | ".join(map(str, line)) + " |" for line in lines)
    return "\n".join([heading, "|---" * len(lines[0]) + "|", *body])


def _table(grid: Grid, corner: str, columns: list[tuple[str, Task, str]], cells: Cells) -> str:
    several_tasks = len({task.title for _, task, _ in columns}) > 1
    lines = [[corner, *(heading for heading, _, _ in columns), *["Mean"] * several_tasks, "Notes"]]
    for row in grid.rows:
        figures, notes = [], []
        for _, task, metric in columns:
            records, published = cells[task.title, row.name], task.published.get(row.name, {}).get(metric)
            figures.append(_cell(_scores(records, metric)) + ("" if published is None else f" [{published:.3f}]"))
            notes += [f"{task.title}: {note}" if several_tasks else note for note in _notes(records)]
        if several_tasks:
            scores = [_scores(cells[task.title, row.name], metric) for _, task, metric in columns]
            figures.append(_cell([fmean(map(fmean, scores))] if all(scores) else []))
        lines.append([row.name, *figures, "; ".join(dict.fromkeys(notes))])
    if not any(line[-1] for line in lines[1:]):
        lines = [line[:-1] for line in lines]
    return join_table([[_text(cell) for cell in line] for line in lines])


def _read_cells(grid: Grid, output: Path) -> Cells:
    absent = {"status": "not run", "metrics": {}}
    return {
        (task.title, row.name): [read_record(output, run) or absent for run in grid.cell(task, row)]
        for task in grid.tasks
        for row in grid.rows
    }


def _scores(records: list[dict], metric: str) -> list[float]:
    return [score for record in records if (score := record["metrics"].get(metric)) is not None]


def _cell(scores: list[float]) -> str:
    if not scores:
        return "–"
    return f"{fmean(scores):.3f}" + (f" ± {stdev(scores):.3f}" if len(scores) > 1 else "")


def _notes(records: list[dict]) -> list[str]:
    """Whatever a reader should know before trusting the line. A collapsed run's scores are in its mean."""
    notes = []
    for record in records:
        if record["status"] != "ok":
            notes.append(record["status"] + (f" ({record['reason']})" if record["status"] == "failed" else ""))
        elif record.get("accepted") is False:
            notes.append("the guard kept the old weights")
    counted = len(records) > 1
    return [f"{note} in {notes.count(note)} of {len(records)}" if counted else note for note in dict.fromkeys(notes)]


def _text(text: str) -> str:
    """Names and messages as plain text in one cell."""
    return re.sub(r"([\\|<`*]|\](?=\())", r"\\\1", " ".join(str(text).split()))
