"""More of what a release stores: `python -m tests.stored.make_papers`, with that release first on `PYTHONPATH`.

`format_1_papers.tar.xz` and the masks in `tests/reference` are from 0.1.0, and from scikit-image's CC0 retina. The
archive goes on top of `format_1.tar.xz`, whose sets and helper network it uses.
"""

import shutil
import tarfile
import tempfile
from contextlib import chdir
from pathlib import Path

import monai_uda
from tests.fundus import REFERENCE, retina, save
from tests.stored.make import MASKS, TINY, anonymous, killed

if __name__ == "__main__":
    here = Path(__file__).parent.resolve()
    with tempfile.TemporaryDirectory() as folder, chdir(folder):
        (row,) = monai_uda.segment(save(retina(), Path("eye.png")), "results")
        for mask in MASKS.values():
            shutil.copy(Path("results", row[f"{mask}_mask"]), REFERENCE / f"{mask}.png")
        with tarfile.open(here / "format_1.tar.xz") as archive:
            archive.extractall(filter="data")
        monai_uda.train("vessels", "sets/vessels", "bundles/feng", config="feng2021-data", **TINY)
        monai_uda.segment("photographs/a.jpg", "scratch", "bundles/feng")
        shutil.copy("scratch/vessels/a.png", "bundles/feng-mask.png")
        Path("bundles/feng/models/survey.pt").unlink()
        with killed():
            short = TINY | {"epoch_length": 2, "target": "sets/vessels", "method": "mean-teacher"}
            monai_uda.train("vessels", "sets/vessels", "killed/teacher", config="feng2021-data", **short)
        with tarfile.open(here / "format_1_papers.tar.xz", "w:xz", preset=9) as archive:
            for name in ("bundles/feng", "bundles/feng-mask.png", "killed/teacher"):
                archive.add(name, filter=anonymous)
