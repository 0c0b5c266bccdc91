"""How well the vertical CDR alone ranks ACRIMA's glaucomatous eyes: `python -m benchmarks.glaucoma EXTRA OUT`."""

from pathlib import Path

import typer
from sklearn.metrics import roc_auc_score

import monai_uda


def main(extra: Path, output: Path) -> None:
    rows = monai_uda.segment(extra / "ACRIMA", output / "acrima", "disc-cup")
    known = [row for row in rows if row.get("vertical_cdr") is not None]
    auc = roc_auc_score(["_g_" in row["image"] for row in known], [row["vertical_cdr"] for row in known])
    print(f"{len(known)} of {len(rows)} crops have a CDR, and its AUC for glaucoma is {auc:.3f}")


if __name__ == "__main__":
    typer.run(main)
