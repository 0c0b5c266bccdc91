"""Writing a file so that a kill or a full disk leaves the old one or the new one, never half of either."""

import hashlib
import io
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from PIL import Image


@contextmanager
def write_atomically(path: Path) -> Iterator[Path]:
    """Yield a path to write to, with the same suffix, and move it to `path` if nothing went wrong."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}")
    try:
        yield partial
        partial.replace(path)
    except OSError as error:
        if error.errno and not error.filename:  # a full disk names no file
            error.filename = str(path)
        raise
    finally:
        partial.unlink(missing_ok=True)


def copy_file(source: Path, path: Path) -> Path:
    with write_atomically(path) as partial:
        partial.write_bytes(source.read_bytes())
    return path


def write_json(path: Path, content: Any) -> None:
    with write_atomically(path) as partial:
        partial.write_text(json.dumps(content), encoding="ascii")


def save_picture(image: Image.Image, path: Path, **options: Any) -> None:
    """Through memory: Pillow's JPEG encoder writes to a file by itself, and takes a short write for a whole one."""
    encoded = io.BytesIO()
    image.save(encoded, Image.registered_extensions()[path.suffix.lower()], **options)
    with write_atomically(path) as partial:
        partial.write_bytes(encoded.getbuffer())


def file_hash(path: Path) -> str:
    """The SHA-256 of a file's content, or nothing if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""
