"""The whole way from a photograph to an `Eye`."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from monai.inferers import Inferer

from monai_uda.data import MaskFormat
from monai_uda.data.green_copy import make_green_copy
from monai_uda.data.header import Header
from monai_uda.data.masks import VALID_REGION
from monai_uda.errors import InputError, NotApplicable, unwrapped
from monai_uda.inferers.eye import Eye, Segmentation
from monai_uda.measures import with_findings
from monai_uda.transforms import LoadFundusd

_ORDER = {"vessels": 0, "artery_vein": 2}
"""The others read the vessel map. Arteries and veins come last, as a picture may have none."""
_SHARED = ("valid_region", "vessels", "findings")


@dataclass(eq=False)
class Pipeline:
    """One bundle's preprocessing, network and postprocessing. Called on a sample, it gives that model's `Eye`."""

    preprocessing: Callable[[dict], dict]
    network: torch.nn.Module
    inferer: Inferer
    postprocessing: Callable[[dict], dict]
    mask_format: MaskFormat
    weights_hash: str = ""
    fingerprint: Any = ""
    """Changes with the weights and the settings."""

    def __call__(self, sample: dict) -> Eye:
        return read_eye(sample, [self])

    @property
    def device(self) -> torch.device:
        return next(self.network.parameters()).device

    def prepare(self, sample: dict) -> dict:
        with unwrapped():
            return self.preprocessing(sample)

    @torch.no_grad()
    def infer(self, data: dict) -> dict:
        images = torch.as_tensor(data["image"]).as_subclass(torch.Tensor)[None]
        return data | {"pred": self.inferer(images.to(self.device), self.network)[0].cpu()}

    def conclude(self, data: dict) -> tuple[Segmentation, dict]:
        """This model's answer, and what the next model can use."""
        with unwrapped():
            data = self.postprocessing(data)
        data = with_findings(data, weights={**data["findings"].weights, self.mask_format.name: self.weights_hash})
        segmentation = Segmentation(
            self.mask_format, data["pred"][0], data["crop"], data["probabilities"], data.get("within")
        )
        return segmentation, {key: data[key] for key in _SHARED if key in data}

    def finish(self, inferred: dict) -> Eye:
        """The rest of the way, for a sample that `infer` has had. Its photograph is gone, so it has no widths."""
        segmentation, shared = self.conclude(inferred)
        return _as_eye([self], {self.mask_format.name: segmentation}, shared)


def read_eye(sample: dict, pipelines: Sequence[Pipeline], header: Header | None = None) -> Eye:
    """One picture through several models. The retina, the vessels and the landmarks are found once, for them all."""
    pipelines = sorted(pipelines, key=lambda pipeline: _ORDER.get(pipeline.mask_format.name, 1))
    data, segmentations = LoadFundusd()(sample), {}
    for pipeline in pipelines:
        try:
            segmentations[pipeline.mask_format.name], shared = pipeline.conclude(pipeline.infer(pipeline.prepare(data)))
            data |= shared
        except NotApplicable as declined:
            if not segmentations:
                raise
            data = with_findings(data, declined.reason)
    return _as_eye(pipelines, segmentations, with_findings(data, header=header or Header()), data["image"])


def check_distinct(pipelines: Sequence[Pipeline]) -> None:
    if len({pipeline.mask_format.name for pipeline in pipelines}) < len(pipelines):
        raise InputError("two of the models write the same masks: give each a run and a folder of its own")


def _as_eye(
    pipelines: Sequence[Pipeline],
    segmentations: Mapping[str, Segmentation],
    shared: dict,
    photograph: np.ndarray | None = None,
) -> Eye:
    (valid,), masks = VALID_REGION.split(np.asarray(shared["valid_region"][0])).values(), dict[str, np.ndarray]()
    for mask_format in (pipeline.mask_format for pipeline in pipelines):
        answer = segmentations.get(mask_format.name)
        masks |= mask_format.split(answer.classes if answer else np.zeros(valid.shape, np.uint8))
    findings, green = shared["findings"], None
    if masks.keys() & {"vessels", "artery"} and photograph is not None:
        green = make_green_copy(np.asarray(photograph), valid, findings.bright_vessels)
    return Eye(masks | {"valid_region": valid}, findings, segmentations, green_copy=green)
