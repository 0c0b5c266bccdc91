import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from monai.networks.nets import BasicUNet

from monai_uda import InputError
from monai_uda.networks import TransNorm, transferability
from monai_uda.networks.transnorm import DISTANCES, PROBABILITIES

# Channel 0 is alike in both domains. Channel 1 has mean 4 and deviation 2, against mean 1 and deviation 1.
MEAN, VARIANCE = torch.tensor([[1.0, 4.0], [1.0, 1.0]]), torch.tensor([[1.0, 4.0], [1.0, 1.0]])


@pytest.mark.parametrize(
    ("distance", "probability", "second_weight"),
    [
        ("standardised-mean", "student-t", 1 / 2),  # d = |4/2 - 1/1|
        ("mean", "student-t", 1 / 4),  # d = 3
        ("wasserstein", "student-t", 1 / 11),  # d = 3² + 1²
        ("mean", "softmax", np.exp(-3)),
        ("mean", "gaussian", np.exp(-9)),
    ],
)
def test_transferability_matches_values_worked_out_by_hand(distance, probability, second_weight):
    expected = 2 * np.array([1, second_weight]) / (1 + second_weight)
    np.testing.assert_allclose(transferability(MEAN, VARIANCE, distance, probability, 0), expected, rtol=1e-5)


@given(st.integers(0, 999), st.sampled_from(DISTANCES), st.sampled_from(PROBABILITIES), st.floats(0.01, 1000))
def test_transferability_averages_one_and_is_symmetric(seed, distance, probability, size):
    generator = torch.Generator().manual_seed(seed)
    mean, variance = size * torch.randn(2, 5, generator=generator), size * torch.rand(2, 5, generator=generator)
    eta = transferability(mean, variance, distance, probability, 1e-5)
    assert eta.mean().item() == pytest.approx(1, abs=1e-5)
    torch.testing.assert_close(eta, transferability(mean.flip(0), variance.flip(0), distance, probability, 1e-5))


def two_domains():
    torch.manual_seed(0)
    return torch.cat([torch.randn(3, 4, 9, 9) + torch.arange(4.0)[:, None, None], 3 * torch.randn(3, 4, 9, 9) - 1])


def test_training_follows_equations_5_to_8():
    x, layer = two_domains(), TransNorm(4, shared_affine=False)
    with torch.no_grad():
        layer.weight.normal_(), layer.bias.normal_()
    halves = x.numpy().reshape(2, 3, 4, 9, 9)
    mean = halves.mean((1, 3, 4), keepdims=True)
    deviation = np.sqrt(halves.var((1, 3, 4), keepdims=True) + 1e-5)
    closeness = 1 / (1 + np.abs(mean[0] / deviation[0] - mean[1] / deviation[1]))
    gamma, beta = (p.detach().numpy().reshape(2, 1, 4, 1, 1) for p in (layer.weight, layer.bias))
    expected = (1 + 4 * closeness / closeness.sum()) * (gamma * (halves - mean) / deviation + beta)
    np.testing.assert_allclose(layer(x).detach(), expected.reshape(x.shape), atol=1e-4)


def test_evaluation_treats_every_image_as_a_target():
    x, layer = two_domains(), TransNorm(4, momentum=1.0)
    in_training = layer(x)[3:]
    torch.testing.assert_close(layer.eval()(x[3:]), in_training, atol=0.03, rtol=0.01)


@pytest.mark.parametrize("shared", [True, False])
def test_a_source_loss_reaches_the_targets_affine_only_if_it_is_shared(shared):
    layer = TransNorm(4, shared_affine=shared)
    layer(two_domains())[:3].relu().sum().backward()
    assert bool(layer.weight.grad[-1].any()) == shared


def test_it_works_inside_monais_own_networks():
    network = BasicUNet(2, features=(4, 4, 4, 4, 4, 4), norm="transfer")
    assert network(torch.rand(2, 1, 32, 32)).isfinite().all()
    assert sum(isinstance(module, TransNorm) for module in network.modules()) == 18


def test_an_unknown_distance_is_refused():
    with pytest.raises(InputError, match="manhattan"):
        TransNorm(4, distance="manhattan")
