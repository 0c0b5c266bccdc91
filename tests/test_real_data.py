"""The shipped models on public data. The floors lie a little under the figures in the docs.

They catch a fall from today's weights, and are no targets: CHASE_DB1 scores 0.798, short of the 0.80 that was aimed at.
"""

import numpy as np
import pytest

import monai_uda
from benchmarks.accuracy import mirrored, remake
from monai_uda.data import list_labelled, read_image, read_vessel_label
from monai_uda.handlers import DiscCupScorer
from monai_uda.metrics import dice
from monai_uda.shipped import find_bundle
from monai_uda.workflows import load_pipeline
from training.uwf import draw_outline, list_uwf


@pytest.mark.parametrize(
    ("name", "images", "f1", "cldice"),
    [("DRIVE", 20, 0.81, 0.82), ("STARE", 10, 0.84, 0.88), ("CHASE_DB1", 8, 0.795, 0.86), ("HRF", 9, 0.805, 0.825)],
)
def test_vessel_scores(real_data, name, images, f1, cldice):
    scores = monai_uda.evaluate("vessels", real_data / name)
    assert scores["images"] == images
    assert scores["f1"] >= f1
    assert scores["cldice"] >= cldice


def test_disc_cup_and_eye_on_either_side(real_data, tmp_path, monkeypatch):
    eyes, score = [], DiscCupScorer.score
    monkeypatch.setattr(DiscCupScorer, "score", lambda *given: eyes.append(given[1].measures["eye"]) or score(*given))
    scores = monai_uda.evaluate("disc-cup", remake(real_data / "REFUGE", tmp_path, mirrored))
    assert scores["images"] == 400
    assert scores["discs_missed"] <= 1
    assert (scores["disc_dice"] >= 0.95, scores["cup_dice"] >= 0.87, scores["cdr_error"] <= 0.045) == (True,) * 3
    assert np.mean([eye == ("left", "right")[index % 2] for index, eye in enumerate(eyes)]) >= 0.99


def test_the_valid_region_follows_the_retina_in_ultra_widefield_images(real_data):
    pipeline, agreement, scales = load_pipeline(find_bundle("vessels")), [], set()
    for sample in list_uwf(real_data / "UWF", test=True):
        data = pipeline.prepare({"image": sample["image"]})
        valid = data["valid_region"][0] > 0
        agreement.append(dice(valid, draw_outline(sample, valid.shape) > 0))
        if valid.shape == (800, 1016):
            scales.add(data["findings"].scale)
    assert np.mean(agreement) > 0.93
    assert len(scales) == 1


def test_one_eye_gets_one_span_however_it_was_exported(real_data):
    pipeline, whole = load_pipeline(find_bundle("vessels")), read_image(real_data / "UWF" / "uwafa_2.jpg")
    exports = [(whole, 1), (whole[::4, ::4], 4), (whole[700:2300:2, 600:3200:2], 2)]
    spans = [pipeline.prepare({"image": pixels.transpose(2, 0, 1)})["findings"].span * step for pixels, step in exports]
    assert spans[1] == pytest.approx(spans[0], rel=0.01)
    assert spans[2] == pytest.approx(spans[0], rel=0.2)


@pytest.mark.parametrize("name", ["uwafa_2.jpg", "uwafa_3.jpg"])
def test_about_half_of_an_ultra_widefield_tree_is_artery(real_data, name):
    masks = monai_uda.analyse(real_data / "UWF" / name, "artery-vein").masks
    assert 0.35 < masks["artery"].sum() / (masks["artery"].sum() + masks["vein"].sum()) < 0.58


def test_arteries_and_veins_cover_the_vessels_of_a_camera_that_they_never_saw(real_data):
    pipeline, scores = load_pipeline(find_bundle("artery-vein")), []
    for sample in list_labelled(real_data / "STARE", "test"):
        classes = pipeline({"image": sample["image"]}).segmentations["artery_vein"].classes
        scores.append(dice(classes > 0, read_vessel_label(sample["label"])[0] > 0))
        assert 0.25 < np.mean(classes[classes > 0] == 1) < 0.65
    assert np.mean(scores) > 0.75
