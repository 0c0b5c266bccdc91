"""How an ultra-widefield picture lays the round retina flat."""

from dataclasses import dataclass

import cv2
import numpy as np

from monai_uda.measures.findings import Findings, Point

Circle = tuple[float, float, float]
"""x, y and radius, in pixels."""

EYE_MM = 24.0
SPAN_MM = 12.5
"""In the middle of a whole Optos frame. It makes the disc lie 4.6 mm from the fovea in the median export."""
OPTOS_SPANS = 3.6
"""Spans across a whole Optos frame."""
_WIDEST_OTHER = 2.4
"""Spans of retina. A narrower view is a crop or another camera's, and neither its middle nor its optics are known."""


@dataclass(frozen=True)
class Projection:
    """A stereographic projection of a sphere (DICOM PS3.3 C.8.17.11), which keeps angles and enlarges the periphery."""

    middle: Point
    mm_per_px: float
    """In the middle."""
    eye_mm: float = EYE_MM
    source: str = "assumed"

    def pixel_size(self, points: np.ndarray) -> np.ndarray:
        """At each (x, y), against a pixel in the middle: 1 / (1 + (r / D)²)."""
        x, y = self._in_eyes(points)
        return 1 / (1 + x * x + y * y)

    def distance_mm(self, points: np.ndarray, origin: Point) -> np.ndarray:
        """Along the retina."""
        (x, y), (from_x, from_y) = self._in_eyes(points), self._in_eyes(np.array(origin))
        chord = np.sqrt(
            ((x - from_x) ** 2 + (y - from_y) ** 2) / (1 + x * x + y * y) * self.pixel_size(np.array(origin))
        )
        return self.eye_mm * np.arcsin(np.minimum(chord, 1))

    def circle(self, origin: Point, radius_mm: float) -> Circle:
        """A circle on the retina is one in the picture too, but around another centre."""
        outward = complex(*self._in_eyes(np.array(origin)))
        near, far = np.tan(np.arctan(abs(outward)) + np.array([-1, 1]) * radius_mm / self.eye_mm) * self.eye_mm
        centre = complex(*self.middle) + np.exp(1j * np.angle(outward)) * (near + far) / 2 / self.mm_per_px
        return centre.real, centre.imag, abs(far - near) / 2 / self.mm_per_px

    def area_within(self, radius_mm: float) -> float:
        """In square millimetres of retina."""
        return float(np.pi * (self.eye_mm * np.sin(radius_mm / self.eye_mm)) ** 2)

    def _in_eyes(self, points: np.ndarray) -> list[np.ndarray]:
        return [(points[..., axis] - self.middle[axis]) * (self.mm_per_px / self.eye_mm) for axis in (0, 1)]


def find_projection(valid: np.ndarray, findings: Findings) -> Projection | None:
    """The one that a DICOM header states, or else the one that is assumed for a plain Optos export."""
    header, assumed = findings.header, SPAN_MM / findings.span
    stated = header.um_per_px / 1000 if header.um_per_px and 0.5 < header.um_per_px / 1000 / assumed < 2 else None
    middle = (valid.shape[1] - 1) / 2, (valid.shape[0] - 1) / 2
    if stated and header.eye_diameter_um:
        return Projection(middle, stated, header.eye_diameter_um / 1000, "dicom")
    left, top, width, height = cv2.boundingRect(valid)
    if not findings.wide_field or max(width, height) < _WIDEST_OTHER * findings.span:
        return None
    if max(valid.shape) > 1.02 * OPTOS_SPANS * findings.span:  # on a page, whose own middle means nothing
        middle = left + (width - 1) / 2, top + (height - 1) / 2
    return Projection(middle, stated or assumed)
