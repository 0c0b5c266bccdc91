"""A study whose models only threshold a colour, so that a test can run hundreds of commands and know every number."""

from contextlib import contextmanager, suppress
from pathlib import Path
from types import SimpleNamespace
from unittest.mock import patch

import numpy as np
import torch
from monai.data import Dataset

from monai_uda.data import MaskFormat, list_inputs
from monai_uda.engines import Segmenter
from monai_uda.handlers import ResultsWriter
from monai_uda.inferers import Eye
from monai_uda.inferers.eye import Segmentation
from monai_uda.measures import Findings
from monai_uda.transforms import Crop
from tests.fundus import load, read_table, save

SIDE = 64
VESSELS = MaskFormat("vessels", [0, 255], {"vessels": [0, 230, 255]})


def picture(number):
    """Its one vessel is `number + 10` pixels long."""
    pixels = np.full((SIDE, SIDE, 3), (150, 60, 20), np.uint8)
    pixels[20:24, 2 : 12 + number, 1] = 255
    return pixels


def density(number, corrected=False):
    return round((4 * (number + 10) + 3 * 60 * corrected) / SIDE**2, 4)


def correct(study, row):
    mask = load(study / row["vessels_mask"]).copy()
    mask[40:43, 2:62] = 255
    save(mask, study / row["vessels_mask"])


def table(study):
    return read_table(study / "results.csv")


def segment(inputs, study, manifest=None, weights="first"):
    def read_eye(sample, _, header):
        mask = sample["image"][1] > 200
        answer = Segmentation(VESSELS, mask.view(np.uint8), Crop.whole(mask.shape, mask.shape), np.float32([mask]))
        findings = Findings(SIDE, header=header, weights={"vessels": weights})
        return Eye({"vessels": mask, "valid_region": np.ones_like(mask)}, findings, {"vessels": answer})

    pipeline = SimpleNamespace(mask_format=VESSELS, fingerprint=weights, device=torch.device("cpu"))
    with patch("monai_uda.engines.segmenter.read_eye", read_eye):
        samples = Dataset(list_inputs(inputs, manifest=manifest))
        return list(Segmenter(samples, [pipeline], [ResultsWriter(study)]).run())


class Killed(BaseException):
    pass


@contextmanager
def killed_after(moves):
    """Every change to a study is a file moved into place, so this can stop it between any two."""
    left, replace = iter(range(moves)), Path.replace

    def counted(path, target):
        if next(left, None) is None:
            raise Killed
        return replace(path, target)

    with patch.object(Path, "replace", counted), suppress(Killed):
        yield
