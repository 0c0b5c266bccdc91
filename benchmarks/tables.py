"""Rewrites the docs' tables, and the results' own pages, from the committed records: `python -m benchmarks.tables`.

A table stands between `<!-- table GRID [METRIC] -->` and `<!-- end -->`. The grids `measurements`, `findings`
and `recipes` are the files of the benchmarks of those names, and take the name of one of their tables.
"""

import json
import re
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from benchmarks.findings import BLANK, FINDINGS, RIGHT, WRONG
from monai_uda.grid import markdown_tables, read_grids, write_tables
from monai_uda.grid.tables import join_table

RESULTS = Path(__file__).parent / "results" / "papers"
PAGES = [Path(__file__).parents[1] / "docs" / name for name in ("papers.md", "trust.md", "checks.md", "results.md")]


def measurement_table(name: str) -> str:
    results = json.loads((RESULTS.parent / "measurements.json").read_bytes())
    if name == "repeatability":
        lines = _by_column(results[name], [""], _change)
    else:
        sets = results["agreement"] if name == "agreement" else {"Canon": results["disc"]}
        lines = _by_column(sets, [": ICC", ": bias (95% limits)"], _agreement)
    return join_table(lines)


def findings_table(name: str) -> str:
    results = json.loads((RESULTS.parent / "findings.json").read_bytes())
    if name == "others":
        lines: list[list] = [["", "Pictures", "Of those"]]
        for column, (count, near) in results["framed"].items():
            lines.append([f"Framed copies whose `{column}` is within 5% of the plain picture's", count, near])
        for outcome in ("refused", "reviewed", "passed"):
            others = Counter(results["other pictures"])
            lines.append(
                [f"ImageNet photographs, not trained on, that were {outcome}", others.total(), others[outcome]]
            )
        return join_table(lines)
    lines = [["", "Pictures", *(finding.title() for finding in FINDINGS), "Reviewed"]]
    for title, counts in results[name].items():
        cells = ([counts.get(f"{finding} {verdict}", 0) for verdict in (RIGHT, BLANK, WRONG)] for finding in FINDINGS)
        texts = (" / ".join(map(str, cell)) if any(cell) else "" for cell in cells)
        lines.append([title, counts["pictures"], *texts, counts["reviewed"]])
    return join_table(lines)


def recipes_table() -> str:
    results = json.loads((RESULTS.parent / "recipes.json").read_bytes())
    vessels = {name: sets for name, sets in results.items() if "AV-WIDE" in sets}
    lines = [["", *next(iter(vessels.values()))]]
    for name, sets in vessels.items():
        lines.append([f"`{name}`", *(f"{scores['f1']:.3f} / {scores['cldice']:.3f}" for scores in sets.values())])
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
        elif marked[2] == "findings":
            content = findings_table(marked[3])
        elif marked[2] == "recipes":
            content = recipes_table()
        else:
            content = markdown_tables(read_grids(marked[2])[0], RESULTS, marked[3])
        return f"{marked[1]}\n\n{content}\n\n<!-- end -->"

    return re.sub(r"(<!-- table (\S+) (?:(\S+) )?-->).*?<!-- end -->", table, page, flags=re.DOTALL)


if __name__ == "__main__":
    for grid in read_grids("papers"):
        write_tables(grid, RESULTS)
    for path in PAGES:
        path.write_text(refreshed(path.read_text(encoding="utf-8")), encoding="utf-8")
