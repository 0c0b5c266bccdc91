"""The one image reader. It returns what a viewer shows: upright, in true colours, rows first."""

import gzip
import io
import warnings
from pathlib import Path
from typing import Any

import cv2
import numpy as np
from PIL import Image, ImageOps, UnidentifiedImageError

from monai_uda.data.limits import TOO_LARGE, check_size
from monai_uda.data.medical import NIFTI_SUFFIXES, is_dicom, is_nifti, read_dicom, read_nifti
from monai_uda.errors import InputError

_PILLOW_SUFFIXES = (
    ".bmp",
    ".gif",
    ".jp2",
    ".jpeg",
    ".jpg",
    ".pgm",
    ".png",
    ".ppm",
    ".ppm.gz",
    ".tif",
    ".tiff",
    ".webp",
)
SUFFIXES = (*_PILLOW_SUFFIXES, ".j2k", ".jfif", ".jpe", ".dcm", ".dicom", *NIFTI_SUFFIXES)
# Pictures that we cannot read still get a row that says so.
_UNSUPPORTED = (".arw", ".cr2", ".cr3", ".dng", ".e2e", ".fda", ".fds", ".heic", ".heif", ".jxl", ".nef", ".psd")


def is_image(path: Path) -> bool:
    """Whether a file should get a row: by its suffix, or by its content where the suffix says nothing."""
    if path.name.lower().endswith(SUFFIXES + _UNSUPPORTED):
        return True
    if path.name.upper() == "DICOMDIR" or not path.is_file():
        return False
    try:
        with path.open("rb") as file:
            return file.read(4).startswith((b"\xff\xd8\xff", b"\x89PNG", b"II*\0", b"MM\0*")) or is_dicom(path)
    except OSError:
        return True


def stem_of(name: str) -> str:
    """A file's name or relative path without its image suffix, which may be double (`.ppm.gz`)."""
    return next((name[: -len(suffix)] for suffix in SUFFIXES if name.lower().endswith(suffix)), name)


def read_image(path: str | Path) -> np.ndarray:
    """A photograph as uint8 RGB of shape (H, W, 3)."""
    return _to_8_bits(read_pixels(path))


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
    pixels = np.nan_to_num(pixels.astype(np.float32), posinf=0).clip(0)
    brightest = float(pixels.max())
    white = next((2**bits - 1 for bits in (1, 8, 10, 12, 14, 16) if brightest < 2**bits), brightest)
    return cv2.convertScaleAbs(pixels, alpha=255 / white)


def read_pixels(path: str | Path) -> np.ndarray:
    """A file's colours as stored, of shape (H, W, 3). Transparent pixels are black."""
    path = Path(path)
    try:
        pixels = _decode(path)
        return np.dstack([pixels] * 3) if pixels.ndim == 2 else np.ascontiguousarray(pixels)
    except InputError:
        raise
    except Image.DecompressionBombError:
        raise InputError(TOO_LARGE, path) from None
    except UnidentifiedImageError:
        raise InputError("corrupt, or not an image", path) from None
    except Exception as error:  # decoders raise a dozen unrelated types on damaged files
        # The decoder's own message is left out, as it may quote the path or a patient's details.
        raise InputError(getattr(error, "strerror", None) or "corrupt or truncated", path) from error


def _decode(path: Path) -> np.ndarray:
    if path.name.lower().endswith(_UNSUPPORTED):
        raise InputError("not a supported format: export it as TIFF, PNG or JPEG", path)
    if is_nifti(path):
        return read_nifti(path)
    return read_dicom(path) if is_dicom(path) else _decode_picture(path)


def _decode_picture(path: Path) -> np.ndarray:
    opener: Any = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rb") as file:
        with warnings.catch_warnings(action="ignore"):  # of large images and odd tags, which are judged below
            image = Image.open(file)
        check_size(image.width * image.height, path)
        if image.mode.startswith("RGB") and ";16" in str(image.tile):
            return _decode_deep_colour(file)
        ImageOps.exif_transpose(image, in_place=True)
        return _shown(image)


def _shown(image: Image.Image) -> np.ndarray:
    if image.mode.startswith(("I", "F")):
        return np.asarray(image)
    if image.has_transparency_data:
        return np.asarray(Image.alpha_composite(Image.new("RGBA", image.size), image.convert("RGBA")))[..., :3]
    return np.asarray(image if image.mode == "RGB" else image.convert("RGB"))


def _decode_deep_colour(file: io.BufferedIOBase) -> np.ndarray:
    """Pillow keeps only the high byte of 16-bit colour, which leaves 16 levels of a 12-bit photograph."""
    file.seek(0)
    pixels = cv2.imdecode(np.frombuffer(file.read(), np.uint8), cv2.IMREAD_COLOR | cv2.IMREAD_ANYDEPTH)
    if pixels is None:
        raise ValueError("its 16-bit data do not decode")
    return pixels[..., ::-1]
