"""The bench's runs: a model, and a camera that it did not learn from."""

from typing import NamedTuple

WITHOUT_DRIVE_OR_HRF = "FIVES+IDRiD+GAVE"
WITHOUT_FIVES_IDRID_OR_GAVE = "DRIVE+STARE+CHASE_DB1+HRF-AV"


class Pair(NamedTuple):
    task: str
    model: str
    camera: str
    labels: int = 0
    """How many of the camera's labels it is given."""
    draw: int = 0
    """Which of them: the first so many, or the next."""
    teacher: str = "shipped"


def _each(task: str, models: str, cameras: str, **others: object) -> list[Pair]:
    return [Pair(task, model, camera, **others) for camera in cameras.split() for model in models.split()]  # type: ignore[arg-type]


LIMITS = [
    *_each("vessels", "DRIVE STARE CHASE_DB1 HRF-AV IDRiD", "DRIVE HRF-AV FIVES GAVE"),
    *_each("vessels", "DRIVE STARE", "HRF-AV", teacher=WITHOUT_DRIVE_OR_HRF),
    *_each("vessels", "DRIVE STARE", "FIVES GAVE", teacher=WITHOUT_FIVES_IDRID_OR_GAVE),
    *_each("artery-vein", "shipped DRIVE-AV+AVRDB HRF-AV+GAVE", "RAVIR"),
    *_each("artery-vein", "DRIVE-AV DRIVE-AV+AVRDB", "HRF-AV GAVE", teacher=""),
    *_each("disc-cup", "shipped Zeiss", "RIGA RIM-ONE-training"),
    *_each("vessels", "DRIVE " + WITHOUT_FIVES_IDRID_OR_GAVE, "FIVES GAVE", labels=5),
    *_each("vessels", "DRIVE", "IDRiD", labels=1),
    *_each("artery-vein", "shipped DRIVE-AV+AVRDB", "RAVIR", labels=5),
    *(p for n in range(3) for p in _each("disc-cup", "shipped Zeiss", "RIGA RIM-ONE-training", labels=5, draw=n)),
]
"""The limits were set on these."""

HELD_OUT: list[Pair] = []
"""These were run once, after the limits were committed."""
