import json
import shutil

import numpy as np
import pytest
from sklearn.metrics import f1_score

import monai_uda
from monai_uda import InputError
from tests.fundus import dice, load, read_table, retina, save


def test_evaluate_scores_the_masks_that_segment_writes(segmented, tmp_path):
    output, row = segmented
    mask = load(output / row["vessels_mask"])
    label = np.roll(mask, 1, axis=1)
    label[:10, :10] = 255  # outside the field of view, where it must still count
    save(retina(), tmp_path / "set/images/a.png"), save(label, tmp_path / "set/labels/a.png")
    scores = monai_uda.evaluate("vessels", tmp_path / "set", tmp_path / "out")
    assert scores["f1"] == pytest.approx(f1_score(label.ravel() > 0, mask.ravel() > 0))
    assert json.loads((tmp_path / "out" / "metrics.json").read_bytes()) == scores
    (per_image,) = read_table(tmp_path / "out" / "per_image.csv")
    assert float(per_image["auc"]) == pytest.approx(scores["auc"], abs=1e-4)
    assert all(load(tmp_path / "out" / name).std() > 0 for name in ("roc.png", "pr.png"))


def test_disc_and_cup_scores_come_with_a_bland_altman_plot(disc_set, tmp_path):
    scores = monai_uda.evaluate("disc-cup", disc_set, tmp_path)
    assert (scores["images"], scores["discs_missed"]) == (3, 0)
    first = read_table(tmp_path / "per_image.csv")[0]
    found, label = monai_uda.analyse(retina(), "disc-cup").masks, load(disc_set / "labels/patient0.png")
    ratios = [
        cup.any(1).sum() / disc.any(1).sum() for disc, cup in ((found["disc"], found["cup"]), (label < 255, label == 0))
    ]
    expected = dice(found["disc"], label < 255), dice(found["cup"], label == 0), abs(ratios[0] - ratios[1])
    assert [float(first[name]) for name in ("disc_dice", "cup_dice", "cdr_error")] == pytest.approx(expected, abs=1e-4)
    assert load(tmp_path / "bland_altman.png").std() > 0


def test_an_unreadable_image_is_not_left_out_of_a_score(disc_set, tmp_path):
    (shutil.copytree(disc_set, tmp_path / "set") / "images" / "patient1.png").write_bytes(b"")
    with pytest.raises(InputError, match=r"patient1\.png: corrupt"):
        monai_uda.evaluate("disc-cup", tmp_path / "set")
