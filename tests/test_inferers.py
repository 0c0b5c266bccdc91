import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from monai_uda.inferers import FastWindowInferer, PatchAverageInferer
from monai_uda.inferers.windows import BACKGROUND, plan_windows
from monai_uda.shipped import find_bundle
from monai_uda.workflows import load_pipeline
from tests.test_networks import warmed_up


@pytest.mark.parametrize("norm", ["batch", "transfer"])
def test_windows_leave_no_seams(norm):
    network, images = warmed_up(norm=norm), torch.randn(2, 1, 200, 264)
    torch.testing.assert_close(FastWindowInferer(window=64)(images, network), network(images), atol=1e-3, rtol=1e-3)


def test_the_fast_path_equals_plain_pytorch_on_a_whole_photograph(photograph):
    pipeline = load_pipeline(find_bundle("vessels"), "cpu")
    data = pipeline.prepare({"image": photograph})
    images, inside = torch.as_tensor(data["image"])[None], data["valid"][0] > 0
    height, width = inside.shape
    padded = torch.nn.functional.pad(images, (0, -width % 32, 0, -height % 32))
    with torch.no_grad():
        difference = (
            FastWindowInferer(window=256)(images, pipeline.network).sigmoid()
            - pipeline.network(padded)[..., :height, :width].sigmoid()
        )
    assert difference[0, 0, inside].abs().max() < 1e-3


def test_mirrors_are_averaged_while_the_image_is_small():
    network, images = warmed_up(), torch.randn(1, 1, 64, 72)
    expected = (network(images) + network(images.flip(3)).flip(3)) / 2
    inferer = FastWindowInferer(mirrors=4, mirror_pixels=3 * 64 * 72)
    torch.testing.assert_close(inferer(images, network), expected, atol=1e-3, rtol=1e-3)


def test_nothing_is_computed_outside_the_valid_region():
    network, images, seen = warmed_up(), torch.zeros(1, 1, 1001, 1003), []
    images[..., 400:500, 600:700] = 1
    network.register_forward_hook(lambda _, inputs, output: seen.append(inputs[0].numel()))
    logits = FastWindowInferer(accelerated=False, skip_zeros=True)(images, network)
    assert sum(seen) < 220**2
    assert logits.shape == (1, 2, 1001, 1003)
    assert (logits[..., :300, :] == BACKGROUND).all()


def test_the_onnx_graph_follows_the_weights():
    network, images, inferer = warmed_up(), torch.randn(1, 1, 32, 32), FastWindowInferer()
    before = inferer(images, network)
    network.head.bias.data += 1
    torch.testing.assert_close(inferer(images, network), before + 1, atol=1e-4, rtol=1e-4)


@given(st.integers(0, 999), st.integers(1, 200), st.floats(0, 0.01))
def test_every_occupied_pixel_lies_in_exactly_one_centre(seed, side, share):
    occupied, covered = np.random.default_rng(seed).random((160, 200)) < share, np.zeros((160, 200))
    for centre, window, centre_in_window in plan_windows(occupied, side, reach=20, stride=8):
        covered[window][centre_in_window] += 1
        assert covered[centre].all()
        assert all(axis.start % 8 == 0 for axis in window)
    assert (covered[occupied] == 1).all()
    assert covered.max() <= 1


def test_the_papers_protocol_averages_probabilities_at_stride_10():
    patches = []

    def network(batch):
        patches.extend(batch)
        return batch

    images = torch.randn(1, 1, 84, 104)
    torch.testing.assert_close(PatchAverageInferer()(images, network), images, atol=1e-4, rtol=1e-4)
    assert len(patches) == 3 * 5
