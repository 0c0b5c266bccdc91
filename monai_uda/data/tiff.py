"""The photographs in a TIFF file."""

import io
import logging
import struct
from pathlib import Path
from typing import Any

import numpy as np
from PIL import Image
from tifffile import PHOTOMETRIC, TiffFile

from monai_uda.data.limits import check_frames, check_size
from monai_uda.errors import InputError

_THUMBNAIL = 512
_MOST_GREY = 16
"""The shortest usual OCT volume has 19 B-scans."""
_TURNS = {3: 2, 4: 2, 5: -1, 6: -1, 7: 1, 8: 1}
"""Quarter turns for each orientation tag. 2, 4, 5 and 7 are then mirrored."""

logging.getLogger("tifffile").setLevel(logging.CRITICAL)  # it quotes file names and tags


def count_pages(path: Path) -> int:
    with TiffFile(path) as file:
        return len(_photographs(file))


def read_tiff(path: Path, frame: int) -> np.ndarray | Image.Image:
    """(H, W) or (H, W, 3), upright. Palettes, inks and transparency come as a Pillow image."""
    with TiffFile(path) as file:
        series, indices = _photographs(file)[frame]
        page = series.keyframe
        check_size(page.imagelength * page.imagewidth)
        for plane in (series[index] for index in indices):
            if np.add(plane.dataoffsets, plane.databytecounts).max() > file.filehandle.size:
                raise EOFError
        plain = page.photometric in (PHOTOMETRIC.RGB, PHOTOMETRIC.MINISBLACK)
        if len(indices) > 1:
            pixels = _composite(file.asarray(indices, series=series), file.imagej_metadata or {})
        elif page.bitspersample <= 8 and (not plain or page.bitspersample < 8 or any(page.extrasamples)):
            image = Image.open(io.BytesIO(path.read_bytes()))
            image.seek(series[indices[0]].index)
            return image
        else:
            pixels = series[indices[0]].asarray()
            pixels = np.moveaxis(pixels, 0, -1) if page.axes == "SYX" else pixels
            if pixels.ndim == 3:
                pixels = pixels[..., :3] if pixels.shape[2] > 2 else pixels[..., 0]
            if page.photometric == PHOTOMETRIC.MINISWHITE:
                pixels = 2 ** int(pixels.max()).bit_length() - 1 - pixels
            elif not plain:
                raise InputError("a TIFF of over 8 bits that is neither RGB nor grey: export it as RGB")
        orientation = page.tags.valueof("Orientation", 1)
    return np.rot90(pixels, _TURNS.get(orientation, 0))[:, :: -1 if orientation in (2, 4, 5, 7) else 1]


def _photographs(file: TiffFile) -> list[tuple[Any, list[int]]]:
    """Each one's series, and its pages there: one, or one for each channel of a composite."""
    file.filehandle.seek(file.pages.next_page_offset or 0)
    if struct.unpack(file.tiff.offsetformat, file.filehandle.read(file.tiff.offsetsize))[0] >= file.filehandle.size:
        raise EOFError  # tifffile would give the pages before the cut, and a composite would come out grey
    sides = [max(series.keyframe.imagelength, series.keyframe.imagewidth) for series in file.series]
    found = []
    for series, side in zip(file.series, sides, strict=True):
        page = series.keyframe
        if side < max(sides) and (page.is_reduced or side <= min(_THUMBNAIL, max(sides) / 2)):
            continue
        axes = series.axes[: -page.ndim]
        pages = np.arange(len(series)).reshape(series.shape[: -page.ndim] or 1)
        if "C" in axes and page.ndim == 2:
            pages = np.moveaxis(pages, axes.index("C"), -1).reshape(-1, series.shape[axes.index("C")])
        else:
            pages = pages.reshape(-1, 1)
        if page.ndim == 2 and pages.shape[1] == 1 and len(pages) > _MOST_GREY:
            raise InputError(f"a stack of {len(pages)} grey slices, such as an OCT volume, not a fundus photograph")
        found += [(series, indices[:4]) for indices in pages.tolist()]
    check_frames(len(found))
    return found


def _composite(channels: np.ndarray, imagej: dict) -> np.ndarray:
    """Each channel goes to the colour that ImageJ shows it in: by default red, green and blue."""
    colours = [int(table[:, -1].argmax()) for table in imagej.get("LUTs", [])][:3]
    pixels = np.zeros((*channels.shape[1:], 3), channels.dtype)
    for colour, channel in zip(colours if len(set(colours)) == len(colours) > 1 else range(3), channels, strict=False):
        pixels[..., colour] = channel
    return pixels
