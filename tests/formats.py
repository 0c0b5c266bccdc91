"""One photograph in every form that a clinic exports."""

import gzip
import io

import cv2
import imagecodecs
import nibabel
import numpy as np
import pydicom
import tifffile
from PIL import Image
from pydicom import uid
from pydicom.encaps import encapsulate

from tests.fundus import save

SECRETS = ("Hildegard", "ID-90210", "19470311")
AFFINE = np.array([[0, -0.01, 0, 5], [0.02, 0, 0, -3], [0, 0, 1, 2], [0, 0, 0, 1]])


def encoded(pixels, kind, **options):
    file = io.BytesIO()
    Image.fromarray(pixels).save(file, kind, **options)
    return file.getvalue()


def ybr(pixels):
    luma, red, blue = cv2.cvtColor(pixels, cv2.COLOR_RGB2YCrCb).transpose(2, 0, 1)
    return np.dstack([luma, blue, red])


def dicom(path, pixels, colours, data=None, syntax=uid.ExplicitVRLittleEndian, fragments=1, **tags):
    meta = pydicom.dataset.FileMetaDataset()
    meta.TransferSyntaxUID, meta.MediaStorageSOPInstanceUID = syntax, "1.2.3"
    meta.MediaStorageSOPClassUID = "1.2.840.10008.5.1.4.1.1.77.1.5.1"
    dataset = pydicom.FileDataset(
        path, {}, file_meta=meta, preamble=bytes(128), is_implicit_VR=False, is_little_endian=True
    )
    bits = 8 * pixels.itemsize
    dataset.update(
        dict(zip(("PatientName", "PatientID", "PatientBirthDate"), SECRETS, strict=True))
        | {"Rows": len(pixels), "Columns": pixels.shape[1], "SamplesPerPixel": 3 if pixels.ndim == 3 else 1}
        | {"BitsAllocated": bits, "BitsStored": bits, "HighBit": bits - 1, "PixelRepresentation": 0}
        | {"PhotometricInterpretation": colours, "PlanarConfiguration": 0}
        | tags
    )
    if syntax.is_compressed:
        data = encapsulate(data if isinstance(data, list) else [data], fragments, has_bot=fragments == 1)
    dataset.add_new("PixelData", "OB", data or pixels.tobytes())
    dataset["PixelData"].is_undefined_length = syntax.is_compressed
    dataset.save_as(path)


def nifti(path, voxels):
    nibabel.save(nibabel.Nifti1Image(voxels, AFFINE), path)


def rotated_with_tag(pixels, path, **options):
    exif = Image.Exif()
    exif[0x0112] = 6  # to be shown turned a quarter clockwise
    save(np.rot90(pixels), path, exif=exif, **options)


def twelve_bits(pixels):
    return np.uint16(np.rint(pixels * (4095 / 255)))


def deep_ppm(pixels, path, white):
    path.write_bytes(f"P6 {pixels.shape[1]} {len(pixels)} {white}\n".encode() + pixels.astype(">u2").tobytes())


def pages(path, *pictures, **first_options):
    with tifffile.TiffWriter(path) as file:
        for index, pixels in enumerate(pictures):
            file.write(pixels, metadata=None, **({} if index else first_options))


def composite(pixels, path, order):
    tables = [np.uint8(np.eye(3)[colour, :, None] * np.arange(256)) for colour in order]
    channels, metadata = pixels.transpose(2, 0, 1)[order], {"axes": "CYX", "mode": "composite", "LUTs": tables}
    tifffile.imwrite(path, channels, imagej=True, metadata=metadata)


def lossless_jpeg(pixels, **options):
    return bytes(imagecodecs.jpeg8_encode(pixels, lossless=True, predictor=1, **options))


def unmarked_rgb_jpeg(pixels):
    """Its three planes are R, G and B, and only the DICOM header says so."""
    file = io.BytesIO()
    Image.frombytes("YCbCr", pixels.shape[1::-1], pixels.tobytes()).save(file, "JPEG", quality=95, subsampling=0)
    return file.getvalue()[:2] + file.getvalue()[20:]  # without the JFIF segment


def palette_dicom(pixels, path):
    picture = Image.fromarray(pixels).quantize()
    table = np.uint16(np.reshape(picture.getpalette(), (-1, 3))) * 257
    dicom(path, np.asarray(picture), "PALETTE COLOR")
    dataset = pydicom.dcmread(path)
    for colour, entries in zip(("Red", "Green", "Blue"), table.T, strict=True):
        dataset.add_new(f"{colour}PaletteColorLookupTableDescriptor", "US", [len(table), 0, 16])
        dataset.add_new(f"{colour}PaletteColorLookupTableData", "OW", entries.tobytes())
    dataset.save_as(path)


def run_length_dicom(pixels, path):
    dicom(path, pixels, "RGB", SOPInstanceUID="1.2.3")
    dataset = pydicom.dcmread(path)
    dataset.compress(uid.RLELossless)
    dataset.save_as(path)


RGB24 = [("R", "u1"), ("G", "u1"), ("B", "u1")]
LOSSLESS = {
    "plain.BMP": lambda x, path: save(x, path),
    "lzw.tiff": lambda x, path: save(x, path, compression="tiff_lzw"),
    "16 bits.tif": lambda x, path: tifffile.imwrite(path, np.uint16(x) * 257),
    "12.in.16.tif": lambda x, path: tifffile.imwrite(path, twelve_bits(x)),
    "planar.tif": lambda x, path: tifffile.imwrite(
        path, np.uint16(x).transpose(2, 0, 1) * 257, photometric="rgb", planarconfig="separate", compression="lzw"
    ),
    "float.tif": lambda x, path: tifffile.imwrite(path, np.float32(x / 255), photometric="rgb", bigtiff=True),
    "float to 255.tif": lambda x, path: tifffile.imwrite(path, np.float64(x), photometric="rgb", tile=(64, 64)),
    "composite.tif": lambda x, path: composite(x, path, [0, 1, 2]),
    "composite, blue first.tif": lambda x, path: composite(twelve_bits(x), path, [2, 0, 1]),
    "thumbnail.tif": lambda x, path: pages(path, x[::4, ::4], x),
    "preview.tif": lambda x, path: pages(path, x[:-9, :-9], x, subfiletype=1),
    "alpha.tif": lambda x, path: save(np.dstack([x, np.full(x.shape[:2], 255, np.uint8)]), path),
    "cmyk.tif": lambda x, path: save(Image.fromarray(x).convert("CMYK"), path),
    "12 bits.ppm": lambda x, path: deep_ppm(twelve_bits(x), path, 4095),
    "12.in.16.ppm": lambda x, path: deep_ppm(twelve_bits(x), path, 65535),
    "plain.jp2": lambda x, path: save(x, path),
    "12 bits.jp2": lambda x, path: path.write_bytes(imagecodecs.jpeg2k_encode(twelve_bits(x), bitspersample=12)),
    "12.in.16.j2k": lambda x, path: path.write_bytes(imagecodecs.jpeg2k_encode(twelve_bits(x), codecformat="j2k")),
    "lossless.avif": lambda x, path: path.write_bytes(imagecodecs.avif_encode(x, level=100, speed=10)),
    "run length.dcm": run_length_dicom,
    "lossless jpeg.dcm": lambda x, path: dicom(
        path, x, "RGB", lossless_jpeg(x, colorspace="RGB", outcolorspace="RGB"), uid.JPEGLosslessSV1
    ),
    "jpeg-ls.dcm": lambda x, path: dicom(path, x, "RGB", imagecodecs.jpegls_encode(x), uid.JPEGLSLossless, 3),
    "12 bits 2000.dcm": lambda x, path: dicom(
        path,
        twelve_bits(x),
        "YBR_RCT",
        imagecodecs.jpeg2k_encode(twelve_bits(x), bitspersample=12, codecformat="j2k"),
        uid.JPEG2000Lossless,
        BitsStored=12,
    ),
    "16 bits.png": lambda x, path: path.write_bytes(cv2.imencode(".png", np.uint16(x[..., ::-1]) * 257)[1]),
    "左眼.ppm": lambda x, path: save(x, path),
    "packed.ppm.gz": lambda x, path: path.write_bytes(gzip.compress(encoded(x, "PPM"))),
    "alpha.png": lambda x, path: save(np.dstack([x, np.full(x.shape[:2], 255, np.uint8)]), path),
    "turned.png": rotated_with_tag,
    "turned.tif": rotated_with_tag,
    "channels.nii.gz": lambda x, path: nifti(path, x.transpose(1, 0, 2)),
    "vector.nii": lambda x, path: nifti(path, x.transpose(1, 0, 2)[:, :, None, None]),
    "rgb24.nii": lambda x, path: nifti(path, np.ascontiguousarray(x.transpose(1, 0, 2)).view(RGB24)),
    "rgb.dcm": lambda x, path: dicom(path, x, "RGB"),
    "IM000001": lambda x, path: dicom(path, x, "RGB", x.transpose(2, 0, 1).tobytes(), PlanarConfiguration=1),
    "1.2.840.77": lambda x, path: dicom(
        path, x, "YBR_RCT", encoded(x, "JPEG2000", mct=1, no_jp2=True), uid.JPEG2000Lossless
    ),
}
LOSSY = {
    "plain.JPG": lambda x, path: save(x, path, quality=90),
    "turned.jpeg": lambda x, path: rotated_with_tag(x, path, quality=90),
    "palette.gif": lambda x, path: save(x, path),
    "palette.tif": lambda x, path: save(Image.fromarray(x).quantize(), path),
    "jpeg.tif": lambda x, path: tifffile.imwrite(path, x, compression="jpeg"),
    "plain.avif": lambda x, path: save(x, path, quality=90),
    "palette.dcm": palette_dicom,
    "fragments.dcm": lambda x, path: dicom(
        path, x, "YBR_FULL_422", encoded(x, "JPEG", quality=90), uid.JPEGBaseline8Bit, fragments=3
    ),
    "jpeg called rgb.dcm": lambda x, path: dicom(path, x, "RGB", encoded(x, "JPEG", quality=90), uid.JPEGBaseline8Bit),
    "jpeg in rgb.dcm": lambda x, path: dicom(path, x, "RGB", unmarked_rgb_jpeg(x), uid.JPEGBaseline8Bit),
    "ybr.dcm": lambda x, path: dicom(path, ybr(x), "YBR_FULL"),
    "ybr 2000.dcm": lambda x, path: dicom(
        path, x, "YBR_FULL", encoded(ybr(x), "JPEG2000", no_jp2=True), uid.JPEG2000Lossless
    ),
    "jpeg.dcm": lambda x, path: dicom(path, x, "YBR_FULL_422", encoded(x, "JPEG", quality=90), uid.JPEGBaseline8Bit),
}
GREY = {
    "green.png": lambda x, path: save(x[..., 1], path),
    "green 12 bits.tif": lambda x, path: save(np.uint16(x[..., 1]) * 16, path),
    "green inverted.tif": lambda x, path: tifffile.imwrite(path, 255 - x[..., 1], photometric="miniswhite"),
    "green inverted 16.tif": lambda x, path: tifffile.imwrite(path, ~(np.uint16(x[..., 1]) * 257), photometric=0),
    "green 12 bits.dcm": lambda x, path: dicom(
        path,
        twelve_bits(x[..., 1]),
        "MONOCHROME2",
        lossless_jpeg(twelve_bits(x[..., 1]), bitspersample=12),
        uid.JPEGLosslessSV1,
        BitsStored=12,
    ),
    "green float.nii.gz": lambda x, path: nifti(path, np.float32(x[..., 1].T / 255)),
    "green inverted.dcm": lambda x, path: dicom(path, 255 - x[..., 1], "MONOCHROME1"),
}
