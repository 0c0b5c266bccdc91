"""The command line: parse, call, print. It imports MONAI only once a command starts its work."""

import atexit
import gc
import io
import logging
import sys

import typer

from monai_uda.cli import adapt, benchmark, evaluate, figure, label, measure, remove, segment, train
from monai_uda.errors import exit_in_one_line

app = typer.Typer(
    help="Segment and measure the vessels and the optic disc in fundus photographs. For research use only.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
)
for command in (
    segment.segment,
    measure.measure,
    remove.remove,
    adapt.adapt,
    train.train,
    evaluate.evaluate,
    benchmark.benchmark,
    label.label,
):
    app.command()(command)
app.add_typer(figure.app, name="figure")


def main() -> None:
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")  # a file's name may hold letters that the terminal lacks
    logging.basicConfig(format="%(message)s")
    logging.getLogger("monai_uda").setLevel(logging.INFO)
    # Importing MONAI makes a million objects that stay. Searching them for garbage took a fifth of a short command.
    gc.set_threshold(100_000)
    atexit.register(gc.freeze)
    with exit_in_one_line():
        app()
