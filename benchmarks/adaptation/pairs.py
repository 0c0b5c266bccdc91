"""The bench's runs: a model, and a camera that it did not learn from."""

from typing import Any, NamedTuple


class Pair(NamedTuple):
    task: str
    model: str
    camera: str
    labels: int = 0
    """How many of the camera's labels it is given."""
    draw: int = 0
    """Which of them: the first so many, or the next."""
    teacher: str = "shipped"
    """Empty for none."""


def _each(task: str, models: str, cameras: str, **others: Any) -> list[Pair]:
    return [Pair(task, model, camera, **others) for camera in cameras.split() for model in models.split()]


LIMITS = [
    *_each("vessels", "DRIVE", "DRIVE HRF-AV FIVES GAVE"),
    *_each("vessels", "HRF-AV IDRiD", "GAVE"),
    *_each("vessels", "STARE", "FIVES", teacher="DRIVE+STARE+CHASE_DB1+HRF-AV"),
    *_each("artery-vein", "shipped DRIVE-AV+AVRDB", "RAVIR"),
    *_each("artery-vein", "HRF-AV+GAVE", "RAVIR", teacher=""),
    *_each("artery-vein", "DRIVE-AV", "HRF-AV GAVE", teacher=""),
    *_each("disc-cup", "Zeiss", "RIGA RIM-ONE-training"),
    *_each("vessels", "DRIVE DRIVE+STARE+CHASE_DB1+HRF-AV", "GAVE", labels=5),
    *_each("vessels", "DRIVE", "IDRiD", labels=1),
    *_each("disc-cup", "shipped Zeiss", "RIGA RIM-ONE-training", labels=5),
]
"""The methods and their limits were chosen on these cameras."""

HELD_OUT = [
    *_each("vessels", "DRIVE STARE CHASE_DB1 shipped", "AV-WIDE RAVIR"),
    *_each("vessels", "DRIVE HRF-AV", "STARE CHASE_DB1"),
    *_each("vessels", "DRIVE shipped", "AV-WIDE RAVIR", labels=5),
    *_each("vessels", "DRIVE", "CHASE_DB1", labels=5),
    *_each("disc-cup", "Zeiss RIGA", "Canon"),
    *_each("disc-cup", "shipped", "RIM-ONE"),
    *_each("disc-cup", "Zeiss RIGA", "Canon", labels=5),
    *(Pair("disc-cup", "shipped", "RIM-ONE", 5, draw) for draw in range(3)),
    *_each("artery-vein", "HRF-AV+GAVE DRIVE-AV", "AVRDB", teacher=""),
    *_each("artery-vein", "HRF-AV+GAVE", "DRIVE-AV", teacher=""),
    *_each("artery-vein", "DRIVE-AV", "AVRDB"),
    *_each("disc-cup", "shipped", "Canon-drawn-larger RIM-ONE-large-cups", labels=5),
]
"""These were run after the limits were committed. RIM-ONE's images are new, and its camera is not."""
