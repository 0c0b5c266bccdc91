"""Letting each labelled set keep its annotators' habit, so that the network need not learn it."""

import torch
from torch import Tensor, nn
from torch.optim import Adam, Optimizer

from monai_uda.losses import RegionLoss
from monai_uda.methods.method import Method
from monai_uda.methods.step import Step, descend
from monai_uda.networks import AnyNetwork


class AnnotatorHabits(Method):
    """Holds logits z against set s's labels as z + b_s + w_s |∇z|, and learns b and w with the network.

    b says how faint a structure that set's annotators still mark, and w by how many pixels they draw past its edge.
    Both sum to 0 over the sets, and neither is saved: the network draws as the sets do on average, on any camera.

    >>> method = AnnotatorHabits(sets=3)

    Args:
        sets: how many labelled sets there are.
        loss: the trainer's own.
    """

    name = "annotator-habits"

    def __init__(self, sets: int, loss: nn.Module | None = None, learning_rate: float = 0.02) -> None:
        super().__init__()
        self.sets, self.learning_rate, self.loss = sets, learning_rate, loss or RegionLoss()

    def prepare(self, network: AnyNetwork) -> None:
        self.habits = nn.Parameter(torch.zeros(self.sets, 2, network.out_channels, 1, 1))
        self.optimizer = Adam([self.habits], self.learning_rate)

    def optimizers(self) -> list[Optimizer]:
        return [self.optimizer]

    def as_annotated(self, logits: Tensor, step: Step) -> Tensor:
        return self._apply_habits(logits, self.habits.detach(), step)

    def after_step(self, step: Step) -> dict[str, Tensor]:
        logits = self._apply_habits(step.source.logits.detach(), self.habits, step)
        descend(self.loss(logits, step.source_labels), self.optimizer)
        return {}

    def _apply_habits(self, logits: Tensor, habits: Tensor, step: Step) -> Tensor:
        bias, width = (habits - habits.mean(0))[step.source_sets].unbind(1)
        return logits + bias + width * torch.hypot(*torch.gradient(logits.detach(), dim=(2, 3)))
