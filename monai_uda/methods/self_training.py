"""Self-training: a teacher labels clean target patches, and the student learns to find the same in spoiled ones."""

from collections.abc import Callable

import torch
from monai.transforms import Compose
from torch import Tensor

from monai_uda.inferers import average_augmented
from monai_uda.losses import RegionLoss
from monai_uda.methods.step import Step
from monai_uda.methods.teacher import TeacherMethod
from monai_uda.transforms import RandDegraded


class SelfTraining(TeacherMethod):
    """An `EMATeacher` labels clean target patches, and the student learns to find the same in spoiled ones.

    The labels are the teacher's probabilities, averaged over mirrors and zooms and then thresholded, as in Xie et al.
    2020's noisy student.

    >>> method = SelfTraining(threshold=0.6)

    Args:
        ramp_steps: the loss rises to `weight` over this many steps, as the teacher learns.
        degrade: the random dictionary transform that spoils the student's `image`.
    """

    name = "self-training"
    order = 1

    def __init__(
        self,
        weight: float = 0.5,
        threshold: float = 0.5,
        decay: float = 0.99,
        ramp_steps: int = 300,
        degrade: Callable[[dict], dict] | None = None,
    ) -> None:
        super().__init__(decay)
        self.weight, self.threshold, self.ramp_steps = weight, threshold, ramp_steps
        self.degrade, self.loss = Compose([degrade or RandDegraded()]), RegionLoss()

    def before_forward(self, step: Step) -> None:
        images, teacher = step.target_images, self.teacher.module
        probabilities = average_augmented(lambda x: step.predict(teacher, x).logits, images, teacher.stride)
        self._labels = (probabilities > self.threshold).float()
        self.degrade.set_random_state(int(torch.randint(2**31, ())))
        spoiled = [torch.as_tensor(self.degrade({"image": image})["image"]) for image in images.cpu().numpy()]
        step.target_images = torch.stack(spoiled).to(images)

    def losses(self, step: Step) -> dict[str, Tensor]:
        ramp = min(1, step.number / self.ramp_steps)
        return {"self-training": ramp * self.weight * self.loss(step.target.logits, self._labels)}
