"""Telling whether a stored result or checkpoint is from the same run as this one."""

import hashlib
import json
from pathlib import Path
from typing import Any, NamedTuple

from monai_uda.bundle.migration import as_in_version_1
from monai_uda.data import file_hash

_PLACES = (
    "_meta_",
    "bundle_root",
    "dataset_dir",
    "target_dir",
    "valid_dir",
    "manifest",
    "output_dir",
    "device",
    "engine",
)


class Fingerprint(NamedTuple):
    """Hashes of a run. Not of its folders nor our version, so a checkpoint outlives both."""

    settings: str
    """All that a checkpoint must match: training starts from random weights, and helper networks may improve."""
    weights: str = ""
    version_1: str = ""
    """Both in one, as release 0.1.0 would have put this run in a checkpoint."""


def take_fingerprint(config: dict, bundle: Path) -> Fingerprint:
    settings = {key: value for key, value in config.items() if key not in _PLACES}
    weights = [file_hash(path) for path in sorted((bundle / "models").glob("*.pt"))]
    return Fingerprint(
        _hash(settings),
        _hash(weights),
        _hash(as_in_version_1(settings, weights, bundle, bool(config.get("target_dir")))),
    )


def _hash(content: Any) -> str:
    return hashlib.sha256(json.dumps(content, sort_keys=True, default=str).encode()).hexdigest()
