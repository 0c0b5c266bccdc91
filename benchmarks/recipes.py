"""Compares training recipes on validation images: `python -m benchmarks.recipes train SETS OUT NAME`, then `score`.

SETS is from `training.collect`. Each variant learns from the first four fifths of its sets, and from no other camera.
"""

import json
from pathlib import Path
from typing import Any, NamedTuple

import typer

import monai_uda

app = typer.Typer()


class Variant(NamedTuple):
    model: str
    sets: list[str]
    changes: dict[str, Any]
    """To the shipped recipe."""


_FIVE = ["DRIVE", "STARE", "CHASE_DB1", "HRF-AV", "FIVES"]
_SEVEN = [*_FIVE, "IDRiD", "GAVE"]
_SHORT = {"epochs": 8, "batch_size": 30, "augmentation#0#zoom": [0.65, 1.35], "augmentation#2#choroid": 0}
_NO_HABITS = _SHORT | {"method": None}
_DEFOCUS = _SHORT | {"epochs": 6, "augmentation#0#zoom": [0.6, 1.15]}
_DEFOCUS |= {"augmentation#3#prob": 0.3, "augmentation#3#blur": 3.5}
VARIANTS = {
    "lookalikes": Variant("vessels", _FIVE, _NO_HABITS | {"loss#centreline": 0}),
    "centreline": Variant("vessels", _FIVE, _NO_HABITS),
    "wider": Variant("vessels", _SEVEN[:6], _NO_HABITS | {"network_def#features": [64, 96, 128, 192, 256]}),
    "habits": Variant("vessels", _FIVE, _SHORT),
    "defocus": Variant("vessels", _FIVE, _DEFOCUS),
    "no-dice": Variant("vessels", _FIVE, _DEFOCUS | {"loss#dice": 0, "loss#centreline": 0.1}),
    "shipped": Variant("vessels", _SEVEN, {"epochs": 6}),
    "three-cameras": Variant("artery-vein", ["DRIVE-AV", "HRF-AV", "AVRDB"], {"epochs": 10}),
}
_SCORED_ON = {"vessels": _SEVEN, "artery-vein": ["DRIVE-AV", "HRF-AV", "GAVE"]}


@app.command()
def train(sets: Path, output: Path, name: str) -> None:
    model, names, changes = VARIANTS[name]
    folders = [sets / folder for folder in names]
    monai_uda.train(model, folders, output / name, config=[f"shipped-{model}", changes], split="fit")


@app.command()
def score(sets: Path, extra: Path, output: Path) -> None:
    """Writes OUT/recipes.json, for each variant in OUT, all at one scale and with no mirrors."""
    results = {}
    for name, (model, _, _) in VARIANTS.items():
        if (output / name).is_dir():
            scored = [(sets / folder, "validation") for folder in _SCORED_ON[model]]
            scored += [(extra / "AV-WIDE", "train")] if model == "vessels" else []
            config = {"inferer#mirrors": 1} | (
                {"working_span": [896, 1280], "wide_zoom": 0.8} if model == "vessels" else {}
            )
            results[name] = {
                folder.name: monai_uda.evaluate(output / name, folder, split=split, config=config)
                for folder, split in scored
            }
    (output / "recipes.json").write_text(json.dumps(results).replace("}, ", "},\n") + "\n", encoding="ascii")


if __name__ == "__main__":
    app()
