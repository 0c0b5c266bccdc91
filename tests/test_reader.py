import imagecodecs
import numpy as np
import pytest
import tifffile
from PIL import Image, ImageOps
from pydicom import uid

from monai_uda import InputError
from monai_uda.data import list_unlabelled, read_image
from tests import formats
from tests.fundus import retina

PIXELS = np.ascontiguousarray(retina()[200:320, 40:200])
GREY = np.ascontiguousarray(PIXELS[..., 1])
STREAMS = {
    uid.JPEGBaseline8Bit: lambda x: formats.encoded(x, "JPEG", quality=100),
    uid.JPEGLosslessSV1: formats.lossless_jpeg,
    uid.JPEGLSLossless: imagecodecs.jpegls_encode,
    uid.JPEG2000Lossless: lambda x: formats.encoded(x, "JPEG2000", no_jp2=True),
}


@pytest.mark.parametrize("name", formats.LOSSLESS)
def test_a_lossless_copy_has_the_same_pixels(tmp_path, name):
    formats.LOSSLESS[name](PIXELS, tmp_path / name)
    np.testing.assert_array_equal(read_image(tmp_path / name), PIXELS)


@pytest.mark.parametrize("name", formats.LOSSY | formats.GREY)
def test_a_lossy_or_grey_copy_has_nearly_the_same_pixels(tmp_path, name):
    (formats.LOSSY | formats.GREY)[name](PIXELS, tmp_path / name)
    expected = PIXELS[..., [1, 1, 1]] if name in formats.GREY else PIXELS
    assert np.abs(read_image(tmp_path / name) - np.float32(expected)).mean() < 2


@pytest.mark.parametrize("name", formats.LOSSLESS | formats.LOSSY)
def test_a_truncated_file_is_refused_in_one_line(tmp_path, name):
    path = tmp_path / name
    (formats.LOSSLESS | formats.LOSSY)[name](PIXELS, path)
    path.write_bytes(path.read_bytes()[: path.stat().st_size * 2 // 3])
    with pytest.raises(InputError, match=r"corrupt|truncated") as refusal:
        read_image(path)
    assert name not in refusal.value.reason


@pytest.mark.parametrize(
    ("name", "write", "reason"),
    [
        ("scan.nii", lambda path: formats.nifti(path, np.zeros((9, 9, 9), np.uint8)), "not one photograph"),
        ("film.dcm", lambda path: formats.dicom(path, PIXELS, "RGB", NumberOfFrames=2), "holds 2 pictures"),
        ("long.dcm", lambda path: formats.dicom(path, PIXELS, "RGB", NumberOfFrames=101), "video of 101 frames"),
        (
            "oct.dcm",
            lambda path: formats.dicom(path, GREY, "MONOCHROME2", NumberOfFrames=49, Modality="OPT"),
            "OCT vol",
        ),
        ("oct.tif", lambda path: tifffile.imwrite(path, np.stack([GREY] * 49)), "49 grey slices, such as an OCT"),
        ("422.dcm", lambda path: formats.dicom(path, PIXELS, "YBR_FULL_422"), "contradicts the length"),
        ("bits.dcm", lambda path: formats.dicom(path, np.uint16(GREY), "MONOCHROME2", BitsAllocated=8), "contradicts"),
        ("grey.dcm", lambda path: formats.dicom(path, GREY, "RGB"), "contradicts itself"),
        ("batch.zip", lambda path: path.write_bytes(b"PK"), "an archive: unpack it"),
        ("report.PDF", lambda path: path.write_bytes(b"%PDF"), "a PDF: export its photographs"),
        ("vast.dcm", lambda path: formats.dicom(path, PIXELS, "RGB", Rows=20000, Columns=20000), "too large"),
        ("phone.HEIC", lambda path: path.write_bytes(b"?"), "not a supported format"),
    ],
)
def test_what_is_not_one_readable_photograph_says_why(tmp_path, name, write, reason):
    write(tmp_path / name)
    with pytest.raises(InputError, match=reason):
        read_image(tmp_path / name)


@pytest.mark.parametrize("syntax", STREAMS)
@pytest.mark.parametrize(("share", "rows", "reason"), [(0.6, 120, "truncated"), (1, 150, "contradicts the size")])
def test_a_compressed_frame_that_is_cut_or_of_another_size_is_refused(tmp_path, syntax, share, rows, reason):
    stream = STREAMS[syntax](GREY)
    formats.dicom(tmp_path / "a.dcm", GREY, "MONOCHROME2", stream[: int(share * len(stream))], syntax, Rows=rows)
    with pytest.raises(InputError, match=reason):
        read_image(tmp_path / "a.dcm")


@pytest.mark.parametrize("kind", [*STREAMS, "uncompressed", "pages", "stack"])
def test_each_photograph_of_a_file_is_listed_and_read(tmp_path, kind):
    frames, path = [GREY, np.ascontiguousarray(GREY[::-1])], tmp_path / "both"
    if kind == "pages":
        formats.pages(path, GREY[::4, ::4], *frames)
    elif kind == "stack":
        tifffile.imwrite(path, np.stack(frames), imagej=True, metadata={"axes": "ZYX"})
    elif kind == "uncompressed":
        formats.dicom(path, GREY, "MONOCHROME2", np.stack(frames).tobytes(), NumberOfFrames=2)
    else:
        formats.dicom(path, GREY, "MONOCHROME2", [*map(STREAMS[kind], frames)], kind, fragments=2, NumberOfFrames=2)
    samples = list_unlabelled(tmp_path)
    assert [sample["name"] for sample in samples] == ["both#1", "both#2"]
    for sample, frame in zip(samples, frames, strict=True):
        np.testing.assert_allclose(read_image(path, sample["frame"])[..., 0], np.int16(frame), atol=2)


@pytest.mark.parametrize("orientation", range(1, 9))
@pytest.mark.parametrize("mode", ["RGB", "P"])
def test_a_tiff_is_turned_as_pillow_turns_a_png(tmp_path, orientation, mode):
    (exif := Image.Exif())[0x0112] = orientation
    for name in ("a.tif", "a.png"):
        Image.fromarray(PIXELS).convert(mode).save(tmp_path / name, exif=exif)
    upright = ImageOps.exif_transpose(Image.open(tmp_path / "a.png")).convert("RGB")
    np.testing.assert_array_equal(read_image(tmp_path / "a.tif"), upright)
