"""Training a model on, with people's labels or with the teacher's."""

from collections.abc import Callable, Sequence
from copy import deepcopy
from dataclasses import dataclass, replace

import numpy as np

from monai_uda.adaptation.examples import Example
from monai_uda.adaptation.model import Model
from monai_uda.data import PatchDataset
from monai_uda.data.labels import UNKNOWN
from monai_uda.engines import Trainer
from monai_uda.methods import Method

_FOLDS = 3


@dataclass
class FineTuner:
    """Makes a new `Model` from labelled examples.

    Args:
        trainer: `Trainer`, with all its arguments but the network, the optimizer, the method and the data.
        optimizer: takes the `network`.
        method: it also gets the unlabelled examples, so any of the papers' can be used.
    """

    trainer: Callable[..., Trainer]
    optimizer: Callable
    method: Method
    augmentation: Callable
    steps: int = 0
    batch_size: int = 0

    def __call__(self, model: Model, labelled: Sequence[Example], unlabelled: Sequence[Example]) -> Model:
        """The network learns the rest of the habit, and keeps only its zoom."""
        model = replace(model, habit={name: value for name, value in model.habit.items() if name == "zoom"})
        network, prepare = deepcopy(model.pipeline.network), model.pipeline.prepare
        source = PatchDataset([e.data | {"label": e.label} for e in labelled], prepare, self.augmentation)
        target = PatchDataset([example.data for example in unlabelled or labelled], prepare, self.augmentation)
        optimizer, method = self.optimizer(network=network), deepcopy(self.method)
        trainer = self.trainer(network=network, optimizer=optimizer, method=method, source=source, target=target)
        trainer.run()
        self.steps, self.batch_size = trainer.state.iteration, trainer.batch_size
        return replace(model, network=trainer.trained)


def folds(examples: Sequence[Example]) -> list[tuple[list[Example], dict[int, Example]]]:
    """What to learn from, and what to score on by its number. A single label's two halves test each other."""
    if len(examples) == 1:
        left, right = (_half(examples[0], side) for side in (np.less, np.greater_equal))
        return [([left], {0: right}), ([right], {0: left})]
    count, numbered = min(len(examples), _FOLDS), dict(enumerate(examples))
    return [
        (
            [e for n, e in numbered.items() if n % count != fold],
            {n: e for n, e in numbered.items() if n % count == fold},
        )
        for fold in range(count)
    ]


def _half(example: Example, side: np.ufunc) -> Example:
    assert example.label is not None
    known = side(np.arange(example.label.shape[2]), np.median(np.nonzero(example.label)[2]))
    return replace(example, label=np.where(known, example.label, np.int8(UNKNOWN)))
