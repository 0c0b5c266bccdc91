import shutil

import cv2
import numpy as np
import pytest
import skimage.data
from PIL import Image

import monai_uda
from monai_uda import InputError
from monai_uda.handlers import ResultsWriter
from monai_uda.shipped import find_bundle
from tests.fundus import dice, load, read_table, retina, save


def segment_one(pixels, folder, model, **settings):
    (row,) = monai_uda.segment(save(pixels, folder / "eye.png"), folder / "out", model, **settings)
    return row, load(folder / "out" / row["vessels_mask" if model == "vessels" else "disc_cup_mask"])


def test_masks_follow_their_conventions_and_lie_on_the_anatomy(segmented):
    output, row = segmented
    vessels, disc, green = load(output / row["vessels_mask"]), load(output / row["disc_cup_mask"]), retina()[..., 1]
    assert vessels.shape == disc.shape == (640, 700)
    assert set(np.unique(vessels)) == {0, 255}
    assert set(np.unique(disc)) == {0, 128, 255}
    assert (green - np.float32(cv2.medianBlur(green, 21)))[vessels > 0].mean() < -5
    assert green[disc == 0].mean() > green[disc == 128].mean() > green[disc == 255].mean()
    assert 0.05 < row["vessel_density"] < 0.15
    (written,) = read_table(output / "results.csv")
    assert list(written)[:6] == ["image", "status", "review", "vessels_mask", "disc_cup_mask", "vertical_cdr"]
    assert (written["image"], written["status"], written["review"]) == ("eye.png", "ok", "")
    assert float(written["vertical_cdr"]) == pytest.approx(
        np.any(disc == 0, 1).sum() / np.any(disc < 255, 1).sum(), abs=1e-4
    )


def test_an_ordinary_photograph_keeps_its_whole_field(segmented):
    output, row = segmented
    assert load(output / row["valid_region_mask"])[retina()[..., 0] > 60].mean() > 254.5


def test_the_export_size_changes_the_scale_and_not_the_vessels(segmented, tmp_path):
    output, reference = segmented
    row, mask = segment_one(cv2.resize(retina(), None, fx=3, fy=3, interpolation=cv2.INTER_CUBIC), tmp_path, "vessels")
    assert row["scale"] == pytest.approx(reference["scale"] / 3 * 1280 / 800, rel=0.01)
    assert dice(mask[1::3, 1::3], load(output / reference["vessels_mask"])) > 0.93


def test_an_option_overrides_the_scale(tmp_path):
    assert segment_one(retina(), tmp_path, "vessels", scale=0.5)[0]["scale"] == 0.5


@pytest.mark.parametrize("view", ["other eye", "large", "cropped to the disc"])
def test_the_disc_is_found_in_any_view(segmented, tmp_path, view):
    output, reference = segmented
    x, y, reach = (round(reference[name]) for name in ("disc_x_px", "disc_y_px", "disc_diameter_px"))
    change = {
        "other eye": np.fliplr,
        "large": lambda pixels: pixels.repeat(3, 0).repeat(3, 1),
        "cropped to the disc": lambda pixels: pixels[y - reach : y + reach, max(x - reach, 0) : x + reach],
    }[view]
    row, mask = segment_one(change(retina()), tmp_path, "disc-cup")
    assert dice(mask < 255, change(load(output / reference["disc_cup_mask"])) < 255) > 0.93
    assert row["vertical_cdr"] == pytest.approx(reference["vertical_cdr"], abs=0.06)


def test_a_view_without_a_disc_says_so_and_has_no_cdr(tmp_path):
    row, mask = segment_one(retina()[100:540, 230:640], tmp_path, "disc-cup")
    assert (row["status"], row["vertical_cdr"]) == ("ok", None)
    assert "no optic disc found" in row["review"]
    assert (mask == 255).all()


def test_a_users_own_mask_replaces_the_valid_region(photograph, tmp_path):
    left_half = np.zeros((640, 700), bool)
    left_half[100:500, 100:350] = True
    save(left_half, tmp_path / "masks" / "eye.png")
    (row,) = monai_uda.segment(photograph, tmp_path / "out", "vessels", valid_dir=tmp_path / "masks")
    vessels = load(tmp_path / "out" / row["vessels_mask"]) > 0
    assert not vessels[~left_half].any()
    assert row["vessel_density"] == pytest.approx(vessels[left_half].mean())
    np.testing.assert_array_equal(load(tmp_path / "out" / row["valid_region_mask"]) > 0, left_half)


def test_every_bad_file_gets_its_reason_and_the_batch_goes_on(photograph, tmp_path):
    folder = tmp_path / "in"
    whole = save(retina(), folder / "good.jpg").read_bytes()
    (folder / "truncated.jpg").write_bytes(whole[: len(whole) // 2])
    (folder / "empty.png").touch()
    save(0 * retina(), folder / "black.png")
    save(skimage.data.coins(), folder / "coins.png")
    save(Image.new("1", (10_001, 10_000)), folder / "huge.png")
    rows = {row["image"]: row for row in monai_uda.segment(folder, tmp_path / "out")}
    reasons = {"good.jpg": "ok", "truncated.jpg": "corrupt or truncated", "empty.png": "corrupt", "black.png": "blank"}
    reasons |= {"coins.png": "not a fundus photograph", "huge.png": "too large"}
    assert {name: row["status"][: len(reasons[name])] for name, row in rows.items()} == reasons
    assert [row["image"] for row in read_table(tmp_path / "out" / "results.csv") if row["vessel_density"]] == [
        "good.jpg"
    ]


@pytest.fixture
def work(monkeypatch):
    """The names of the images that are really segmented."""
    names, write = [], ResultsWriter.attach

    def attach(self, engine):
        write(self, engine)
        engine.add_step(lambda outcome: outcome.sample["name"], names.append)

    monkeypatch.setattr(ResultsWriter, "attach", attach)
    return names


def test_a_second_run_redoes_only_what_changed_and_ignores_its_own_results(tmp_path, work, monkeypatch):
    def redone(**settings):
        work.clear()
        assert [row["status"] for row in monai_uda.segment(tmp_path, tmp_path / "out", "disc-cup", **settings)] == [
            "ok"
        ] * 2
        return sorted(work)

    save(retina(), tmp_path / "a.png"), save(retina(), tmp_path / "b.png")
    assert redone() == ["a.png", "b.png"]
    assert redone() == []
    save(np.fliplr(retina()), tmp_path / "b.png")
    assert redone() == ["b.png"]
    (tmp_path / "out" / "disc_cup" / "a.png").unlink()
    assert redone() == ["a.png"]
    assert redone(threshold=0.4) == ["a.png", "b.png"]
    monkeypatch.setattr("monai_uda.results.saving.__version__", "99")
    assert redone(threshold=0.4) == ["a.png", "b.png"]


def test_an_edited_mask_is_measured_and_never_overwritten(photograph, tmp_path):
    (first,) = monai_uda.segment(photograph, tmp_path, "disc-cup")
    edited = save(np.flipud(load(tmp_path / first["disc_cup_mask"])), tmp_path / first["disc_cup_mask"]).read_bytes()
    (row,) = monai_uda.segment(photograph, tmp_path, "disc-cup", threshold=0.4)
    assert (tmp_path / row["disc_cup_mask"]).read_bytes() == edited
    assert (row["corrected"], row["disc_y_px"]) == ("disc_cup", pytest.approx(639 - first["disc_y_px"]))
    (row,) = monai_uda.segment(save(np.fliplr(retina()), tmp_path / "new" / "eye.png"), tmp_path, "disc-cup")
    assert (row["image"], row["corrected"], row["eye"]) == ("new/eye.png", "", "right")


@pytest.mark.parametrize("name", ["results.csv", "overlays/eye.jpg"])
def test_a_users_file_in_the_output_folder_is_safe(photograph, tmp_path, name):
    (tmp_path / name).parent.mkdir(exist_ok=True)
    (tmp_path / name).write_text("mine")
    with pytest.raises(InputError, match="not from an earlier run"):
        monai_uda.segment(photograph, tmp_path, "disc-cup")


def test_weights_that_do_not_fit_stop_the_run(photograph, tmp_path):
    bundle = shutil.copytree(find_bundle("vessels"), tmp_path / "bundle")
    shutil.copy(bundle / "models" / "survey.pt", bundle / "models" / "model.pt")
    with pytest.raises(InputError, match=r"model\.pt: the weights do not fit"):
        monai_uda.segment(photograph, tmp_path / "out", bundle)
