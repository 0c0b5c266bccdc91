import numpy as np
import pytest

import monai_uda
from monai_uda import InputError
from monai_uda.data import read_artery_vein_label
from monai_uda.metrics import count_classes, score_arteries_and_veins
from monai_uda.transforms import FieldOfViewd, GreenAndRedd
from monai_uda.transforms.artery_vein import vote_along_vessels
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


@pytest.mark.parametrize("value", [1, 255])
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
    lean = vote_along_vessels(artery, vein)
    assert (lean[classes == 1] > 0).mean() > 0.995 < (lean[classes == 2] < 0).mean()


def test_an_artery_that_runs_beside_a_vein_stays_an_artery():
    artery, vein = line((100, 200), 0, 400, 6), line((100, 208), 0, 400, 10)
    lean = vote_along_vessels(*np.float32([artery & ~vein, vein]) * 0.97)
    assert (lean[artery & ~vein] > 0).all() and (lean[vein] < 0).all()


def test_the_mask_has_rites_colours_lies_on_the_vessels_and_its_veins_are_the_darker(segmented):
    output, row = segmented
    mask = load(output / row["artery_vein_mask"])
    assert {*map(tuple, RITE[:3])} <= {*map(tuple, np.unique(mask.reshape(-1, 3), axis=0))} <= {*map(tuple, RITE)}
    assert dice(mask.any(2), load(output / row["vessels_mask"])) > 0.85
    assert retina()[..., 0][mask[..., 2] > 0].mean() < retina()[..., 0][mask[..., 0] > 0].mean()
    assert 0.55 < row["avr"] < 0.9


@pytest.mark.parametrize("tint", [(1, 1, 1), (0, 1, 0), (1, 0.7, 0.4)])
def test_a_grey_image_has_no_arteries_and_veins_and_keeps_its_other_results(tmp_path, tint):
    grey = save(np.uint8(retina()[..., 1:2] * np.array(tint)), tmp_path / "grey.png")
    (row,) = monai_uda.segment(grey, tmp_path / "out", ["artery-vein", "vessels"])
    assert (row["status"], row.get("artery_vein_mask"), row.get("artery_density")) == ("ok", None, None)
    assert ("grey image" in row["review"], row["vessel_density"] > 0.05) == (True, True)
    assert "grey image" in monai_uda.segment(grey, tmp_path / "alone", "artery-vein")[0]["status"]


def test_a_photograph_with_overexposed_red_is_not_taken_for_grey():
    image = np.uint8(np.clip(retina() * np.array([2, 1, 1]), 0, 255)).transpose(2, 0, 1)
    assert GreenAndRedd()(FieldOfViewd()({"image": image}))["image"].shape == (2, 640, 700)


def test_adapt_takes_corrected_masks_and_writes_a_bundle_that_scores(artery_vein_set, tmp_path):
    verdict = monai_uda.adapt("artery-vein", None, tmp_path / "new", labelled=artery_vein_set, epochs=1, epoch_length=1)
    assert next(check.before for check in verdict.checks if check.name == "fit") > 0.9
    assert "Vein width" in verdict.page.read_text(encoding="utf-8")
    assert monai_uda.evaluate(tmp_path / "new", artery_vein_set)["artery_f1"] > 0.85
