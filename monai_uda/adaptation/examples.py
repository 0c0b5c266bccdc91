"""A camera's photographs, each read once and cut to a size that bounds the time and the memory."""

import logging
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import cv2
import numpy as np

from monai_uda.adaptation.cameras import Camera, keep_one_camera
from monai_uda.data.layouts import Folders, Sample, as_paths, list_unlabelled_files, split_frames
from monai_uda.data.threads import ahead
from monai_uda.errors import InputError, naming_file
from monai_uda.measures import Findings
from monai_uda.transforms import Crop, LoadFundusd

MIN_IMAGES = 10
LARGEST_SPAN = 1800
"""In pixels. No network needs more."""
_WINDOW = 1.6
"""In spans: how much of a wide view is used."""

logger = logging.getLogger(__name__)


@dataclass(frozen=True, eq=False)
class Example:
    """One photograph whose retina has been found."""

    origin: Sample
    """As it was listed."""
    data: dict
    """What a pipeline takes."""
    camera: Camera
    label: np.ndarray | None = None
    """(regions, H, W), by a person or by the teacher."""
    peripheral: bool = False
    """A window of a wide view that need not show the disc or the large vessels."""

    @property
    def name(self) -> str:
        return self.origin["name"]


def read_example(
    sample: Sample, find_retina: Callable[[dict], dict], number: int, read_label: Callable | None = None
) -> Example:
    """A wide view gives a window: around a part of its label, or by turns in its middle and anywhere."""
    with naming_file(sample["image"] if isinstance(sample["image"], Path) else sample["name"]):
        loaded = LoadFundusd(read_label=read_label)(sample)
        found = find_retina(loaded)
    region, findings, label = found["valid_region"], found["findings"], loaded.get("label")
    around = label.max(0) > 0 if label is not None else region[0] if number % 2 else None
    crop, is_part = _window(region[0], findings, around, number)
    reduced = crop.shape[1] / crop.width
    findings = replace(findings, span=findings.span * reduced)
    data = {
        "image": np.rint(crop.take(loaded["image"])).astype(np.uint8),
        "valid_region": (crop.take_drawing(region) > 0.5).view(np.uint8),
        "findings": replace(findings, refuse_without_vessels=False) if is_part else findings,
        "reduced": reduced,
    }
    label = None if label is None else np.rint(crop.take_drawing(label)).astype(np.int8)
    camera = Camera(findings.image_kind, findings.wide_field, region.shape[1:])
    return Example(sample, data, camera, label, peripheral=is_part and label is None and around is not None)


def _window(region: np.ndarray, findings: Findings, around: np.ndarray | None, seed: int) -> tuple[Crop, bool]:
    corner, size = np.reshape(cv2.boundingRect(region), (2, 2))[:, ::-1]
    side = np.minimum(size, round(_WINDOW * findings.span))
    if is_part := bool((side < size).any()):
        places = np.empty((0, 2)) if around is None else 4 * np.argwhere(around[::4, ::4])
        centre = np.random.default_rng(seed).choice(places) if len(places) else corner + size // 2
        corner = np.clip(centre - side // 2, corner, corner + size - side)
    (top, left), (height, width), factor = corner.tolist(), side.tolist(), min(LARGEST_SPAN / findings.span, 1)
    shape = max(round(height * factor), 1), max(round(width * factor), 1)
    return Crop((region.shape[0], region.shape[1]), top, left, height, width, shape), is_part


def draw(samples: list[Sample], most: int, seed: int) -> list[Sample]:
    return [samples[index] for index in np.random.default_rng(seed).permutation(len(samples))[:most]]


def read_photographs(
    folders: Folders | None, find_retina: Callable[[dict], dict], most: int, seed: int, labelled: list[Example]
) -> list[Example]:
    """At most `most` usable photographs of one camera. Beside `labelled` ones, any number of their cameras' will do."""
    samples = split_frames(draw(list_unlabelled_files(folders), 3 * most, seed))
    if not samples:
        return []
    folder, examples, problems = as_paths(folders)[0], list[Example](), list[InputError]()
    if not labelled and len(samples) < MIN_IMAGES:
        advice = "add more from this camera, or give corrected masks as --labelled"
        raise InputError(f"holds {len(samples)} images, and adapting needs {MIN_IMAGES}: {advice}", folder)

    def read(numbered: tuple[int, Sample]) -> Example | InputError:
        try:
            return read_example(numbered[1], find_retina, numbered[0])
        except InputError as problem:
            return InputError(problem.reason, problem.path)  # without its traceback, which holds the image

    with closing(ahead(read, enumerate(samples[: 3 * most]))) as outcomes:
        for outcome in outcomes:
            examples.append(outcome) if isinstance(outcome, Example) else problems.append(outcome)
            if len(examples) == most:
                break
    tried, named = len(examples) + len(problems), [(example.camera, example.name) for example in examples]
    with naming_file(folder):
        kept = keep_one_camera(named, [example.camera for example in labelled])
    for example in (example for index, example in enumerate(examples) if index not in kept):
        problems.append(InputError(f"unlike the others, it is {example.camera}", example.origin["image"]))
    if not labelled and (len(kept) < MIN_IMAGES or len(problems) > 2 * len(kept)):
        reason = f"only {len(kept)} of the {tried} images tried are usable, and adapting needs {MIN_IMAGES}"
        raise InputError(f"{reason}: add more from this camera ({problems[0]})", folder)
    for problem in problems:
        logger.warning("Skipped %s", problem)
    return [examples[index] for index in kept]
