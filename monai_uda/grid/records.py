"""One JSON file for each run: its settings, how it ended, its metrics, and the code and hardware behind them."""

import json
import math
import platform
import subprocess
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any

import torch

from monai_uda import __version__
from monai_uda.data import write_atomically
from monai_uda.data.configs import read_file
from monai_uda.data.versions import migrate
from monai_uda.grid.plan import Run
from monai_uda.networks.precision import gains_from_bfloat16
from monai_uda.shipped import ROOT

_MIGRATIONS: list[Callable[[dict], dict]] = []
FORMAT_VERSION = len(_MIGRATIONS) + 1


def read_record(output: Path, run: Run) -> dict | None:
    """The run's record, if it has one. Its `status` is `ok`, `collapsed`, `diverged` or `failed`."""
    if not (path := _path(output, run)).exists():
        return None
    return migrate(read_file(path), _MIGRATIONS, path)


def write_record(output: Path, run: Run, outcome: dict[str, Any], device: torch.device) -> None:
    metrics = {name: None if math.isnan(value) else value for name, value in outcome.get("metrics", {}).items()}
    hardware = {
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else _processor(),
        "threads": torch.get_num_threads(),
        "bfloat16": gains_from_bfloat16(device),
    }
    versions = {"commit": _commit(), "package_version": __version__, "pytorch_version": str(torch.__version__)}
    record = {"format_version": FORMAT_VERSION, **outcome, "metrics": metrics, **versions, "hardware": hardware}
    lines = [
        f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in (record | {"settings": run.settings}).items()
    ]
    with write_atomically(_path(output, run)) as partial:
        partial.write_text("{\n" + ",\n".join(lines) + "\n}\n", encoding="ascii")


def _path(output: Path, run: Run) -> Path:
    return output / "runs" / f"{run.name}.json"


def _processor() -> str:
    return f"{platform.machine()} CPU with {torch.backends.cpu.get_cpu_capability()}"


@cache
def _commit() -> str | None:
    """Of the checkout that is running, with `-dirty` if it has been edited. An installed package has none."""
    if not (ROOT / ".git").exists():
        return None
    command = ["git", "-C", str(ROOT), "describe", "--always", "--dirty", "--abbrev=12", "--exclude=*"]
    try:
        return subprocess.run(command, capture_output=True, text=True).stdout.strip() or None
    except OSError:
        return None
