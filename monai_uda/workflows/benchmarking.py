"""Running a grid of tasks, methods and seeds."""

import gc
import logging
import os
from collections.abc import Callable
from functools import partial
from pathlib import Path
from time import perf_counter
from typing import Any

from monai_uda.bundle import WEIGHTS
from monai_uda.data import file_hash, list_labelled
from monai_uda.data.configs import read_file
from monai_uda.data.layouts import Folders, Sample, as_paths
from monai_uda.engines import choose_device
from monai_uda.errors import InputError, TrainingDiverged, innermost
from monai_uda.grid import Run, read_grids, read_record, write_record, write_tables
from monai_uda.grid.plan import METRICS
from monai_uda.workflows.adaptation import adapt
from monai_uda.workflows.estimate import Estimator, in_words
from monai_uda.workflows.evaluation import evaluate
from monai_uda.workflows.training import train

logger = logging.getLogger(__name__)
_LEAST_OVERLAP = 0.25


def benchmark(
    config: str | Path, output: str | Path, *, data: Folders | None = None, device: str | None = None, **overrides: Any
) -> list[dict]:
    """Run whatever the grid in `config` still lacks in `output`, write its tables and plots, and return the records.

    A run that fails, diverges or collapses is recorded as that, and the others go on. Only a failed one is tried
    again next time, since its cause may have been mended.

    Args:
        config: a file, or the name of one in `configs/benchmarks/`.
        data: the folders in which to look for the sets that it names. By default, those in `MONAI_UDA_DATA` and then
            the working directory.
        overrides: keys of `train.json` for every run, such as `epochs` and `epoch_length`.
    """
    output, chosen = Path(output), choose_device(device)
    grids = read_grids(config, {key: value for key, value in overrides.items() if value is not None})
    roots = as_paths(data or [*filter(None, os.environ.get("MONAI_UDA_DATA", "").split(os.pathsep)), "."])
    find_set = partial(_find_set, roots)
    runs = list({run.name: run for grid in grids for run in grid.runs()}.values())
    pending = [run for run in runs if (read_record(output, run) or {"status": "failed"})["status"] == "failed"]
    _check_sets(pending, find_set, anything_done=len(pending) < len(runs))
    estimator = Estimator(find_set, output, str(chosen))
    expected = [estimator.seconds(run) for run in pending]
    logger.info("%d of %d runs to do, which will take %s", len(pending), len(runs), in_words(sum(expected)))
    started = perf_counter()
    for done, run in enumerate(pending, 1):
        outcome = _attempt(run, find_set, output, str(chosen))
        write_record(output, run, outcome, chosen)
        gc.collect()  # a trainer and its handlers refer to each other, and hold the run's images
        pace = (perf_counter() - started) / max(sum(expected[:done]), 1)
        left = in_words(pace * sum(expected[done:]))
        logger.info("%d/%d %s: %s (%s left)", done, len(pending), run.name, _in_brief(outcome), left)
    for grid in grids:
        logger.info("Table: %s", write_tables(grid, output))
    return [record for run in runs if (record := read_record(output, run))]


def _find_set(roots: list[Path], name: str) -> Path:
    if found := next((root / name for root in roots if (root / name).is_dir()), None):
        return found
    raise InputError("no such set: give the folder that holds it with --data", name)


def _check_sets(runs: list[Run], find_set: Callable[[str], Path], anything_done: bool) -> None:
    """Say now which sets are missing, and not hours later. If no run could start, nothing is written."""
    missing: dict[str, InputError] = {}
    needs = [set(filter(None, (run.source, run.target, run.adapt_to, run.scored_on))) for run in runs]
    for name in sorted(set().union(*needs)):
        try:
            find_set(name)
        except InputError as error:
            missing[name] = error
    if missing and not anything_done and all(need & missing.keys() for need in needs):
        raise InputError(next(iter(missing.values())).reason, ", ".join(missing))
    for problem in missing.values():
        logger.warning("warning: %s", problem)


def _attempt(run: Run, find_set: Callable[[str], Path], output: Path, device: str) -> dict[str, Any]:
    started = perf_counter()
    try:
        outcome = _carry_out(run, find_set, output / "bundles", device)
    except TrainingDiverged as error:
        outcome = {"status": "diverged", "reason": str(error)}
    except InputError as error:  # records get shared, so they hold no path
        where = f"{Path(error.path).name}: " if error.path else ""
        outcome = {"status": "failed", "reason": where + error.reason}
    except Exception as error:  # a researcher's own method may raise anything
        logger.exception("%s failed", run.name)
        cause = innermost(error)
        outcome = {"status": "failed", "reason": f"{type(cause).__name__}: {getattr(cause, 'strerror', cause)}"}
    return outcome | {"seconds": round(perf_counter() - started, 1)}


def _carry_out(run: Run, find_set: Callable[[str], Path], bundles: Path, device: str) -> dict[str, Any]:
    test, bundle = find_set(run.scored_on), bundles / run.bundle_name(adapted=False)
    _check_unseen(list_labelled(find_set(run.source), run.setting("split")), list_labelled(test, run.scored_split))
    if not (bundle / WEIGHTS).exists():
        target = run.target and find_set(run.target)
        train(run.model, find_set(run.source), bundle, target=target, config=run.overlays, device=device)
    if run.adapt_to:
        parent, bundle = bundle, bundles / run.bundle_name(adapted=True)
        if not (bundle / WEIGHTS).exists():
            adapt(parent, find_set(run.adapt_to), bundle, seed=run.setting("seed"), device=device)
    metadata = read_file(bundle / "configs" / "metadata.json")
    metrics = evaluate(bundle, test, config=run.scoring_overlays, split=run.scored_split, device=device)
    training, outcome = metadata["training"], {"status": "ok"}
    if reason := training.get("collapse_reason") or _scored_collapse(metrics):
        outcome = {"status": "collapsed", "reason": reason}
    if run.adapt_to:
        outcome["accepted"] = metadata["adaptations"][-1]["accepted"]
    return outcome | {"metrics": metrics, "training": {key: training[key] for key in ("steps", "source", "target")}}


def _check_unseen(learned: list[Sample], scored: list[Sample]) -> None:
    """By content: a set with no published split gives all of its images to both sides, and sets share images."""
    hashes = {file_hash(sample["image"]) for sample in learned}
    if seen := sum(file_hash(sample["image"]) in hashes for sample in scored):
        advice = 'give the task a "test" set of its own, or the grid "scored_split": "validation"'
        raise InputError(f"it would be scored on {seen} images whose labels it learns: {advice}")


def _overlaps(metrics: dict[str, float]) -> dict[str, float]:
    return {METRICS[name]: score for name, score in metrics.items() if name.endswith(("f1", "_dice"))}


def _scored_collapse(metrics: dict[str, float]) -> str | None:
    """Training's own check has no labels and sees only patches, so it can miss one."""
    lost = [name for name, score in _overlaps(metrics).items() if score < _LEAST_OVERLAP]
    return f"its {lost[0]} is under {_LEAST_OVERLAP}" if lost else None


def _in_brief(outcome: dict[str, Any]) -> str:
    headline = [f"{name} {score:.3f}" for name, score in _overlaps(outcome.get("metrics", {})).items()]
    return ", ".join(filter(None, [outcome["status"], outcome.get("reason"), *headline]))
