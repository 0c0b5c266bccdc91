"""Training from a viewer."""

import json
import time
from pathlib import Path
from typing import Any

from ignite.engine import Engine, Events
from monailabel.interfaces.tasks.train import TrainTask

from monai_uda.apps.served import ServedModel
from monai_uda.apps.studies import Studies
from monai_uda.data import write_json
from monai_uda.workflows import adapt


class Adapt(TrainTask):
    """`adapt` on the corrections and the folder's other images. The result is served only if the guard accepts it."""

    def __init__(self, model: ServedModel) -> None:
        super().__init__(f"Adapts {model.name} to these studies and their corrections")
        self.model, self.progress = model, Progress(model.folder / "progress.json")

    def config(self) -> dict[str, Any]:
        return {"roll_back": False}

    def stats(self) -> dict[str, Any]:
        return self.progress.read() | {"served": (self.model.versions or ["original"])[-1]}

    def __call__(self, request: dict, datastore: Studies) -> dict[str, Any]:
        if str(request.get("roll_back")).lower() == "true":
            self.model.roll_back()
            return self.stats()
        self.progress.write(epoch=0, total_epochs=1)
        start, version = time.monotonic(), self.model.new_version()
        corrected = any(self.model.corrections.glob("labels/**/*.png"))
        settings: dict[str, Any] = {"epochs": request.get("max_epochs"), "epoch_length": request.get("epoch_length")}
        settings |= {"labelled": self.model.corrections if corrected else None, "+train#handlers": [self.progress]}
        verdict = adapt(self.model.bundle, datastore.folder, version, **settings)
        if verdict.accepted:
            self.model.serve(version)
        outcome = {"accepted": verdict.accepted, "verdict": verdict.summary, "total_time": time.monotonic() - start}
        self.progress.write(**self.progress.read() | outcome)
        return self.stats()


class Progress:
    """The file through which the training process tells the server how far it is, in the keys that 3D Slicer reads."""

    def __init__(self, path: Path) -> None:
        self.path = path

    def attach(self, engine: Engine) -> None:
        state = engine.state
        engine.add_event_handler(
            Events.STARTED | Events.EPOCH_COMPLETED,
            lambda: self.write(epoch=state.epoch, total_epochs=state.max_epochs),
        )

    def read(self) -> dict[str, Any]:
        return json.loads(self.path.read_bytes()) if self.path.exists() else {}

    def write(self, **values: Any) -> None:
        write_json(self.path, values)
