"""The bench's tables, for the docs."""

import json
from pathlib import Path

import numpy as np

from benchmarks.adaptation.pairs import HELD_OUT
from monai_uda.grid.tables import join_table

_SCORES = {"vessels": "f1", "artery-vein": "class_accuracy", "disc-cup": "cup_dice"}
_TITLES = {"vessels": "Vessels", "artery-vein": "Arteries and veins", "disc-cup": "Disc and cup"}
_GAIN = 0.01


def adaptation_table(path: Path, name: str) -> str:
    stored = [json.loads(line) for line in path.read_bytes().splitlines()]
    records = [record for pair in HELD_OUT for record in stored if pair._asdict().items() <= record.items()]
    without, labelled = ([record for record in records if bool(record["labels"]) == has] for has in (False, True))
    if name == "unlabelled":
        lines: list[list] = [["", "Model", "Camera", "Before", "First look", "Kept", "Change", "If made to train"]]
        for r in without:
            outlook, forced = "may gain" if r["may_gain"] else "no gain", _change(r, "forced") if "forced" in r else ""
            lines.append([*_pair(r), outlook, _kept(r), _change(r, "after"), forced])
    elif name == "labelled":
        lines = [["", "Model", "Camera", "Before", "Kept", "Change", "Trained on the camera", "Share of the way"]]
        for r in labelled:
            share = f"{_gain(r) / _gain(r, 'ceiling'):.0%}" if _gain(r, "ceiling") > _GAIN else ""
            lines.append([*_pair(r), _kept(r), _change(r, "after"), _change(r, "ceiling"), share])
    else:
        own = [_gain(r) for r in without if r["task"] == "vessels" and r["model"] != "shipped"]
        right = sum(r["may_gain"] == (_gain(r, "forced" if "forced" in r else "after") >= _GAIN) for r in without)
        lines = [
            ["", "Measured"],
            [f"The least change, of all {len(records)} runs", f"{min(map(_gain, records)):+.3f}"],
            [f"The mean gain of the {len(own)} single-camera vessel runs without labels", f"{np.mean(own):+.3f}"],
            [f"The first look was right about a gain of {_GAIN}", f"{right} of {len(without)}"],
            ["The longest run, on one core", f"{max(r['seconds'] for r in records)} s"],
        ]
    return join_table(lines)


def _gain(record: dict, moment: str = "after") -> float:
    return record[moment][_SCORES[record["task"]]] - record["before"][_SCORES[record["task"]]]


def _shown(record: dict) -> list[str]:
    return ["disc_dice", "cup_dice", "cdr_error"] if record["task"] == "disc-cup" else [_SCORES[record["task"]]]


def _change(record: dict, moment: str) -> str:
    return " / ".join(f"{record[moment][key] - record['before'][key]:+.3f}" for key in _shown(record))


def _pair(record: dict) -> list[str]:
    before = " / ".join(f"{record['before'][key]:.3f}" for key in _shown(record))
    return [
        _TITLES[record["task"]],
        record["model"] + ", no teacher" * (not record["teacher"]),
        record["camera"],
        before,
    ]


def _kept(record: dict) -> str:
    return "new weights" if record["fine_tuned"] else "nothing" if record["habit"] is None else "a habit"
