"""Default `segment` against another checkout's, in turn: `python -m benchmarks.release DATA CHECKOUT`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import typer


def seconds(checkout: Path, pictures: list[Path]) -> float:
    with tempfile.TemporaryDirectory() as output:
        command = [sys.executable, "-m", "monai_uda.cli", "segment", *map(str, pictures), "-o", output]
        environment, start = os.environ | {"PYTHONPATH": str(checkout)}, time.perf_counter()
        subprocess.run(command, cwd=checkout, env=environment, check=True, capture_output=True)
        return time.perf_counter() - start


def main(data: Path, checkout: Path, rounds: int = 2) -> None:
    data, checkouts = data.resolve(), (checkout.resolve(), Path(__file__).resolve().parents[1])
    for name, pictures in {
        "1 photograph": sorted(data.glob("CHASE_DB1/**/*.jpg"))[:1],
        "20 photographs, 565 pixels wide": sorted(data.glob("DRIVE/test/images/*")),
        "10 photographs, 2,124 pixels wide": sorted(data.glob("REFUGE/native/images/[gn]*")),
        "3 Optos images": sorted(data.glob("UWF/uwafa_*"))[:3],
    }.items():
        times = [[seconds(each, pictures) for each in checkouts] for _ in range(rounds)]
        theirs, ours = map(min, zip(*times, strict=True))
        print(f"{name}: {ours:.1f} s against {theirs:.1f} s, {theirs / ours:.2f} times as fast", flush=True)


if __name__ == "__main__":
    typer.run(main)
