"""The papers' pictures, for any bundle and photograph."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
import torch.nn.functional as F

from monai_uda.bundle import read_config
from monai_uda.data import MaskFormat, read_matching
from monai_uda.data.table import readable
from monai_uda.errors import InputError, naming_file
from monai_uda.inferers import Pipeline, Segmentation
from monai_uda.networks import UNet
from monai_uda.networks.channels import feature_channels
from monai_uda.report import entropy_layer, mask_layers, overlay
from monai_uda.report.figures import busiest_squares, draw_channels, draw_comparison, draw_entropy
from monai_uda.shipped import find_bundle
from monai_uda.transforms import LoadFundus
from monai_uda.workflows.running import CONFIGS, build
from monai_uda.workflows.segmentation import load_pipeline

Model = str | Path
_LARGEST_INPUT = 1280


def channels(image: str | Path, model: Model, output: str | Path, layer: int = 2, device: str | None = None) -> None:
    """Fig. 6: the three most and the three least transferable channels of a layer, with their η."""
    output, pipeline = _check_output(output, image), load_pipeline(find_bundle(model), device)
    with naming_file(image):
        data = pipeline.prepare({"image": (photograph := LoadFundus()(image))})
    top, left = (max(length - _LARGEST_INPUT, 0) // 2 for length in data["crop"].shape)
    middle, network = np.s_[:, top : top + _LARGEST_INPUT, left : left + _LARGEST_INPUT], pipeline.network
    picture = data["crop"].take(photograph * data["valid_region"])[middle].clip(0, 255).astype(np.uint8)
    stride = network.stride if isinstance(network, UNet) else 64
    padding = 0, -picture.shape[2] % stride, 0, -picture.shape[1] % stride
    inputs = F.pad(torch.as_tensor(data["image"])[middle], padding).to(next(network.parameters()))
    features, eta = (tensor.cpu().numpy() for tensor in feature_channels(network, inputs, layer))
    draw_channels(output, F.pad(torch.from_numpy(picture), padding).permute(1, 2, 0).numpy(), features, eta)


def entropy(
    image: str | Path,
    models: Sequence[Model],
    output: str | Path,
    source_image: str | Path | None = None,
    device: str | None = None,
) -> None:
    """Fig. 7: each model's entropy map, after the first model's for a `source_image` if there is one."""
    output, pipelines = _check_output(output, image, source_image), _load(models, device)
    jobs = [(_name(model), pipeline, image) for model, pipeline in zip(models, pipelines, strict=True)]
    jobs[:0] = [(f"{jobs[0][0]}\non the source", pipelines[0], source_image)] if source_image else []
    maps = []
    for name, pipeline, path in jobs:
        picture, box, (answer,), valid = _segment([pipeline], path)
        bits = entropy_layer(answer.levels(answer.classes.shape)[box]).opacity / 255
        maps.append((f"{name}\nmean {bits[valid[box][0]].mean():.3f}", bits))
    draw_entropy(output, picture, maps)


def compare(
    image: str | Path,
    models: Sequence[Model],
    output: str | Path,
    label: str | Path | None = None,
    device: str | None = None,
) -> None:
    """Fig. 4 and 5: the models' masks and any `label` side by side, with the two places where they differ most."""
    output, pipelines = _check_output(output, image, label), _load(models, device)
    if len({pipeline.mask_format.name for pipeline in pipelines}) > 1:
        raise InputError("the models segment different things, so they cannot be compared")
    (picture, box, answers, valid), mask_format = _segment(pipelines, image), pipelines[0].mask_format
    masks = [(_name(model), answer.classes[None][box]) for model, answer in zip(models, answers, strict=True)]
    if label:
        config = read_config(find_bundle(models[0]), CONFIGS["adaptation"], None, {})
        regions = read_matching(build(config, "adaptation", "read_label"), Path(label), valid.shape[1:])
        masks.append(("Label", mask_format.join(regions > 0)[None][box]))
    first = masks[0][1][0]
    differences = np.any([classes[0] != first for _, classes in masks], 0) + 0.01 * (first > 0)
    side = max(min(first.shape) // (2 if mask_format.outlined else 6), 1)
    drawn = [(name, _drawn(classes, mask_format, picture)) for name, classes in masks]
    draw_comparison(output, [("Photograph", picture), *drawn], busiest_squares(differences, side), side)


def _segment(
    pipelines: Sequence[Pipeline], image: str | Path
) -> tuple[np.ndarray, tuple[slice, ...], list[Segmentation], np.ndarray]:
    """The part of the photograph that the first network saw, where that is, each model's answer, and the retina."""
    with naming_file(image):
        photograph = LoadFundus()(image)
        eyes = [pipeline({"image": photograph}) for pipeline in pipelines]
    answers, valid = (
        [answer for eye in eyes for answer in eye.segmentations.values()],
        eyes[0].masks["valid_region"][None],
    )
    box = answers[0].crop.box
    return np.ascontiguousarray((photograph * valid)[box].transpose(1, 2, 0)), box, answers, valid


def _drawn(classes: np.ndarray, mask_format: MaskFormat, picture: np.ndarray) -> np.ndarray:
    behind = picture if mask_format.outlined else picture // 4
    return np.asarray(overlay(behind, mask_layers(mask_format.split(classes[0]), mask_format, picture.shape).values()))


def _load(models: Sequence[Model], device: str | None) -> list[Pipeline]:
    if not models:
        raise InputError("give one model or more")
    return [load_pipeline(find_bundle(model), device) for model in models]


def _name(model: Model) -> str:
    return readable(Path(model).resolve().name)[:32]


def _check_output(output: str | Path, *inputs: str | Path | None) -> Path:
    if Path(output).suffix.lower() not in (".png", ".jpg", ".pdf", ".svg"):
        raise InputError("a figure is saved as .png, .jpg, .pdf or .svg", output)
    if Path(output).resolve() in [Path(path).resolve() for path in inputs if path]:
        raise InputError("is an input, and would be overwritten: choose another name", output)
    return Path(output)
