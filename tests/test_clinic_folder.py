"""A folder as a clinic really exports it."""

import os

import cv2
import nibabel
import numpy as np
import pytest

import monai_uda
from benchmarks.cameras import photograph_with
from monai_uda import InputError
from monai_uda.data import is_edited
from monai_uda.transforms import FieldOfViewd, Qualityd
from tests import formats
from tests.fundus import dice, load, python, read_table, retina, save

SURROUND = retina()[..., :1] < 20


def captioned(pixels, path):
    return save(
        cv2.putText(pixels.copy(), "SMITH, J", (4, 24), cv2.FONT_HERSHEY_SIMPLEX, 0.7, (255, 255, 255), 2), path
    )


ALTERED = {"caption.png": captioned, "white.png": lambda x, path: save(np.uint8(np.where(SURROUND, 255, x)), path)}
COPIES = {name: formats.LOSSLESS[name] for name in ("12.in.16.tif", "左眼.ppm", "rgb24.nii", "IM000001")}
COPIES |= {"plain.JPG": formats.LOSSY["plain.JPG"], "palette.gif": formats.LOSSY["palette.gif"]}
COPIES |= {"green.png": formats.GREY["green.png"]} | ALTERED


@pytest.fixture(scope="module")
def results(tmp_path_factory):
    folder = tmp_path_factory.mktemp("exports") / "visit 1"
    folder.mkdir()
    for name, write in COPIES.items():
        write(np.ascontiguousarray(retina()), folder / name)
    for litter in ("Thumbs.db", ".DS_Store", "notes.txt", "._plain.JPG"):
        (folder / litter).write_bytes(b"\0" * 200)
    before = {path: path.read_bytes() for path in folder.iterdir()}
    rows = monai_uda.segment(folder.parent, folder.parent / "out", save_probabilities=True)
    assert {path: path.read_bytes() for path in folder.iterdir()} == before
    return folder.parent / "out", {row["image"].removeprefix("visit 1/"): row for row in rows}


def test_every_photograph_has_a_row_and_nothing_else_does(results):
    output, rows = results
    assert {name: row["status"] for name, row in rows.items()} == dict.fromkeys(COPIES, "ok")
    assert {row["image"] for row in read_table(output / "results.csv")} == {f"visit 1/{name}" for name in COPIES}


@pytest.mark.parametrize("name", COPIES)
def test_every_copy_gives_the_same_masks(results, segmented, name):
    (output, rows), least = results, 0.99 if name in formats.LOSSLESS or name == "caption.png" else 0.9
    for column, background in (("vessels_mask", 0), ("disc_cup_mask", 255)):
        reference = load(segmented[0] / segmented[1][column])
        assert dice(load(output / rows[name][column]) != background, reference != background) >= least


def test_a_nifti_photograph_also_gets_nifti_masks_on_its_own_grid(results):
    output, rows = results
    volume = nibabel.load(path := output / "vessels" / "visit 1" / "rgb24.nii.gz")
    np.testing.assert_allclose(volume.affine, formats.AFFINE, atol=1e-6)
    np.testing.assert_array_equal(
        np.asarray(volume.dataobj)[..., 0].T, load(output / rows["rgb24.nii"]["vessels_mask"])
    )
    assert not is_edited(path)
    nibabel.save(nibabel.Nifti1Image(np.asarray(volume.dataobj)[::-1], volume.affine, volume.header), path)
    assert is_edited(path)


def test_probability_maps_agree_with_the_masks(results):
    output, rows = results
    row = rows["plain.JPG"]
    assert dice(load(output / row["vessels_probabilities"]) > 127, load(output / row["vessels_mask"])) > 0.995


def test_no_dicom_detail_or_burned_in_text_reaches_the_results(results):
    output, rows = results
    everything = b"".join(path.read_bytes() for path in output.rglob("*") if path.is_file())
    assert not any(secret.encode() in everything for secret in formats.SECRETS)
    for picture in (rows["caption.png"]["overlay"], "report/photograph/visit 1/caption.jpg"):
        assert load(output / picture)[:30, :110].max() < 30


@pytest.mark.parametrize("camera", ["blur", "haze", "darkness"])
def test_quality_falls_as_the_photograph_worsens(camera):
    def score(pixels):
        return Qualityd(0)(FieldOfViewd()({"image": pixels.transpose(2, 0, 1)}))["findings"].quality

    scores = [score(retina()), *(score(photograph_with(camera, retina(), strength)) for strength in (0.5, 1, 2))]
    assert (np.diff(scores) < -0.02).all()


def test_a_poor_photograph_is_segmented_and_marked_unless_the_threshold_is_lowered(segmented, tmp_path):
    poor = save(photograph_with("blur", retina(), 2), tmp_path / "poor.png")
    (row,) = monai_uda.segment(poor, tmp_path / "out")
    assert (row["status"], "poor image quality" in row["review"]) == ("ok", True)
    assert (row["vessel_density"], row["vessel_calibre_px"], row["avr"]) == (None, None, None)
    assert row["disc_quality"] < segmented[1]["disc_quality"]
    assert "quality" not in monai_uda.segment(poor, tmp_path / "out", "disc-cup", min_quality=0)[0]["review"]


def test_pseudonyms_replace_the_names_in_every_output(tmp_path):
    save(retina(), tmp_path / "in" / "Smith" / "Smith left.png")
    (tmp_path / "in" / "Smith" / "Smith right.png").write_bytes(b"broken")
    manifest = tmp_path / "manifest.csv"
    manifest.write_text(
        "file,pseudonym,age,status\nSmith left.png,P1,61,=1+1\nSmith right.png,P2,61,\nSmith old.png,P3,,\n"
    )
    monai_uda.segment(tmp_path / "in", output := tmp_path / "out", "disc-cup", manifest=manifest)
    first, second, third = read_table(output / "results.csv")
    assert (first["image"], first["age"], first["status"], first["manifest_status"]) == ("P1", "61", "ok", "'=1+1")
    assert (second["status"], third["status"]) == (
        "corrupt, or not an image",
        "in the manifest, but not among the images",
    )
    for path in output.rglob("*"):
        assert "Smith" not in str(path)
        assert path.is_dir() or b"Smith" not in path.read_bytes()
    monai_uda.segment(tmp_path / "in", tmp_path / "named", "disc-cup")
    with pytest.raises(InputError, match="real names"):
        monai_uda.segment(tmp_path / "in", tmp_path / "named", "disc-cup", manifest=manifest)


def test_names_survive_a_locale_that_is_not_utf8(tmp_path):
    save(retina(), tmp_path / "in" / "глаз.png")
    (tmp_path / "in" / "眼.png").touch()
    ascii_only = os.environ | {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
    run = python(
        "-m", "monai_uda.cli", "segment", "in", "-o", "out", "--model", "disc-cup", cwd=tmp_path, env=ascii_only
    )
    assert (run.returncode, "Traceback" in run.stderr) == (1, False)
    good, bad = read_table(tmp_path / "out" / "results.csv")
    assert (good["image"], bad["image"]) == ("глаз.png", "眼.png")
    assert (tmp_path / "out" / good["disc_cup_mask"]).is_file()
