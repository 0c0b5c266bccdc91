"""What a file is, from its name and its first bytes."""

from pathlib import Path

NIFTI_SUFFIXES = (".nii", ".nii.gz")
SUFFIXES = (
    *(".avif", ".bmp", ".gif", ".png", ".tif", ".tiff", ".webp"),
    *(".j2k", ".jfif", ".jp2", ".jpe", ".jpeg", ".jpg"),
    *(".pgm", ".pnm", ".ppm", ".ppm.gz"),
    *(".dcm", ".dicom", *NIFTI_SUFFIXES),
)
_UNSUPPORTED = (
    *(".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".rw2"),
    *(".e2e", ".fda", ".fds", ".heic", ".heif", ".jxl", ".psd", ".sdb", ".vol"),
)
_CONTAINERS = {
    (".zip", ".7z", ".rar", ".tar", ".tar.gz", ".tgz"): "an archive: unpack it, and segment the photographs in it",
    (".pdf",): "a PDF: export its photographs from the camera's software as TIFF, PNG, JPEG or DICOM",
    (".avi", ".mov", ".mp4"): "a video: export the frames that you want as TIFF, PNG or JPEG",
}
_TIFF = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")


def is_image(path: Path) -> bool:
    """Whether it is a picture, even one that we cannot read: by its suffix, or else by its content."""
    if path.name.lower().endswith(SUFFIXES + _UNSUPPORTED):
        return True
    if path.name.upper() == "DICOMDIR" or not path.is_file():
        return False
    try:
        return _start(path).startswith((b"\xff\xd8\xff", b"\x89PNG", *_TIFF)) or is_dicom(path)
    except OSError:
        return True


def is_container(path: Path) -> bool:
    """Whether it is no picture, but may have photographs in it."""
    return any(map(path.name.lower().endswith, _CONTAINERS))


def why_unsupported(path: Path) -> str | None:
    advice = _CONTAINERS | {_UNSUPPORTED: "not a supported format: export it as TIFF, PNG or JPEG"}
    return next((text for suffixes, text in advice.items() if path.name.lower().endswith(suffixes)), None)


def is_dicom(path: Path) -> bool:
    """By content: cameras often give DICOM files no suffix, or a UID's last number as one."""
    return _start(path)[128:] == b"DICM"


def is_tiff(path: Path) -> bool:
    return _start(path).startswith(_TIFF)


def is_nifti(path: Path) -> bool:
    return path.name.lower().endswith(NIFTI_SUFFIXES)


def stem_of(name: str) -> str:
    """A file's name or relative path without its image suffix, which may be double (`.ppm.gz`)."""
    return next((name[: -len(suffix)] for suffix in SUFFIXES if name.lower().endswith(suffix)), name)


def _start(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(132)
