"""This checkout against another, in turn: `python -m benchmarks.release DATA EXTRA CHECKOUT [--only WORDS]`.

For release 0.1.0, make CHECKOUT with `git worktree add CHECKOUT be0537b`. Each figure is the median of its rounds.
"""

import json
import tempfile
from collections.abc import Callable
from pathlib import Path
from statistics import median
from typing import Annotated

import typer
from PIL import Image

from benchmarks.processes import HERE
from benchmarks.release import jobs

INTERFACES = {
    "`segment`": jobs.segment,
    "`analyse`": jobs.analyse,
    "`monai.bundle run`, vessels": jobs.monai_bundle,
    "MONAI Label, vessels": jobs.monai_label,
}


def list_jobs(data: Path, extra: Path, folder: Path) -> dict[str, tuple[Callable, list[Path]]]:
    optos = sorted(data.glob("UWF/uwafa_*"), reverse=True)
    Image.open(optos[0]).resize((10_000, 10_000), Image.Resampling.BICUBIC).save(folder / "large.jpg", quality=92)
    kinds = {
        "RIDB, 1,504 pixels": sorted(extra.glob("RIDB/*"))[::2],
        "IDRiD, 4,288 pixels": sorted(extra.glob("IDRiD/images/*"))[::32],
        "Optos": optos,
        "100 megapixels": [folder / "large.jpg"],
    }
    each = {f"{name}: {kind}": (job, pictures) for name, job in INTERFACES.items() for kind, pictures in kinds.items()}
    return each | {
        "`segment`, vessels: Optos": (jobs.segment_vessels, optos),
        "A study: Optos": (jobs.study, optos),
        "`adapt`, vessels: RIDB": (jobs.adapt, kinds["RIDB, 1,504 pixels"]),
        "`train`, vessels: DRIVE": (jobs.train, [data / "DRIVE"]),
    }


def main(
    data: Path,
    extra: Path,
    checkout: Path,
    only: str = typer.Option("", help="Run the jobs that have this in their names."),
    rounds: int = 3,
    output: Annotated[
        Path | None, typer.Option(help="A folder for release.json, which `benchmarks.tables` reads.")
    ] = None,
) -> None:
    results: dict[str, dict] = {}
    with tempfile.TemporaryDirectory() as folder:
        for name, (job, pictures) in list_jobs(data.resolve(), extra.resolve(), Path(folder)).items():
            if only not in name:
                continue
            runs = [[job(each, pictures) for each in (checkout.resolve(), HERE)] for _ in range(rounds)]
            results[name] = {
                figure: [round(median(run[side][figure] for run in runs), 3) for side in (0, 1)]
                for figure in runs[0][0]
            }
            ratios = (f"{figure} {a:g} / {b:g} = {a / b:.2f}" for figure, (a, b) in results[name].items())
            print(name, *ratios, sep="; ", flush=True)
    if output:
        output.mkdir(parents=True, exist_ok=True)
        (output / "release.json").write_text(json.dumps(results).replace("}, ", "},\n") + "\n", encoding="ascii")


if __name__ == "__main__":
    typer.run(main)
