"""The pixels of a DICOM file, the same under pydicom 2 and 3."""

import io
import math
import warnings
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

import imagecodecs
import numpy as np
import pydicom
from PIL import Image
from pydicom import encaps, uid

from monai_uda.data.limits import check_frames, check_size
from monai_uda.errors import InputError

if hasattr(pydicom, "pixels"):
    from pydicom.pixels import apply_color_lut, convert_color_space
    from pydicom.pixels.utils import get_expected_length
else:
    from pydicom.pixel_data_handlers.util import apply_color_lut, convert_color_space, get_expected_length

_TOMOGRAPHY = ("1.2.840.10008.5.1.4.1.1.77.1.5.4", "1.2.840.10008.5.1.4.1.1.77.1.5.8")
_CONTRADICTION = "its DICOM header contradicts {}: export it again, or as TIFF or PNG"


def count_frames(path: Path) -> int:
    with warnings.catch_warnings(action="ignore"):
        return _frames(pydicom.dcmread(path, stop_before_pixels=True))


def read_dicom(path: Path, frame: int) -> np.ndarray:
    """(H, W) or (H, W, 3) in true colours."""
    with warnings.catch_warnings(action="ignore"):  # pydicom's warnings quote the header's values
        dataset = pydicom.dcmread(path, defer_size="1 MB")
        if "PixelData" not in dataset:
            raise InputError("a DICOM file with no picture in it, or a truncated one")
        check_size(dataset.Rows * dataset.Columns)
        syntax, colours = dataset.file_meta.TransferSyntaxUID, dataset.PhotometricInterpretation
        if not syntax.is_compressed:
            _check_length(dataset)
        if (dataset.SamplesPerPixel == 3) != colours.startswith(("RGB", "YBR")):
            raise InputError(_CONTRADICTION.format("itself on the number of colours"))
        if syntax.is_compressed and syntax != uid.RLELossless:
            pixels, colours = _decompress(dataset, frame)
        else:
            pixels = _unpack(dataset, frame)
        if colours == "PALETTE COLOR":
            return apply_color_lut(pixels, dataset)[..., :3]
        if colours.startswith("YBR_FULL"):
            return convert_color_space(pixels, "YBR_FULL", "RGB")
    return 2**dataset.BitsStored - 1 - pixels if colours == "MONOCHROME1" else pixels


def _frames(dataset: Any) -> int:
    count = int(dataset.get("NumberOfFrames") or 1)
    # Some converters label a photograph with one of the two signs, so a single frame needs both.
    signs = (dataset.get("SOPClassUID") in _TOMOGRAPHY) + (dataset.get("Modality") in ("OPT", "OCT"))
    if signs >= (1 if count > 1 else 2):
        raise InputError(f"an OCT {f'volume of {count} B-scans' if count > 1 else 'B-scan'}, not a fundus photograph")
    check_frames(count)
    return count


def _check_length(dataset: Any) -> None:
    expected, found = get_expected_length(dataset), len(dataset.PixelData)
    if not 0 <= found - expected < expected / dataset.Rows / _frames(dataset):  # less than a row is padding
        cut = ", or the file is truncated" if found < expected else ""
        raise InputError(_CONTRADICTION.format(f"the length of its data ({expected} bytes against {found}){cut}"))


def _unpack(dataset: Any, frame: int) -> np.ndarray:
    if hasattr(dataset, "pixel_array_options"):
        dataset.pixel_array_options(raw=True, index=frame)
        return dataset.pixel_array
    return dataset.pixel_array[frame] if _frames(dataset) > 1 else dataset.pixel_array


def _decompress(dataset: Any, frame: int) -> tuple[np.ndarray, str]:
    """The pixels, and the colours that they are in.

    pydicom's own plug-ins for lossless JPEG will not do: libjpeg is under the GPL, and GDCM ends the process on a
    header that does not fit.
    """
    syntax, colours = dataset.file_meta.TransferSyntaxUID, dataset.PhotometricInterpretation
    if "JPEG" not in syntax.name or "XL" in syntax.name:
        raise InputError("a DICOM video, or an unusual compression: export it uncompressed")
    frames = encaps.generate_pixel_data_frame(dataset.PixelData, _frames(dataset))  # type: ignore[attr-defined]
    data = next(islice(frames, frame, None))
    shape = (dataset.Rows, dataset.Columns, 3)[: 2 + (dataset.SamplesPerPixel == 3)]
    misfit = InputError(_CONTRADICTION.format("the size of its compressed picture"))
    if syntax == uid.JPEGBaseline8Bit:
        image: Any = Image.open(io.BytesIO(data))
        if image.size[::-1] != shape[:2]:
            raise misfit
        # The stream tells its colours more reliably than the header, unless it says nothing.
        if colours == "RGB" and not {"jfif", "adobe"} & image.info.keys() and image.layer[0][1:3] == (1, 1):
            image.draft("YCbCr", image.size)  # as stored
        return np.asarray(image), "RGB" if len(image.getbands()) == 3 else colours
    if b"\xff\xd9" not in data:  # these decoders would fill in the rest
        raise EOFError
    decode: Any = imagecodecs.jpeg2k_decode if "2000" in syntax.name else imagecodecs.jpegls_decode
    if "Process" in syntax.name:
        as_stored = "RGB" if len(shape) == 3 else None
        decode = partial(imagecodecs.jpeg8_decode, colorspace=as_stored, outcolorspace=as_stored)
    try:
        pixels = decode(data, out=bytearray(2 * math.prod(shape)))  # a larger picture is refused undecoded
    except ValueError:
        raise misfit from None
    if pixels.shape != shape:
        raise misfit
    return pixels, colours
