"""One photograph as it reaches us in practice: framed, cut, mirrored, grey or inverted. Pictures are (H, W, 3)."""

from collections.abc import Callable
from typing import NamedTuple

import cv2
import numpy as np
import skimage.data
from PIL import Image, ImageDraw, ImageFont

from monai_uda.transforms import FieldOfView

CAPTION = "SMITH, Jane   born 1954-03-17   ID 4471902"


class Copy(NamedTuple):
    """The photograph's pixel (x, y) is at (x + left, y + top) in `picture`, after any mirroring."""

    picture: np.ndarray
    left: int = 0
    top: int = 0
    mirrored: bool = False
    kept: np.ndarray | int = 1
    """A mask of the part of the photograph that the copy shows."""

    def place(self, plane: np.ndarray) -> np.ndarray:
        """An (H, W) mask of the photograph, on the copy."""
        shift = np.array([[1, 0, self.left], [0, 1, self.top]], float)
        plane = np.ascontiguousarray(plane[:, ::-1] if self.mirrored else plane * self.kept, np.uint8)
        return cv2.warpAffine(plane, shift, self.picture.shape[1::-1], flags=cv2.INTER_NEAREST)


def _field(pixels: np.ndarray) -> np.ndarray:
    return FieldOfView()(pixels.transpose(2, 0, 1))[0]


def _on_page(pixels: np.ndarray, margins: tuple[float, ...], paper: tuple[int, ...], ink: str) -> Copy:
    """With margins on the left, top, right and bottom, in widths of the photograph, and a caption below it."""
    height, width = pixels.shape[:2]
    left, top, right, bottom = (round(margin * width) for margin in margins)
    page = Image.new("RGB", (left + width + right, top + height + bottom), paper)
    font, draw = ImageFont.load_default(width // 26), ImageDraw.Draw(page)
    draw.text((left + width // 40, top + height + width // 50), CAPTION, ink, font)
    page.paste(Image.fromarray(pixels), (left, top))
    return Copy(np.array(page), left, top)


def screenshot(pixels: np.ndarray) -> Copy:
    """A viewer with a blue title bar, a light list of patients, and a thumbnail of something else."""
    copy, unit = _on_page(pixels, (0.5, 0.12, 0.35, 0.1), (45, 48, 52), "white"), pixels.shape[1] // 20
    page = Image.fromarray(copy.picture)
    draw = ImageDraw.Draw(page)
    draw.rectangle((0, 0, copy.left - unit // 2, page.height), (236, 236, 240))
    draw.rectangle((0, 0, page.width, unit), (0, 90, 180))
    for line in range(2, 14):
        draw.text((unit // 3, line * unit), CAPTION[:24], "black", ImageFont.load_default(unit * 0.6))
    page.paste(Image.fromarray(skimage.data.gravel()).resize((5 * unit, 4 * unit)), (page.width - 6 * unit, 3 * unit))
    return copy._replace(picture=np.array(page))


def phone(pixels: np.ndarray) -> Copy:
    """Small and off centre in an upright picture of a dim room, as through a hand-held lens."""
    height, width = pixels.shape[:2]
    room = cv2.resize(skimage.data.stereo_motorcycle()[1][:, 150:450] // 2, (round(2.3 * width), 3 * width))
    left, top = round(0.8 * width), round(0.7 * width)
    cv2.circle(room, (left + width // 2, top + height // 2), round(0.62 * width), (14, 14, 16), cv2.FILLED)
    np.copyto(room[top : top + height, left : left + width], pixels, where=_field(pixels)[..., None] > 0)
    return Copy(room, left, top, kept=_field(pixels))


def on_white(pixels: np.ndarray) -> Copy:
    """The field alone, cut out of its black surround."""
    cut_out = np.where((field := _field(pixels))[..., None], pixels, np.uint8(255))
    return _on_page(cut_out, (0.2, 0.2, 0.2, 0.4), (255, 255, 255), "black")._replace(kept=field)


def square(pixels: np.ndarray) -> Copy:
    """The middle, with no surround."""
    left, top, width, height = cv2.boundingRect(_field(pixels))
    side = min(round(0.68 * max(width, height)), width, height)
    left, top = left + (width - side) // 2, top + (height - side) // 2
    return Copy(pixels[top : top + side, left : left + side], -left, -top)


def flare(pixels: np.ndarray) -> Copy:
    """A pale crescent along the lower rim."""
    left, top, width, height = cv2.boundingRect(field := _field(pixels))
    rows, columns = np.indices(field.shape, np.float32)
    distance = np.hypot(columns - left - width / 2, rows - top - height / 2 + 0.12 * width) / width
    opacity = (np.clip((distance - 0.5) / 0.1, 0, 0.8) * field)[..., None]
    return Copy((pixels + opacity * (np.array([250, 240, 215]) - pixels)).astype(np.uint8))


def inverted(pixels: np.ndarray) -> Copy:
    """Bright vessels in a dark field, as in an angiogram."""
    return Copy(np.dstack([(255 - pixels[..., 1]) * _field(pixels)] * 3), kept=_field(pixels))


FRAMED: dict[str, Callable[[np.ndarray], Copy]] = {
    "caption strip": lambda pixels: _on_page(pixels, (0, 0, 0, 0.09), (255, 255, 255), "black"),
    "white page": lambda pixels: _on_page(pixels, (0.15, 0.3, 0.15, 0.6), (255, 255, 255), "black"),
    "cut out on white": on_white,
    "grey window": lambda pixels: _on_page(pixels, (0.25, 0.08, 0.25, 0.1), (128, 128, 128), "white"),
    "screenshot": screenshot,
    "phone": phone,
}
COPIES = FRAMED | {
    "square crop": square,
    "rim flare": flare,
    "mirrored": lambda pixels: Copy(pixels[:, ::-1], mirrored=True),
    "grey": lambda pixels: Copy(np.dstack([pixels[..., 1]] * 3)),
    "inverted": inverted,
}
