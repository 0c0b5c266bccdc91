import json
import logging
import re
import shutil

import numpy as np
import pytest

import monai_uda
from benchmarks.tables import PAGES, RESULTS, refreshed
from monai_uda import InputError
from monai_uda.grid import markdown_tables, read_grids, read_record, write_record
from monai_uda.methods import Method
from monai_uda.shipped import find_bundle, overlay_names
from monai_uda.workflows import benchmarking
from tests.fundus import REFERENCE, load, retina, save

QUICK = {"epochs": 1, "epoch_length": 60, "batch_size": 2, "scale": 0.25}


class Broken(Method):
    def prepare(self, network):
        raise ZeroDivisionError("a | bug")


class Diverging(Method):
    def losses(self, step):
        return {"nan": step.source.logits.sum() * float("nan")}


class Collapsing(Method):
    needs_target = True

    def finish(self, network, target_batches):
        network.head.bias.data.fill_(-50)
        return network


class CollapsingUnnoticed(Collapsing):
    needs_target = False


def own(name):
    return {"name": name, "config": [{"method": {"_target_": f"tests.test_benchmark.{name}"}}]}


def write_grid(folder, **changes):
    grid = {"model": "vessels", "config": [QUICK], "metrics": ["f1"], "tasks": [{"source": "A", "target": "B"}]}
    (path := folder / "grid.json").write_text(json.dumps(grid | {"rows": [{"name": "Plain"}]} | changes))
    return path


@pytest.fixture
def data(vessel_set, tmp_path):
    (tmp_path / "A").symlink_to(vessel_set)
    for file in vessel_set.glob("*/*"):
        save(load(file)[8:], tmp_path / "B" / file.relative_to(vessel_set))
    return tmp_path


def test_every_run_gets_a_row_however_it_ends_and_a_second_call_resumes(data, caplog, monkeypatch):
    rows = [own("Broken"), own("Diverging"), own("Collapsing"), {"name": "Plain", "seeds": [0, 1]}]
    grid, output = write_grid(data, rows=rows), data / "out"
    with caplog.at_level(logging.INFO, "monai_uda"):
        records = monai_uda.benchmark(grid, output, data=data)
    assert re.match("5 of 5 runs to do, which will take (under|about)", caplog.messages[0])
    assert [record["status"] for record in records] == ["failed", "diverged", "collapsed", "ok", "ok"]
    table = (output / "grid.md").read_text(encoding="utf-8")
    assert "| Broken | – | failed (ZeroDivisionError: a \\| bug) |" in table
    assert "| Diverging | – | diverged |" in table
    assert "| Collapsing | 0.000 | collapsed |" in table
    assert load(output / "grid.png").std() > 0
    *_, last = read_grids(grid)[0].runs()
    assert records[-1]["metrics"] == monai_uda.evaluate(output / "bundles" / last.bundle_name(False), data / "B")
    assert {"commit", "hardware", "settings", "seconds"} < set(records[-1])
    assert not any(str(data) in path.read_text() for path in (output / "runs").iterdir())

    attempted = []
    monkeypatch.setattr(benchmarking, "_carry_out", lambda run, *_: attempted.append(run.method) or {"status": "ok"})
    assert monai_uda.benchmark(grid, output, data=data)[1:] == records[1:]
    assert attempted == ["Broken"]


def test_a_collapse_that_training_missed_is_told_by_its_score(data):
    (record,) = monai_uda.benchmark(write_grid(data, rows=[own("CollapsingUnnoticed")]), data / "out", data=data)
    assert (record["status"], record["reason"]) == ("collapsed", "its F1 is under 0.25")


def test_a_missing_set_fails_its_own_rows_and_with_no_set_at_all_nothing_starts(data):
    grid = write_grid(data, tasks=[{"source": "A", "target": "gone"}, {"source": "A", "target": "B"}])
    with pytest.raises(InputError, match="A, B, gone: no such set"):
        monai_uda.benchmark(grid, data / "out", data=data / "elsewhere")
    assert not (data / "out").exists()
    assert [record["status"] for record in monai_uda.benchmark(grid, data / "out", data=data)] == ["failed", "ok"]


def test_a_cell_is_the_mean_and_deviation_over_seeds_beside_the_published_figure(tmp_path):
    task = {"source": "A", "target": "B", "published": {"Plain": {"f1": 0.7143}}}
    (grid,) = read_grids(write_grid(tmp_path, tasks=[task], seeds=[0, 1, 2, 3]))
    for run, f1 in zip(grid.runs(), (0.5, 0.6, 0.7), strict=False):
        write_record(tmp_path, run, {"status": "ok", "metrics": {"f1": f1}}, monai_uda.engines.choose_device("cpu"))
    assert markdown_tables(grid, tmp_path).splitlines()[-1] == "| Plain | 0.600 ± 0.100 [0.714] | not run in 1 of 4 |"


def test_a_mean_over_tasks_weighs_them_alike_and_waits_for_them_all(tmp_path):
    (grid,) = read_grids(write_grid(tmp_path, tasks=[{"source": "A", "target": name} for name in "BC"], seeds=[0, 1]))
    means = []
    for run, f1 in zip(grid.runs(), (0.5, 0.7, 0.9), strict=False):
        write_record(tmp_path, run, {"status": "ok", "metrics": {"f1": f1}}, monai_uda.engines.choose_device("cpu"))
        means.append(markdown_tables(grid, tmp_path, "f1").splitlines()[-1].split(" | ")[3])
    assert means == ["–", "–", "0.750"]


def test_only_a_ceiling_learns_from_the_targets_labels_and_never_from_those_it_is_scored_on(tmp_path):
    rows = [{"name": "a", "method": "dsbn"}, {"name": "b", "adapt": True}, {"name": "c", "ceiling": True}]
    method, adapted, ceiling = read_grids(write_grid(tmp_path, rows=rows))[0].runs()
    assert [(run.source, run.target, run.adapt_to, run.setting("split")) for run in (method, adapted, ceiling)] == [
        ("A", "B", None, "all"),
        ("A", None, "B", "all"),
        ("B", None, None, "train"),
    ]
    *_, ceiling = read_grids(write_grid(tmp_path, rows=rows, scored_split="validation"))[0].runs()
    assert ceiling.setting("split") == "fit"


def test_no_row_is_scored_on_images_whose_labels_it_learned(data):
    shutil.copytree(data / "A", data / "copy")
    tasks, rows = [{"source": "A", "target": name} for name in ("B", "copy")], [{"name": "Ceiling", "ceiling": True}]
    on_its_own_set = monai_uda.benchmark(write_grid(data, rows=rows), data / "out", data=data)
    on_a_copy = monai_uda.benchmark(write_grid(data, tasks=tasks[1:]), data / "out", data=data)
    for record in on_its_own_set + on_a_copy:
        assert (record["metrics"], "scored on 3 images whose labels it learns" in record["reason"]) == ({}, True)
    (split,) = monai_uda.benchmark(write_grid(data, rows=rows, scored_split="validation"), data / "out", data=data)
    assert (split["training"]["source"][0]["images"], split["metrics"]["images"]) == (2, 1)


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"seed": 1}, "not a valid grid.*'seed'"),
        ({"rows": [{"method": "dann"}]}, "not a valid row.*'name'"),
        ({"rows": [{"name": "a", "method": "magic"}]}, "unknown method 'magic'"),
        ({"metrics": ["f2"]}, "unknown metric 'f2'"),
        ({"rows": [{"name": "a"}, {"name": "a", "method": "dann"}]}, "two rows are called 'a'"),
        ({"tasks": [{"source": "A", "target": "B", "test": test} for test in "CD"]}, "two tasks are called 'A to B'"),
        ({"tasks": []}, "tasks must be a list"),
    ],
)
def test_a_mistake_in_a_grid_is_named(tmp_path, changes, message):
    with pytest.raises(InputError, match=message):
        read_grids(write_grid(tmp_path, **changes))


def test_the_full_size_grid_runs_on_prime_fp20s_layout(tmp_path):
    small, label = retina()[::8, ::8], load(REFERENCE / "vessels.png")[::8, ::8]
    for number in ("01", "11"):
        save(small, tmp_path / f"PRIME-FP20/Images_FP_PRIME-FP20/ImgFP{number}_PRIME-FP20.tif")
        save(label > 0, tmp_path / f"PRIME-FP20/Labels_FP_PRIME-FP20/LabelFP{number}_PRIME-FP20.png")
        save(small[..., 0] > 30, tmp_path / f"PRIME-FP20/Masks_FP_PRIME-FP20/MaskFP{number}_PRIME-FP20.png")
    save(small, tmp_path / "DRIVE/images/a.png"), save(label, tmp_path / "DRIVE/labels/a.png")
    records = monai_uda.benchmark("prime-fp20", tmp_path / "out", data=tmp_path, epochs=1, epoch_length=1, batch_size=2)
    from_drive, from_stare = records[:8], records[8:]
    assert [record["metrics"]["images"] for record in from_drive] == [1] * 8
    assert from_drive[-1]["training"]["target"] == [{"set": "PRIME-FP20", "images": 1}]
    assert {record["reason"][:18] for record in from_stare} == {"STARE: no such set"}


def test_the_committed_records_are_those_of_every_shipped_grid():
    grids = read_grids("papers")
    assert {grid.name for grid in grids} == set(overlay_names("benchmarks")) - {"papers", "prime-fp20"}
    assert {path.stem for path in (RESULTS / "runs").iterdir()} == {run.name for grid in grids for run in grid.runs()}


def test_the_default_for_vessels_is_best_on_validation_images_and_never_far_below_source_only():
    (grid,) = read_grids("defaults-vessels")
    f1 = {
        row.method: np.array(
            [[read_record(RESULTS, run)["metrics"]["f1"] for run in grid.cell(task, row)] for task in grid.tasks]
        )
        for row in grid.rows
    }
    default = json.loads((find_bundle("vessels") / "configs/metadata.json").read_bytes())["default_method"]
    assert (grid.scored_split, f1[default].shape) == ("validation", (9, 3))
    assert default == max(f1, key=lambda method: f1[method].mean())
    assert all(f1[default].mean(1) > f1["source-only"].mean(1) - f1["source-only"].std(1, ddof=1))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_docs_tables_are_those_of_the_committed_results(page):
    text = page.read_text(encoding="utf-8")
    assert "<!-- table" in text
    assert refreshed(text) == text
