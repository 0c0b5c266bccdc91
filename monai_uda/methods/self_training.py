"""Self-training: a teacher labels clean target patches, and the student learns to find the same in spoiled ones."""

from collections.abc import Callable, Iterator

import torch
from monai.transforms import Compose
from torch import Tensor, nn

from monai_uda.inferers import average_augmented
from monai_uda.losses import RegionLoss
from monai_uda.methods.step import Step
from monai_uda.methods.teacher import TeacherMethod
from monai_uda.networks import AnyNetwork
from monai_uda.transforms import RandDegraded


class SelfTraining(TeacherMethod):
    """An `EMATeacher` labels clean target patches, and the student learns to find the same in spoiled ones.

    The labels are the teacher's probabilities, averaged over mirrors and zooms and then thresholded, as in Xie et al.
    2020's noisy student.

    >>> method = SelfTraining(threshold=0.6)

    Args:
        adapting: the student starts trained. Its normalisation statistics then stay as they are, the student is what
            gets saved, and without any labels the teacher stays as it started, since one that follows would drift.
        ramp_steps: when not adapting, the loss rises to `weight` over this many steps, as the teacher learns.
        degrade: the random dictionary transform that spoils the student's `image`.
        prior: corrects the teacher's labels, given the images. It is not used if there are real labels to learn from.
    """

    name = "self-training"
    order = 1

    def __init__(
        self,
        adapting: bool = False,
        weight: float = 0.5,
        threshold: float = 0.5,
        decay: float = 0.99,
        ramp_steps: int = 300,
        degrade: Callable[[dict], dict] | None = None,
        prior: nn.Module | None = None,
    ) -> None:
        super().__init__(decay)
        self.adapting, self.weight, self.threshold, self.ramp_steps = adapting, weight, threshold, ramp_steps
        self.degrade, self.prior, self.loss = Compose([degrade or RandDegraded()]), prior, RegionLoss()

    def before_forward(self, step: Step) -> None:
        images, teacher = step.target_images, self.teacher.module
        probabilities = average_augmented(lambda x: step.predict(teacher, x).logits, images, teacher.stride)
        self._labels = (probabilities > self.threshold).float()
        if self.prior and not len(step.source_images):
            self._labels = self.prior(images, self._labels)
        self.degrade.set_random_state(int(torch.randint(2**31, ())))
        spoiled = [torch.as_tensor(self.degrade({"image": image})["image"]) for image in images.cpu().numpy()]
        step.target_images = torch.stack(spoiled).to(images)
        step.network.train(not self.adapting)

    def losses(self, step: Step) -> dict[str, Tensor]:
        ramp = 1 if self.adapting else min(1, step.number / self.ramp_steps)
        return {"self-training": ramp * self.weight * self.loss(step.target.logits, self._labels)}

    def after_step(self, step: Step) -> dict[str, Tensor]:
        return super().after_step(step) if len(step.source_images) else {}

    def finish(self, network: AnyNetwork, target_batches: Iterator[Tensor]) -> AnyNetwork:
        return network if self.adapting else self.teacher.module
