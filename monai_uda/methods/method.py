"""What a method is, and how methods combine."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any

from torch import Tensor, nn
from torch.optim import Optimizer

from monai_uda.errors import InputError
from monai_uda.methods.step import Step
from monai_uda.networks import AnyNetwork


class Method(nn.Module):
    """Hooks that the trainer calls, in the order below. With none overridden, this is training on the source alone.

    A method's submodules and `optimizers` are checkpointed, and its learning rates decay with the segmenter's.

    >>> class Confident(Method):
    ...     needs_target = True
    ...
    ...     def losses(self, step):  # step.target.logits is (B, regions, H, W)
    ...         return {"margin": -0.001 * step.target.logits.abs().mean()}
    """

    name = "source-only"
    needs_target = False
    norm: str | Sequence = "batch"
    """The normalisation that the segmenter is built with."""
    learns_statistics = True
    """Whether the normalisation's statistics move."""
    order = 2
    """In a `Combination` the lowest goes first: 0 moves the target images, 1 labels them, and the rest come after."""

    @property
    def trains_on_target(self) -> bool:
        """Whether each step has target images. Otherwise only `finish` gets any."""
        return self.needs_target

    def prepare(self, network: AnyNetwork) -> None:
        """Build whatever depends on the segmenter, or raise an `InputError` if it will not do."""

    def optimizers(self) -> list[Optimizer]:
        return []

    def before_forward(self, step: Step) -> None:
        """Change the images that the segmenter is about to see."""

    def as_annotated(self, logits: Tensor, step: Step) -> Tensor:
        """The source's logits, as the supervised loss holds them against the labels."""
        return logits

    def losses(self, step: Step) -> dict[str, Tensor]:
        """Weighted terms to add to the supervised loss, by name."""
        return {}

    def after_step(self, step: Step) -> dict[str, Tensor]:
        """Update what the method owns, now that the segmenter has moved. Returns values to log."""
        return {}

    def finish(self, network: AnyNetwork, target_batches: Iterator[Tensor]) -> AnyNetwork:
        """The network to save."""
        return network


class Combination(Method):
    """Several methods at once, under the name that a trained bundle records. Their losses add up.

    The parts act by their `order`, however they are listed, so that none undoes another's work.

    >>> from monai_uda.methods import Adversary, TransferNormalisation
    >>> feng = Combination("transnorm-entropy", [TransferNormalisation(), Adversary("entropy", weight=0.001)])
    >>> feng.needs_target, feng.norm[0]
    (True, 'transfer')
    """

    def __init__(self, name: str, parts: Iterable[Method]) -> None:
        super().__init__()
        self.name, self.parts = name, list(parts)
        self.submodules = nn.ModuleList(self.parts)
        self.needs_target = any(part.needs_target for part in self.parts)
        self.norm, *others = [part.norm for part in self.parts if part.norm != Method.norm] or [Method.norm]
        if any(norm != self.norm for norm in others):
            raise InputError(f"the parts of {name} each need a normalisation of their own, so they cannot be combined")
        simple = (
            inner for part in self.parts for inner in (part.in_order if isinstance(part, Combination) else [part])
        )
        self.in_order: list[Method] = sorted(simple, key=lambda part: part.order)
        for first, second in pairwise(self.in_order):
            if first.order == second.order < Method.order:
                raise InputError(f"{name} has both {first.name} and {second.name}, which would undo each other")

    @property
    def trains_on_target(self) -> bool:
        return any(part.trains_on_target for part in self.parts)

    def prepare(self, network: AnyNetwork) -> None:
        for part in self.parts:
            part.prepare(network)

    def optimizers(self) -> list[Optimizer]:
        return [optimizer for part in self.parts for optimizer in part.optimizers()]

    def before_forward(self, step: Step) -> None:
        for part in self.in_order:
            part.before_forward(step)

    def as_annotated(self, logits: Tensor, step: Step) -> Tensor:
        for part in self.parts:
            logits = part.as_annotated(logits, step)
        return logits

    def losses(self, step: Step) -> dict[str, Tensor]:
        return _merged(part.losses(step) for part in self.parts)

    def after_step(self, step: Step) -> dict[str, Tensor]:
        return _merged(part.after_step(step) for part in self.in_order)

    def finish(self, network: AnyNetwork, target_batches: Iterator[Tensor]) -> AnyNetwork:
        for part in self.in_order:
            network = part.finish(network, target_batches)
        return network


def choose_method(chosen: Method | None, with_target: Method, target_dir: Any) -> Method:
    """The method that an overlay chose. Failing that, the bundle's own if there is a target, and else source-only."""
    return chosen or (with_target if target_dir else Method())


def _merged(groups: Iterable[dict[str, Tensor]]) -> dict[str, Tensor]:
    merged: dict[str, Tensor] = {}
    for group in groups:
        for name, value in group.items():
            merged[name] = merged[name] + value if name in merged else value
    return merged
