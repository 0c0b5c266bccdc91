"""`python -m benchmarks.adaptation DATA EXTRA SETS OUT`, where SETS is what `training.collect` wrote.

It appends to OUT/adaptation.jsonl, and resumes where it stopped.
"""

import json
from concurrent.futures import ProcessPoolExecutor, as_completed
from multiprocessing import get_context
from pathlib import Path

import typer

from benchmarks.adaptation.measuring import measure
from benchmarks.adaptation.pairs import HELD_OUT, LIMITS
from benchmarks.adaptation.sets import lay_out


def main(data: Path, extra: Path, sets: Path, output: Path, limits: bool = False, workers: int = 1) -> None:
    """Runs the held-out pairs, or those that set the `limits`."""
    lay_out(data, extra, sets, output / "sets")
    log = output / ("limits.jsonl" if limits else "adaptation.jsonl")
    records = [json.loads(line) for line in log.read_bytes().splitlines()] if log.exists() else []
    pairs = [p for p in (LIMITS if limits else HELD_OUT) if not any(p._asdict().items() <= r.items() for r in records)]
    with ProcessPoolExecutor(workers, get_context("spawn")) as processes:
        for run in as_completed([processes.submit(measure, pair, output) for pair in pairs]):
            with log.open("a", encoding="ascii") as file:
                print(json.dumps(run.result()), file=file)


if __name__ == "__main__":
    typer.run(main)
