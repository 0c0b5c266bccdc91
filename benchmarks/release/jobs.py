"""Each job takes a checkout and pictures, and returns its figures by name: seconds, or MiB for memory."""

import shutil
import socket
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import mean

from PIL import Image

from benchmarks.processes import CLI, Cost, cost_of, seconds, start_python

Figures = dict[str, float]
_STEPS = 10, 60


@contextmanager
def _folder_of(pictures: Sequence[Path]) -> Iterator[Path]:
    """A temporary folder, with copies in its `in`."""
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, "in").mkdir()
        for picture in pictures:
            shutil.copy(picture, Path(folder, "in"))
        yield Path(folder)


def _segment(checkout: Path, folder: Path, *options: str, watch_workers: bool = False) -> Cost:
    arguments = "segment", folder / "in", "-o", folder / "out", *options
    return cost_of(*CLI, *arguments, checkout=checkout, watch_workers=watch_workers)


def _first_and_further(run: Callable[[Path], Cost], pictures: Sequence[Path]) -> Figures:
    with _folder_of(pictures[:1]) as folder:
        one = run(folder)
    figures = {"first": one.seconds, "memory": one.mebibytes}
    if len(pictures) > 1:
        with _folder_of(pictures) as folder:
            figures["further"] = (run(folder).seconds - one.seconds) / (len(pictures) - 1)
    return figures


def _in_turn(times: Sequence[float]) -> Figures:
    return {"first": times[0]} | ({"further": mean(times[1:])} if times[1:] else {})


def segment(checkout: Path, pictures: Sequence[Path]) -> Figures:
    return _first_and_further(partial(_segment, checkout), pictures)


def segment_vessels(checkout: Path, pictures: Sequence[Path]) -> Figures:
    return _first_and_further(lambda folder: _segment(checkout, folder, "--model", "vessels"), pictures)


def monai_bundle(checkout: Path, pictures: Sequence[Path]) -> Figures:
    config = checkout / "bundles" / "retinal_vessel_segmentation" / "configs" / "inference.json"

    def run(folder: Path) -> Cost:
        options = "--config_file", config, "--dataset_dir", folder / "in", "--output_dir", folder / "out"
        return cost_of("-m", "monai.bundle", "run", "inference", *options, checkout=checkout, watch_workers=False)

    return _first_and_further(run, pictures)


def analyse(checkout: Path, pictures: Sequence[Path]) -> Figures:
    script = start_python(
        Path(__file__).with_name("in_python.py"), *pictures, checkout=checkout, stdout=subprocess.PIPE
    )
    return _in_turn([*map(float, script.communicate()[0].split())])


def monai_label(checkout: Path, pictures: Sequence[Path]) -> Figures:
    """A request for each picture's vessels. The first does not include the server's start."""
    from monailabel.client import MONAILabelClient

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    with _folder_of(pictures) as folder, (log := folder / "log").open("w") as file:
        options = "--studies", folder / "in", "--port", port
        with start_python(*CLI, "label", *options, checkout=checkout, stdout=file, stderr=file) as server:
            try:
                while "Uvicorn running" not in log.read_text() and server.poll() is None:
                    time.sleep(0.2)
                client = MONAILabelClient(f"http://127.0.0.1:{port}", tmpdir=str(folder))
                return _in_turn([seconds(partial(client.infer, "vessels", path.stem, {})) for path in pictures])
            finally:
                server.kill()


def study(checkout: Path, pictures: Sequence[Path]) -> Figures:
    """The memory of all workers together, a rerun with nothing to do, and `measure` once each picture is corrected."""
    with _folder_of(pictures) as folder:
        figures = {"memory": _segment(checkout, folder, watch_workers=True).mebibytes}
        figures["rerun"] = _segment(checkout, folder).seconds
        for path in folder.glob("out/vessels/*.png"):
            (mask := Image.open(path)).paste(0, (0, 0, mask.width, mask.height // 4))
            mask.save(path, compress_level=1)
        cost = cost_of(*CLI, "measure", folder / "out", checkout=checkout, watch_workers=False)
    return figures | {"measure": cost.seconds}


def adapt(checkout: Path, pictures: Sequence[Path]) -> Figures:
    with _folder_of(pictures) as folder:
        options = "--target", folder / "in", "-o", folder / "out"
        cost = cost_of(*CLI, "adapt", "vessels", *options, checkout=checkout, watch_workers=False)
    return {"all": cost.seconds, "memory": cost.mebibytes}


def train(checkout: Path, labelled: Sequence[Path]) -> Figures:
    def run(steps: int) -> float:
        with tempfile.TemporaryDirectory() as output:
            options = "--source", *labelled, "-o", output, "--epochs", 1, "--epoch-length", steps
            return cost_of(*CLI, "train", "vessels", *options, checkout=checkout, watch_workers=False).seconds

    return {"step": (run(_STEPS[1]) - run(_STEPS[0])) / (_STEPS[1] - _STEPS[0])}
