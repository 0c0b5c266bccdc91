"""The bundles as MONAI's own tools see them."""

import json

import monai.bundle
import numpy as np
import onnxruntime
import pytest
import torch

import monai_uda
from bundle_source.build import files_of
from monai_uda.bundle import read_config
from monai_uda.shipped import MODELS, find_bundle
from tests.fundus import load, python


@pytest.fixture(params=MODELS)
def bundle(request):
    return find_bundle(request.param)


def files(bundle):
    return {"config_file": str(bundle / "configs/inference.json"), "meta_file": str(bundle / "configs/metadata.json")}


def config(bundle, name):
    return json.loads((bundle / "configs" / f"{name}.json").read_bytes())


@pytest.mark.parametrize(("name", "kind"), [("train", "train"), ("inference", "infer")])
def test_check_properties(bundle, name, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    workflow = monai.bundle.ConfigWorkflow(
        str(bundle / "configs" / f"{name}.json"), workflow_type=kind, logging_file=False
    )
    workflow.initialize()
    assert workflow.check_properties() == []
    assert not any(tmp_path.iterdir())


def test_verify_load_and_both_exports_give_the_shipped_network(bundle, tmp_path):
    monai.bundle.verify_net_in_out("network_def", **files(bundle), n=4, device="cpu")
    network = monai.bundle.load(bundle.name, bundle_dir=bundle.parent, workflow_type="inference", device="cpu").eval()
    weights = bundle / "models" / "model.pt"
    torch.testing.assert_close(network.state_dict(), torch.load(weights, weights_only=True))
    images = torch.randn(1, network.in_channels, 128, 128)
    monai.bundle.ckpt_export("network_def", tmp_path / "model.ts", str(weights), **files(bundle))
    torch.testing.assert_close(torch.jit.load(tmp_path / "model.ts")(images), network(images))
    monai.bundle.onnx_export(
        "network_def", tmp_path / "model.onnx", str(weights), **files(bundle), input_shape=images.shape
    )
    session = onnxruntime.InferenceSession(tmp_path / "model.onnx")
    (output,) = session.run(None, {session.get_inputs()[0].name: images.numpy()})
    np.testing.assert_allclose(output, network(images).detach(), atol=1e-3)


def test_the_shipped_recipe_and_inference_describe_the_same_model(bundle):
    recipe = next(f"shipped-{model}" for model in MODELS if find_bundle(model) == bundle)
    train, inference = read_config(bundle, ["train.json"], recipe, {}).get(), config(bundle, "inference")
    del train["bundle_root"]
    differing = {key for key in train.keys() & inference.keys() if train[key] != inference[key]}
    assert differing == {"engine", "network", "norm", "output_dir", "refuse_other_pictures", "run"}


@pytest.mark.parametrize("model", MODELS)
def test_a_bundle_is_what_its_source_builds(model):
    assert [path.name for path, content in files_of(model).items() if path.read_bytes() != content] == []


def test_the_engine_that_a_config_names_is_the_one_that_runs(photograph, tmp_path):
    stand_in = {"_target_": "unittest.mock.Mock", "run": {"_target_": "unittest.mock.Mock", "return_value": ["ran"]}}
    assert monai_uda.segment(photograph, tmp_path, "vessels", engine=stand_in) == ["ran"]


def test_weights_files_stay_small(bundle):
    assert max(path.stat().st_size for path in (bundle / "models").iterdir()) < 5_000_000


def bundle_run(job, bundle, name, *arguments):
    return python(
        "-m",
        "monai.bundle",
        "run",
        job,
        "--config_file",
        bundle / "configs" / name,
        "--bundle_root",
        bundle,
        *arguments,
    )


def test_monais_command_line_gives_our_mask(photograph, segmented, tmp_path):
    run = bundle_run(
        "inference",
        find_bundle("vessels"),
        "inference.json",
        "--dataset_dir",
        photograph.parent,
        "--output_dir",
        tmp_path,
    )
    assert run.returncode == 0, run.stderr
    np.testing.assert_array_equal(load(tmp_path / "vessels/eye.png"), load(segmented[0] / "vessels/eye.png"))


def test_monais_command_line_trains_the_papers_method_and_refuses_a_mistyped_key(vessel_set, tmp_path):
    arguments = ["--dataset_dir", vessel_set, "--target_dir", vessel_set, "--output_dir", tmp_path, "--epoch_length", 2]
    refused = bundle_run("training", find_bundle("vessels"), "train.json", *arguments, "--epoch", 1)
    assert refused.returncode == 2
    assert refused.stderr.splitlines()[-1] == "error: unknown config key 'epoch': did you mean 'epochs'?"
    assert "Traceback" not in refused.stderr
    run = bundle_run("training", find_bundle("vessels"), "train.json", *arguments, "--epochs", 1)
    assert run.returncode == 0, run.stderr
    assert config(tmp_path, "metadata")["training"]["method"] == "transnorm-entropy"
    assert config(tmp_path, "inference")["norm"][0] == "transfer"


def test_the_ids_that_monai_labels_stock_app_reads(bundle):
    inference, train = (monai.bundle.ConfigParser(config(bundle, name)) for name in ("inference", "train"))
    assert all(key in inference for key in ("network_def", "preprocessing", "inferer", "postprocessing"))
    keys = ("network", "train#trainer#max_epochs", "train#dataset#data", "train#handlers", "validate#dataset#data")
    assert all(key in train for key in keys)
    formats = config(bundle, "metadata")["network_data_format"]
    assert (list(formats["inputs"]), list(formats["outputs"])) == (["image"], ["pred"])
