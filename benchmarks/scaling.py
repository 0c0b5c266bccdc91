"""Time and peak memory against the number of images: `python -m benchmarks.scaling 200 2000 --model disc-cup`."""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import skimage.data
import typer
from PIL import Image


def timed(*arguments: object) -> str:
    """The time, peak memory and exit status of one of our commands."""
    start, command = time.perf_counter(), [sys.executable, "-m", "monai_uda.cli", *map(str, arguments)]
    _, status, usage = os.wait4(subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
    return f"{time.perf_counter() - start:.1f} s, {usage.ru_maxrss / 1024:.0f} MiB, exit {status}"


def main(counts: list[int], model: str = "disc-cup", side: int = 500) -> None:
    for count in counts:
        with tempfile.TemporaryDirectory() as temporary:
            first = Path(temporary, "0.jpg")
            Image.fromarray(skimage.data.retina()).resize((side, side)).save(first)
            for number in range(1, count):
                first.with_stem(str(number)).hardlink_to(first)
            print(f"{count} images: {timed('segment', temporary, '-o', f'{temporary}/out', '--model', model)}")


if __name__ == "__main__":
    typer.run(main)
