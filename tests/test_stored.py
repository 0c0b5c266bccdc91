"""What users stored with release 0.1.0 opens whole. `tests/stored/make.py` made it."""

import hashlib
import json
import re
import shutil
import tarfile
from copy import deepcopy
from pathlib import Path

import frictionless
import monai.bundle
import numpy as np
import pytest
import torch

import monai_uda
from monai_uda import InputError, Reason
from monai_uda.grid import read_grids, read_record
from monai_uda.workflows import load_pipeline
from tests.fundus import dice, load, read_table, save
from tests.stored.make import MASKS, TINY
from tests.test_bundles import bundle_run, files
from tests.test_train import at_step, metadata
from tests.toy_study import killed_after

REDEFINED = re.compile("calibre|crae|crve|avr|tortuosity|fractal")


@pytest.fixture
def stored(tmp_path):
    for name in ("format_1.tar.xz", "format_1_papers.tar.xz"):
        with tarfile.open(Path(__file__).parent / "stored" / name) as archive:
            archive.extractall(tmp_path, filter="data")
    shutil.copy(tmp_path / "bundles/vessels/models/survey.pt", tmp_path / "bundles/feng/models")
    return tmp_path


def contents(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def drawn(path):
    mask = load(path)
    return (mask != mask[0, 0]).reshape(*mask.shape[:2], -1).any(2)


@pytest.mark.parametrize("name", [*MASKS, "adapted", "feng"])
def test_a_bundle_gives_the_masks_that_it_gave_and_is_left_as_it_was(stored, name):
    bundle, before = stored / "bundles" / name, contents(stored / "bundles")
    (row,) = monai_uda.segment(stored / "photographs/a.jpg", stored / "out", bundle)
    mask = stored / "out" / row[f"{MASKS.get(name, 'vessels')}_mask"]
    assert dice(drawn(mask), drawn(stored / f"bundles/{name}-mask.png")) > 0.95
    assert (row["image_kind"], row.get("eye", "left")) == ("colour", "left")
    assert contents(stored / "bundles") == before
    assert load_pipeline(bundle).inferer.low_precision


def test_a_bundle_runs_from_monais_command_line_with_todays_checks(stored):
    arguments = "--dataset_dir", stored / "sets/disc-cup/images", "--output_dir", stored / "out"
    run = bundle_run("inference", stored / "bundles/disc-cup", "inference.json", *arguments)
    assert run.returncode == 0, run.stderr
    assert [row["eye"] for row in read_table(stored / "out/results.csv")] == ["left", "right"]


@pytest.mark.parametrize("model", MASKS)
def test_a_bundle_adapts_and_its_child_is_scored(stored, model):
    labelled, child = stored / "sets" / model, stored / "child"
    monai_uda.adapt(stored / "bundles" / model, None, child, labelled=labelled, epochs=1, epoch_length=1)
    assert metadata(child)["training"] == metadata(stored / "bundles" / model)["training"]
    assert monai_uda.evaluate(child, labelled)["images"] == 2


def test_a_bundle_adapts_from_monais_command_line_with_its_users_keys(stored):
    arguments = "--labelled_dir", stored / "sets/disc-cup", "--output_dir", stored / "child", "--seed", 7, "--epochs", 1
    run = bundle_run("adaptation", stored / "bundles/disc-cup", "adapt.json", *arguments, "--epoch_length", 1)
    assert run.returncode == 0, run.stderr
    (record,) = metadata(stored / "child")["adaptations"]
    assert (record["seed"], record["look"]["labels"]) == (7, 2)


@pytest.mark.parametrize(("run", "model"), [("vessels", "vessels"), ("disc-cup", "disc-cup"), ("own", "vessels")])
def test_a_checkpoint_resumes_and_still_refuses_other_settings(stored, monkeypatch, run, model):
    def train(**changes):
        parent = stored / "bundles" / model if run == "own" else model
        settings = TINY | {"epoch_length": 2} | changes
        return monai_uda.train(parent, stored / "sets" / model, stored / "killed" / run, **settings)

    saved, resumed = torch.load(stored / "killed" / run / "checkpoint.pt")["trainer"]["network"], {}
    with pytest.raises(InputError, match="other settings"):
        train(seed=1)
    at_step(monkeypatch, 1, pytest.fail)
    at_step(monkeypatch, 3, lambda trainer: resumed.update(head=trainer.network.head.weight.detach().cpu().clone()))
    assert metadata(train())["training"]["steps"] == 4
    torch.testing.assert_close(resumed["head"], saved["head.weight"])


def test_a_checkpoint_with_a_teacher_and_renamed_transforms_resumes(stored, monkeypatch):
    saved, resumed = torch.load(stored / "killed/teacher/checkpoint.pt")["trainer"]["method"], {}
    at_step(monkeypatch, 1, pytest.fail)
    at_step(monkeypatch, 3, lambda trainer: resumed.update(deepcopy(trainer.method.parts[0].teacher.state_dict())))
    labelled, settings = stored / "sets/vessels", TINY | {"epoch_length": 2, "method": "mean-teacher"}
    monai_uda.train("vessels", labelled, stored / "killed/teacher", target=labelled, config="feng2021-data", **settings)
    torch.testing.assert_close(resumed["module.head.weight"].cpu(), saved["submodules.0.teacher.head.weight"])
    assert resumed["n_averaged"] == 2


def test_monais_own_tools_still_export_a_stored_bundle(stored):
    bundle = stored / "bundles/feng"
    monai.bundle.ckpt_export("network_def", stored / "model.ts", str(bundle / "models/model.pt"), **files(bundle))
    assert torch.jit.load(stored / "model.ts")(torch.rand(1, 1, 32, 32)).shape == (1, 1, 32, 32)


def old_cells(before, folder):
    return [
        {column: new[column] for column in old}
        for old, new in zip(before, read_table(folder / "results.csv"), strict=True)
    ]


def test_results_are_measured_again_with_every_cell_kept(stored):
    before = read_table(stored / "results/results.csv")
    monai_uda.measure(stored / "results")
    assert old_cells(before, stored / "results") == before
    assert frictionless.validate(stored / "results/datapackage.json").valid
    for path in (stored / "results").glob("vessels/*.png"):
        save(load(path), path)  # saved again, so each row is made anew from its migrated record
    monai_uda.measure(stored / "results")
    for old, new in zip(before, read_table(stored / "results/results.csv"), strict=True):
        changed = {column for column in old if old[column] != new[column] and not REDEFINED.search(column)}
        assert not changed or ("poor image quality" in old["review"] and not any(new[column] for column in changed))
        assert new["measures_version"] == "2" * (old["status"] == "ok")
    assert float(read_table(stored / "results/results.csv")[0]["vessel_calibre_px"]) > 0
    assert [(row["corrected"], row["age"], row["eye"]) for row in before[:2]] == [
        ("", "71", "left"),
        ("disc_cup", "64", "right"),
    ]


def test_old_and_new_definitions_never_share_a_table_unmarked(stored):
    def marks():
        rows = [row for row in monai_uda.measure(stored / "results") if row["status"] == "ok"]
        return [(row["measures_version"], Reason.OLD_DEFINITIONS in row["review"]) for row in rows]

    assert set(marks()) == {(1, False)}
    monai_uda.segment(stored / "photographs/a.jpg", stored / "results", "disc-cup")
    first, *others = marks()
    assert (first, set(others)) == ((2, False), {(1, True)})
    assert f"definitions hold for {len(others)} of the images" in (stored / "results/methods.md").read_text("utf-8")


def test_a_new_correction_counts_and_an_old_one_outlives_segmenting_again(stored):
    results, (_, before, *_) = stored / "results", read_table(stored / "results/results.csv")
    corrected = (results / "disc_cup/b.png").read_bytes()
    save(
        np.uint8(np.where(load(results / "disc_cup/a.png") == 128, 0, load(results / "disc_cup/a.png"))),
        results / "disc_cup/a.png",
    )
    assert monai_uda.measure(results)[0]["vertical_cdr"] == 1
    first, second = monai_uda.segment([stored / "photographs" / name for name in ("a.jpg", "b.jpg")], results)
    assert (results / "disc_cup/b.png").read_bytes() == corrected
    assert (first["vertical_cdr"], second["corrected"], second["review"]) == (1, "disc_cup", "")
    assert second["vertical_cdr"] == pytest.approx(float(before["vertical_cdr"]), abs=1e-4)


def change_json(path, change):
    path.write_text(json.dumps(change(json.loads(path.read_bytes()))))


def old_record(stored, stem):
    return stored / "results/.records" / f"{hashlib.sha256(stem.encode()).hexdigest()[:32]}.json"


@pytest.mark.parametrize("moves", range(7))
def test_results_outlive_a_kill_while_they_are_migrated_and_then_need_no_hidden_file(stored, moves):
    before = read_table(stored / "results/results.csv")
    with killed_after(moves):
        monai_uda.measure(stored / "results")
    monai_uda.measure(stored / "results")
    copy = shutil.copytree(stored / "results", stored / "copy", ignore=shutil.ignore_patterns(".*"))
    monai_uda.measure(copy)
    assert (old_cells(before, copy), list(copy.glob("*-edited-*"))) == (before, [])


@pytest.mark.parametrize("export", ["renamed", "rounded otherwise", "another patient"])
def test_an_old_row_is_known_by_its_photograph(stored, export):
    pixels = load(stored / "photographs/b.jpg")
    name, pixels = {
        "renamed": ("c.png", pixels),
        "rounded otherwise": ("b.jpg", pixels | 1),
        "another patient": ("b.jpg", np.roll(pixels, 3, 0)),
    }[export]
    (row,) = monai_uda.segment(save(pixels, stored / "new" / name, format="PNG"), stored / "results", "disc-cup")
    found = row["image"], row["corrected"], row.get("age"), len(read_table(stored / "results/results.csv"))
    assert found == (("new/b.jpg", "", None, 6) if export == "another patient" else (name, "disc_cup", "64", 5))


def test_a_corrected_row_that_the_release_dropped_comes_back(stored):
    change_json(stored / "results/.records/index.json", lambda index: index | {"images": {"grey": {}}})
    rows = monai_uda.measure(stored / "results")
    assert [(row["image"], row["corrected"]) for row in rows] == [("grey.jpg", ""), ("b.jpg", "disc_cup")]
    (row,) = monai_uda.segment(stored / "photographs/a.jpg", stored / "results", "disc-cup")
    assert row["disc_cup_mask"] == "disc_cup/a.png"


def test_a_row_in_which_the_release_mixed_two_photographs_is_taken_apart(stored):
    sentence = "its corrected mask was drawn on another photograph of this name"
    change_json(old_record(stored, "b"), lambda record: record | {"case": record["case"] | {"review": [sentence]}})
    row = monai_uda.measure(stored / "results")[1]
    assert (row["status"], row.get("vertical_cdr")) == (f"{sentence}: segment both again", None)
    (row,) = monai_uda.segment(stored / "photographs/b.jpg", stored / "results", "disc-cup")
    assert (row["status"], row["corrected"], row.get("age")) == ("ok", "disc_cup", None)


def test_old_results_stay_pseudonymised(stored):
    (stored / "results/.records/real-names").unlink()
    with pytest.raises(InputError, match="is pseudonymised"):
        monai_uda.segment(stored / "photographs", stored / "results", "disc-cup")


def test_a_study_keeps_its_labels_and_serves_its_trained_version(stored):
    pytest.importorskip("monailabel", reason="`make install-label` adds MONAI Label")
    from monai_uda.apps.main import FundusApp

    app = FundusApp(str(stored), str(stored / "study"), {"models": "vessels"})
    assert (app.store.get_labeled_images(), app.store.get_unlabeled_images()) == (["a"], ["b"])
    assert np.array_equal(load(app.store.get_label_uri("a", "final")), load(stored / "sets/vessels/labels/a.png"))
    served = app.infer({"model": "vessels", "image": "a", "result_extension": ".png"})["file"]
    assert dice(load(shutil.move(served, stored / "served.png")), load(stored / "bundles/adapted-mask.png")) > 0.95
    stats = app.train({"model": "vessels", "max_epochs": 1, "epoch_length": 1})
    assert stats["served"] == ("0002" if stats["accepted"] else "0001")


def test_a_benchmark_keeps_its_record_and_runs_nothing_again(stored):
    (path,) = (stored / "benchmark/runs").iterdir()
    table = (stored / "benchmark/grid.md").read_bytes()
    assert monai_uda.benchmark(stored / "grid.json", stored / "benchmark") == [json.loads(path.read_bytes())]
    assert (stored / "benchmark/grid.md").read_bytes() == table


def test_what_a_later_version_wrote_is_refused(stored):
    def from_the_future(path):
        change_json(path, lambda content: content | {"format_version": 99})

    from_the_future(stored / "bundles/vessels/configs/metadata.json")
    with pytest.raises(InputError, match="later version"):
        monai_uda.analyse(stored / "photographs/a.jpg", stored / "bundles/vessels")
    from_the_future(*(stored / "benchmark/runs").iterdir())
    with pytest.raises(InputError, match="later version"):
        read_record(stored / "benchmark", *read_grids(stored / "grid.json")[0].runs())
    torch.save({"format_version": 99, "fingerprint": ""}, stored / "killed/vessels/checkpoint.pt")
    with pytest.raises(InputError, match="later version"):
        monai_uda.train("vessels", stored / "sets/vessels", stored / "killed/vessels", **TINY)
