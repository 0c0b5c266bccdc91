"""How a photograph is known again: by its pixels, and more quickly by its file."""

import hashlib
import zlib
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import numpy as np

from monai_uda.data import file_hash
from monai_uda.data.layouts import Sample


class Source(NamedTuple):
    """Where a photograph was last seen, in numbers that tell a renamed file from a copy and give away no name."""

    folder_id: int = 0
    file_id: str = ""
    manifest_line: str = ""
    content: str = ""
    """The hash of the file, and the frame in it."""


def source_of(sample: Sample) -> Source:
    """All but the `content`, which takes reading the file."""
    return Source(sample["folder"].stat().st_ino, file_id(sample["image"]), sample.get("manifest_line", ""))


def file_id(path: Path) -> str:
    with suppress(OSError):
        stat = path.stat()
        return f"{stat.st_ino} {stat.st_mtime_ns}"
    return ""


def content_of(sample: Sample) -> str:
    return f"{file_hash(sample['image'])}#{sample.get('frame', 0)}"


def digest(pixels: np.ndarray) -> str:
    """Of (H, W, 3) pixels. It starts with their `short_digest`, which is all that format 1 kept."""
    pixels = np.ascontiguousarray(pixels)
    content = hashlib.sha256(pixels)  # type: ignore[arg-type]
    return short_digest(checksum(pixels)) + content.hexdigest()[:32]


def short_digest(crc: int) -> str:
    return f"{crc:08x}"


def checksum(pixels: np.ndarray) -> int:
    return zlib.crc32(np.ascontiguousarray(pixels, np.uint8))  # type: ignore[arg-type]
