import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from monai_uda import InputError
from monai_uda.engines.muon import orthogonalise
from monai_uda.networks import DCGANDiscriminator, TransNorm, UNet, fold_normalisation, load_weights, save_weights


def warmed_up(**arguments):
    """A network whose running statistics and affine parameters are far from their defaults."""
    torch.manual_seed(0)
    network = UNet(1, 2, **({"features": (6, 8, 10)} | arguments))
    with torch.no_grad():
        for parameter in network.parameters():
            parameter += 0.1 * torch.randn_like(parameter)
        for _ in range(20):
            network(torch.randn(4, 1, 32, 32) + torch.tensor([0.0, 0, 1, 1])[:, None, None, None])
    return network.eval()


@pytest.mark.parametrize("norm", ["batch", "transfer", ("transfer", {"shared_affine": False})])
def test_folding_removes_the_norms_and_changes_nothing(norm):
    network, images = warmed_up(norm=norm), torch.randn(1, 1, 32, 40)
    folded = fold_normalisation(network)
    assert not any(isinstance(module, torch.nn.BatchNorm2d | TransNorm) for module in folded.modules())
    torch.testing.assert_close(folded(images), network(images), atol=1e-4, rtol=1e-4)


@given(st.integers(1, 3), st.sampled_from([1, 2, 4]), st.integers(1, 2), st.integers(0, 15))
def test_no_pixel_beyond_the_reach_matters(levels, stack, depth, offset):
    torch.manual_seed(0)
    network = UNet(1, 1, [8] * levels, stack=stack, decoder_depth=depth).eval()
    images, centre = torch.randn(1, 1, 16, 320, requires_grad=True), 152 + offset
    network(images)[0, 0, :, centre].sum().backward()
    assert (images.grad[0, 0].abs().sum(0).nonzero() - centre).abs().max() <= network.reach


def test_a_transfer_norm_network_exports_to_torchscript():
    network, images = warmed_up(norm="transfer"), torch.randn(1, 1, 32, 32)
    torch.testing.assert_close(torch.jit.script(network)(images), network(images))


def test_the_discriminator_gives_a_verdict_for_each_patch():
    assert DCGANDiscriminator(1)(torch.rand(2, 1, 64, 64)).shape == (2, 1, 4, 4)
    assert DCGANDiscriminator(9, downsample=False)(torch.rand(2, 9, 4, 4)).shape == (2, 1, 4, 4)


def test_weights_load_strictly(tmp_path):
    network, path = warmed_up(), tmp_path / "model.pt"
    save_weights(network, path)
    torch.testing.assert_close(load_weights(UNet(1, 2, (6, 8, 10)), path).state_dict(), network.state_dict())
    for other in (UNet(1, 2, (6, 8)), UNet(1, 2, (6, 8, 12)), UNet(1, 2, (6, 8, 10), norm="transfer")):
        with pytest.raises(InputError, match=r"model\.pt: the weights do not fit"):
            load_weights(other, path)
    path.write_bytes(path.read_bytes()[:500])
    with pytest.raises(InputError, match=r"model\.pt: corrupt"):
        load_weights(network, path)


@given(st.integers(0, 999), st.integers(2, 12), st.integers(30, 60))
def test_muon_keeps_a_gradients_directions_and_evens_their_sizes(seed, rows, columns):
    gradient = np.random.default_rng(seed).normal(size=(rows, columns))
    left, _, right = np.linalg.svd(gradient, full_matrices=False)
    in_own_basis = left.T @ orthogonalise(torch.tensor(gradient, dtype=torch.float32)).numpy() @ right.T
    assert np.all((np.diag(in_own_basis) > 0.6) & (np.diag(in_own_basis) < 1.25))
    np.testing.assert_allclose(in_own_basis, np.diag(np.diag(in_own_basis)), atol=1e-2)
