"""`monai-uda segment`."""

from collections.abc import Iterable
from pathlib import Path
from typing import Annotated

import typer

from monai_uda.cli.options import MODEL_HELP, Config, Device, Scale, say


def segment(
    inputs: Annotated[list[Path], typer.Argument(help="Photographs, or folders of them.", metavar="INPUT...")],
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The folder for the results: a new study, or one to add to.")
    ],
    model: Annotated[list[str] | None, typer.Option(help=MODEL_HELP, show_default="every shipped model")] = None,
    masks: Annotated[Path | None, typer.Option(help="Your own valid-region masks, named like the photographs.")] = None,
    manifest: Annotated[Path | None, typer.Option(help="A CSV or .xlsx: file, pseudonym and your own columns.")] = None,
    min_quality: Annotated[
        float | None, typer.Option(min=0, max=1, help="Mark poorer images for review.", show_default="0.5")
    ] = None,
    probabilities: Annotated[bool, typer.Option("--probabilities", help="Also save probability maps.")] = False,
    scale: Scale = None,
    config: Config = None,
    device: Device = None,
) -> None:
    """Segment photographs, and write their masks, a table of measurements and a report to check them by."""
    from monai_uda.workflows.segmentation import segment_lazily

    settings = {"valid_dir": masks, "manifest": manifest, "min_quality": min_quality, "scale": scale, "device": device}
    rows = segment_lazily(inputs, output, model, config, settings | {"save_probabilities": probabilities or None})
    total, (failed, doubtful) = len(rows.numbers), say_failures(rows, "review")
    say(f"Segmented {total - failed} of {total} images" + (f", {doubtful} to review" if doubtful else ""))
    say_where(output)
    raise typer.Exit(1 if failed else 0)


def say_failures(rows: Iterable[dict], column: str) -> tuple[int, int]:
    """Returns how many rows failed, and how many have something in `column`."""
    failed = filled = 0
    for row in rows:
        failed, filled = failed + (row["status"] != "ok"), filled + bool(row.get(column))
        if row["status"] != "ok":
            say(f"{row['image']}: {row['status']}")
    return failed, filled


def say_where(output: Path) -> None:
    say(f"Table:  {output / 'results.csv'}, with the masks and overlays in folders beside it")
    say(f"Report: {output / 'report.html'}")
