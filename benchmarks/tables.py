"""Rewrites the docs' tables, and the results' own pages, from the committed records: `python -m benchmarks.tables`.

A table stands between `<!-- table GRID [METRIC] -->` and `<!-- end -->`. The grid `measurements` is
`benchmarks.measurements`'s file, and takes the name of one of its tables.
"""

import json
import re
from collections.abc import Callable
from pathlib import Path

from monai_uda.grid import markdown_tables, read_grids, write_tables
from monai_uda.grid.tables import join_table

RESULTS = Path(__file__).parent / "results" / "papers"
PAGES = [Path(__file__).parents[1] / "docs" / name for name in ("papers.md", "trust.md")]


def measurement_table(name: str) -> str:
    results = json.loads((RESULTS.parent / "measurements.json").read_bytes())
    if name == "eyes":
        lines = [
            ["", *next(iter(results["eyes"].values()))],
            *([title, *counts.values()] for title, counts in results["eyes"].items()),
        ]
    elif name == "repeatability":
        lines = _by_column(results[name], [""], _change)
    else:
        sets = results["agreement"] if name == "agreement" else {"Canon": results["disc"]}
        lines = _by_column(sets, [": ICC", ": bias (95% limits)"], _agreement)
    return join_table(lines)


def _by_column(groups: dict[str, dict], headings: list[str], cells: Callable[[dict], list[str]]) -> list[list[str]]:
    lines = [["", *(name + heading for name in groups for heading in headings)]]
    for column in next(iter(groups.values())):
        lines.append([f"`{column}`", *(cell for group in groups.values() for cell in cells(group[column]))])
    return lines


def _agreement(scores: dict) -> list[str]:
    bias, low, high = (f"{100 * scores[key] / scores['mean']:+.0f}" for key in ("bias", "low", "high"))
    return [f"{scores['icc']:.2f} (n = {scores['images']})", f"{bias}% ({low} to {high})"]


def _change(scores: dict) -> list[str]:
    return [f"{scores['change']:.1%} ({scores['largest_change']:.0%})"]


def refreshed(page: str) -> str:
    def table(marked: re.Match) -> str:
        if marked[2] == "measurements":
            content = measurement_table(marked[3])
        else:
            content = markdown_tables(read_grids(marked[2])[0], RESULTS, marked[3])
        return f"{marked[1]}\n\n{content}\n\n<!-- end -->"

    return re.sub(r"(<!-- table (\S+) (?:(\S+) )?-->).*?<!-- end -->", table, page, flags=re.DOTALL)


if __name__ == "__main__":
    for grid in read_grids("papers"):
        write_tables(grid, RESULTS)
    for path in PAGES:
        path.write_text(refreshed(path.read_text(encoding="utf-8")), encoding="utf-8")
