"""The app that MONAI Label loads. `--conf models NAME,FOLDER` chooses what it serves."""

import json
import tempfile
from pathlib import Path
from typing import Any

from monailabel.interfaces.app import MONAILabelApp
from monailabel.tasks.activelearning.random import Random
from PIL import Image

from monai_uda import InputError, __version__
from monai_uda.apps.infer_task import Segment
from monai_uda.apps.least_sure import LeastSure
from monai_uda.apps.qupath import welcome_qupath
from monai_uda.apps.replies import as_bad_request
from monai_uda.apps.served import ServedModel
from monai_uda.apps.studies import Studies
from monai_uda.apps.submissions import read_submission
from monai_uda.apps.train_task import Adapt
from monai_uda.shipped import MODELS


class FundusApp(MONAILabelApp):
    def __init__(self, app_dir: str, studies: str, conf: dict[str, str] | None) -> None:
        wanted = (conf or {}).get("models", ",".join(MODELS))
        names = json.loads(wanted) if wanted.startswith("[") else wanted.split(",")
        self.store = Studies(Path(studies), self._add_correction)
        self.models = {model.name: model for model in (ServedModel(name, self.store.workspace) for name in names)}
        if len(self.models) < len(names):
            raise InputError("two of the models have the same name: rename one's folder")
        welcome_qupath(self.store.photographs.is_certain)
        super().__init__(
            app_dir, studies, conf, "monai-uda", "Fundus segmentation. For research use only.", __version__
        )

    def init_datastore(self) -> Studies:
        return self.store

    def init_infers(self) -> dict[str, Segment]:
        return {name: Segment(model) for name, model in self.models.items()}

    def init_trainers(self) -> dict[str, Adapt]:
        return {name: Adapt(model) for name, model in self.models.items()}

    def init_strategies(self) -> dict[str, Any]:
        return {"least-sure": LeastSure(list(self.models.values())), "random": Random()}

    @as_bad_request()
    def infer(self, request: dict, datastore: Any = None) -> dict[str, Any]:
        sample = self._sample(request)
        file, reply = self._infers[self._model(request)](request | {"sample": sample})
        if file and request.get("save_label") and not sample.get("uploaded"):
            self.store.save_label(request["image"], file, "original", {"model": request["model"], "params": reply})
        return {"label": file, "tag": "original", "file": file, "params": reply}

    def infer_wsi(self, request: dict, datastore: Any = None) -> dict[str, Any]:
        """QuPath's way in. A photograph is always segmented whole, since its scale and its disc are found that way."""
        with as_bad_request():
            self.store.check_one_is_meant(request["image"])
        return self.infer(request)

    @as_bad_request()
    def train(self, request: dict) -> dict[str, Any]:
        return self._trainers[self._model(request)](request, self.store)

    def _model(self, request: dict) -> str:
        if request.get("model") not in self.models:
            raise InputError(f"no model {request.get('model')!r}: choose from {', '.join(self.models)}")
        return request["model"]

    def _sample(self, request: dict) -> dict:
        """One of the studies or an upload, and never any other file on this machine."""
        path = Path(request["image"])
        if not path.is_absolute() and (sample := self.store.sample(request["image"])):
            return sample | {"viewers_copy": self.store.photographs.copy_path(sample)}
        sessions = [Path(self.sessions().store_path).resolve()] if self.sessions() else []
        if path.resolve().parent == Path(tempfile.gettempdir()).resolve() or path.resolve().parent.parent in sessions:
            return {"image": path, "name": "the uploaded image", "uploaded": True, "viewers_copy": path}
        raise InputError(f"no image {request['image']!r} among the studies")

    def _add_correction(self, sample: dict, label: Path, label_info: list) -> None:
        photograph = self.store.photographs.plain_copy(sample)
        with Image.open(photograph) as picture:
            regions = read_submission(label, label_info, picture.size[::-1])
        used = [model.add_correction(sample["stem"], photograph, regions) for model in self.models.values()]
        if not any(used):
            names = ", ".join(dict.fromkeys(" with ".join(model.needed) for model in self.models.values()))
            raise InputError(f"the label draws none of: {names}")
