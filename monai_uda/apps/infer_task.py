"""Segmenting for a viewer."""

import os
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from monailabel.interfaces.tasks.infer_v2 import InferTask, InferType
from monailabel.utils.others.pathology import create_asap_annotations_xml

from monai_uda.apps.polygons import to_polygons
from monai_uda.apps.served import ServedModel
from monai_uda.apps.submissions import VOLUME_SUFFIXES
from monai_uda.apps.volumes import write_volume
from monai_uda.data import write_mask
from monai_uda.errors import InputError, naming_file


class Segment(InferTask):
    """The bundle's own pipeline, with the mask in the form that the request asks for."""

    def __init__(self, model: ServedModel) -> None:
        super().__init__(InferType.SEGMENTATION, model.labels, 2, f"Segments: {', '.join(model.labels)}")
        self.model = model

    def is_valid(self) -> bool:
        return True

    def get_path(self, validate: bool = True) -> str:
        return str(self.model.bundle / "models" / "model.pt")

    def __call__(self, request: dict) -> tuple[str | None, dict]:
        sample, pipeline = request["sample"], self.model.pipeline
        with naming_file(sample["name"]):
            eye = pipeline(sample)
        classes = eye.segmentations[pipeline.mask_format.name].classes
        reply = {"label_names": self.labels, "weights": pipeline.weights_hash, "measures": eye.measures}
        reply["review"] = [reason.value for reason in eye.review]
        if request.get("output") not in ("json", "asap", "dsa"):
            return self._write(classes, request.get("result_extension") or ".nrrd", sample), reply
        reply["annotations"] = [{"annotation": self._annotation(classes)}]
        if request["output"] != "asap":
            return None, reply
        return create_asap_annotations_xml(reply | {"name": "monai-uda", "description": "", "model": ""})[0], reply

    def _annotation(self, classes: np.ndarray) -> dict[str, Any]:
        elements = [
            {"label": name, "contours": [polygon.tolist() for polygon in to_polygons(mask)]}
            for name, mask in self.model.mask_format.split(classes).items()
        ]
        colours = {name: tuple(colour) for name, colour in self.model.mask_format.regions.items()}
        return {"elements": elements, "labels": colours}

    def _write(self, classes: np.ndarray, suffix: str, sample: dict) -> str:
        if suffix not in (*VOLUME_SUFFIXES, ".png"):
            raise InputError(f"result_extension must be one of {', '.join(VOLUME_SUFFIXES)} or .png")
        handle, path = tempfile.mkstemp(suffix)
        os.close(handle)
        if suffix == ".png":
            write_mask(self.model.mask_format.encode(classes), Path(path))
        else:
            write_volume(classes, path, like=sample["viewers_copy"])
        return path
