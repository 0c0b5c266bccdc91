"""Stores one of everything that the installed release writes: `python tests/stored/make.py OUT.tar.xz`.

All of it comes from scikit-image's CC0 retina, and the networks are tiny. `format_1.tar.xz` is from 0.1.0.
"""

import json
import shutil
import tarfile
import tempfile
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from unittest.mock import patch

import cv2
import numpy as np
import skimage.data
import typer
from ignite.engine import Events
from PIL import Image

import monai_uda
from monai_uda.engines import Trainer

TINY = {"network_def#features": [8, 12], "epochs": 2, "epoch_length": 150, "batch_size": 4}
MASKS = {"vessels": "vessels", "disc-cup": "disc_cup", "artery-vein": "artery_vein"}
GRID = {
    "model": "vessels",
    "config": [{"epochs": 1, "epoch_length": 60, "batch_size": 2, "scale": 0.25}],
    "metrics": ["f1"],
    "tasks": [{"source": "vessels", "target": "vessels"}],
    "rows": [{"name": "Plain"}],
}


def save(pixels, path):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(np.ascontiguousarray(pixels)).save(path)


def make_results():
    retina = np.asarray(Image.fromarray(skimage.data.retina()).resize((560, 560), Image.Resampling.LANCZOS))[24:536]
    save(retina, "photographs/a.jpg"), save(retina[:, ::-1], "photographs/b.jpg")
    save(cv2.GaussianBlur(retina, (0, 0), 6), "photographs/blurred.jpg"), save(retina[..., 1], "photographs/grey.jpg")
    Path("photographs/corrupt.png").write_bytes(b"no picture")
    Path("manifest.csv").write_text(
        "file,age,eye\na.jpg,71,left\nb.jpg,64,\nblurred.jpg,,\ngrey.jpg,,\ncorrupt.png,,\n"
    )
    monai_uda.segment("photographs", "results", manifest="manifest.csv")
    for model, mask in MASKS.items():
        for name in "ab":
            for folder, file in (("images", f"photographs/{name}.jpg"), ("labels", f"results/{mask}/{name}.png")):
                Path("sets", model, folder).mkdir(parents=True, exist_ok=True)
                shutil.copy(file, f"sets/{model}/{folder}")
    disc = np.asarray(Image.open("results/disc_cup/b.png"))
    save(np.where(cv2.dilate(np.uint8(disc == 0), np.ones((7, 7))), 0, disc), "results/disc_cup/b.png")
    monai_uda.measure("results")


def make_bundles():
    for model in MASKS:
        monai_uda.train(model, f"sets/{model}", f"bundles/{model}", **TINY)
    short = {"epochs": 1, "epoch_length": 10, "guard#enforce": False}
    monai_uda.adapt("bundles/vessels", None, "bundles/adapted", labelled="sets/vessels", **short)
    for name in (*MASKS, "adapted"):
        monai_uda.segment("photographs/a.jpg", "scratch/" + name, f"bundles/{name}")
        shutil.copy(f"scratch/{name}/{MASKS.get(name, 'vessels')}/a.png", f"bundles/{name}-mask.png")


@contextmanager
def killed():
    def kill():
        raise KeyboardInterrupt

    def run_until_killed(trainer, run=Trainer.run):
        trainer.add_event_handler(Events.ITERATION_STARTED(once=4), kill)
        run(trainer)

    with patch.object(Trainer, "run", run_until_killed), suppress(KeyboardInterrupt):
        yield


def make_checkpoints():
    for name, model in (("vessels", "vessels"), ("disc-cup", "disc-cup"), ("own", "bundles/vessels")):
        labelled = "sets/" + ("vessels" if name == "own" else name)
        with killed():
            monai_uda.train(model, labelled, f"killed/{name}", **TINY | {"epoch_length": 2})


def make_study():
    from monai_uda.apps.main import FundusApp

    shutil.copytree("sets/vessels/images", "study")
    app = FundusApp("scratch", "study", {"models": "bundles/vessels"})
    app.store.save_label("a", "sets/vessels/labels/a.png", "final", {})
    served = app.models["vessels"]
    served.serve(shutil.copytree("bundles/adapted", served.new_version()))
    shutil.rmtree("study/monai-uda/cache")


def make_benchmark():
    Path("grid.json").write_text(json.dumps(GRID))
    monai_uda.benchmark("grid.json", "benchmark", data="sets")
    shutil.rmtree("benchmark/bundles")


def anonymous(member):
    return member.replace(uid=0, gid=0, uname="", gname="", deep=False) if "tfevents" not in member.name else None


def main(archive: Path):
    with tempfile.TemporaryDirectory() as folder, tarfile.open(archive, "w:xz", preset=9) as tar, chdir(folder):
        make_results(), make_bundles(), make_checkpoints(), make_study(), make_benchmark()
        for name in sorted({path.name for path in Path().iterdir()} - {"scratch"}):
            tar.add(name, filter=anonymous)


if __name__ == "__main__":
    typer.run(main)
