"""One run of the bench."""

import shutil
import tempfile
from dataclasses import asdict
from pathlib import Path
from time import perf_counter
from typing import Any

import monai_uda
from benchmarks.adaptation.models import find_model
from benchmarks.adaptation.pairs import Pair
from monai_uda.adaptation import Verdict
from monai_uda.data import list_labelled, write_json
from monai_uda.data.configs import read_file

_KEPT = ("f1", "class_accuracy", "disc_dice", "cup_dice", "cdr_error", "cdr_bias")


def measure(pair: Pair, folder: Path) -> dict[str, Any]:
    """Where the first look expects no gain, a second run trains all the same, which shows whether it was right."""
    model, learn = find_model(pair.task, pair.model, folder), folder / "sets" / pair.camera / "learn"
    settings: dict[str, Any] = {
        "config": {"teacher": str(find_model(pair.task, pair.teacher, folder)) if pair.teacher else None}
    }
    record = pair._asdict() | {"before": _score_once(pair, pair.model, folder)}
    with tempfile.TemporaryDirectory() as temporary:
        work = Path(temporary)
        for sample in list_labelled(learn)[pair.labels * pair.draw :][: pair.labels]:
            settings["labelled"] = work / "labelled"
            for key in ("image", "label"):
                (work / "labelled" / f"{key}s").mkdir(parents=True, exist_ok=True)
                shutil.copy(sample[key], work / "labelled" / f"{key}s")
        started = perf_counter()
        verdict = monai_uda.adapt(model, learn, work / "adapted", **settings)
        assert isinstance(verdict, Verdict)
        record |= {"seconds": round(perf_counter() - started), "fine_tuned": verdict.fine_tuned, "habit": verdict.habit}
        record |= {key: _rounded(getattr(verdict.look, key)) for key in ("may_gain", "agreement", "second_opinion")}
        record["checks"] = [[*map(_rounded, asdict(check).values())] for check in verdict.checks]
        record["after"] = _score(work / "adapted", pair, folder) if verdict.accepted else record["before"]
        if pair.labels:
            record["ceiling"] = _score_once(pair, pair.camera, folder)
        elif not verdict.look.may_gain:
            settings["guard#enforce"] = False
            monai_uda.adapt(model, learn, work / "forced", **settings)
            record["forced"] = _score(work / "forced", pair, folder)
    return record


def _score(model: str | Path, pair: Pair, folder: Path) -> dict[str, float]:
    scores = monai_uda.evaluate(model, folder / "sets" / pair.camera / "score")
    return {name: _rounded(scores[name]) for name in _KEPT if name in scores}


def _score_once(pair: Pair, model: str, folder: Path) -> dict[str, float]:
    path = folder / "scores" / f"{pair.task} {model} {pair.camera}.json"
    if not path.exists():
        write_json(path, _score(find_model(pair.task, model, folder), pair, folder))
    return read_file(path)


def _rounded(value: Any) -> Any:
    return round(value, 4) if isinstance(value, float) else value
