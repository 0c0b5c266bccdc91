"""Checkpoints, and resuming from them."""

import hashlib
import json
import logging
import re
from pathlib import Path

import torch
from ignite.engine import Events

from monai_uda.bundle import Fingerprint
from monai_uda.data import write_atomically
from monai_uda.data.versions import stored_version
from monai_uda.engines import Trainer
from monai_uda.errors import InputError

CHECKPOINT = "checkpoint.pt"
FORMAT_VERSION = 2

logger = logging.getLogger(__name__)


class Checkpointer:
    """Saves the trainer after each epoch, and resumes the same run from there. List it after `BundleWriter`.

    Args:
        settings: a fingerprint of the config. A checkpoint made under another is refused.
    """

    def __init__(self, output_dir: str | Path, settings: Fingerprint) -> None:
        self.path, self.settings = Path(output_dir) / CHECKPOINT, settings

    def attach(self, trainer: Trainer) -> None:
        self.fingerprint = self._fingerprint(trainer, self.settings.settings)
        if self.path.exists():
            self._resume(trainer)
        if trainer.state.rank == 0:
            trainer.add_event_handler(Events.EPOCH_COMPLETED, self._save)
            trainer.add_event_handler(Events.COMPLETED, lambda: self.path.unlink(missing_ok=True))

    def _save(self, trainer: Trainer) -> None:
        # The last epoch is saved as the bundle. Resuming from it would leave Ignite nothing to run.
        if trainer.state.epoch < trainer.state.max_epochs:
            with write_atomically(self.path) as partial, partial.open("wb") as file:
                header = {"format_version": FORMAT_VERSION, "fingerprint": self.fingerprint}
                torch.save(header | {"trainer": trainer.state_dict()}, file)

    def _resume(self, trainer: Trainer) -> None:
        try:
            checkpoint = torch.load(self.path, map_location="cpu", weights_only=True)
            fingerprint = checkpoint["fingerprint"]
        except Exception as error:  # a damaged archive, or another program's file
            raise InputError("not a readable checkpoint: delete it to start again", self.path) from error
        is_current = stored_version(checkpoint, FORMAT_VERSION, self.path) == FORMAT_VERSION
        if fingerprint != (self.fingerprint if is_current else self._fingerprint(trainer, self.settings.version_1)):
            raise InputError("is from a run with other settings or data: use another folder, or delete it", self.path)
        trainer.load_state_dict(
            checkpoint["trainer"] if is_current else _from_version_1(checkpoint["trainer"], trainer)
        )
        logger.info("Resuming after epoch %d of %d", trainer.state.epoch, trainer.state.max_epochs)

    def _fingerprint(self, trainer: Trainer, settings: str) -> str:
        """Covers the settings and the images' names, but not where they are: a run may move to another machine."""
        names = [
            [sample.get("name") for sample in dataset.data] for dataset in (trainer.source, trainer.target) if dataset
        ]
        return hashlib.sha256(json.dumps([settings, names]).encode()).hexdigest()


def _from_version_1(state: dict, trainer: Trainer) -> dict:
    """A teacher was a bare copy of the network, and did not count its updates."""
    method = {re.sub(r"\bteacher\.", "teacher.module.", key): value for key, value in state["method"].items()}
    counts = [key for key in trainer.method.state_dict() if key.endswith("teacher.n_averaged")]
    return state | {"method": method | dict.fromkeys(counts, torch.tensor(state["epoch"] * trainer.state.epoch_length))}
