"""Annotators' drawings are read as they were meant, and land on the photograph that they were drawn on."""

import shutil
from pathlib import Path

import nibabel
import numpy as np
import pytest

pytest.importorskip("monailabel", reason="`make install-label` adds MONAI Label")

import SimpleITK

from monai_uda import InputError
from monai_uda.apps.qupath import read_annotations
from monai_uda.apps.studies import Studies
from tests.fundus import dice, load, retina, save
from tests.viewer import Server, asap

Y, X = np.indices((100, 120)) + 0.5


def box(left, top, right, bottom):
    return [(left, top), (right, top), (right, bottom), (left, bottom), (left, top)]


def inside(left, top, right, bottom):
    return (left < X) & (right > X) & (top < Y) & (bottom > Y)


def drawn(tmp_path, kind, points):
    (tmp_path / "label.xml").write_text(asap(("disc", kind, points)))
    return read_annotations(tmp_path / "label.xml", X.shape)["disc"]


@pytest.mark.parametrize(
    ("kind", "points", "meant"),
    [
        ("Ellipse", [(60, 30), (100, 50), (60, 70), (20, 50)], np.hypot((X - 60) / 40, (Y - 50) / 20) < 1),
        ("Rectangle", box(-9, 20, 500, 30)[:4], inside(0, 20, 120, 30)),
        ("Polygon", [(0, 0), (100, 0), (0, 50)], X + 2 * Y < 100),
        (
            "Polygon",  # a freehand outline that crosses itself goes twice around the square from 20 to 30
            [(10, 10), (30, 10), (30, 30), (20, 30), (20, 20), (40, 20), (40, 40), (10, 40)],
            inside(10, 10, 30, 40) | inside(30, 20, 40, 40),
        ),
        (
            "Geometry",
            [*box(5, 5, 60, 60), *box(10, 10, 50, 50), *box(80, 70, 110, 90), *box(20, 20, 30, 30)],
            inside(5, 5, 60, 60) ^ inside(10, 10, 50, 50) | inside(80, 70, 110, 90) | inside(20, 20, 30, 30),
        ),
        (
            "Geometry",  # rounding repeats the first corner, and the next ring touches it there
            [*[(30, 30)] * 4, *box(30, 30, 60, 60), (10, 10), (30, 10), (30, 30), (10, 30), (10, 10)],
            inside(30, 30, 60, 60) | inside(10, 10, 30, 30),
        ),
    ],
)
def test_each_shape_is_read_as_qupath_means_it(tmp_path, kind, points, meant):
    np.testing.assert_array_equal(drawn(tmp_path, kind, points), meant)


@pytest.mark.parametrize(
    ("kind", "points", "reason"),
    [
        ("Polyline", [(5, 5), (50, 9), (60, 60)], "the Polyline of 'disc' at x 5, y 5 encloses nothing"),
        ("Line", [(5, 5), (50, 9)], "encloses nothing"),
        ("Polygon", [(5, 5), (10, 10), (20, 20)], "encloses nothing"),
        ("Geometry", box(5, 5, 60, 60)[:4], "not made of closed rings"),
    ],
)
def test_a_shape_that_encloses_nothing_is_refused(tmp_path, kind, points, reason):
    with pytest.raises(InputError, match=reason):
        drawn(tmp_path, kind, points)


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("viewers") / "studies"
    for shift, name in enumerate(["left.png", "Lind/left.png", "Moreau/left.png", "alone.png"]):
        save(np.roll(retina(), 5 * shift, 0), folder / name)
    (folder / "protocol.pdf").write_bytes(b"%PDF")
    return folder


@pytest.fixture(scope="module")
def server(studies):
    with Server(studies.parent, "monai_uda.cli", "label", "--studies", studies, "--model", "vessels") as running:
        yield running


def test_a_label_lands_on_the_photograph_that_qupath_has_open(server, studies, tmp_path):
    outside = [
        save(np.roll(retina(), 9 + n, 1), tmp_path / str(n) / name)
        for n, name in enumerate(["left.png", "alone.png", "new.png", "new.png"])
    ]
    offered = Path(server.qupath_request("POST", "/activelearning/least-sure", '{"image": ""}').json()["path"])
    corrections = studies / "monai-uda/corrections/vessels"
    for width, file in enumerate([offered, *sorted(studies.rglob("left.png")), *outside], 1):
        assert server.qupath_submit(file, asap(("vessels", "Geometry", box(100, 100, 100 + width, 300)))).ok
        (label,) = (path for path in corrections.glob("labels/**/*.png") if load(path).sum() == 255 * 200 * width)
        np.testing.assert_array_equal(
            load(corrections / "images" / label.relative_to(corrections / "labels")), load(file)
        )
    assert server.client.info()["datastore"]["total"] == 4 + len(outside)
    (by_name := tmp_path / "label.xml").write_text(asap(("vessels", "Geometry", box(1, 1, 9, 9))))
    assert "several photographs are called 'left'" in server.submit("left", by_name, {}).text


@pytest.mark.parametrize(("name", "suffix"), [("added", ".nii.gz"), ("added too", ".nrrd"), ("alone", ".nii.gz")])
def test_after_slicers_add_data_the_mask_lies_on_that_volume(server, studies, segmented, tmp_path, name, suffix):
    volume = SimpleITK.GetImageFromArray(load(studies / "alone.png")[None], isVector=True)
    volume.SetSpacing((0.25, 0.5, 1)), volume.SetOrigin((3, -4, 5)), volume.SetDirection((-1, 0, 0, 0, -1, 0, 0, 0, 1))
    SimpleITK.WriteImage(volume, upload := str(tmp_path / f"tmp1234{suffix}"))
    server.client.upload_image(upload, name)
    mask, _ = server.slicer_infer("vessels", name)
    for geometry in ("GetSize", "GetSpacing", "GetOrigin", "GetDirection"):
        assert getattr(mask, geometry)() == getattr(volume, geometry)()
    offered = nibabel.load(server.get("/datastore/image/info", image=name).json()["path"])
    assert offered.affine[:3].tolist() == [[0.25, 0, 0, -3], [0, 0.5, 0, 4], [0, 0, 1, 5]]  # x and y run the other way
    values = SimpleITK.GetArrayFromImage(mask)[0]
    assert dice(values, np.roll(load(segmented[0] / segmented[1]["vessels_mask"]), 15, 0)) > 0.85
    assert server.slicer_submit(name, values, ["vessels"]).ok
    with pytest.raises(Exception, match="another photograph is called"):
        server.client.upload_image(upload, "left")


def test_a_label_outlives_a_copy_and_a_new_export_but_not_another_photograph(tmp_path):
    save(retina(), tmp_path / "studies/eye.png")
    label = save(np.zeros((640, 700), np.uint8), tmp_path / "label.png")
    Studies(tmp_path / "studies", lambda *_: None).save_label("eye", str(label), "final", {})
    copy = shutil.copytree(tmp_path / "studies", tmp_path / "copy", ignore=shutil.ignore_patterns(".*"))
    for pixels, labelled in ((retina(), ["eye"]), (np.fliplr(retina()), [])):
        save(pixels, copy / "eye.png", compress_level=0)
        store = Studies(copy, lambda *_: None)
        assert (store.list_images(), store.get_labeled_images()) == (["eye"], labelled)
