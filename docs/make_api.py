"""Writes `api.md` from the docstrings: `python docs/make_api.py`."""

import inspect
import re
from importlib import import_module
from pathlib import Path
from typing import Any

PAGE = Path(__file__).with_name("api.md")
PUBLIC = {
    "monai_uda": "analyse segment measure remove adapt train evaluate benchmark",
    "monai_uda.transforms": "LoadFundus FieldOfView GreenChannel Grayscale NormalizeGrayscale CLAHE LocalContrast "
    "Standardise RandPatchd RandDegraded RandColourd",
    "monai_uda.networks": "UNet TransNormUNet TransNorm DomainNorm DCGANDiscriminator FeatureAdapter",
    "monai_uda.methods": "Method Combination EMATeacher CFEA MeanTeacher Adversary TransferNormalisation SelfTraining "
    "DANN AdaptSeg AdaBN AMCD DSBN EntropyMinimisation AnnotatorHabits FineTuning",
    "monai_uda.inferers": "FastWindowInferer PatchAverageInferer",
    "monai_uda.losses": "RegionLoss entropy_map discriminator_loss adversarial_loss consistency_loss",
    "monai_uda.data": "PatchDataset",
    "monai_uda.engines": "Trainer Muon",
}
_INTRODUCTION = """# API reference

`python docs/make_api.py` writes this page from the docstrings, whose examples the tests run. They assume
`import numpy as np`, `import torch` and `from torch import nn`. The [tutorial](tutorial.md) puts the parts together.

Images have their channels first. A transform returns the kind that it was given: an array, a tensor, or a `MetaTensor`
with its metadata. A dictionary form, whose name ends in `d`, also takes `keys` and `allow_missing_keys`. A wrong shape
or range raises `monai_uda.InputError`. The other exported names are the steps of the bundles' own configs."""


def page() -> str:
    sections = [_INTRODUCTION]
    for path, names in PUBLIC.items():
        module = import_module(path)
        sections += [f"## `{path}`", *(_entry(module, name) for name in names.split())]
    return "\n\n".join(sections) + "\n"


def _entry(module: Any, name: str) -> str:
    thing = getattr(module, name)
    parameters = [] if name == "Method" else inspect.signature(thing).parameters.values()
    signature = inspect.Signature([parameter.replace(annotation=parameter.empty) for parameter in parameters])
    title = f"`{name}`, `{name}d`" if hasattr(module, f"{name}d") else f"`{name}`"
    paragraphs = map(_markdown, (inspect.getdoc(thing) or "").split("\n\n"))
    return "\n\n".join([f"### {title}", f"`{name}{signature}`", *paragraphs])


def _markdown(paragraph: str) -> str:
    if paragraph.startswith(">>>"):
        return f"```pycon\n{paragraph}\n```"
    if paragraph.startswith(("Args:", "Raises:")):
        items = re.sub(r"\n    (\w[\w, ]*):", r"\n- `\1`:", paragraph).replace("\n        ", "\n  ")
        return items.removeprefix("Args:\n")
    return paragraph


if __name__ == "__main__":
    PAGE.write_text(page(), encoding="utf-8")
