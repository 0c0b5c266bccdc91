"""`adapt` without labels, from end to end."""

import shutil

import numpy as np
import pytest
import skimage.data
from PIL import Image

import monai_uda
from benchmarks.cameras import photograph_with
from monai_uda import InputError
from monai_uda.adaptation.examples import read_example, read_photographs
from monai_uda.bundle import NewBundle
from monai_uda.engines import Trainer
from monai_uda.measures import Findings
from monai_uda.networks import save_weights
from monai_uda.shipped import MODELS, find_bundle
from monai_uda.transforms import FieldOfViewd
from monai_uda.workflows import load_pipeline
from tests.fundus import REFERENCE, dice, load, read_table, retina, save
from tests.test_bundles import bundle_run
from tests.test_train import at_step, metadata

SHORT = {"epochs": 1, "epoch_length": 2, "batch_size": 2}
SHIPPED = find_bundle("vessels")


def weights_file(bundle):
    return (bundle / "models" / "model.pt").read_bytes()


def with_shifted_logits(model, shifts, folder):
    bundle = shutil.copytree(find_bundle(model), folder / "bundle")
    network = load_pipeline(bundle).network
    for biases, shift in zip(network.head.bias.data.view(len(shifts), -1), shifts, strict=True):
        biases += shift
    save_weights(network, bundle / "models" / "model.pt")
    return bundle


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
    return with_shifted_logits("vessels", [3], tmp_path_factory.mktemp("too wide"))


@pytest.fixture(scope="module")
def adapted(too_wide, camera, tmp_path_factory):
    """Its training is made harmful, so it shows the guard too."""
    bundle, harmful = tmp_path_factory.mktemp("adapted") / "my camera", {"optimizer#lr": 0.5}
    return bundle, monai_uda.adapt(too_wide, camera, bundle, epochs=1, epoch_length=15, batch_size=2, **harmful)


def test_adapting_without_labels_narrows_a_model_that_draws_too_wide(too_wide, adapted):
    """It shows that a known fault is mended, and nothing about a gain for the shipped model."""
    (bundle, verdict), clean = adapted, load(REFERENCE / "vessels.png")
    unseen = photograph_with("noise", retina(), seed=99)
    eyes = [monai_uda.analyse(unseen, model) for model in (too_wide, bundle)]
    assert (verdict.look.may_gain, verdict.look.second_opinion, verdict.accepted) == (True, True, True)
    assert dice(eyes[1].masks["vessels"], clean) > dice(eyes[0].masks["vessels"], clean) + 0.02
    assert eyes[0].measures["vessels_weights"] != eyes[1].measures["vessels_weights"]


def test_training_that_does_harm_is_thrown_away(too_wide, adapted):
    bundle, verdict = adapted
    assert not next(check for check in verdict.checks if check.remedy == "fine-tuning").passed
    assert not verdict.fine_tuned
    assert weights_file(bundle) == weights_file(too_wide)


def test_the_bundle_is_complete_and_names_no_patient(adapted):
    bundle, verdict = adapted
    assert {p.relative_to(SHIPPED) for p in SHIPPED.rglob("*")} == {p.relative_to(bundle) for p in bundle.rglob("*")}
    everything = b"".join(path.read_bytes() for path in bundle.rglob("*") if path.is_file())
    assert not any(text in everything for text in (b"Smith", b"patient", b"base64"))
    (record,) = metadata(bundle)["adaptations"]
    assert (record["accepted"], record["target"]) == (True, [{"set": "unnamed", "images": 10}])
    assert metadata(bundle)["training"] == metadata(SHIPPED)["training"]
    assert verdict.page.parent == bundle.parent


@pytest.mark.parametrize("width", [1280, 390])
def test_the_top_of_the_page_says_what_is_in_use_what_changed_and_what_to_do(adapted, page, width):
    _, verdict = adapted
    page.set_viewport_size({"width": width, "height": 800})
    page.goto(verdict.page.as_uri())
    summary, steps = (page.locator(part).inner_text() for part in ("#summary", "#next"))
    assert all(text in summary for text in ("new model is in use", "Accuracy was not measured", "Vessel density (%)"))
    assert "--model 'my camera'" in steps
    assert all(name in steps for name in verdict.look.worth_correcting)
    assert (len(verdict.look.worth_correcting), page.locator("b").count()) == (5, 0)
    assert page.locator("#next").bounding_box()["y"] < 800
    assert page.evaluate("document.documentElement.scrollWidth") <= width
    assert page.evaluate("[...document.images].filter(image => image.naturalWidth).length") == 12


def test_a_model_trained_from_an_adapted_bundle_does_not_inherit_its_habit(adapted, vessel_set, tmp_path):
    mask = load_pipeline(monai_uda.train(adapted[0], vessel_set, tmp_path, **SHORT)).postprocessing
    assert (mask.bias, mask.widen) == (0, 0) != (adapted[1].habit["bias"], adapted[1].habit["widen"])


def test_anatomy_alone_mends_a_model_that_favours_veins(camera, tmp_path):
    lopsided = with_shifted_logits("artery-vein", [-5, 5], tmp_path)
    overlays = {"teacher": None, "epochs": 1, "epoch_length": 2, "batch_size": 2}
    verdict = monai_uda.adapt(lopsided, camera, tmp_path / "new", config=overlays)
    unseen = photograph_with("noise", retina(), seed=99)
    right, *found = (monai_uda.analyse(unseen, m).masks["artery"] for m in ("artery-vein", lopsided, tmp_path / "new"))
    assert (verdict.look.second_opinion, verdict.habit["artery_bias"] > 0) == (False, True)
    assert dice(found[1], right) > dice(found[0], right) + 0.02


def test_one_command_looks_at_all_three_and_trains_none_where_there_is_no_gain(command, camera, tmp_path, monkeypatch):
    monkeypatch.setattr(Trainer, "run", pytest.fail)
    status, printed, _ = command("adapt", "--target", camera, "-o", tmp_path / "mine")
    assert (status, printed.count("keeps the old weights"), printed.count("Worth correcting")) == (0, 3, 3)
    assert all(weights_file(tmp_path / "mine" / name) == weights_file(find_bundle(name)) for name in MODELS)
    assert (tmp_path / "mine-report.html").read_text(encoding="utf-8").count("The old model stays in use") == 3
    assert command("segment", camera / "<b>patient0.png", "-o", tmp_path / "out", "--model", tmp_path / "mine")[0] == 0
    (row,) = read_table(tmp_path / "out" / "results.csv")
    assert all(row[f"{name}_mask"] for name in ("vessels", "disc_cup", "artery_vein"))
    assert "give one of its folders" in command("evaluate", tmp_path / "mine", camera)[2]
    assert "already holds a finished bundle" in command("adapt", "--target", camera, "-o", tmp_path / "mine")[2]


def test_it_runs_from_the_bundle_and_lists_the_files_that_it_skips(camera, tmp_path):
    (shutil.copytree(camera, tmp_path / "camera") / "broken.jpg").touch()
    save(retina()[..., 1], tmp_path / "camera" / "red-free.png")
    arguments = "--target_dir", tmp_path / "camera", "--output_dir", tmp_path / "bundle", "--epochs", 1
    run = bundle_run("adaptation", find_bundle("disc-cup"), "adapt.json", *arguments)
    assert run.returncode == 0, run.stderr
    assert "broken.jpg: corrupt" in run.stderr
    assert "red-free.png: unlike the others, it is a grey picture" in run.stderr
    assert metadata(tmp_path / "bundle")["adaptations"][0]["verdict"] in run.stderr


def test_a_papers_method_can_do_the_training(disc_set, tmp_path):
    monai_uda.adapt("disc-cup", None, tmp_path, labelled=disc_set, method="cfea", **SHORT, **{"guard#enforce": False})
    assert metadata(tmp_path)["adaptations"][0]["method"] == "cfea"
    assert weights_file(tmp_path) != weights_file(find_bundle("disc-cup"))


def test_a_large_folder_is_sampled(camera, tmp_path):
    for copy in "abc":
        shutil.copytree(camera, tmp_path / copy)
    assert len({example.name for example in read_photographs(tmp_path, FieldOfViewd(), 12, 0, [])}) == 12


@pytest.mark.parametrize(("span", "shape"), [(4000, (1350, 1800)), (1000, (1600, 1600))])
def test_a_large_picture_is_reduced_and_a_wide_one_is_cut_around_its_label(span, shape):
    label = np.zeros((1, 3000, 4000), np.int8)
    label[:, 100:200, 3800:3900] = 1
    found = {"valid_region": np.ones_like(label, np.uint8), "findings": Findings(span)}
    sample = {"image": (200 * np.uint8(label)).repeat(3, 0), "label": label, "name": "a"}
    example = read_example(sample, lambda data: data | found, 0)
    assert example.label.shape[1:] == example.data["image"].shape[1:] == shape
    assert example.label.sum() == pytest.approx((100 * example.data["findings"].span / span) ** 2, rel=0.05)
    assert dice(example.label[0], example.data["image"][0] > 100) == 1


_SMALLER = np.asarray(Image.fromarray(retina()).reduce(2))


@pytest.mark.parametrize(
    ("pictures", "message"),
    [
        ([], "holds no images"),
        ([retina()] * 9, "holds 9 images.*add more"),
        ([skimage.data.coins()] * 12, "not a fundus photograph"),
        ([retina(), retina()[..., 1]] * 6, "mixes.*6 are like.*grey picture.*its own folder"),
        ([retina(), _SMALLER] * 6, "mixes cameras.*350 × 320"),
    ],
)
def test_a_folder_that_will_not_do_is_refused_with_the_reason(tmp_path, pictures, message):
    for number, picture in enumerate(pictures):
        save(picture, tmp_path / f"{number}.jpg")
    with pytest.raises(InputError, match=message):
        monai_uda.adapt("vessels", tmp_path, tmp_path / "bundle", **SHORT)
    assert not (tmp_path / "bundle").exists()


@pytest.mark.parametrize(("model", "moment"), [("disc-cup", "training"), ("disc-cup", "writing"), (None, "writing")])
def test_an_interrupted_run_leaves_no_bundle(disc_set, tmp_path, monkeypatch, model, moment):
    def interrupt(*_):
        raise KeyboardInterrupt

    def write_and_interrupt(bundle, folder, *others, write=NewBundle.write):
        write(bundle, folder, *others)
        interrupt()

    at_step(monkeypatch, 2, interrupt) if moment == "training" else None
    monkeypatch.setattr(NewBundle, "write", write_and_interrupt if moment == "writing" else pytest.fail)
    with pytest.raises(KeyboardInterrupt):
        monai_uda.adapt(model, None, tmp_path / "bundle", labelled=disc_set, **SHORT)
    assert not any(tmp_path.iterdir())
