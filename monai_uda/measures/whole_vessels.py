"""Following a vessel through its junctions."""

from itertools import combinations
from typing import NamedTuple

import numpy as np

from monai_uda.measures.centrelines import Centrelines

_STRAIGHT_ON = -0.6
"""The cosine between two arms of a junction."""


class Arm(NamedTuple):
    """One end of a segment, at a junction."""

    segment: int
    end: int
    """0 for its start, and 1 for its end."""


class Junction(NamedTuple):
    arms: list[Arm]
    through: list[tuple[Arm, Arm]]
    """The pairs that are one vessel."""


def read_junctions(lines: Centrelines, widths: np.ndarray | None = None) -> list[Junction]:
    """The straightest pairs go through first. With each segment's `widths`, so do those that are most alike."""
    leaving: dict[int, dict[Arm, complex]] = {}
    for index, (segment, ends) in enumerate(zip(lines.segments, lines.ends.tolist(), strict=True)):
        for end, path in enumerate((segment[:12], segment[:-13:-1])):
            direction = complex(*path[-1].tolist()) - complex(*path[0].tolist())
            leaving.setdefault(ends[end], {})[Arm(index, end)] = direction / (abs(direction) + 1e-6)
    leaving.pop(-1, None)
    logs = [0] * len(lines.segments) if widths is None else np.log(widths).tolist()

    def unlike(first: Arm, second: Arm) -> float:
        return abs(logs[first.segment] - logs[second.segment])

    junctions = []
    for arms in leaving.values():
        cosines = {pair: (arms[pair[0]] * arms[pair[1]].conjugate()).real for pair in combinations(arms, 2)}
        free, through = {arm.segment for arm in arms}, []
        for first, second in sorted(cosines, key=lambda pair: cosines[pair] + unlike(*pair)):
            if cosines[first, second] < _STRAIGHT_ON and {first.segment, second.segment} <= free:
                free -= {first.segment, second.segment}
                through.append((first, second))
        junctions.append(Junction([*arms], through))
    return junctions


def whole_vessels(lines: Centrelines, widths: np.ndarray) -> list[list[Arm]]:
    """Each vessel's segments in order, by the end at which it enters them. Every segment is in one vessel."""
    pairs = [pair for junction in read_junctions(lines, widths) for pair in junction.through]
    onward = dict(pairs) | {second: first for first, second in pairs}
    arms = [Arm(index, end) for index in range(len(lines.segments)) for end in (0, 1)]
    vessels, done = [], set()
    for start in sorted(arms, key=onward.__contains__):  # from free ends first; what is left is loops
        vessel: list[Arm] = []
        arm: Arm | None = start
        while arm and arm.segment not in done:
            vessel.append(arm)
            done.add(arm.segment)
            arm = onward.get(Arm(arm.segment, 1 - arm.end))
        vessels += [vessel] * bool(vessel)
    return vessels
