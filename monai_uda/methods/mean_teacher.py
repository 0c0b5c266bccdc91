"""Self-ensembling: Liu et al. 2019, Eq. 8 and 9."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from monai_uda.losses import consistency_loss
from monai_uda.methods.step import Step
from monai_uda.methods.teacher import TeacherMethod


class MeanTeacher(TeacherMethod):
    """An `EMATeacher` teaches the student on target images, and is what is saved (Liu et al. 2019, Eq. 8 and 9).

    The two see an image under different noise, gain and brightness. A random spatial transform g goes on the
    student's input and on the teacher's output, so the loss is MSE(student(g(x)), g(teacher(x))).

    >>> method = MeanTeacher(decay=0.999, rotation=30)

    Args:
        encoder_weight, decoder_weight: λ of the loss on the encoder's features, and on the probabilities.
        photometric: the largest change of gain and of brightness, and the largest noise, in the input's units.
        rotation, zoom, shift: the limits of g, in degrees, as a fraction, and as a fraction of the side.
    """

    name = "mean-teacher"
    order = 0

    def __init__(
        self,
        encoder_weight: float = 0.057,
        decoder_weight: float = 0.79,
        decay: float = 0.99,
        photometric: float = 0.2,
        rotation: float = 15.0,
        zoom: float = 0.1,
        shift: float = 0.05,
    ) -> None:
        super().__init__(decay)
        self.weights = {"encoder": encoder_weight, "decoder": decoder_weight}
        self.photometric, self.rotation, self.zoom, self.shift = photometric, rotation, zoom, shift

    def before_forward(self, step: Step) -> None:
        images = step.target_images
        self._taught = step.predict(self.teacher.module, self._relight(images))
        self._g = self._draw_transform(len(images)).to(images.device)
        step.target_images = self._relight(_warp(images, self._g, padding="reflection"))

    def losses(self, step: Step) -> dict[str, Tensor]:
        pairs = {
            "encoder": (step.target.encoded, self._taught.encoded),
            "decoder": (step.target.logits.sigmoid(), self._taught.logits.sigmoid()),
        }
        return {
            f"consistency/{place}": self.weights[place]
            * consistency_loss(student, _warp(teacher, self._g, "border"), _overlap(teacher, self._g))
            for place, (student, teacher) in pairs.items()
            if self.weights[place]
        }

    def _relight(self, images: Tensor) -> Tensor:
        gain, brightness, noise = self.photometric * (2 * torch.rand(3, len(images), 1, 1, 1) - 1).to(images.device)
        return images * (1 + gain) + brightness + noise * torch.randn_like(images)

    def _draw_transform(self, count: int) -> Tensor:
        angle, zoom, right, down = 2 * torch.rand(4, count) - 1
        angle, zoom = angle * math.radians(self.rotation), 1 + zoom * self.zoom
        cos, sin = zoom * angle.cos(), zoom * angle.sin()
        return torch.stack([cos, -sin, 2 * self.shift * right, sin, cos, 2 * self.shift * down], 1).view(count, 2, 3)


def _warp(maps: Tensor, g: Tensor, padding: str) -> Tensor:
    grid = F.affine_grid(g, list(maps.shape), align_corners=False)
    return F.grid_sample(maps, grid, padding_mode=padding, align_corners=False)


def _overlap(maps: Tensor, g: Tensor) -> Tensor:
    return _warp(torch.ones_like(maps[:, :1]), g, "zeros")
