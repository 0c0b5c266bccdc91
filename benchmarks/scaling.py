"""Time and peak memory against the number of images: `python -m benchmarks.scaling 200 2000 --model disc-cup`."""

import tempfile
from pathlib import Path

import skimage.data
import typer
from PIL import Image

from benchmarks.processes import CLI, cost_of


def main(counts: list[int], model: str = "disc-cup", side: int = 500) -> None:
    for count in counts:
        with tempfile.TemporaryDirectory() as temporary:
            first = Path(temporary, "0.jpg")
            Image.fromarray(skimage.data.retina()).resize((side, side)).save(first)
            for number in range(1, count):
                first.with_stem(str(number)).hardlink_to(first)
            print(f"{count} images: {cost_of(*CLI, 'segment', temporary, '-o', f'{temporary}/out', '--model', model)}")


if __name__ == "__main__":
    typer.run(main)
