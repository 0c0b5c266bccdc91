"""`monai-uda remove`."""

from pathlib import Path
from typing import Annotated

import typer

import monai_uda
from monai_uda.cli.options import say


def remove(
    output: Annotated[Path, typer.Argument(help="A folder that segment wrote.", metavar="OUT")],
    images: Annotated[list[str], typer.Argument(help="As in the table's column image.", metavar="IMAGE...")],
    corrected_too: Annotated[bool, typer.Option("--corrected-too", help="Delete corrected masks as well.")] = False,
) -> None:
    """Take images out of a study: their rows, masks and pictures. The photographs are not touched."""
    removed = monai_uda.remove(output, images, corrected_too)
    say(f"Removed {removed} from the study. An image that is given to segment again comes back.")
