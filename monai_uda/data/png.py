"""Writing masks and layers as PNG. Pillow takes ten times as long, in search of row filters that they do not need."""

import struct
from collections.abc import Mapping
from pathlib import Path

import imagecodecs
import numpy as np
from PIL.PngImagePlugin import putchunk

from monai_uda.data.atomic import write_atomically


def write_png(pixels: np.ndarray, path: Path, chunks: Mapping[bytes, bytes] = {}) -> None:
    """Of uint8 (H, W) or (H, W, 3), with any further `chunks`. A `PLTE` among them makes the pixels its indices."""
    height, width = pixels.shape[:2]
    colour_type = 3 if b"PLTE" in chunks else 0 if pixels.ndim == 2 else 2
    header = struct.pack(">2I5B", width, height, 8, colour_type, 0, 0, 0)
    rows = np.pad(pixels.reshape(height, -1), ((0, 0), (1, 0)))  # each starts with its filter, which is none
    compressed = imagecodecs.zlibng_encode(rows, level=3)  # type: ignore[arg-type]
    content = {b"IHDR": header, **chunks, b"IDAT": bytes(compressed), b"IEND": b""}
    with write_atomically(path) as partial, partial.open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for kind, data in content.items():
            putchunk(file, kind, data)
