"""A small file for each finished image, which is how a run resumes and how several processes make one table."""

import hashlib
import json
import os
from collections.abc import Sequence
from pathlib import Path

from monai_uda import __version__
from monai_uda.data import file_hash, write_atomically
from monai_uda.data.header import overriding_cells
from monai_uda.data.layouts import Sample
from monai_uda.data.versions import migrate
from monai_uda.results.migration import FORMAT_VERSION, RECORD_STEPS


class Records:
    """Each image's row, with a hash of everything that went into it. No input's path is stored."""

    def __init__(self, output: Path, settings: Sequence[object] = ()) -> None:
        self.output, self.folder, self.settings = output, output / ".records", settings

    def save(self, sample: Sample, row: dict, files: list[str], eye: dict | None = None) -> None:
        self.write(sample["stem"], {"fingerprint": self._fingerprint(sample), "row": row, "files": files, "eye": eye})

    def write(self, stem: str, record: dict) -> None:
        with write_atomically(self._path(stem)) as partial:
            partial.write_text(json.dumps(record | {"format_version": FORMAT_VERSION}), encoding="ascii")

    def read(self, stem: str) -> dict:
        return migrate(json.loads(self._path(stem).read_bytes()), RECORD_STEPS, self.output)

    def find(self, stem: str) -> dict | None:
        try:
            return self.read(stem)
        except (FileNotFoundError, ValueError):
            return None

    def is_done(self, sample: Sample) -> bool:
        if not (record := self.find(sample["stem"])):
            return False
        whole = record["row"]["status"] == "ok" and all((self.output / file).is_file() for file in record["files"])
        return whole and record["fingerprint"] == self._fingerprint(sample)

    def _path(self, stem: str) -> Path:
        return self.folder / f"{hashlib.sha256(os.fsencode(stem)).hexdigest()[:32]}.json"

    def _fingerprint(self, sample: Sample) -> str:
        files = [file_hash(sample[key]) for key in ("image", "valid") if key in sample]
        inputs = [__version__, self.settings, sample["name"], files, overriding_cells(sample.get("columns"))]
        return hashlib.sha256(json.dumps(inputs).encode()).hexdigest()
