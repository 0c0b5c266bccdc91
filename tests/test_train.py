import json
import shutil
from pathlib import Path

import pytest
import skimage.data
import torch
from ignite.engine import Events
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

import monai_uda
from monai_uda import InputError, TrainingDiverged
from monai_uda.engines import Trainer
from monai_uda.shipped import MODELS, find_bundle, overlay_names
from tests.fundus import TINY, load, retina, save


def weights(bundle):
    return torch.load(bundle / "models" / "model.pt", weights_only=True)


def metadata(bundle):
    return json.loads((bundle / "configs" / "metadata.json").read_bytes())


@pytest.mark.parametrize("model", MODELS)
@pytest.mark.parametrize("method", overlay_names("methods"))
def test_every_method_trains_every_task_into_a_bundle_that_runs(sets, tmp_path, model, method):
    bundle = monai_uda.train(model, sets[model], tmp_path / "bundle", target=sets[model], method=method, **TINY)
    assert metadata(bundle)["training"]["method"] == method
    pipeline = monai_uda.workflows.load_pipeline(bundle)
    assert pipeline.network.cpu()(torch.rand(1, pipeline.network.in_channels, 64, 64)).isfinite().all()


@pytest.mark.parametrize(("model", "recipe"), [("vessels", "feng2021"), ("disc-cup", "liu2019")])
def test_a_papers_recipe_travels_with_the_bundle(sets, photograph, tmp_path, model, recipe):
    bundle = monai_uda.train(model, sets[model], tmp_path / "bundle", config=recipe, **TINY)
    (row,) = monai_uda.segment(save(retina()[::4, ::4], tmp_path / "small.png"), tmp_path / "out", bundle)
    assert row["status"] == "ok"
    assert row.get("scale", 1) == 1
    assert weights(bundle)["head.weight"].shape[0] <= 2  # an ordinary UNet's head


@pytest.mark.parametrize(
    ("model", "recipe", "method", "trains", "shared"),
    [
        ("vessels", "feng2021", None, "transnorm-entropy", False),
        ("vessels", "feng2021", "transnorm", "transnorm", True),
        ("disc-cup", "liu2019", None, "cfea", None),
    ],
)
def test_a_papers_recipe_trains_that_papers_method_unless_another_is_named(
    sets, tmp_path, model, recipe, method, trains, shared
):
    settings = TINY | {"target": sets[model], "method": method, "network_def#features": [4, 4]}
    bundle = monai_uda.train(model, sets[model], tmp_path / "bundle", config=recipe, **settings)
    assert metadata(bundle)["training"]["method"] == trains
    assert shared is None or len(weights(bundle)["encoder.0.1.weight"]) == (1 if shared else 2)


def test_a_new_bundle_is_complete_and_names_nobody(vessel_set, tmp_path):
    bundle, shipped = (
        monai_uda.train("vessels", vessel_set, tmp_path / "bundle", seed=3, **TINY),
        find_bundle("vessels"),
    )
    assert {p.relative_to(shipped) for p in shipped.rglob("*")} <= {p.relative_to(bundle) for p in bundle.rglob("*")}
    assert not (bundle / "checkpoint.pt").exists()
    assert (
        metadata(bundle)["training"] | {"seed": 3, "source": [{"set": "unnamed", "images": 3}]}
        == metadata(bundle)["training"]
    )
    everything = b"".join(path.read_bytes() for path in bundle.rglob("*") if path.is_file())
    assert not any(text.encode() in everything for text in ("Smith", "patient0", str(tmp_path), str(shipped)))
    assert EventAccumulator(str(bundle / "logs")).Reload().Scalars("loss")[-1].step == 4
    grandchild = monai_uda.train(bundle, vessel_set, tmp_path / "again", seed=3, **TINY)
    torch.testing.assert_close(weights(grandchild), weights(bundle), atol=0, rtol=0)
    other_seed = monai_uda.train("vessels", vessel_set, tmp_path / "other", **TINY)
    assert not torch.equal(weights(other_seed)["head.weight"], weights(bundle)["head.weight"])


@pytest.mark.parametrize("model", ["vessels", "disc-cup", "artery-vein"])
def test_a_target_gets_the_method_that_won_on_validation_images(sets, tmp_path, model):
    bundle = monai_uda.train(model, sets[model], tmp_path / "bundle", target=sets[model], **TINY)
    assert metadata(bundle)["training"]["method"] == "cfea"


def at_step(monkeypatch, number, action):
    run = Trainer.run

    def interfering(trainer):
        trainer.add_event_handler(Events.ITERATION_STARTED(once=number), action)
        run(trainer)

    monkeypatch.setattr(Trainer, "run", interfering)


@pytest.mark.parametrize("method", ["transnorm-entropy", "cfea", "amcd+adaptseg"])
def test_a_killed_run_resumes_to_the_same_weights(vessel_set, tmp_path, monkeypatch, method):
    def kill():
        raise KeyboardInterrupt

    def train(name, **changes):
        return monai_uda.train(
            "vessels", vessel_set, tmp_path / name, target=vessel_set, method=method, **TINY, **changes
        )

    unbroken = train("unbroken")
    with monkeypatch.context() as patch:
        at_step(patch, 4, kill)
        with pytest.raises(KeyboardInterrupt):
            train("killed")
    assert not (tmp_path / "killed" / "models").exists()
    with pytest.raises(InputError, match="other settings"):
        train("killed", seed=1)
    at_step(monkeypatch, 1, kill)  # it must not start again from the beginning
    torch.testing.assert_close(weights(train("killed")), weights(unbroken), atol=0, rtol=0)


def test_a_nan_loss_stops_the_run_and_keeps_the_last_good_checkpoint(vessel_set, tmp_path, monkeypatch):
    at_step(monkeypatch, 4, lambda trainer: trainer.network.head.bias.data.fill_(float("nan")))
    with pytest.raises(TrainingDiverged, match="step 4"):
        monai_uda.train("vessels", vessel_set, tmp_path, **TINY)
    saved = torch.load(tmp_path / "checkpoint.pt", weights_only=True)["trainer"]
    assert saved["epoch"] == 1
    assert all(tensor.isfinite().all() for tensor in saved["network"].values())
    assert not (tmp_path / "models").exists()


def test_a_targets_labels_are_never_opened(vessel_set, tmp_path):
    target = shutil.copytree(vessel_set, tmp_path / "target")
    for label in (target / "labels").iterdir():
        label.write_bytes(b"not a picture")
    bundle = monai_uda.train("vessels", vessel_set, tmp_path / "bundle", target=target, **TINY)
    assert metadata(bundle)["training"]["target"] == [{"set": "unnamed", "images": 3}]


@pytest.mark.parametrize(
    ("damage", "message"),
    [
        (lambda folder: (folder / "labels/patient1.png").unlink(), r"patient1\.png: has no label"),
        (lambda folder: (folder / "images/patient1.png").write_bytes(b"\x89PNG"), r"patient1\.png: corrupt"),
        (lambda folder: save(0 * retina(), folder / "images/patient1.png"), r"patient1\.png: blank"),
        (lambda folder: save(load(p := folder / "labels/patient1.png").T, p), r"patient1\.png: is 640 x 700, but"),
        (shutil.rmtree, "set: no such folder"),
    ],
)
def test_a_bad_set_is_refused_before_anything_is_written(vessel_set, tmp_path, damage, message):
    damage(shutil.copytree(vessel_set, tmp_path / "set"))
    with pytest.raises(InputError, match=message):
        monai_uda.train("vessels", tmp_path / "set", tmp_path / "bundle", **TINY)
    assert not (tmp_path / "bundle").exists()


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epoch": 3}, "unknown config key 'epoch': did you mean 'epochs'"),
        ({"train#trainr": 3}, "unknown config key 'train#trainr'"),
        ({"trian#trainer#seed": 3}, "unknown config key 'trian#trainer#seed'"),
        ({"optimizer#rate": 3}, "cannot be built: Muon.* 'rate'"),
        ({"epochs": 0}, "epochs must be"),
        ({"method": "transnorm"}, "needs unlabelled images"),
        ({"method": "magic"}, "unknown method 'magic'"),
        ({"config": "nothing.json"}, "nothing.json: no such config"),
        ({"device": "mps"}, "MPS is not supported"),
        ({"device": "abacus"}, "device 'abacus'"),
    ],
)
def test_a_bad_setting_is_named(vessel_set, tmp_path, settings, message):
    with pytest.raises(InputError, match=message):
        monai_uda.train("vessels", vessel_set, tmp_path / "bundle", **(TINY | settings))


def test_neither_a_bundle_nor_a_users_file_is_overwritten(vessel_set, tmp_path):
    with pytest.raises(InputError, match="already holds a finished bundle"):
        monai_uda.train("vessels", vessel_set, find_bundle("vessels"), **TINY)
    (tmp_path / "LICENSE").write_text("mine")
    with pytest.raises(InputError, match="LICENSE: would be overwritten"):
        monai_uda.train("vessels", vessel_set, tmp_path, **TINY)


@pytest.mark.parametrize(
    ("model", "network"),
    [
        *((model, None) for model in MODELS),
        ("vessels", {"_target_": "SegResNet", "spatial_dims": 2, "out_channels": 1}),
    ],
)
def test_the_method_in_the_docs_trains(sets, tmp_path, monkeypatch, model, network):
    page = (Path(__file__).parents[1] / "docs" / "adding-a-method.md").read_text(encoding="utf-8")
    (tmp_path / "mine.py").write_text(page.split("```python")[-1].split("```")[0])
    (tmp_path / "mine.json").write_text(page.split("```json")[1].split("```")[0])
    monkeypatch.syspath_prepend(tmp_path)
    settings = {"target": sets[model], "config": tmp_path / "mine.json", "split": "fit", "network_def": network}
    bundle = monai_uda.train(model, sets[model], tmp_path / "bundle", **settings, **TINY)
    assert metadata(bundle)["training"]["method"] == "mean-matching"
    assert {"mean-distance", "validation"} < set(EventAccumulator(str(bundle / "logs")).Reload().Tags()["scalars"])


def test_a_researchers_set_is_trusted_to_be_of_retinas(tmp_path):
    (
        save(skimage.data.coins(), tmp_path / "set/images/a.png"),
        save(skimage.data.coins() > 150, tmp_path / "set/labels/a.png"),
    )
    bundle = monai_uda.train("vessels", tmp_path / "set", tmp_path / "bundle", **TINY)
    assert monai_uda.evaluate(bundle, tmp_path / "set")["images"] == 1
    assert monai_uda.segment(tmp_path / "set", tmp_path / "out", bundle)[0]["status"] == "not a fundus photograph"
