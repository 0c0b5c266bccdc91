"""The sizes that an image, and a drawing on it, may have."""

from pathlib import Path

from monai_uda.errors import InputError

MAX_PIXELS = 100_000_000
MAX_FRAMES = 100
TOO_LARGE = f"too large: over {MAX_PIXELS // 1_000_000} megapixels"


def check_size(pixels: int, path: Path | None = None) -> None:
    if pixels > MAX_PIXELS:
        raise InputError(TOO_LARGE, path)


def check_frames(count: int) -> None:
    if count > MAX_FRAMES:
        raise InputError(f"a volume or a video of {count} frames: a file may hold up to {MAX_FRAMES} photographs")


def check_same_size(drawing: tuple[int, ...], image: tuple[int, ...], path: Path) -> None:
    if tuple(drawing) != tuple(image):
        raise InputError(f"is {drawing[1]} x {drawing[0]}, but its image is {image[1]} x {image[0]}", path)
