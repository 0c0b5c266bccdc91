"""What an adaptation found and did."""

from dataclasses import dataclass, field
from pathlib import Path

from monai_uda.bundle import Habit
from monai_uda.guard import Check


@dataclass(frozen=True)
class Look:
    """How a model does on a camera before anything is changed. Scores are from 0 to 1."""

    title: str
    images: int
    """How many it read. With none, the model has no answer for this kind of picture."""
    reviewed: int = 0
    """How many of them the cross-check marked."""
    steadiness: float | None = None
    """How alike its masks stay at other scales."""
    agreement: float | None = None
    """How alike they are to the teacher's, if there are no labels."""
    second_opinion: bool = False
    """The teacher is another model, and not this one's own best effort."""
    may_gain: bool = False
    """Without labels."""
    labels: int = 0
    accuracy: float | None = None
    """Against those labels."""
    worth_correcting: list[str] = field(default_factory=list)
    """Images' names."""

    @property
    def summary(self) -> str:
        if not self.images:
            return f"{self.title}: the model has no answer for this kind of picture."
        found = [f"{self.reviewed} of {self.images} images need review", f"steadiness {self.steadiness:.2f}"]
        found += [f"agreement with a second opinion {self.agreement:.2f}"] if self.second_opinion else []
        if self.labels:
            return f"{self.title}: {', '.join(found)}, and {self.accuracy:.2f} against your labels. Fitting it to them."
        outlook = "It may gain without labels, and more" if self.may_gain else "It can gain only"
        return f"{self.title}: {', '.join(found)}. {outlook} with a few corrected masks."


@dataclass
class Verdict:
    """Of one model."""

    look: Look
    checks: list[Check] = field(default_factory=list)
    """Of each remedy that was tried."""
    habit: Habit | None = None
    """The new bundle's, if anything changed."""
    fine_tuned: bool = False
    """Whether the new bundle has new weights."""
    page: Path | None = None

    @property
    def accepted(self) -> bool:
        """Whether the new bundle gives other masks than the old."""
        return self.habit is not None

    @property
    def summary(self) -> str:
        taught = "your labels" if self.look.labels else "this camera"
        if self.fine_tuned:
            return f"Adapted: the model was trained further on {taught}, and the bundle has the new weights."
        if self.accepted:
            return f"Adapted: a few settings were fitted to {taught}, and the bundle has them, with the old weights."
        if self.checks:
            return "Not adapted: no change did clearly better on images kept out, so the bundle keeps the old weights."
        reason = "there is nothing to gain without labels" if self.look.images else "it does not suit these pictures"
        return f"Not adapted: {reason}, so the bundle keeps the old weights."


class Verdicts(dict[str, Verdict]):
    """Of several models that were adapted together, by name."""

    @property
    def accepted(self) -> bool:
        """Whether any was."""
        return any(verdict.accepted for verdict in self.values())

    @property
    def summary(self) -> str:
        return "\n".join(f"{verdict.look.title}. {verdict.summary}" for verdict in self.values())

    @property
    def page(self) -> Path | None:
        return next(iter(self.values())).page
