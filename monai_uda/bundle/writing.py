"""Writing a complete new bundle from an existing one. Nothing in it names a user's file or folder."""

import json
import os
import shutil
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import monai
import numpy as np
import torch

import monai_uda
from monai_uda.bundle.migration import METADATA, WEIGHTS
from monai_uda.data.configs import read_file
from monai_uda.data.layouts import Sample
from monai_uda.errors import InputError
from monai_uda.networks import save_weights
from monai_uda.report import render

_CARD = Path("docs", "README.md")


class NewBundle:
    """A child of the bundle at `parent`."""

    def __init__(self, parent: str | Path) -> None:
        self.parent = Path(parent)
        patterns = ("LICENSE", "configs/*.json", "configs/*.conf", "models/*.pt")
        found = (path.relative_to(self.parent) for pattern in patterns for path in self.parent.glob(pattern))
        self.inherited = sorted(set(found) - {WEIGHTS, METADATA})
        self.files = [*self.inherited, METADATA, _CARD, WEIGHTS]
        self.metadata: dict = read_file(self.parent / METADATA) | {
            "monai_version": monai.__version__,
            "pytorch_version": torch.__version__.split("+")[0],
            "numpy_version": np.__version__,
            "package_version": monai_uda.__version__,
        }

    def check_room(self, output: Path) -> None:
        if (output / WEIGHTS).exists():
            raise InputError("already holds a finished bundle: choose another folder", output)
        check_writable(output)
        unfinished_run = any((output / "logs").glob("events.out.tfevents.*"))
        for path in self.files:
            if (output / path).exists() and not unfinished_run:
                raise InputError("would be overwritten by the new bundle: choose another folder", output / path)

    def write(self, folder: Path, network: torch.nn.Module | None, edit: Callable[[dict], None]) -> None:
        """Without a `network` the weights are copied byte for byte. `edit` may change each config in place."""
        for path in self.files:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
        for path in self.inherited:
            shutil.copyfile(self.parent / path, folder / path)
            if path.suffix == ".json":
                edit(config := read_file(folder / path))
                if config != read_file(folder / path):
                    _write_json(folder / path, config)
        _write_json(folder / METADATA, self.metadata)
        (folder / _CARD).write_text(render("model_card.md", **self.metadata), encoding="utf-8")
        if network is not None:
            save_weights(network, folder / WEIGHTS)
        else:
            shutil.copyfile(self.parent / WEIGHTS, folder / WEIGHTS)


def check_writable(folder: Path) -> None:
    nearest = next(path for path in (folder.absolute(), *folder.absolute().parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise InputError("is not a folder that can be written to", nearest)


@contextmanager
def drafting(output: Path) -> Iterator[Path]:
    """Yields a hidden folder whose files go to `output` if nothing went wrong.

    A new folder appears whole. In one that is already there, the weights come last and mark a bundle as finished.
    """
    existing = output.exists()
    output.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(prefix=".", dir=output if existing else output.parent) as hidden:
        yield (draft := Path(hidden, "draft"))
        files = sorted(filter(Path.is_file, draft.rglob("*")), key=lambda path: path.name == WEIGHTS.name)
        for path in (path.relative_to(draft) for path in (files if existing else [draft])):
            (output / path).parent.mkdir(parents=True, exist_ok=True)
            (draft / path).replace(output / path)


def describe_run(
    method: str, seed: int, steps: int, batch_size: int, source: Sequence[Sample], target: Sequence[Sample]
) -> dict[str, Any]:
    """A run's entry in the metadata."""
    run = {"method": method, "seed": seed, "steps": steps, "batch_size": batch_size}
    return run | {"source": _count_by_set(source), "target": _count_by_set(target)}


def _count_by_set(samples: Iterable[Sample]) -> list[dict[str, Any]]:
    """Only a public set has a name here."""
    counts = Counter((sample.get("set"), sample.get("public_set")) for sample in samples)
    return [{"set": name or "unnamed", "images": count} for (_, name), count in counts.items()]


def _write_json(path: Path, content: dict) -> None:
    path.write_text(json.dumps(content, indent=2) + "\n", encoding="utf-8")
