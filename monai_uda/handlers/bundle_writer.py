"""Writing a trained network as a complete bundle."""

import json
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import monai
import numpy as np
import torch
from ignite.engine import Events

import monai_uda
from monai_uda.bundle import METADATA, WEIGHTS
from monai_uda.data import PatchDataset
from monai_uda.engines import Trainer
from monai_uda.engines.hardware import rank_and_world_size
from monai_uda.errors import InputError
from monai_uda.networks import save_weights
from monai_uda.report import render

_CARD = Path("docs", "README.md")


class BundleWriter:
    """When a run ends, writes the bundle at `bundle_root` anew in `output_dir`, with the trained network.

    Nothing in it names a user's file or folder.

    Args:
        config: the running config, when training from random weights. Without it, the run is an adaptation.
        carried: its keys that describe the model. They replace those in each of the new bundle's configs.
    """

    def __init__(
        self,
        bundle_root: str | Path,
        output_dir: str | Path,
        config: dict | None = None,
        carried: Sequence[str] = (),
    ) -> None:
        self.parent, self.output, self.adapting = Path(bundle_root), Path(output_dir), config is None
        self.carried = {key: value for key, value in (config or {}).items() if key in carried}
        patterns = ("LICENSE", "configs/*.json", "configs/*.conf", "models/*.pt")
        found = (path.relative_to(self.parent) for pattern in patterns for path in self.parent.glob(pattern))
        self.inherited = sorted(set(found) - {WEIGHTS, METADATA})
        self.files = [*self.inherited, METADATA, _CARD, WEIGHTS]
        self._check_output()

    def attach(self, trainer: Trainer) -> None:
        if trainer.state.rank == 0:
            trainer.add_event_handler(Events.COMPLETED, self._write)

    def _check_output(self) -> None:
        if (self.output / WEIGHTS).exists():
            raise InputError("already holds a finished bundle: choose another folder", self.output)
        nearest = next(path for path in (self.output.absolute(), *self.output.absolute().parents) if path.exists())
        if not nearest.is_dir() or not os.access(nearest, os.W_OK):
            raise InputError("is not a folder that can be written to", nearest)
        unfinished_run = any((self.output / "logs").glob("events.out.tfevents.*"))
        for path in self.files:
            if (self.output / path).exists() and not unfinished_run:
                raise InputError("would be overwritten by the new bundle: choose another folder", self.output / path)

    def _write(self, trainer: Trainer) -> None:
        """A new folder appears whole. In one that is already there, the weights come last and mark it as finished."""
        existing = self.output.exists()
        self.output.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".", dir=self.output if existing else self.output.parent) as hidden:
            draft = Path(hidden, "bundle")
            self._draft(draft, trainer)
            for path in self.files if existing else [Path()]:
                (self.output / path).parent.mkdir(exist_ok=True)
                (draft / path).replace(self.output / path)

    def _draft(self, folder: Path, trainer: Trainer) -> None:
        for path in self.files:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
        for path in self.inherited:
            if path.suffix == ".json" and not self.adapting:
                _write_json(folder / path, self._describe(_read_json(self.parent / path), trainer))
            else:
                shutil.copyfile(self.parent / path, folder / path)
        metadata = self._metadata(trainer)
        _write_json(folder / METADATA, metadata)
        (folder / _CARD).write_text(render("model_card.md", **metadata), encoding="utf-8")
        if trainer.findings.get("accepted", True):
            save_weights(trainer.trained, folder / WEIGHTS)
        else:  # byte for byte, so that results still name the same weights
            shutil.copyfile(self.parent / WEIGHTS, folder / WEIGHTS)

    def _describe(self, config: dict, trainer: Trainer) -> dict:
        config |= {key: value for key, value in self.carried.items() if key in config}
        if "inferer" in config:  # in a training config, the norm stays the choice of the next run's method
            config["norm"] = trainer.method.norm
            if trainer.patch_size and config["inferer"]["_target_"].endswith("FastWindowInferer"):
                config["inferer"]["window"] = trainer.patch_size
        return config

    def _metadata(self, trainer: Trainer) -> dict:
        metadata: dict = _read_json(self.parent / METADATA) | {
            "monai_version": monai.__version__,
            "pytorch_version": torch.__version__.split("+")[0],
            "numpy_version": np.__version__,
            "package_version": monai_uda.__version__,
        }
        run = {
            "method": trainer.method.name,
            "seed": trainer.seed,
            "steps": trainer.state.iteration,
            "batch_size": trainer.batch_size * rank_and_world_size()[1],
            "source": _summarise(trainer.source),
            "target": _summarise(trainer.target),
        } | trainer.findings
        if self.adapting:
            return metadata | {"adaptations": [*metadata["adaptations"], run]}
        formats, network = metadata["network_data_format"], trainer.network
        shape = [f"{network.stride}*n"] * 2
        formats["inputs"]["image"] |= {"num_channels": network.in_channels, "spatial_shape": shape}
        formats["outputs"]["pred"] |= {"num_channels": network.out_channels, "spatial_shape": shape}
        return metadata | {
            "data_source": "See training.source and training.target.",
            "training": run,
            "adaptations": [],
        }


def _summarise(dataset: PatchDataset | None) -> list[dict[str, Any]]:
    """How many images each set gave. Only a public set has a name here."""
    counts = Counter((sample.get("set"), sample.get("public_set")) for sample in (dataset.data if dataset else ()))
    return [{"set": name or "unnamed", "images": count} for (_, name), count in counts.items()]


def _read_json(path: Path) -> dict:
    return json.loads(path.read_bytes())


def _write_json(path: Path, content: dict) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
