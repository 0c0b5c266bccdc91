"""The whole loop against the real server, in the order in which an annotator works."""

import io
import json
import shutil
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

pytest.importorskip("monailabel", reason="`make install-label` adds MONAI Label")

import requests
import SimpleITK

import monai_uda
from benchmarks.cameras import photograph_with
from monai_uda.apps.polygons import to_mask
from monai_uda.shipped import find_bundle
from tests import formats
from tests.fundus import dice, load, retina, save
from tests.viewer import Server, asap_polygons

SHORT = {"max_epochs": 1, "epoch_length": 40}


@pytest.fixture(scope="module")
def studies(tmp_path_factory):
    folder = tmp_path_factory.mktemp("label") / "studies"
    formats.rotated_with_tag(retina(), folder / "eye.tiff", dpi=(300, 300))
    formats.dicom(folder / "IM0001", np.ascontiguousarray(retina()[:, ::-1]), "RGB")
    save(photograph_with("blur", retina(), 3), folder / "visit 2" / "blurred.JPEG")
    (folder / "corrupt.png").write_bytes(b"no picture")
    return folder


@pytest.fixture(scope="module")
def server(studies):
    with Server(studies.parent, "monai_uda.cli", "label", "--studies", studies) as running:
        yield running


@pytest.fixture(scope="module")
def expected(segmented):
    output, row = segmented
    disc_cup = load(output / row["disc_cup_mask"])
    return {
        "vessels": load(output / row["vessels_mask"]) // 255,
        "disc-cup": np.uint8(disc_cup < 255) + (disc_cup == 0),
        "artery-vein": load(output / row["artery_vein_mask"]) // 255 @ (1, 3, 2),
    }


def voxels(volume):
    return SimpleITK.GetArrayFromImage(volume)[0]


def test_info_names_the_models_and_every_kind_of_file(server):
    info = server.client.info()
    assert {name: model["labels"] for name, model in info["models"].items()} == {
        "vessels": {"vessels": 1},
        "disc-cup": {"disc": 1, "cup": 2},
        "artery-vein": {"artery": 1, "vein": 2, "crossing": 3},
    }
    assert set(server.client.datastore()["objects"]) == {"eye", "IM0001", "visit 2/blurred", "corrupt"}


@pytest.mark.parametrize("extension", [".nrrd", ".nii.gz"])
@pytest.mark.parametrize("model", ["vessels", "disc-cup", "artery-vein"])
def test_slicer_gets_the_command_lines_mask_on_the_grid_of_its_image(server, expected, model, extension):
    mask, _ = server.slicer_infer(model, "eye", extension)
    np.testing.assert_array_equal(voxels(mask), expected[model])
    assert np.array_equal(load(io.BytesIO(server.get("/datastore/image", image="eye").content)), retina())
    image = SimpleITK.JoinSeries(SimpleITK.ReadImage(server.get("/datastore/image/info", image="eye").json()["path"]))
    for geometry in ("GetSize", "GetSpacing", "GetOrigin", "GetDirection"):
        assert getattr(mask, geometry)() == getattr(image, geometry)()


def test_an_uploaded_volume_gets_a_mask_with_its_own_geometry(server, expected, tmp_path):
    volume = SimpleITK.GetImageFromArray(retina()[None], isVector=True)
    volume.SetSpacing((0.25, 0.5, 1))
    SimpleITK.WriteImage(volume, tmp_path / "upload.nii.gz")
    file, _ = server.client.infer("vessels", "", {"result_extension": ".nrrd"}, file=str(tmp_path / "upload.nii.gz"))
    assert SimpleITK.ReadImage(file).GetSpacing() == (0.25, 0.5, 1)
    np.testing.assert_array_equal(voxels(SimpleITK.ReadImage(file)), expected["vessels"])


def test_qupath_and_cvat_get_the_same_mask_as_polygons(server, expected, studies, tmp_path):
    photograph = save(retina(), tmp_path / "elsewhere.png")
    assert (server.qupath_has(studies / "eye.tiff"), server.qupath_has(photograph)) == (True, False)
    for text in (server.qupath_infer("vessels", studies / "eye.tiff"), server.qupath_infer("vessels", photograph)):
        np.testing.assert_array_equal(to_mask(asap_polygons(text, "vessels"), (640, 700)), expected["vessels"])
    _, reply = server.client.infer(model="disc-cup", image_id="", file=str(photograph), params={"output": "json"})
    (annotation,) = (reply if isinstance(reply, dict) else json.loads(reply))["annotations"]
    drawn = [
        to_mask(map(np.array, element["contours"]), (640, 700)) for element in annotation["annotation"]["elements"]
    ]
    np.testing.assert_array_equal(sum(drawn), expected["disc-cup"])


def test_ten_requests_at_once_each_get_their_own_mask(server, expected):
    models = ["vessels", "disc-cup"] * 5
    with ThreadPoolExecutor(10) as threads:
        for model, (mask, _) in zip(
            models, threads.map(lambda name: server.slicer_infer(name, "eye"), models), strict=True
        ):
            np.testing.assert_array_equal(voxels(mask), expected[model])


def test_next_sample_offers_the_least_sure_image_first_and_then_moves_on(server):
    offered = [server.client.next_sample("least-sure", {}) for _ in range(3)]
    assert offered[0]["id"] == "visit 2/blurred"
    assert {sample["id"] for sample in offered} == {"visit 2/blurred", "eye", "IM0001"}
    assert Path(offered[0]["path"]).is_file()


def test_bad_requests_get_a_clear_error_and_lose_nothing(server, studies, photograph):
    reply = server.post("/infer/vessels?image=corrupt")
    assert (reply.status_code, "corrupt, or not an image" in reply.text) == (400, True)
    assert "among the studies" in server.post("/infer/vessels", params={"image": photograph}).text
    reply = server.slicer_submit("eye", np.ones((700, 640)), ["vessels"])
    assert (reply.status_code, "the label is 640 x 700, but its image is 700 x 640" in reply.text) == (400, True)
    assert Path(reply.json()["detail"].split("kept as ")[1]).is_file()
    assert server.client.info()["datastore"]["completed"] == 0


def test_other_sites_pages_cannot_read_the_studies(server):
    for header in ({"Origin": "http://elsewhere.example"}, {"Host": "elsewhere.example"}):
        assert requests.get(f"{server.url}/datastore/image?image=eye", headers=header, timeout=10).status_code == 403


def test_one_label_map_with_both_tasks_gives_each_a_whole_correction(server, studies, expected):
    values = np.where(expected["disc-cup"], expected["disc-cup"] + 1, expected["vessels"])
    assert server.slicer_submit("eye", values, ["vessels", "disc", "cup"]).ok
    corrections = studies / "monai-uda" / "corrections"
    np.testing.assert_array_equal(load(corrections / "vessels/labels/eye.png") // 255, expected["vessels"])
    assert dice(load(corrections / "disc_cup/labels/eye.png") == 0, expected["disc-cup"] == 2) > 0.99


def test_arteries_and_veins_come_back_as_they_were_sent_from_either_viewer(server, studies, expected):
    def stored():
        return load(studies / "monai-uda/corrections/artery_vein/labels/eye.png") // 255 @ (1, 3, 2)

    swapped = np.array([0, 2, 1, 3])[expected["artery-vein"]]
    assert server.slicer_submit("eye", swapped, ["artery", "vein", "crossing"]).ok
    np.testing.assert_array_equal(stored(), swapped)
    assert server.qupath_submit(studies / "eye.tiff", server.qupath_infer("artery-vein", studies / "eye.tiff")).ok
    np.testing.assert_array_equal(stored(), expected["artery-vein"])
    assert "artery with vein" in server.slicer_submit("eye", swapped == 1, ["artery"]).text


def test_qupath_submits_polygons(server, studies, expected):
    assert server.qupath_submit(studies / "IM0001", server.qupath_infer("vessels", studies / "eye.tiff")).ok
    np.testing.assert_array_equal(
        load(studies / "monai-uda/corrections/vessels/labels/IM0001.png") // 255, expected["vessels"]
    )
    assert requests.delete(f"{server.url}/datastore/label?id=IM0001&tag=final", timeout=10).ok
    assert not (studies / "monai-uda/corrections/vessels/labels/IM0001.png").exists()


def test_training_can_be_stopped_then_learns_survives_a_restart_and_rolls_back(server, studies, expected):
    shipped = (find_bundle("vessels") / "models" / "model.pt").read_bytes()
    wider = cv2.dilate(expected["vessels"], np.ones((3, 3), np.uint8))
    assert server.slicer_submit("eye", wider, ["vessels", "disc", "cup"]).ok

    server.client.train_start("vessels", {"max_epochs": 1000, "epoch_length": 2})
    while server.client.info()["train_stats"]["vessels"].get("epoch", 0) < 1:
        assert server.get("/train/").json()["status"] in ("SUBMITTED", "RUNNING"), server.log.read_text()
        time.sleep(0.2)
    assert server.client.train_stop()["status"] == "STOPPED"
    assert server.client.info()["train_stats"]["vessels"]["served"] == "original"
    assert (
        server.get("/datastore/label", label="eye", tag="final").content
        == (server.folder / "label.nii.gz").read_bytes()
    )

    server.client.train_start("vessels", {"roll_back": False} | SHORT)
    assert server.wait_for_training("DONE", "ERROR")["status"] == "DONE", server.log.read_text()
    learned = voxels(server.slicer_infer("vessels", "eye")[0])
    assert dice(learned, wider) > dice(expected["vessels"], wider) + 0.02

    app = shutil.copytree(Path(monai_uda.__file__).parent / "apps", server.folder / "app")
    stock = ["monailabel.main", "start_server", "--app", app, "--studies", studies, "--host", "127.0.0.1"]
    with Server(server.folder, *stock) as restarted:
        np.testing.assert_array_equal(voxels(restarted.slicer_infer("vessels", "eye")[0]), learned)
        assert (
            restarted.qupath_request("POST", "/train/vessels?run_sync=true", '{"roll_back": true}').json()["served"]
            == "original"
        )
        np.testing.assert_array_equal(voxels(restarted.slicer_infer("vessels", "eye")[0]), expected["vessels"])
    assert (find_bundle("vessels") / "models" / "model.pt").read_bytes() == shipped


def test_weights_that_the_guard_rejects_are_not_served(server, expected):
    stats = server.post("/train/disc-cup?run_sync=true", json={"max_epochs": 1, "epoch_length": 2}).json()
    assert (stats["accepted"], stats["served"]) == (False, "original")  # the correction is the model's own mask
    np.testing.assert_array_equal(voxels(server.slicer_infer("disc-cup", "eye")[0]), expected["disc-cup"])


@pytest.mark.parametrize("model", ["vessels", "disc-cup", "artery-vein"])
def test_the_stock_bundle_apps_own_task_gives_the_same_mask(photograph, expected, model, monkeypatch):
    for module in ("torchvision", "torchvision.utils"):  # imported for debugging pictures that this path never makes
        monkeypatch.setitem(sys.modules, module, Mock())
    from monailabel.tasks.infer.bundle import BundleInferTask

    file, reply = BundleInferTask(str(find_bundle(model)), {})({"image": str(photograph), "result_extension": ".nrrd"})
    np.testing.assert_array_equal(voxels(SimpleITK.ReadImage(file)), expected[model])
    assert sorted(reply["label_names"].values()) == list(range(1, expected[model].max() + 1))
