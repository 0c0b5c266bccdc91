import numpy as np
import pytest

import monai_uda
from monai_uda import InputError
from monai_uda.data import read_artery_vein_label
from monai_uda.measures import Findings
from monai_uda.metrics import count_classes, score_arteries_and_veins
from monai_uda.transforms import AppendVesselsd, Crop, FieldOfViewd, GreenAndRedd, ResizeToScaled, ZoomOutOfNarrowViewd
from monai_uda.transforms.trees import decide_trees
from tests.drawings import line
from tests.fundus import dice, load, retina, save

RITE = np.uint8([(0, 0, 0), (255, 0, 0), (0, 0, 255), (0, 255, 0)])


@pytest.fixture(scope="module")
def classes():
    return np.uint8(line((100, 200), 10, 600, 9) + 2 * line((300, 100), 70, 600, 12))


@pytest.mark.parametrize("style", ["classes", "RITE", "magenta", "white page", "JPEG"])
def test_a_label_reads_the_same_in_every_convention(classes, tmp_path, style):
    palette = {"magenta": [*RITE[:3], (255, 0, 255)], "white page": [(255, 255, 255), *RITE[1:]]}.get(style, RITE)
    pixels = classes if style == "classes" else np.uint8(palette)[classes]
    label = read_artery_vein_label(save(pixels, tmp_path / ("a.jpg" if style == "JPEG" else "a.png"), quality=95))
    assert min(dice(label[0], classes & 1), dice(label[1], classes & 2)) >= (0.95 if style == "JPEG" else 1)


def test_ravirs_grey_is_artery_and_its_white_is_vein(classes, tmp_path):
    label = read_artery_vein_label(save(np.uint8([0, 128, 255, 0])[classes], tmp_path / "a.png"))
    assert np.array_equal(label, [classes == 1, classes == 2])


@pytest.mark.parametrize("value", [1, 128, 255])
def test_a_plain_vessel_label_is_refused(classes, tmp_path, value):
    with pytest.raises(InputError, match="red arteries and blue veins"):
        read_artery_vein_label(save(np.uint8(value * (classes > 0)), tmp_path / "a.png"))


def test_scores_leave_the_labels_crossings_aside():
    true, predicted = np.uint8([[1, 1, 1, 1, 2, 2, 3, 3, 0, 0]]), np.uint8([[1, 1, 2, 3, 2, 0, 1, 0, 1, 0]])
    scores = score_arteries_and_veins(count_classes(predicted, np.stack([true & 1, true >> 1])))
    assert scores == pytest.approx(
        {"artery_f1": 4 / 7, "vein_f1": 2 / 4, "vessel_f1": 12 / 15, "class_accuracy": 3 / 5}
    )


def test_a_vessel_keeps_its_class_through_a_doubtful_stretch_and_a_crossing(classes):
    artery, vein = np.float32([classes & 1, classes >> 1]) * 0.95
    doubtful = (classes == 1) & (abs(np.arange(classes.shape[1]) - 520) < 50)
    artery[doubtful], vein[doubtful] = 0.3, 0.65
    lean = decide_trees(artery, vein)
    assert (lean[classes == 1] > 0).mean() > 0.995 < (lean[classes == 2] < 0).mean()


def test_an_artery_that_runs_beside_a_vein_stays_an_artery():
    artery, vein = line((100, 200), 0, 400, 6), line((100, 208), 0, 400, 10)
    lean = decide_trees(*np.float32([artery & ~vein, vein]) * 0.97)
    assert (lean[artery & ~vein] > 0).all() and (lean[vein] < 0).all()


def test_a_sure_trunk_decides_its_doubtful_branch_and_what_crosses_it():
    trunk, branch, across = line((50, 200), 0, 500, 9), line((200, 200), 50, 120, 4), line((420, 130), 90, 140, 5)
    lean = 0.9 * trunk - 0.03 * (branch & ~trunk) + 0.02 * (across & ~trunk)
    decided = decide_trees(*np.float32([1 + lean, 1 - lean]) / 2 * (trunk | branch | across))
    assert (decided[branch] > 0).mean() > 0.95 and (decided[across & ~trunk] < 0).mean() > 0.9


def test_a_label_teaches_the_class_and_never_the_width():
    vessels, label = np.zeros((1, 60, 20), np.uint8), np.zeros((2, 60, 20), np.float32)
    vessels[:, [10, 11, 30, 31, 32, 50]] = 1
    label[0, 5:17], label[1, 31] = 1, 1  # too wide, too narrow, and the third not drawn
    sample = {"image": label * 0, "label": label, "vessels": vessels, "crop": Crop.whole((60, 20), (60, 20))}
    expected = np.zeros((2, 60))
    expected[0, 10:12], expected[1, 30:33], expected[:, 50] = 1, 1, -1
    np.testing.assert_allclose(AppendVesselsd()(sample)["label"][..., 10], expected, atol=1e-6)


def test_the_mask_has_rites_colours_divides_the_vessels_and_its_veins_are_the_darker(segmented):
    output, row = segmented
    mask = load(output / row["artery_vein_mask"])
    assert {*map(tuple, RITE[:3])} <= {*map(tuple, np.unique(mask.reshape(-1, 3), axis=0))} <= {*map(tuple, RITE)}
    assert np.array_equal(mask.any(2), load(output / row["vessels_mask"]) > 0)
    assert retina()[..., 0][mask[..., 2] > 0].mean() < retina()[..., 0][mask[..., 0] > 0].mean()
    assert 0.55 < row["avr"] < 0.9


@pytest.mark.parametrize("tint", [(1, 1, 1), (0, 1, 0), (1, 0.7, 0.4)])
def test_a_grey_image_gets_the_classes_of_the_colour_one(segmented, tint):
    eye = monai_uda.analyse(np.uint8(retina()[..., 1:2] * np.array(tint)))
    red, _, blue = load(segmented[0] / segmented[1]["artery_vein_mask"]).transpose(2, 0, 1)
    assert (eye.measures["image_kind"], eye.review) == ("grey", [])
    assert min(dice(eye.masks["artery"], red), dice(eye.masks["vein"], blue)) > 0.85


def test_an_angiogram_has_no_arteries_and_veins_and_keeps_its_other_results(tmp_path):
    green = retina()[..., 1]
    negative = save(np.uint8((255 - green) * (retina()[..., 0] > 20)), tmp_path / "negative.png")
    (row,) = monai_uda.segment(negative, tmp_path / "out", ["artery-vein", "vessels"])
    assert (row["status"], row.get("artery_vein_mask"), row.get("artery_density")) == ("ok", None, None)
    assert (row["review"], row["vessel_density"] > 0.05) == (monai_uda.Reason.GREY, True)
    assert monai_uda.segment(negative, tmp_path / "alone", "artery-vein")[0]["status"] == monai_uda.Reason.GREY


def test_a_photograph_with_overexposed_red_is_not_taken_for_grey():
    image = np.uint8(np.clip(retina() * np.array([2, 1, 1]), 0, 255)).transpose(2, 0, 1)
    assert GreenAndRedd()(FieldOfViewd()({"image": image}))["image"].shape == (2, 640, 700)


def test_adapt_takes_corrected_masks_and_writes_a_bundle_that_scores(artery_vein_set, tmp_path):
    verdict = monai_uda.adapt("artery-vein", None, tmp_path / "new", labelled=artery_vein_set, epochs=1, epoch_length=1)
    expected = monai_uda.evaluate("artery-vein", artery_vein_set)["class_accuracy"]
    assert next(check.before for check in verdict.checks if check.name == "accuracy") == pytest.approx(
        expected, abs=0.01
    )
    assert monai_uda.evaluate(tmp_path / "new", artery_vein_set)["artery_f1"] > 0.85


@pytest.mark.parametrize(("width", "wide", "zoom"), [(12, False, 1), (48, False, 0.39), (48, True, 1), (0, False, 1)])
def test_a_narrow_view_is_reduced_until_its_vessels_are_as_wide_as_usual(width, wide, zoom):
    """At half size a 48-pixel band is 24 wide, and the innermost tenth of it lies 11.6 pixels deep."""
    vessels, valid = np.zeros((1, 400, 600), np.uint8), np.ones((1, 400, 600), np.uint8)
    vessels[:, 100 : 100 + width] = 1
    sample = {"image": np.float32(valid), "valid": valid, "valid_region": valid, "vessels": vessels}
    sample = ZoomOutOfNarrowViewd()(sample | {"findings": Findings(1536, wide)})
    assert ResizeToScaled(768)(sample)["image"].shape[2] == pytest.approx(300 * zoom, rel=0.03)
