"""The one image reader. It returns what a viewer shows: upright, in true colours, rows first."""

import gzip
import io
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from monai_uda.data.dicom import count_frames, read_dicom
from monai_uda.data.file_kinds import is_dicom, is_nifti, is_tiff, why_unsupported
from monai_uda.data.limits import TOO_LARGE, check_size
from monai_uda.data.nifti import read_nifti
from monai_uda.data.tiff import count_pages, read_tiff
from monai_uda.errors import InputError


def read_image(path: str | Path, frame: int | None = None) -> np.ndarray:
    """A photograph as uint8 RGB of shape (H, W, 3). `frame` counts from 0, in a file that holds several."""
    return _to_8_bits(read_pixels(path, frame))


def count_photographs(path: Path) -> int:
    """A file that cannot be read counts as one, and says why when it is read."""
    try:
        with _one_line_errors(path):
            return _count(path)
    except InputError:
        return 1


def as_photograph(image: Any) -> np.ndarray:
    """As `read_image`, for a Pillow image or an array."""
    if isinstance(image, Image.Image):
        check_size(image.width * image.height)
        image = _shown(ImageOps.exif_transpose(image))
    pixels = np.asarray(image)
    if pixels.dtype.kind not in "uif" or not pixels.size or pixels.ndim < 2 or pixels.shape[2:] not in ((), (3,)):
        raise InputError(
            f"expected an (H, W) or (H, W, 3) array of numbers, not {pixels.dtype} of shape {pixels.shape}"
        )
    check_size(pixels.shape[0] * pixels.shape[1])
    return _to_8_bits(np.dstack([pixels] * 3) if pixels.ndim == 2 else np.ascontiguousarray(pixels))


def _to_8_bits(pixels: np.ndarray) -> np.ndarray:
    """Scaled by the bits that are really used, so that 12 bits stored in 16 do not come out black."""
    if pixels.dtype == np.uint8:
        return pixels
    if pixels.dtype != np.uint16:
        pixels = np.nan_to_num(pixels.astype(np.float32), copy=False, posinf=0)
        np.maximum(pixels, 0, out=pixels)
    brightest = float(pixels.max())
    white = next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if brightest < 2**bits), brightest)
    return cv2.convertScaleAbs(pixels, alpha=255 / white)


def read_pixels(path: str | Path, frame: int | None = None) -> np.ndarray:
    """A file's colours as stored, of shape (H, W, 3). Transparent pixels are black."""
    path = Path(path)
    with _one_line_errors(path):
        if (count := _count(path)) > 1 and frame is None:
            raise InputError(f"holds {count} pictures, where one is needed")
        pixels = _decode(path, frame or 0)
        if isinstance(pixels, Image.Image):
            ImageOps.exif_transpose(pixels, in_place=True)
            pixels = _shown(pixels)
        return np.dstack([pixels] * 3) if pixels.ndim == 2 else np.ascontiguousarray(pixels)


@contextmanager
def _one_line_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(error.reason, path) from None
    except Image.DecompressionBombError:
        raise InputError(TOO_LARGE, path) from None
    except UnidentifiedImageError:
        raise InputError("corrupt, or not an image", path) from None
    except Exception as error:  # decoders raise a dozen unrelated types on damaged files
        # The decoder's own message is left out, as it may quote the path or a patient's details.
        raise InputError(getattr(error, "strerror", None) or "corrupt or truncated", path) from error


def _count(path: Path) -> int:
    if reason := why_unsupported(path):
        raise InputError(reason)
    return count_frames(path) if is_dicom(path) else count_pages(path) if is_tiff(path) else 1


def _decode(path: Path, frame: int) -> np.ndarray | Image.Image:
    if is_nifti(path):
        return read_nifti(path)
    if is_dicom(path):
        return read_dicom(path, frame)
    return read_tiff(path, frame) if is_tiff(path) else _decode_picture(path)


def _decode_picture(path: Path) -> np.ndarray | Image.Image:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rb") as file:
        with warnings.catch_warnings(action="ignore"):  # of large images and odd tags, which are judged below
            image = Image.open(file)
        check_size(image.width * image.height)
        if _is_deep(image):
            return _decode_deep(file)
        image.load()
        return image


def _is_deep(image: Any) -> bool:
    """Pillow keeps only the high byte of 16-bit colour, which leaves 16 levels of a 12-bit photograph."""
    if image.format == "PPM":
        return image.tile[0].codec_name == "ppm" and image.tile[0].args[-1] > 255
    return image.mode == "RGB" if image.format == "JPEG2000" else image.mode[:3] == "RGB" and ";16" in str(image.tile)


def _shown(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        return np.asarray(image)
    if image.has_transparency_data:
        return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size), image.convert("RGBA")))[..., :3]
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _decode_deep(file: io.BufferedIOBase) -> np.ndarray:
    file.seek(0)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if pixels is None:
        raise ValueError("its data do not decode")
    return pixels[..., ::-1]
