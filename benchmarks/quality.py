"""Whether the quality scores track our own error: `python -m benchmarks.quality DATA`."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import typer
from scipy.stats import spearmanr

from benchmarks.cameras import photograph_with
from monai_uda.bundle import read_config
from monai_uda.data import list_labelled, read_disc_cup_label, read_image, read_vessel_label
from monai_uda.metrics import dice
from monai_uda.shipped import find_bundle
from monai_uda.workflows.running import build


def spoiled(path: Path, index: int) -> Iterator[np.ndarray]:
    """The photograph, then under one fault at two strengths."""
    yield (pixels := read_image(path))
    for strength in (0.8, 2):
        yield photograph_with(("blur", "haze", "darkness")[index % 3], pixels, strength)


def main(data: Path, split: str = "test", threshold: float = 0.5) -> None:
    vessel_sets = [data / name for name in ("DRIVE", "STARE", "CHASE_DB1")]
    canon = data / "REFUGE" / ("canon_test" if split == "test" else "canon_val")
    for model, column, samples, read in (
        ("vessels", "quality", list_labelled(vessel_sets, split)[::2], read_vessel_label),
        ("disc-cup", "disc_quality", list_labelled(canon)[:60], read_disc_cup_label),
    ):
        config = read_config(find_bundle(model), ["inference.json"], None, {"refuse_other_pictures": False})
        pipeline, pairs = build(config, "inference", "pipeline"), []
        for index, sample in enumerate(samples):
            label = read(sample["label"]) > 0
            for pixels in spoiled(sample["image"], index):
                eye = pipeline({"image": pixels.transpose(2, 0, 1)})
                masks = [eye.masks[region] for region in pipeline.mask_format.regions]
                pairs.append((eye.measures[column] or 0, np.mean([*map(dice, masks, label)])))
        quality, accuracy = np.array(pairs).T
        marked = quality < threshold
        print(
            f"{column}, {len(pairs)} images: rank correlation with Dice {spearmanr(quality, accuracy)[0]:.2f}", end="; "
        )
        print(
            f"Dice {accuracy[marked].mean():.3f} on {marked.sum()} marked, else {accuracy[~marked].mean():.3f}",
            end="; ",
        )
        print(
            f"{marked[::3].sum()} of {len(samples)} unspoiled ones marked, their median {np.median(quality[::3]):.2f}"
        )


if __name__ == "__main__":
    typer.run(main)
