"""`adapt` with a few labels, from end to end."""

import shutil

import cv2
import numpy as np
import pytest
from PIL import Image

import monai_uda
from monai_uda import InputError
from monai_uda.adaptation.labels import list_labels, masks_in
from monai_uda.bundle import read_habit
from monai_uda.engines import Trainer
from monai_uda.shipped import find_bundle
from monai_uda.workflows import load_pipeline
from tests.fundus import REFERENCE, dice, load, retina, save
from tests.test_adapt import SHORT, weights_file


def one_label(folder, label):
    save(retina(), folder / "images/a.png"), save(label, folder / "labels/a.png")
    return folder


def with_larger_cup(mask, by):
    return np.where((cv2.dilate(np.uint8(mask == 0), np.ones((by, by))) > 0) & (mask < 255), np.uint8(0), mask)


def test_one_corrected_mask_teaches_the_annotators_cup_size(tmp_path):
    mask = with_larger_cup(load(REFERENCE / "disc_cup.png"), 13)
    verdict = monai_uda.adapt("disc-cup", None, tmp_path / "bundle", labelled=one_label(tmp_path / "set", mask))
    assert (verdict.accepted, verdict.fine_tuned, [*verdict.habit]) == (True, False, ["cup_offset"])
    assert "largest cups" in verdict.page.read_text(encoding="utf-8")
    assert dice(monai_uda.analyse(retina(), tmp_path / "bundle").masks["cup"], mask == 0) > 0.9


def test_one_label_that_differs_as_any_two_people_would_changes_nothing(tmp_path):
    masks = monai_uda.analyse(retina(), "disc-cup").masks
    mask = with_larger_cup(np.uint8([255, 128, 0])[1 * masks["disc"] + masks["cup"]], 5)
    verdict = monai_uda.adapt("disc-cup", None, tmp_path / "bundle", labelled=one_label(tmp_path / "set", mask))
    cup = next(check for check in verdict.checks if check.name == "cup")
    assert cup.after > cup.before + 0.05
    assert (verdict.accepted, read_habit(tmp_path / "bundle")) == (False, {})
    assert weights_file(tmp_path / "bundle") == weights_file(find_bundle("disc-cup"))


def test_fine_tuning_is_kept_where_it_does_better_on_labels_that_it_did_not_see(vessel_set, tmp_path):
    """No setting mends a model that has hardly begun to learn."""
    novice = monai_uda.train("vessels", vessel_set, tmp_path / "novice", epochs=1, epoch_length=10, batch_size=2)
    labelled = one_label(tmp_path / "set", load(REFERENCE / "vessels.png"))
    verdict = monai_uda.adapt(
        novice, None, tmp_path / "new", labelled=labelled, epochs=1, epoch_length=100, batch_size=4
    )
    habit, tuning, _ = verdict.checks
    assert verdict.fine_tuned
    assert monai_uda.evaluate(tmp_path / "new", vessel_set)["f1"] > habit.after + 0.1
    assert tuning.before == pytest.approx(habit.after)


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """Pseudonymised, with two vessel masks widened, one saved again as it was, and one widened but excluded."""
    folder = tmp_path_factory.mktemp("study")
    for number, flip in enumerate([np.asarray, np.fliplr, np.flipud, lambda x: x[::-1, ::-1]]):
        save(flip(retina()), folder / "photographs" / f"smith{number}.png")
    (folder / "names.csv").write_text("file,pseudonym\n" + "".join(f"smith{n}.png,P{n}\n" for n in range(4)))
    rows = monai_uda.segment(folder / "photographs", folder / "results", "vessels", manifest=folder / "names.csv")
    for row, brush in zip(rows, (3, 3, 1, 3), strict=True):
        path = folder / "results" / row["vessels_mask"]
        save(cv2.dilate(load(path), np.ones((brush, brush))), path)
    (folder / "results" / "decisions.csv").write_text("image,decision\nP3,excluded\n")
    monai_uda.measure(folder / "results")
    return folder


def test_a_studys_corrections_are_paired_with_their_photographs_or_its_own_copies(study):
    mask_format = load_pipeline(find_bundle("vessels")).mask_format
    found, copies = (list_labels(study / "results", mask_format, t, 9, True) for t in (study / "photographs", None))
    assert [sample["image"].name for sample in found] == ["smith1.png", "smith0.png"]
    np.testing.assert_array_equal(found[1]["label"][0], load(study / "results/vessels/P0.png") > 0)
    inside = load(study / "results/valid_region/P0.png") > 0
    assert np.abs(1.0 * copies[1]["image"].transpose(1, 2, 0) - retina())[inside].mean() < 2


def test_a_study_teaches_its_annotators_width(study, tmp_path):
    verdicts = monai_uda.adapt(None, study / "photographs", tmp_path / "mine", labelled=study / "results", **SHORT)
    assert {name: verdict.look.labels for name, verdict in verdicts.items() if verdict.accepted} == {"vessels": 2}
    assert sorted(verdicts["vessels"].look.worth_correcting) == ["smith2.png", "smith3.png"]
    unseen, wide = study / "photographs/smith3.png", load(study / "results/vessels/P3.png")
    before, after = (dice(monai_uda.analyse(unseen, m).masks["vessels"], wide) for m in ("vessels", tmp_path / "mine"))
    assert before < 0.85 < 0.93 < after
    with pytest.raises(InputError, match="no corrected mask in its folder disc_cup"):
        monai_uda.adapt("disc-cup", None, tmp_path / "discs", labelled=study / "results")


@pytest.mark.parametrize(
    ("name", "masks"),
    [("vessels", ("vessels",)), ("disc_cup", ("disc_cup",)), ("artery_vein", ("vessels", "artery_vein"))],
)
def test_a_labelled_set_goes_to_the_models_that_it_can_teach(name, masks):
    assert masks_in(REFERENCE / f"{name}.png") == masks


@pytest.mark.parametrize(
    ("model", "reference", "spoil", "message"),
    [
        ("vessels", "vessels", lambda x: x[:-1], "700 x 639"),
        ("vessels", "vessels", np.flipud, "do not lie on its photograph's"),
        ("vessels", "vessels", np.zeros_like, "do not lie on its photograph's"),
        ("vessels", "disc_cup", lambda x: np.uint8(x < 255), "one round shape"),
        ("artery-vein", "artery_vein", lambda x: x[..., ::-1], "colours look exchanged"),
        ("artery-vein", "vessels", np.asarray, "red arteries and blue veins"),
        ("disc-cup", "vessels", np.asarray, "filled disc"),
    ],
)
def test_a_wrong_label_stops_the_run_before_it_trains(sets, tmp_path, monkeypatch, model, reference, spoil, message):
    monkeypatch.setattr(Trainer, "run", pytest.fail)
    labelled = shutil.copytree(sets[model], tmp_path / "set")
    save(Image.fromarray(spoil(load(REFERENCE / f"{reference}.png"))), labelled / "labels/patient0.png")
    with pytest.raises(InputError, match=rf"patient0\.png: .*{message}"):
        monai_uda.adapt(model, None, tmp_path / "bundle", labelled=labelled)
    assert not (tmp_path / "bundle").exists()
