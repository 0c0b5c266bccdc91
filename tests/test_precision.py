"""The ONNX graphs against PyTorch, and when lower precision is used."""

import shutil

import numpy as np
import onnx
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from monai.networks.nets import BasicUNet

import monai_uda
from monai_uda.inferers import FastWindowInferer
from monai_uda.networks import UNet, precision
from monai_uda.networks.onnx_graph import FloatGraph, Int8Graph, has_onnx_graph
from monai_uda.networks.precision import gains_from_bfloat16, gains_from_int8, in_low_precision
from monai_uda.networks.runtime import accelerate
from monai_uda.shipped import MODELS, find_bundle
from monai_uda.workflows import load_pipeline
from tests.fundus import TINY, dice
from tests.test_networks import warmed_up

needs_int8 = pytest.mark.skipif(not gains_from_int8(), reason="this CPU does not multiply bytes exactly")
PATCH = 128, 128
SAME = 0.985
"""The Dice of two masks that count as the same."""


@pytest.fixture(scope="module")
def vessels(photograph):
    """The shipped network, and a part of the retina as it sees it."""
    pipeline = load_pipeline(find_bundle("vessels"), "cpu")
    return pipeline.network, torch.as_tensor(pipeline.prepare({"image": photograph})["image"])[None, :, 160:544, 32:416]


@given(
    st.integers(1, 3), st.integers(1, 2), st.sampled_from([1, 2, 4]), st.sampled_from(["batch", "transfer", "domain"])
)
def test_the_float_graph_is_the_network_however_it_is_built(channels, depth, stack, norm):
    torch.manual_seed(0)
    network = UNet(channels, 4 - channels, (5, 7, 9), norm, stack, depth)
    with torch.no_grad():
        for shift in range(4):
            network(torch.randn(4, channels, 32, 32) + shift * torch.arange(4.0).view(4, 1, 1, 1))
        images = torch.randn(2, channels, 32, 48)
        assert has_onnx_graph(network.eval())
        torch.testing.assert_close(accelerate(network)(images), network(images), atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("graph", [FloatGraph(), Int8Graph(8)])
def test_onnx_itself_reads_the_graphs(graph):
    model = onnx.load_from_string(graph.of(warmed_up()))
    assert [onnx.numpy_helper.to_array(constant).shape for constant in model.graph.initializer].count((6, 4, 3, 3)) == 1


def test_a_network_that_the_graph_would_misread_runs_in_pytorch():
    class Inverted(UNet):
        def forward(self, images):
            return -super().forward(images)

    images = torch.randn(1, 1, 32, 32)
    for network in (Inverted(1, 1, (4, 8)).eval(), UNet(1, 1, (4, 8), "instance").eval()):
        torch.testing.assert_close(accelerate(network)(images), network(images), atol=1e-4, rtol=1e-4)


@needs_int8
@pytest.mark.parametrize("model", MODELS)
def test_low_precision_gives_the_same_masks(photograph, model):
    pipeline = load_pipeline(find_bundle(model), "cpu")
    low = pipeline({"image": photograph})
    pipeline.inferer.low_precision = False
    exact = pipeline({"image": photograph})
    assert all(dice(low.masks[region], exact.masks[region]) > SAME for region in pipeline.mask_format.regions)


@needs_int8
def test_int8_is_used_and_follows_the_weights(vessels):
    network, image = load_pipeline(find_bundle("vessels"), "cpu").network, vessels[1]
    inferer = FastWindowInferer(low_precision=True)
    before = inferer(image, network)
    assert len(before.unique()) <= 256 < len(FastWindowInferer()(image, network).unique())
    network.head.bias.data += 1
    assert (inferer(image, network) - before)[before.abs() < 10].mean().item() == pytest.approx(1, abs=0.01)


@needs_int8
def test_a_bundle_that_a_user_trained_runs_in_int8(vessel_set, photograph, tmp_path):
    monai_uda.train("vessels", vessel_set, tmp_path, config="shipped-vessels", **TINY)
    shutil.copy(find_bundle("vessels") / "models/model.pt", tmp_path / "models")
    pipeline = load_pipeline(tmp_path, "cpu")
    assert len(pipeline.infer(pipeline.prepare({"image": photograph}))["pred"].unique()) <= 2 * 256  # two mirrors


@needs_int8
def test_weights_that_int8_would_spoil_stay_in_full_precision(vessels):
    """The same function, but with statistics that understate how large one layer's values get."""
    network, image = load_pipeline(find_bundle("vessels"), "cpu").network, vessels[1]
    norm = network.encoder[0][1]
    norm.weight.data *= ((norm.running_var / 1e4 + norm.eps) / (norm.running_var + norm.eps)).sqrt()
    norm.running_var /= 1e4
    exact = accelerate(network)
    assert dice(exact(image) > 0, accelerate(vessels[0])(image) > 0) > 0.999
    assert dice(exact(image) > 0, accelerate(network, int8_within=8)(image) > 0) < SAME
    assert in_low_precision(network, exact, image, PATCH) is exact


def test_a_cpu_that_clips_its_sums_keeps_full_precision(vessels, monkeypatch):
    monkeypatch.setattr(precision, "gains_from_int8", lambda: False)
    network, image = vessels
    assert torch.equal(FastWindowInferer(low_precision=True)(image, network), FastWindowInferer()(image, network))


def test_an_images_result_does_not_depend_on_its_batch(vessels):
    network, image = vessels
    inferer, neighbour = FastWindowInferer(skip_zeros=True, low_precision=True), 40 * torch.randn_like(image)
    assert torch.equal(inferer(torch.cat([neighbour, image]), network)[1:], inferer(image, network))


@pytest.mark.parametrize("fault", [0.0, np.nan, np.inf])
def test_an_image_with_no_range_stays_in_full_precision(vessels, fault):
    exact = accelerate(vessels[0])
    assert in_low_precision(vessels[0], exact, torch.full((1, 1, 256, 256), fault), PATCH) is exact


@pytest.mark.skipif(not gains_from_bfloat16(torch.device("cpu")), reason="this CPU has no bfloat16")
def test_a_stock_network_runs_in_bfloat16(vessels):
    torch.manual_seed(0)
    network, image = BasicUNet(2, 1, 1, (4, 4, 4, 4, 4, 4), norm="batch").eval(), vessels[1]
    low, exact = (FastWindowInferer(128, low_precision=choice)(image, network) for choice in (True, False))
    assert low.dtype == torch.float32
    assert 0 < (low - exact).abs().max() < 0.1
