import shutil

import cv2
import numpy as np
import pytest
import skimage.data

import monai_uda
from benchmarks.cameras import photograph_with
from monai_uda import InputError
from monai_uda.guard import Evidence, VesselAnatomy, divide_images, find_collapse, judge
from monai_uda.handlers import BundleWriter
from monai_uda.measures import mean_width
from monai_uda.methods import Method
from monai_uda.networks import save_weights
from monai_uda.shipped import find_bundle
from monai_uda.workflows import load_pipeline
from tests.fundus import REFERENCE, dice, load, retina, save
from tests.test_bundles import bundle_run, config
from tests.test_methods import toy_set, trained
from tests.test_train import at_step, metadata

SHORT = {"epochs": 1, "epoch_length": 2, "batch_size": 2}
SHIPPED = find_bundle("vessels")


def weights_file(bundle):
    return (bundle / "models" / "model.pt").read_bytes()


@pytest.fixture(scope="module")
def camera(tmp_path_factory):
    folder = tmp_path_factory.mktemp("Mrs Smith")
    for number in range(10):
        pixels = retina()[:: (-1) ** number, :: (-1) ** (number // 2)]
        save(photograph_with("noise", np.ascontiguousarray(pixels), seed=number), folder / f"<b>patient{number}.png")
    return folder


@pytest.fixture(scope="module")
def too_wide(tmp_path_factory):
    """A model that draws vessels too wide, as one trained on coarse photographs does."""
    bundle = shutil.copytree(SHIPPED, tmp_path_factory.mktemp("too wide") / "bundle")
    network = load_pipeline(bundle).network
    network.head.bias.data += 3
    save_weights(network, bundle / "models" / "model.pt")
    return bundle


@pytest.fixture(scope="module")
def adapted(too_wide, camera, tmp_path_factory):
    bundle = tmp_path_factory.mktemp("adapted") / "bundle"
    return bundle, monai_uda.adapt(too_wide, camera, bundle, epochs=1)


def test_adapting_without_labels_narrows_a_model_that_draws_too_wide(too_wide, adapted):
    """It shows that the loop and the guard can mend a known fault, and nothing about a gain for the shipped model."""
    (bundle, verdict), clean = adapted, load(REFERENCE / "vessels.png")
    unseen = photograph_with("noise", retina(), seed=99)
    before, after = (dice(monai_uda.analyse(unseen, model).masks["vessels"], clean) for model in (too_wide, bundle))
    assert verdict.accepted
    assert after > before + 0.02


def test_the_bundle_is_complete_and_the_patients_are_only_on_the_page_beside_it(adapted):
    bundle, verdict = adapted
    assert {p.relative_to(SHIPPED) for p in SHIPPED.rglob("*")} == {p.relative_to(bundle) for p in bundle.rglob("*")}
    everything = b"".join(path.read_bytes() for path in bundle.rglob("*") if path.is_file())
    assert not any(text in everything for text in (b"Smith", b"patient", b"base64"))
    (record,) = metadata(bundle)["adaptations"]
    assert (record["accepted"], record["target"]) == (True, [{"set": "unnamed", "images": 7}])
    assert metadata(bundle)["training"] == metadata(SHIPPED)["training"]
    page = verdict.page.read_text(encoding="utf-8")
    assert verdict.page.parent == bundle.parent
    assert all(
        text in page for text in ("Accuracy was not measured", "Vessel width", "Entropy after", "&lt;b&gt;patient")
    )


def test_a_run_that_does_harm_keeps_the_old_weights_and_says_so(camera, tmp_path):
    harmful = {"epochs": 1, "epoch_length": 30, "method#threshold": 0.02, "optimizer#lr": 0.02}
    verdict = monai_uda.adapt("vessels", camera, tmp_path / "bundle", **harmful)
    assert not verdict.accepted
    assert "keeps the old weights" in verdict.summary
    assert weights_file(tmp_path / "bundle") == weights_file(SHIPPED)


def test_one_corrected_mask_teaches_the_annotators_cup_size(tmp_path):
    mask = load(REFERENCE / "disc_cup.png").copy()
    mask[(cv2.dilate(np.uint8(mask == 0), np.ones((13, 13))) > 0) & (mask < 255)] = 0
    save(retina(), tmp_path / "set/images/a.png"), save(mask, tmp_path / "set/labels/a.png")
    verdict = monai_uda.adapt("disc-cup", None, tmp_path / "bundle", labelled=tmp_path / "set", epochs=1)
    assert verdict.accepted
    assert "largest cups" in verdict.page.read_text(encoding="utf-8")
    cup = monai_uda.analyse(tmp_path / "set/images/a.png", tmp_path / "bundle").masks["cup"]
    assert dice(cup, mask == 0) > 0.9


def test_it_runs_from_the_bundle_and_lists_the_files_that_it_skips(camera, tmp_path):
    (shutil.copytree(camera, tmp_path / "camera") / "broken.jpg").touch()
    arguments = [
        "--target_dir",
        tmp_path / "camera",
        "--output_dir",
        tmp_path / "bundle",
        "--epochs",
        1,
        "--epoch_length",
        1,
    ]
    run = bundle_run("adaptation", find_bundle("disc-cup"), "adapt.json", *arguments)
    assert run.returncode == 0, run.stderr
    assert "broken.jpg: corrupt" in run.stderr
    assert metadata(tmp_path / "bundle")["adaptations"][0]["verdict"] in run.stderr


def test_the_guards_images_are_kept_out_and_a_large_folder_is_sampled(camera, disc_set, tmp_path):
    for copy in "abc":
        shutil.copytree(camera, tmp_path / "large" / copy), shutil.copytree(disc_set, tmp_path / copy)
    labelled = [tmp_path / copy for copy in "abc"]
    division = divide_images(load_pipeline(find_bundle("disc-cup")), tmp_path / "large", labelled, most=12)
    groups = [{sample["image"] for sample in group} for group in vars(division).values()]
    assert [len(group) for group in groups] == [8, 4, 6, 3]
    assert len(set().union(*groups)) == 21


@pytest.mark.parametrize(
    ("count", "picture", "message"),
    [
        (0, None, "holds no images"),
        (9, retina(), "holds 9 images"),
        (12, skimage.data.coins(), "not a fundus photograph"),
    ],
)
def test_a_folder_that_will_not_do_is_refused_with_the_reason(tmp_path, count, picture, message):
    for number in range(count):
        save(picture, tmp_path / f"{number}.jpg")
    with pytest.raises(InputError, match=message):
        monai_uda.adapt("vessels", tmp_path, tmp_path / "bundle", **SHORT)
    assert not (tmp_path / "bundle").exists()


@pytest.mark.parametrize("moment", ["training", "writing"])
def test_an_interrupted_run_leaves_no_bundle(disc_set, tmp_path, monkeypatch, moment):
    def interrupt(*_):
        raise KeyboardInterrupt

    at_step(monkeypatch, 2, interrupt) if moment == "training" else monkeypatch.setattr(
        BundleWriter, "_metadata", interrupt
    )
    with pytest.raises(KeyboardInterrupt):
        monai_uda.adapt("disc-cup", None, tmp_path / "bundle", labelled=disc_set, **SHORT)
    assert not any(path.is_dir() for path in tmp_path.iterdir())


def test_labels_that_were_kept_out_outweigh_everything_else():
    limits = config(SHIPPED, "adapt")["guard"]["limits"]
    steadier = dict.fromkeys(("consistency", "stability", "agreement", "anatomy", "extent"), (0.8, 0.9))
    assert judge([Evidence(steadier)], [], False, limits).accepted
    assert not judge([Evidence(steadier)], [Evidence(steadier | {"accuracy": (0.8, 0.79)})], True, limits).accepted
    assert not judge([Evidence(dict.fromkeys(steadier, (0.8, 0.8)))], [], False, limits).accepted


def test_vessel_anatomy_on_drawn_shapes():
    mask = np.zeros((300, 300), np.uint8)
    mask[20:25] = 1
    assert mean_width(mask) == pytest.approx(5, rel=0.03)
    assert mean_width(np.abs(np.subtract(*np.indices((300, 300)))) <= 3) == pytest.approx(7 / 2**0.5, rel=0.03)
    mask[100:110, 100:150] = 1
    assert VesselAnatomy().plausibility(mask[None] > 0) == 0.75


def test_a_collapse_is_told_from_a_healthy_model():
    network = trained(Method()).trained
    assert find_collapse(network, toy_set(), toy_set(labelled=False)) is None
    assert "it marks" in find_collapse(network, toy_set(), toy_set(offset=3, gain=0.3, labelled=False))


def test_train_saves_a_collapsed_model_and_says_so(vessel_set, tmp_path, monkeypatch, caplog):
    at_step(monkeypatch, 1, lambda trainer: trainer.network.head.bias.data.fill_(-50))
    bundle = monai_uda.train("vessels", vessel_set, tmp_path, target=vessel_set, method="transnorm", **SHORT)
    assert metadata(bundle)["training"]["collapsed"]
    assert "looks collapsed" in caplog.text
