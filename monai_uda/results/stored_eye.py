"""From a photograph's masks, as the models or a grader left them, to its row."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import numpy as np

from monai_uda import __version__
from monai_uda.data import MaskFormat, file_hash, is_edited
from monai_uda.data.corrections import read_mask
from monai_uda.data.masks import VALID_REGION
from monai_uda.errors import InputError
from monai_uda.inferers import Eye
from monai_uda.measures import Findings
from monai_uda.results.identity import checksum
from monai_uda.results.image_files import ImageFiles


@dataclass
class StoredEye:
    """What is kept of an `Eye`, so that it can be measured again without its photograph or any model."""

    shape: Sequence[int]
    findings: Findings
    columns: dict[str, str]
    """The cells that name its files."""
    mask_files: dict[str, list[str]]
    model_checksums: dict[str, int]
    measured_hashes: list[str] = field(default_factory=list)
    stamps: list[str] = field(default_factory=list)
    """The masks' sizes and times when they were last hashed, which spares a large study from reading them all."""
    version: str = "0.1.0"
    """Of the package that last measured it."""

    def to_json(self) -> dict:
        return vars(self) | {"findings": self.findings.to_json()}

    @classmethod
    def from_json(cls, content: dict) -> "StoredEye":
        return replace(cls(**content), findings=Findings.from_json(content["findings"]))

    def was_touched(self, output: Path) -> bool:
        """Since this was last asked."""
        earlier, self.stamps = self.stamps, [_stamp(output / file) for file in self._files]
        return earlier != self.stamps or not self.measured_hashes

    def has_changed(self, output: Path) -> bool:
        return self._hashes(output) != self.measured_hashes

    def measure(self, files: ImageFiles, formats: Sequence[MaskFormat]) -> dict[str, Any]:
        """The row, with its pictures redrawn."""
        output, row = files.output, {"status": "ok", "review": ""}
        self.was_touched(output)
        self.measured_hashes = self._hashes(output)
        masks = {region: np.zeros(self.shape, bool) for f in formats for region in f.regions}
        drawn, corrected = [f for f in formats if f.name in self.mask_files], []
        try:
            for mask_format in (*drawn, VALID_REGION):
                if mask_format.name in files.fresh:
                    masks |= files.fresh[mask_format.name]
                    continue
                masks |= mask_format.split(classes := self._read(output, mask_format))
                corrected += [mask_format.name] * (checksum(classes) != self.model_checksums.get(mask_format.name))
            picture = files.read_photograph()
        except InputError as error:
            self.measured_hashes = []
            file = Path(error.path or output).relative_to(output).as_posix()
            return row | {"status": f"{file}: {error.reason}"} | self.columns
        eye = Eye(masks, self.findings, corrected=corrected, green_copy=files.read_green_copy())
        self.version = __version__
        files.write_layers(picture, drawn, eye)
        row |= {"review": "; ".join(eye.review), "corrected": "; ".join(corrected)}
        return row | eye.measures | self.columns | files.columns

    def correction(self, output: Path, mask_format: MaskFormat) -> np.ndarray | None:
        """The classes of one mask, if a person has changed them."""
        if not any(is_edited(output / file) for file in self.mask_files.get(mask_format.name, ())):
            return None
        classes = self._read(output, mask_format)
        return classes if checksum(classes) != self.model_checksums.get(mask_format.name) else None

    def _read(self, output: Path, mask_format: MaskFormat) -> np.ndarray:
        paths = [output / file for file in self.mask_files[mask_format.name]]
        edited = [path for path in paths if is_edited(path)]
        present = [path for path in paths if path.exists()] or paths
        first, *others = (read_mask(path, mask_format, tuple(self.shape)) for path in edited or present[:1])
        if any((other != first).any() for other in others):
            raise InputError(f"was corrected, and so was {edited[0].name}, differently: delete one", edited[1])
        return first

    def _hashes(self, output: Path) -> list[str]:
        return [file_hash(output / file) for file in self._files]

    @property
    def _files(self) -> list[str]:
        return [file for files in self.mask_files.values() for file in files]


def _stamp(path: Path) -> str:
    try:
        stat = path.stat()
    except OSError:
        return ""
    return f"{stat.st_size} {stat.st_mtime_ns} {stat.st_ctime_ns}"
