"""What defines each of the methods that Feng et al. compare with, on the toy task of `test_methods`."""

import math
from copy import deepcopy

import pytest
import torch
import torch.nn.functional as F

from monai_uda import InputError
from monai_uda.data.configs import method_overlay
from monai_uda.losses import discriminator_loss, entropy_map
from monai_uda.methods import (
    AMCD,
    DANN,
    DSBN,
    AdaBN,
    AdaptSeg,
    Combination,
    EntropyMinimisation,
    Method,
    TransferNormalisation,
)
from monai_uda.networks import DomainNorm, TransNorm, UNet, fold_normalisation, initialise
from tests.test_methods import toy_dice, toy_set, toy_step, trained


@pytest.fixture
def network():
    return initialise(UNet(1, 1, (8, 8)), seed=0)


@pytest.mark.parametrize(("progress", "ramp"), [(0, 0), (0.1, math.tanh(0.5)), (1, math.tanh(5))])
def test_dann_gives_the_encoder_the_classifiers_gradient_reversed_and_ramped(network, progress, ramp):
    method, step = DANN(weight=0.5), toy_step(network)
    method.prepare(network)
    step.progress, kernel = progress, network.encoder[0][0].weight
    verdicts = method.discriminator(step.source.encoded), method.discriminator(step.target.encoded)
    (classifiers,) = torch.autograd.grad(discriminator_loss(*verdicts), kernel, retain_graph=True)
    (loss,) = method.losses(step).values()
    encoders, heads = torch.autograd.grad(loss, [kernel, network.head.weight], allow_unused=True)
    assert classifiers.norm() > 0
    assert (encoders + 0.5 * ramp * classifiers).norm() < 1e-3 * classifiers.norm()
    assert heads is None


def test_adaptseg_aligns_probabilities_at_two_levels(network):
    method, step, seen = AdaptSeg(), toy_step(network), []
    method.prepare(network)
    for level in method.parts:
        level.discriminator.register_forward_hook(lambda _, inputs, output: seen.append(inputs[0]))
    losses = method.losses(step)
    torch.testing.assert_close(seen[0], step.target.logits.sigmoid())
    assert seen[1].shape == seen[0].shape
    encoder, head = torch.autograd.grad(
        losses["adversarial/side"], [network.encoder[0][0].weight, network.head.weight], allow_unused=True
    )
    assert (encoder.norm() > 0, head) == (True, None)
    assert len(AdaptSeg(side_weight=0).parts) == 1


def test_adaptsegs_side_output_learns_the_source():
    first, last = (trained(AdaptSeg(), steps, target=toy_set(labelled=False)).state.output for steps in (1, 60))
    assert last["supervised/side"] < 0.85 * first["supervised/side"]


def test_adabn_changes_only_the_statistics_and_makes_them_the_targets():
    plain, adapted = trained(Method()).trained, trained(AdaBN()).trained
    torch.testing.assert_close(dict(adapted.named_parameters()), dict(plain.named_parameters()), atol=0, rtol=0)
    assert toy_dice(adapted, offset=3, gain=0.3) > toy_dice(plain, offset=3, gain=0.3) + 0.2
    convolution, norm = adapted.encoder[0][:2]
    batches = [torch.randn(2, 1, 16, 16) + shift for shift in (1, 5)]
    AdaBN().finish(adapted, iter(batches))
    torch.testing.assert_close(norm.running_mean, convolution(F.pixel_unshuffle(torch.cat(batches), 2)).mean((0, 2, 3)))


def discrepancies_after_amcd(network, frozen):
    method = AMCD(weight=20, learning_rate=0 if frozen == "assistants" else 0.01)
    method.prepare(network)
    history = []
    for _ in range(15):
        step = toy_step(network)
        step.optimizer = torch.optim.Adam(network.parameters(), 0 if frozen == "features" else 0.003)
        history.append(method.after_step(step)["discrepancy"].item())
    return history[0], history[-1]


def test_amcds_assistants_widen_the_discrepancy(network):
    first, last = discrepancies_after_amcd(network, frozen="features")
    assert last > 2 * first


def test_amcds_features_narrow_it_and_its_main_head_never_learns_from_the_target(network):
    head = deepcopy(network.head.state_dict())
    first, last = discrepancies_after_amcd(network, frozen="assistants")
    assert last < 0.8 * first
    torch.testing.assert_close(network.head.state_dict(), head, atol=0, rtol=0)


def test_a_domain_norm_is_a_batch_norm_for_each_domain():
    torch.manual_seed(0)
    norm, branches = DomainNorm(3), [torch.nn.BatchNorm2d(3) for _ in range(2)]
    norm.weight.data, norm.bias.data = torch.randn(2, 2, 3)
    for branch, weight, bias in zip(branches, norm.weight.data, norm.bias.data, strict=True):
        branch.weight.data, branch.bias.data = weight, bias
    source, target = torch.randn(4, 3, 5, 5), 3 * torch.randn(4, 3, 5, 5) + 2
    torch.testing.assert_close(norm(torch.cat([source, target])), torch.cat([branches[0](source), branches[1](target)]))
    torch.testing.assert_close(norm.eval()(target), branches[1].eval()(target))


@pytest.mark.parametrize("steps", [80, 110, 150])
def test_dsbn_trains_the_targets_own_scale_and_shift_and_bridges_a_shift(steps):
    shift = {"offset": 1, "gain": 0.3}  # source-only scores under 0.5 here
    network = trained(DSBN(), steps, target=toy_set(**shift, labelled=False), amp=False).trained
    source, target = network.encoder[0][1].bias
    assert target.abs().max() > 0.01 < (source - target).abs().max()
    assert toy_dice(fold_normalisation(network), **shift) > 0.85


def test_dsbns_layer_alone_bridges_a_shift_of_ten_deviations():
    """With pseudo-labels it does not: at this shift their Dice swings from 0.15 to 0.85 with the run's length."""
    assert toy_dice(trained(DSBN(weight=0), steps=80, amp=False).trained, offset=3, gain=0.3) > 0.8


def test_dsbns_pseudo_labels_pull_back_a_target_branch_that_marks_nothing():
    network = trained(method := DSBN(), steps=80).trained.train()
    network.decoder[-1].block[1].bias.data[1] = -20  # its last features are all 0 on the target
    step = toy_step(network)
    step.target_images = step.target_images + 3
    assert step.target.decoded.max() == 0
    assert 0.1 < method._label(step).mean() < 0.5


def test_entropy_minimisation_makes_another_method_surer_of_the_target():
    images = torch.tensor(toy_set(offset=3, gain=0.3).prepared[0]["image"])[None]
    alone, added = (
        entropy_map(trained(Combination("both", [TransferNormalisation(), *extra])).trained(images)).mean()
        for extra in ([], [EntropyMinimisation(weight=0.5)])
    )
    assert added < 0.8 * alone


def test_methods_join_with_a_plus_unless_their_normalisations_clash():
    parts = method_overlay("adabn+entropy-minimisation")["method"]["parts"]
    assert [part["_target_"].split(".")[-1] for part in parts] == ["AdaBN", "EntropyMinimisation"]
    assert trained(Combination("both", [AdaBN(), EntropyMinimisation()]), steps=2).state.output["entropy"] > 0
    with pytest.raises(InputError, match="cannot be combined"):
        Combination("both", [DSBN(), TransferNormalisation()])


@pytest.mark.parametrize(("anchor", "expected"), [(0, 0), (0.75, 3), (1, 4)])
def test_an_anchor_keeps_its_share_of_a_real_difference_between_the_domains(anchor, expected):
    """A target with less vessel has a lower mean. Normalising it by its own statistics invents the missing vessel."""
    norm, source = (
        TransNorm(1, anchor=anchor, momentum=1),
        torch.tensor([-1.0, 1.0]).repeat(5000).view(1, 1, 100, -1),
    )
    assert norm(torch.cat([source, source - 4]))[1].mean().item() == pytest.approx(-2 * expected, abs=1e-2)
    assert norm.eval()(source - 4).mean().item() == pytest.approx(-2 * expected, abs=1e-2)


@pytest.mark.parametrize("anchor", [0.5, 1])
def test_an_anchored_layer_gives_no_gradient_to_a_scale_that_it_would_undo(anchor):
    scale, features = torch.ones((), requires_grad=True), torch.randn(4, 3, 8, 8) + 1
    DomainNorm(3, anchor=anchor)(scale * features)[2:].square().mean().backward()
    assert abs(scale.grad) < 1e-3
