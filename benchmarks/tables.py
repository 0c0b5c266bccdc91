"""Rewrites the docs' tables, and the results' own pages, from the committed records: `python -m benchmarks.tables`.

A table stands between `<!-- table GRID [METRIC] -->` and `<!-- end -->`. The grids `measurements`, `findings`,
`recipes`, `settings`, `cups`, `release` and `adaptation` are the files of the benchmarks of those names, and may name
one of their tables.
"""

import json
import re
from collections import Counter
from pathlib import Path

from benchmarks.adaptation.tables import adaptation_table
from benchmarks.cups import VARIANTS as CUP_VARIANTS
from benchmarks.findings import BLANK, FINDINGS, RIGHT, WRONG
from benchmarks.tortuosity import COLUMNS as TORTUOSITIES
from benchmarks.tortuosity import SPANS
from monai_uda.grid import markdown_tables, read_grids, write_tables
from monai_uda.grid.tables import join_table

RESULTS = Path(__file__).parent / "results" / "papers"
PAGES = [Path(__file__).parents[1] / "docs" / name for name in ("papers.md", "trust.md", "checks.md", "results.md")]


HEADLINES = (
    *("vertical_cdr", "crae_dd", "crve_dd", "avr", "vessel_calibre_dd", "vessel_density", "vessel_tortuosity"),
    *("vessel_curvature_tortuosity", "vessel_fractal_dimension", "vessel_branch_points"),
)


def measurement_table(name: str) -> str:
    results = json.loads((RESULTS.parent / "measurements.json").read_bytes())
    if name == "clinician":
        lines: list[list] = [["", "Arteries", "Veins"]]
        for column in TORTUOSITIES:
            scores = ([results[name][f"{kind} {span}"][column] for span in SPANS] for kind in ("Artery", "Vein"))
            lines.append([f"`{column}`", *(f"{each[1]:.2f} ({min(each):.2f} to {max(each):.2f})" for each in scores)])
    elif name == "repeats":
        lines = [["", "ICC", "Filled, of 50", "Spread within an eye", "Change at half size"]]
        for column in (*HEADLINES, "crae_px", "crve_px", "vessel_calibre_px"):
            own, halved = results[name][column], results["changes"]["Half size"].get(column)
            change = f"{halved['change']:.1%}" if halved else ""
            icc = f"{own['icc']:.2f} ± {own['icc_deviation']:.2f}"
            lines.append([f"`{column}`", icc, round(own["images"]), f"{own['variation']:.1%}", change])
    else:
        sets = {"Canon": results["disc"]} | results["agreement"]
        lines = [["", *sets]]
        lines += [[f"`{column}`", *(_agreement(each.get(column)) for each in sets.values())] for column in HEADLINES]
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


def cups_table() -> str:
    results = json.loads((RESULTS.parent / "cups.json").read_bytes())
    lines = [["", "Canon: cup Dice", "CDR error", "RIM-ONE DL: cup Dice", "CDR error", "CDR bias on large cups"]]
    for name in CUP_VARIANTS:
        cells = [f"{scores[key]:.3f}" for scores in results[name].values() for key in ("cup_dice", "cdr_error")]
        lines.append([f"`{name}`", *cells, f"{results[name]['RIM-ONE']['large_cup_cdr_bias']:+.3f}"])
    return join_table(lines)


def settings_table(model: str) -> str:
    results = json.loads((RESULTS.parent / "settings.json").read_bytes())[model]
    keys = ("f1", "cldice") if model == "vessels" else ("artery_f1", "vein_f1", "class_accuracy")
    lines = [["", *next(iter(results.values()))]]
    for title, sets in results.items():
        lines.append([title, *(" / ".join(f"{scores[key]:.3f}" for key in keys) for scores in sets.values())])
    return join_table(lines)


def release_table(name: str) -> str:
    results = json.loads((RESULTS.parent / "release.json").read_bytes())
    rows = {title: figures for title, figures in results.items() if ("first" in figures) == (name == "pictures")}
    if name != "pictures":
        cells = ([f"{title}, {key}", _ratio(key, pair)] for title, row in rows.items() for key, pair in row.items())
        return join_table([["", "Measured"], *cells])
    headings = {"first": "The first picture", "further": "Each further one", "memory": "Peak memory for one"}
    lines = [[title, *(_ratio(key, row.get(key)) for key in headings)] for title, row in rows.items()]
    return join_table([["", *headings.values()], *lines])


def _ratio(figure: str, pair: list[float] | None) -> str:
    if not pair:
        return ""
    theirs, ours = pair
    if figure == "memory":
        return f"{ours / 1024:.2f} GiB, against {theirs / 1024:.2f}"
    return f"**{theirs / ours:.1f}×**, {ours:.{2 if ours < 3 else 1}f} s"


def _agreement(scores: dict | None) -> str:
    if not scores:
        return ""
    return f"{scores['icc']:.2f}, {100 * scores['bias'] / scores['mean']:+.0f}% (n = {scores['images']})"


def refreshed(page: str) -> str:
    def table(marked: re.Match) -> str:
        if marked[2] == "measurements":
            content = measurement_table(marked[3])
        elif marked[2] == "findings":
            content = findings_table(marked[3])
        elif marked[2] == "recipes":
            content = recipes_table()
        elif marked[2] == "adaptation":
            content = adaptation_table(RESULTS.parent / "adaptation.jsonl", marked[3])
        elif marked[2] == "release":
            content = release_table(marked[3])
        elif marked[2] == "cups":
            content = cups_table()
        elif marked[2] == "settings":
            content = settings_table(marked[3])
        else:
            content = markdown_tables(read_grids(marked[2])[0], RESULTS, marked[3])
        return f"{marked[1]}\n\n{content}\n\n<!-- end -->"

    return re.sub(r"(<!-- table (\S+) (?:(\S+) )?-->).*?<!-- end -->", table, page, flags=re.DOTALL)


if __name__ == "__main__":
    for grid in read_grids("papers"):
        write_tables(grid, RESULTS)
    for path in PAGES:
        path.write_text(refreshed(path.read_text(encoding="utf-8")), encoding="utf-8")
