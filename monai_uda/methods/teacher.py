"""A moving average of the student: Liu et al. 2019, Eq. 3."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from torch import Tensor, nn
from torch.optim.swa_utils import AveragedModel, get_ema_multi_avg_fn

from monai_uda.errors import InputError
from monai_uda.methods.method import Method
from monai_uda.methods.step import Step
from monai_uda.networks import AnyNetwork


class EMATeacher(AveragedModel):
    """An exponential moving average of any network: θ′ ← α θ′ + (1 − α) θ (Liu et al. 2019, Eq. 3).

    It takes and gives what the `student` does, has no gradient, and stays in evaluation mode. Running statistics are
    averaged too. `module` is the averaged network itself.

    >>> student = nn.Linear(1, 1)
    >>> teacher = EMATeacher(student, decay=0.5)
    >>> for value in (8, 4, 2):
    ...     _ = student.bias.data.fill_(value)
    ...     teacher.update_parameters(student)  # after each of the student's steps
    >>> teacher.module.bias.item()
    4.0

    Args:
        decay: α. At the n-th update it is at most 1 − 1/n, so that the teacher forgets a random start.
    """

    def __init__(self, student: nn.Module, decay: float = 0.99) -> None:
        if not 0 <= decay <= 1:
            raise InputError(f"decay must be from 0 to 1, not {decay!r}")
        super().__init__(student, multi_avg_fn=partial(_average, decay), use_buffers=True)
        self.requires_grad_(False).eval()

    def train(self, mode: bool = True) -> "EMATeacher":
        return super().train(False)


def _average(decay: float, means: Any, news: Any, count: Any) -> None:
    get_ema_multi_avg_fn(min(decay, 1 - 1 / (int(count) + 1)))(means, news, count)


class TeacherMethod(Method):
    """Keeps an `EMATeacher` of the student, and saves the teacher."""

    needs_target = True

    def __init__(self, decay: float) -> None:
        super().__init__()
        self.decay = decay

    def prepare(self, network: AnyNetwork) -> None:
        self.teacher: Any = EMATeacher(network, self.decay)

    def after_step(self, step: Step) -> dict[str, Tensor]:
        self.teacher.update_parameters(step.network)
        return {}

    def finish(self, network: AnyNetwork, target_batches: Iterator[Tensor]) -> AnyNetwork:
        return self.teacher.module
