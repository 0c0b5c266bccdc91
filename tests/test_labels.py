import itertools

import numpy as np
import pytest
from PIL import Image

from monai_uda import InputError
from monai_uda.data import (
    UNKNOWN,
    MaskFormat,
    is_edited,
    read_disc_cup_label,
    read_valid_region,
    read_vessel_label,
    write_mask,
)
from tests.fundus import dice, disc_label, load, retina, save

VESSELS = np.zeros((60, 80), bool)
VESSELS[10:14], VESSELS[:, 30:32] = True, True


def palette_with_white_first():
    image = Image.fromarray(np.uint8(~VESSELS))
    image.putpalette([255, 255, 255, 0, 0, 0])
    return image


@pytest.mark.parametrize(
    ("name", "pixels"),
    [
        ("bits.png", VESSELS),
        ("ones.png", np.uint8(VESSELS)),
        ("deep.png", np.uint16(VESSELS)),
        ("full.tif", np.uint8(VESSELS) * 255),
        ("lossy.jpg", np.uint8(VESSELS) * 255),
        ("negative.png", np.uint8(~VESSELS) * 255),
        ("classes.png", np.uint8(VESSELS * (1 + np.arange(80) % 3))),
        ("blue.png", np.uint8(VESSELS[..., None] * [0, 0, 255])),
        ("layer.png", np.uint8(np.dstack([np.full((60, 80, 3), 255), 255 * VESSELS]))),
        ("palette.gif", palette_with_white_first()),
    ],
)
def test_vessel_labels_in_every_convention(tmp_path, name, pixels):
    np.testing.assert_array_equal(read_vessel_label(save(pixels, tmp_path / name)), VESSELS[None])


def test_arteries_in_grey_and_veins_in_white_are_both_vessel(tmp_path):
    pixels = np.zeros((300, 300), np.uint8)
    pixels[40:52], pixels[:, 200:214] = 128, 255
    np.testing.assert_array_equal(read_vessel_label(save(pixels, tmp_path / "label.png"))[0], pixels > 0)


@pytest.mark.parametrize("pixels", [disc_label(), retina()], ids=["disc label", "photograph"])
def test_other_pictures_are_not_taken_for_vessel_labels(tmp_path, pixels):
    with pytest.raises(InputError, match="two values, but found 0, "):
        read_vessel_label(save(pixels, tmp_path / "label.png"))


@pytest.mark.parametrize(
    "values",
    [*itertools.permutations((0, 128, 255)), *itertools.permutations((0, 1, 2)), ((0, 0, 0), (255, 0, 0), (0, 255, 0))],
)
def test_disc_labels_are_read_by_where_their_regions_lie(tmp_path, values):
    label = read_disc_cup_label(save(disc_label(values=values, cup_shift=20), tmp_path / "label.png"))
    reference = disc_label(cup_shift=20)
    np.testing.assert_array_equal(label, [reference < 255, reference == 0])


def test_a_disc_label_saved_as_jpeg(tmp_path):
    disc, cup = read_disc_cup_label(save(disc_label(), tmp_path / "label.jpg"))
    assert dice(disc, disc_label() < 255) > 0.99
    assert dice(cup, disc_label() == 0) > 0.99


@pytest.mark.parametrize(
    ("name", "values"), [("a.png", (255, 128, 128)), ("b.png", (0, 1, 1)), ("c.jpg", (0, 255, 255))]
)
def test_a_disc_only_label_leaves_the_cup_unknown(tmp_path, name, values):
    disc, cup = read_disc_cup_label(save(disc_label(values=values), tmp_path / name))
    assert dice(disc, disc_label() < 255) > 0.99
    assert (cup == UNKNOWN).all()


@pytest.mark.parametrize(
    ("pixels", "found"),
    [
        (
            disc_label(disc=20, cup=20, cup_shift=39, values=(0, 1, 1)) * np.uint8(1 + (np.arange(120) > 79))[:, None],
            "0, 1, 2",
        ),
        (disc_label(values=(0, 1, 2)) + np.uint8(np.eye(120)), "0, 1, 2, 3"),
        (disc_label(values=(0, 255, 0)), "0, 255"),
        (np.full((20, 20), 255, np.uint8), "255"),
    ],
    ids=["side by side", "four values", "ring", "blank"],
)
def test_an_ambiguous_disc_label_is_refused_with_its_values(tmp_path, pixels, found):
    with pytest.raises(InputError, match=f"label.png: .*{found}"):
        read_disc_cup_label(save(pixels, tmp_path / "label.png"))


def test_a_vessel_label_is_not_taken_for_a_valid_region(tmp_path):
    with pytest.raises(InputError, match="thin lines"):
        read_valid_region(save(VESSELS, tmp_path / "mask.png"))


def test_a_mask_knows_when_it_was_edited(tmp_path):
    path = tmp_path / "mask.png"
    assert not is_edited(path)
    write_mask(MaskFormat("vessels", (0, 255)).encode(np.uint8(VESSELS)), path)
    np.testing.assert_array_equal(load(path), 255 * VESSELS)
    assert not is_edited(path)
    save(load(path)[::-1], path)
    assert is_edited(path)
