"""Deciding artery or vein for whole trees, from a network's doubts about each pixel."""

from itertools import combinations

import cv2
import numpy as np

from monai_uda.measures.blobs import points_of
from monai_uda.measures.centrelines import Centrelines, trace
from monai_uda.measures.whole_vessels import read_junctions

_SURE, _LONG = 0.5, 30
"""A patch overrules its vessel's class if this many of its pixels lean this far the other way."""
_ONWARD, _BRANCH, _ACROSS = 60.0, 20.0, -20.0
"""How many sure pixels it takes to break each rule."""
_ROUNDS = 30


def decide_trees(artery: np.ndarray, vein: np.ndarray) -> np.ndarray:
    """Positive for artery and negative for vein, from (H, W) probabilities.

    Each stretch between junctions has one class. A vessel keeps it through a junction, its branches share it, and
    what crosses it has the other. The stretches pass their pixels' votes along those links (max-sum belief
    propagation), so a sure trunk at the disc decides its doubtful twigs. Only pixels of which the network is sure, and
    which together are long, keep another class: an artery may run beside a vein.
    """
    lean, vessel = artery - vein, artery + vein
    lines = trace(vessel * 0.7)
    if not lines.segments:
        return lean
    columns, rows = points_of(vessel > 0.15).T
    distance, owner, radius = _nearest_stretches(lines, rows, columns)
    own = lean[rows, columns]
    has_a_vote = distance <= np.minimum(radius, 8)  # a junction's pixels may be the other vessel's
    votes = _propagate(np.bincount(owner, own * has_a_vote, len(lines.segments)), _links(lines))[owner]
    dissent = np.zeros(lean.shape, np.uint8)
    dissent[rows, columns] = own * np.sign(votes) < -0.2
    _, patches = cv2.connectedComponents(dissent)
    patch = patches[rows, columns].astype(int)
    stands = (np.bincount(patch, np.abs(own) > _SURE) > _LONG)[patch] & (patch > 0)
    lean[rows, columns] = np.where(stands | (distance > 20), own, np.sign(votes) * vessel[rows, columns])
    return lean


def _nearest_stretches(lines: Centrelines, rows: np.ndarray, columns: np.ndarray) -> tuple[np.ndarray, ...]:
    """For each pixel: how far the nearest centreline is, the index of its stretch, and the vessel's radius there."""
    points = np.concatenate(lines.segments)
    x, y = lines.nearest_pixels(points)
    elsewhere = np.ones(lines.radius.shape, np.uint8)
    elsewhere[y, x] = 0
    labels: np.ndarray = cv2.distanceTransformWithLabels(elsewhere, cv2.DIST_L2, 5, labelType=cv2.DIST_LABEL_PIXEL)[1]
    point_of = np.zeros(len(points) + 1, int)
    point_of[labels[y, x]] = np.arange(len(points))
    nearest = point_of[labels[rows, columns]]
    owners = np.repeat(np.arange(len(lines.segments)), [*map(len, lines.segments)])
    distance = np.hypot(points[nearest, 0] - columns, points[nearest, 1] - rows)
    return distance, owners[nearest], lines.radius[y, x][nearest]


def _links(lines: Centrelines) -> list[tuple[int, int, float]]:
    """Pairs of stretches that meet, with a strength that is positive if their classes should be the same."""
    links = []
    for arms, through in read_junctions(lines):
        pairs = [(first.segment, second.segment) for first, second in through]
        if len(arms) == 3:
            meeting = combinations((arm.segment for arm in arms), 2)
            links += [(first, second, _BRANCH / 2) for first, second in meeting if (first, second) not in pairs]
        elif len(arms) == 4 and len(pairs) == 2:
            links += [(first, second, _ACROSS / 2) for first, second in zip(*pairs, strict=True)]
        links += [(first, second, _ONWARD) for first, second in pairs]
    return links


def _propagate(votes: np.ndarray, links: list[tuple[int, int, float]]) -> np.ndarray:
    if not links:
        return votes
    first, second, strength = map(np.array, zip(*links, strict=True))
    senders, strength = np.stack([first, second]), strength[None]
    messages, beliefs = np.zeros(senders.shape), votes
    for _ in range(_ROUNDS):
        said = np.sign(strength) * np.clip(beliefs[senders] - messages[::-1], -abs(strength), abs(strength))
        messages = (messages + said) / 2
        beliefs = votes + np.bincount(senders[::-1].ravel(), messages.ravel(), len(votes))
    return beliefs
