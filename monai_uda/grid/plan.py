"""From a file in `configs/benchmarks/` to the runs that it asks for."""

import hashlib
import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import MISSING, asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Any

from monai_uda.bundle import with_first_names
from monai_uda.data.configs import method_overlay, read_file, read_overlays
from monai_uda.errors import InputError
from monai_uda.shipped import find_bundle, find_overlay

METRICS = {
    "auc": "AUC",
    "aupr": "AUPR",
    "f1": "F1",
    "sensitivity": "Sensitivity",
    "specificity": "Specificity",
    "accuracy": "Accuracy",
    "cldice": "clDice",
    "disc_dice": "Disc Dice",
    "cup_dice": "Cup Dice",
    "cdr_error": "CDR error",
    "artery_f1": "Artery F1",
    "vein_f1": "Vein F1",
}


@dataclass(frozen=True)
class Run:
    """All that decides one score, with sets by their names and overlays by their content.

    Tables that ask for the same run share it, and runs that ask for the same bundle share that.
    """

    model: str
    source: str
    target: str | None
    method: str
    overlays: list[dict]
    adapt_to: str | None
    scored_on: str
    scored_split: str
    scoring_overlays: list[dict]

    @property
    def settings(self) -> dict[str, Any]:
        return asdict(self)

    @property
    def name(self) -> str:
        return _name(self.settings, self.source, self.method, self.adapt_to and "adapt", self.scored_on)

    def bundle_name(self, adapted: bool) -> str:
        adapt_to = self.adapt_to if adapted else None
        settings = [self.model, self.source, self.target, self.overlays, adapt_to]
        return _name(settings, self.source, self.method, adapt_to and "adapt", self.target or adapt_to)

    def setting(self, key: str) -> Any:
        return next((overlay[key] for overlay in reversed(self.overlays) if key in overlay), None)


@dataclass(frozen=True)
class Task:
    """Labelled `source`, unlabelled `target`, and the set to score on if that is another folder."""

    source: str
    target: str
    test: str | None = None
    name: str | None = None
    published: dict[str, dict[str, float]] = field(default_factory=dict)
    """A paper's figures, by row and metric."""

    @property
    def title(self) -> str:
        return self.name or f"{self.source} to {self.target}"


@dataclass(frozen=True)
class Row:
    """A `method` with its own overlays, which `adapt` may follow. A `ceiling` learns from the target's labels."""

    name: str
    method: str | None = None
    config: Sequence[str | dict] = ()
    adapt: bool = False
    ceiling: bool = False
    seeds: Sequence[int] | None = None


@dataclass(frozen=True)
class Grid:
    """Every row on every task with every seed. See docs/benchmarks.md for the fields."""

    name: str
    model: str
    tasks: Sequence[Task]
    rows: Sequence[Row]
    metrics: Sequence[str]
    title: str = ""
    note: str = ""
    seeds: Sequence[int] = (0,)
    config: Sequence[str | dict] = ()
    scoring_config: Sequence[str | dict] = ()
    source_split: str = "all"
    scored_split: str = "test"
    overrides: dict = field(default_factory=dict)

    def runs(self) -> Iterator[Run]:
        return (run for task in self.tasks for row in self.rows for run in self.cell(task, row))

    def cell(self, task: Task, row: Row) -> list[Run]:
        """The runs behind one line of a table, one for each seed."""
        overlays = [method_overlay(row.method)] if row.method else []
        overlays += read_overlays([*self.config, *row.config])
        # Order is kept, since a later key such as `method#parts#0#distance` may reach into an earlier one.
        # A row names its own method, so a recipe's is left out.
        unused = ("_desc_", "paper_method")
        overlays = [{key: value} for overlay in overlays for key, value in overlay.items() if key not in unused]
        supervised = row.method == "source-only" or not any("method" in overlay for overlay in overlays)
        # A ceiling that is scored on validation images must not have learned them.
        ceiling_split = "fit" if self.scored_split == "validation" else "train"
        overlays += [{"split": ceiling_split if row.ceiling else self.source_split} | self.overrides]
        run = Run(
            model=self.model,
            source=task.target if row.ceiling else task.source,
            target=None if supervised else task.target,
            method=row.method or ("source-only" if supervised else row.name),
            overlays=overlays,
            adapt_to=task.target if row.adapt else None,
            scored_on=task.test or task.target,
            scored_split=self.scored_split,
            scoring_overlays=read_overlays(self.scoring_config),
        )
        return [replace(run, overlays=[*overlays, {"seed": seed}]) for seed in row.seeds or self.seeds]


def read_grids(config: str | Path, overrides: dict | None = None, including: Sequence[Path] = ()) -> list[Grid]:
    """The grid in a file, or the grids in the files that it lists under `include`.

    Args:
        overrides: keys of `train.json` that replace the grids' own, such as `epochs`.
    """
    path = find_overlay(config, "benchmarks")
    content = {key: value for key, value in read_file(path).items() if key != "_desc_"}
    if path.resolve() in including:
        raise InputError("includes itself", path)
    if set(content) == {"include"}:
        parts = [beside if (beside := path.parent / name).is_file() else name for name in content["include"]]
        return [grid for part in parts for grid in read_grids(part, overrides, [*including, path.resolve()])]
    grid = _build(Grid, {"name": path.stem} | content | {"overrides": overrides or {}}, path)
    lists = {key: getattr(grid, key) for key in ("tasks", "rows", "metrics", "seeds")}
    if empty := [key for key, value in lists.items() if not value or not isinstance(value, list | tuple)]:
        raise InputError(f"{empty[0]} must be a list of one or more", path)
    if unknown := [metric for metric in grid.metrics if metric not in METRICS]:
        raise InputError(f"unknown metric {unknown[0]!r}: choose from {', '.join(METRICS)}", path)
    tasks, rows = [_build(Task, task, path) for task in grid.tasks], [_build(Row, row, path) for row in grid.rows]
    for kind, names in {"tasks": [task.title for task in tasks], "rows": [row.name for row in rows]}.items():
        if repeated := [name for name in names if names.count(name) > 1]:
            raise InputError(f"two {kind} are called {repeated[0]!r}: give each a name of its own", path)
    grid = replace(grid, name=_slug(grid.name), tasks=tasks, rows=rows)
    find_bundle(grid.model)
    list(grid.runs())  # an unknown method or recipe is a mistake in the file, and not a failed run
    return [grid]


def _build(kind: Any, content: Any, path: Path) -> Any:
    given = content.keys() if isinstance(content, dict) else set()
    needed = {key.name for key in fields(kind) if key.default is key.default_factory is MISSING}
    for problem, keys in {"unknown": given - {key.name for key in fields(kind)}, "missing": needed - given}.items():
        if keys:
            raise InputError(f"not a valid {kind.__name__.lower()}: {problem} key {min(keys)!r}", path)
    return kind(**content)


def _name(settings: Any, *words: str | None) -> str:
    digest = hashlib.sha256(json.dumps(with_first_names(settings), sort_keys=True).encode()).hexdigest()[:10]
    return "_".join([*(_slug(Path(word).name)[:40] for word in words if word), digest])


def _slug(text: str) -> str:
    return re.sub(r"[^a-zA-Z0-9+]+", "-", text).strip("-")
