"""`monai-uda adapt`."""

from pathlib import Path
from typing import Annotated

import typer

import monai_uda
from monai_uda.cli.options import MODEL_HELP, Config, Device, EpochLength, Epochs, Seed, say


def adapt(
    output: Annotated[Path, typer.Option("--output", "-o", help="The folder for the new bundle, or for all three.")],
    model: Annotated[str, typer.Argument(help=MODEL_HELP, metavar="[MODEL]")] = "all",
    target: Annotated[Path | None, typer.Option(help="Ten or more photographs from the new camera.")] = None,
    labelled: Annotated[
        list[Path] | None, typer.Option(help="A folder of results with corrected masks, or images/ and labels/.")
    ] = None,
    method: Annotated[str | None, typer.Option(help="Train with one of the methods of `train`.")] = None,
    epochs: Epochs = None,
    epoch_length: EpochLength = None,
    seed: Seed = None,
    config: Config = None,
    device: Device = None,
) -> None:
    """Fit the models to a new camera, with no labels or a few. Each stays as it is unless a change does better."""
    settings = {"epochs": epochs, "epoch_length": epoch_length, "seed": seed, "device": device}
    verdict = monai_uda.adapt(model, target, output, labelled=labelled, method=method, config=config, **settings)
    say(verdict.summary)
    for one in verdict.values() if isinstance(verdict, dict) else [verdict]:
        if one.look.worth_correcting:
            say(f"Worth correcting ({one.look.title.lower()}): {', '.join(one.look.worth_correcting)}")
    say(f"Bundle: {output}")
    say(f"Report: {verdict.page}")
