"""The parts of an adaptation, against values worked out by hand."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

from monai_uda import InputError
from monai_uda.adaptation.cameras import Camera, keep_one_camera
from monai_uda.adaptation.examples import Example
from monai_uda.adaptation.fine_tuning import folds
from monai_uda.adaptation.habit import Table, vessel_dice
from monai_uda.adaptation.teacher import alternate
from monai_uda.guard import Guard
from monai_uda.measures import Findings, ImageKind, connected_share, mean_width
from monai_uda.transforms import Crop, DiscCupMaskd, VesselMaskd
from tests.fundus import dice


def sample(logits):
    shape, region = logits.shape[1:], np.ones((1, *logits.shape[1:]), np.uint8)
    data = {"pred": np.float32(logits), "crop": Crop.whole(shape, shape), "findings": Findings(shape[1]), "weight": 1.0}
    return data | {"valid": region, "valid_region": region}


def ridge():
    """A vessel whose logit falls by 2 with each pixel from its middle: 5, 3, 1, −1."""
    return sample(np.tile(5 - 2 * np.abs(np.arange(41) - 20), (1, 41, 1)).clip(-9))


@pytest.mark.parametrize(
    ("habit", "width"), [({}, 5), ({"bias": 2}, 7), ({"bias": -2}, 3), ({"widen": 1}, 7), ({"widen": -1}, 3)]
)
def test_a_habit_moves_a_vessels_edges(habit, width):
    assert VesselMaskd(**habit)(ridge())["pred"][0, 20].sum() == width


@given(st.floats(-5, 5), st.floats(-1, 1), st.integers(0, 99))
def test_the_table_scores_the_very_mask_that_a_habit_gives(bias, widen, seed):
    random = np.random.default_rng(seed)
    data, label = sample(random.normal(0, 3, (1, 30, 40))), random.integers(2, size=(1, 30, 40), dtype=np.int8)
    mask = VesselMaskd(bias=bias, widen=widen)(data)["pred"]
    assert vessel_dice(VesselMaskd(), data, label, widen, [bias]) == pytest.approx([dice(mask, label)])


@given(st.floats(0.85, 1.15), st.floats(-0.2, 0.2))
def test_the_discs_size_leaves_the_ratio_and_the_cups_offset_adds_to_it(size, offset):
    radius = np.hypot(*np.indices((200, 200)) - 99.5)
    classes = DiscCupMaskd(disc_size=size, cup_offset=offset)(sample(np.stack([70 - radius, 35 - radius])))["pred"]
    disc, cup = (np.sqrt((classes > level).sum() / np.pi) for level in (0, 1))
    assert disc == pytest.approx(70 * size, abs=0.6)
    assert cup / disc == pytest.approx(0.5 + offset, abs=0.01)


def test_each_label_is_scored_with_what_the_others_choose():
    """Only the third label likes the second candidate, and so much that it carries any vote that it is in."""
    table = Table("accuracy", [{}, {}], np.array([[0.8, 0.79], [0.8, 0.79], [0.2, 0.9]]), np.zeros(2))
    assert table.choose() == 1
    assert table.held_out().tolist() == [0.79, 0.79, 0.2]


@pytest.mark.parametrize(
    ("gains", "needed"), [([0.02], 0.03), ([0.02] * 3, 0.01), ([0.02] * 30, 0.003), ([0.1, -0.02], 2 * 0.06)]
)
def test_a_gain_needs_more_where_labels_are_few_or_disagree(gains, needed):
    guard = Guard({"accuracy": {"least": 0.003, "errors": 2, "one_image": 0.03}})
    check = guard.check("any", "accuracy", np.zeros(len(gains)), gains)
    assert check.least_change == pytest.approx(needed)
    assert check.passed == (len(gains) > 2)


@given(st.integers(1, 9))
def test_no_fold_is_scored_on_pixels_that_it_learned_and_every_label_is_scored(count):
    examples = [Example({"name": str(n)}, {}, None, np.ones((1, 4, 10), np.int8)) for n in range(count)]
    scored = np.zeros((count, 4, 10))
    for learned, kept_out in folds(examples):
        for number, example in kept_out.items():
            scored[number] += example.label[0] > 0
            assert not any(((one.label > 0) & (example.label > 0)).any() for one in learned if one.name == example.name)
    assert (scored == 1).all()


def test_where_every_vessel_leans_to_vein_the_least_sure_become_arteries():
    vessels, leans = np.zeros((400, 400), np.float32), np.zeros((400, 400), np.float32)
    vessels[::20], leans[::40], leans[20::40] = 1, -0.3, -5
    artery, vein = expit(alternate(np.stack([leans, -leans]) / 2, vessels, 100))[:, :, 200]
    assert (artery[::40] > vein[::40]).all()
    assert (artery[20::40] < vein[20::40]).all()


def test_vessel_anatomy_on_drawn_shapes():
    mask = np.zeros((300, 300), np.uint8)
    mask[20:25] = 1
    assert mean_width(mask) == pytest.approx(5, rel=0.03)
    assert mean_width(np.abs(np.subtract(*np.indices((300, 300)))) <= 3) == pytest.approx(7 / 2**0.5, rel=0.03)
    mask[100:110, 100:150] = 1
    assert connected_share(mask, 100) == 0.75


def pictures(*shapes, kind=ImageKind.COLOUR, wide=False):
    return [(Camera(kind, wide, shape), "name") for shape in shapes]


@given(st.lists(st.tuples(st.integers(200, 900), st.integers(200, 900)), min_size=1, max_size=24, unique=True))
def test_crops_of_any_sizes_are_one_camera(shapes):
    assert keep_one_camera(pictures(*shapes)) == [*range(len(shapes))]


def test_cameras_are_told_apart_by_size_kind_and_field():
    one, other = pictures(*[(584, 565)] * 6, *[(565, 584)] * 6), pictures(*[(960, 999)] * 6)
    assert keep_one_camera(one + pictures((584, 565), kind=ImageKind.GREY)) == [*range(12)]
    assert keep_one_camera(one + other, [other[0][0]]) == [*range(12, 18)]
    for strangers in (other, pictures((3000, 3900), (3100, 3800), (3200, 3700), wide=True)):
        with pytest.raises(InputError, match="mixes cameras"):
            keep_one_camera(one + strangers)
