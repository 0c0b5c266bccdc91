"""Our vessel pipeline against MONAI's inferer and the paper's protocol: `python -m benchmarks.speed DATA`."""

import math
import tempfile
import time
from collections import defaultdict
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path

import torch
import typer
from monai.inferers import SlidingWindowInferer
from monai.networks.nets import BasicUNet
from PIL import Image

from benchmarks.processes import seconds
from monai_uda.data import write_mask
from monai_uda.inferers import PatchAverageInferer, Pipeline
from monai_uda.shipped import find_bundle
from monai_uda.transforms import LoadFundus
from monai_uda.workflows import load_pipeline


def file_to_mask(pipeline: Pipeline, paths: list[Path], folder: Path) -> dict[str, float]:
    """Mean seconds in each stage, one after another, with no overlap between images."""
    stages: dict[str, float] = defaultdict(float)
    steps: dict[str, Callable] = {
        "read": lambda path: {"image": LoadFundus()(path)},
        "prepare": pipeline.prepare,
        "network": pipeline.infer,
        "restore": pipeline.conclude,
        "write": lambda result: write_mask(pipeline.mask_format.encode(result[0].classes), folder / "mask.png"),
    }
    for data in paths:
        for stage, step in steps.items():
            start = time.perf_counter()
            data = step(data)
            stages[stage] += (time.perf_counter() - start) / len(paths)
    return stages


@torch.no_grad()
def papers_protocol(network: torch.nn.Module, paths: list[Path], whole: bool) -> float:
    """Mean seconds in the network alone. Every patch costs the same, so by default a part is timed and scaled up."""
    sizes = [Image.open(path).size for path in paths]
    timed = sizes if whole else [(694, 554)]
    patches = [sum(math.prod(math.ceil((side - 64) / 10) + 1 for side in size) for size in s) for s in (sizes, timed)]
    network(torch.zeros(32, 1, 64, 64))
    spent = sum(seconds(partial(PatchAverageInferer(), torch.randn(1, 1, *size), network)) for size in timed)
    return spent * patches[0] / patches[1] / len(paths)


def main(
    data: Path, whole: bool = typer.Option(False, help="Run the paper's protocol in full: about an hour.")
) -> None:
    paths = sorted((data / "UWF").glob("uwafa_*"))
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        ours = load_pipeline(find_bundle("vessels"), "cpu")
        ours({"image": paths[0]})
        stages = file_to_mask(ours, paths, folder)
        print("Our stages:", ", ".join(f"{stage} {spent:.2f} s" for stage, spent in stages.items()))
        stock = replace(ours, inferer=SlidingWindowInferer((512, 512)))
        native = [torch.randn(1, 1, *Image.open(path).size) for path in paths]
        with torch.no_grad():
            stock_native = sum(seconds(partial(stock.inferer, image, ours.network)) for image in native) / len(paths)
        reference = BasicUNet(2, features=(16, 32, 64, 64, 64, 16), out_channels=1).eval()
        for name, spent in {
            "Ours, file to mask": sum(stages.values()),
            "Stock inferer in our pipeline, file to mask": sum(file_to_mask(stock, paths, folder).values()),
            "Stock inferer on the whole image, network alone": stock_native,
            "The paper's protocol, network alone": papers_protocol(ours.network, paths, whole),
            "The paper's protocol on BasicUNet, network alone": papers_protocol(reference, paths, whole),
        }.items():
            print(f"{name:<52}{spent:8.2f} s {spent / sum(stages.values()):7.1f}x")


if __name__ == "__main__":
    typer.run(main)
