"""What a study's size costs when ten images join it: `python -m benchmarks.study PHOTOGRAPHS 0 5000 20000`.

The study is filled with copies of ten real records and their masks, each under a name and a digest of its own.
"""

import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import typer

from benchmarks.processes import CLI, cost_of
from monai_uda.data.layouts import list_images
from monai_uda.results import Study


def fill(folder: Path, size: int) -> None:
    study = Study(folder)
    originals = [record.number for record in study]
    for number in range(len(originals) + 1, size + 1):
        record = study.records.read(originals[number % len(originals)])
        files, stem = study.files_of(record.stem), f"copy-{number}"
        for mask in files.masks():
            shutil.copyfile(folder / mask, folder / files.renamed(stem)[mask])
        record.rename_files(files.renamed(stem))
        source = record.source._replace(content=stem)
        study.records.write(
            replace(record, number=number, name=stem, stem=stem, photograph=f"{number:040}", source=source)
        )


def main(photographs: Path, sizes: list[int]) -> None:
    paths = [photographs.resolve() / name for name in list_images(photographs)]
    for size in sizes:
        with tempfile.TemporaryDirectory() as study:
            if size:
                cost_of(*CLI, "segment", *paths[:10], "-o", study)
                fill(Path(study), size)
                print(f"{size} images, measure after a copy: {cost_of(*CLI, 'measure', study)}", flush=True)
            print(f"{size} images, adding ten: {cost_of(*CLI, 'segment', *paths[10:20], '-o', study)}", flush=True)


if __name__ == "__main__":
    typer.run(main)
