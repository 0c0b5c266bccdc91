"""Choosing the images that an adaptation learns from, and those kept out for the guard."""

import logging
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from monai_uda.data import list_labelled, list_unlabelled
from monai_uda.data.layouts import Folders, Sample, as_paths
from monai_uda.errors import InputError, naming_file
from monai_uda.inferers import Pipeline

MIN_IMAGES = 10
MIN_LABELS_TO_JUDGE = 6

logger = logging.getLogger(__name__)


@dataclass
class HeldOutSplit:
    unlabelled: list[Sample]
    unlabelled_kept_out: list[Sample]
    labelled: list[Sample]
    labelled_kept_out: list[Sample]


def divide_images(
    pipeline: Pipeline, target_dir: Folders | None, labelled_dir: Folders | None, most: int, seed: int = 0
) -> HeldOutSplit:
    """Draw at most `most` usable images of each kind, which is what bounds the time, and keep a third out."""
    if not target_dir and not labelled_dir:
        raise InputError("give a folder of the new camera's photographs: --target, or target_dir")
    random = np.random.default_rng(seed)
    labelled = _shuffled(list_labelled(labelled_dir), random)[:most] if labelled_dir else []
    judged = len(labelled) // 3 if len(labelled) >= MIN_LABELS_TO_JUDGE else 0
    candidates = _shuffled(list_unlabelled(target_dir), random)
    if not labelled and len(candidates) < MIN_IMAGES:
        raise InputError(f"holds {len(candidates)} images, and adapting needs {MIN_IMAGES}", as_paths(target_dir)[0])
    usable, problems = _screen(pipeline, candidates, most)
    if not labelled and (len(usable) < MIN_IMAGES or len(problems) > 2 * len(usable)):
        reason = f"only {len(usable)} of the {len(usable) + len(problems)} images tried are usable"
        raise InputError(f"{reason}, and adapting needs {MIN_IMAGES} ({problems[0]})", as_paths(target_dir)[0])
    for problem in problems:
        logger.warning("Skipped %s", problem)
    kept_out = len(usable) // 3
    # With labels and no other images, the labelled photographs stand in as unlabelled ones.
    unlabelled = usable[kept_out:] or [{k: v for k, v in s.items() if k != "label"} for s in labelled[judged:]]
    return HeldOutSplit(unlabelled, usable[:kept_out], labelled[judged:], labelled[:judged])


def _shuffled(samples: list[Sample], random: np.random.Generator) -> list[Sample]:
    return [samples[index] for index in random.permutation(len(samples))]


def _screen(pipeline: Pipeline, candidates: list[Sample], most: int) -> tuple[list[Sample], list[InputError]]:
    usable, problems = [], []
    for sample in tqdm(candidates[: 3 * most], "Checking", min(most, len(candidates)), leave=False, disable=None):
        try:
            with naming_file(sample["image"]):
                if not pipeline.prepare(sample).get("weight", 1):
                    raise InputError("does not show what this model segments")
            usable.append(sample)
        except InputError as problem:
            problems.append(InputError(problem.reason, problem.path))  # without its traceback, which holds the image
        if len(usable) == most:
            break
    return usable, problems
