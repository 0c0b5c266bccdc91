"""`report.html`, the page on which to check a run by eye."""

import os
from collections.abc import Iterable, Sequence
from pathlib import Path
from urllib.parse import quote

import numpy as np

from monai_uda.data import write_atomically
from monai_uda.data.table import readable
from monai_uda.report.rendering import render

_MEASURES = {
    "quality": "Quality",
    "vessel_density": "Vessel density",
    "vertical_cdr": "Vertical CDR",
    "avr": "AVR",
    "disc_quality": "Disc quality",
}


def write_results_page(path: Path, entries: Iterable[tuple[dict, str, set[str]]], layers: Sequence[str]) -> None:
    """The page holds only the table. It loads an image's pictures from `report/LAYER/STEM` when they are opened.

    `entries` gives each image's row, its stem, and the layers that it has.
    """
    images = [
        {
            "image": readable(row["image"]),
            "failed": row["status"] != "ok",
            "note": row["review"] if row["status"] == "ok" else row["status"],
            "corrected": row.get("corrected", ""),
            "lacks": [layer for layer in layers if layer not in has] if has else [],
            "url": quote(os.fsencode(stem)),
        }
        | {name: None if row.get(name) is None else round(row[name], 3) for name in _MEASURES}
        for row, stem, has in entries
    ]
    measures = {name: title for name, title in _MEASURES.items() if any(image[name] is not None for image in images)}
    distributions = {title: _distribution([image[name] for image in images]) for name, title in measures.items()}
    page = render("results.html", images=images, measures=measures, distributions=distributions, layers=layers)
    with write_atomically(path) as partial:
        partial.write_text(page, encoding="utf-8")


def _distribution(values: list[float | None]) -> dict:
    known = [value for value in values if value is not None]
    counts, edges = np.histogram(known, 24, (0, max(np.ceil(max(known) * 5) / 5, 0.2)))
    return {"bars": counts / counts.max(), "end": edges[-1], "quartiles": np.percentile(known, (25, 50, 75))}
