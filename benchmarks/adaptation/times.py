"""How long `adapt` takes on a large folder: `python -m benchmarks.adaptation.times MODEL IMAGE...`.

The folder is 20,000 links to the images. MODEL is as for `adapt`.
"""

import resource
import subprocess
import sys
import tempfile
from itertools import cycle
from pathlib import Path
from time import perf_counter

import typer


def main(model: str, images: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as folder:
        (target := Path(folder, "photographs")).mkdir()
        for number, image in zip(range(20_000), cycle(images), strict=False):
            (target / f"{number}{image.suffix}").symlink_to(image.resolve())
        command = [
            sys.executable,
            "-m",
            "monai_uda.cli",
            "adapt",
            model,
            "--target",
            str(target),
            "-o",
            f"{folder}/new",
        ]
        started = perf_counter()
        with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True) as run:
            for line in run.stdout or ():
                if "review" in line or "dapted" in line or "error" in line:
                    print(f"{perf_counter() - started:4.0f} s  {line}", end="")
    print(f"Peak memory: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 2**20:.1f} GiB")


if __name__ == "__main__":
    typer.run(main)
