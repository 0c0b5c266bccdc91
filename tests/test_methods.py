"""Each method's defining behaviour, on the trainer itself with a toy task: mark the bright pixels."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from ignite.engine import Events
from monai.transforms import Compose

from monai_uda.data import PatchDataset
from monai_uda.engines import Muon, Trainer
from monai_uda.losses import RegionLoss, entropy_map
from monai_uda.methods import (
    Adversary,
    Combination,
    FineTuning,
    MeanTeacher,
    Method,
    Step,
    TransferNormalisation,
)
from monai_uda.networks import UNet, initialise
from monai_uda.transforms import RandPatchd
from monai_uda.transforms.augment import smooth_noise


def toy_set(offset=0.0, gain=1.0, labelled=True):
    image = smooth_noise(np.random.RandomState(0), (128, 128), 8)[None]
    sample = {"image": gain * image + offset} | ({"label": np.float32(image > 0.5)} if labelled else {})
    return PatchDataset([{"image": "toy"}], lambda _: sample, Compose([RandPatchd(size=32)]))


def toy_trainer(method, steps=40, target=None, **arguments):
    network = initialise(UNet(1, 1, (8, 8), norm=method.norm), seed=0)
    target = target or toy_set(offset=3, gain=0.3, labelled=False)
    arguments = {"warmup_steps": 1, "device": "cpu"} | arguments
    return Trainer(network, Muon(network), RegionLoss(), toy_set(), 1, steps, 4, target, method, **arguments)


def trained(method, steps=40, **arguments):
    trainer = toy_trainer(method, steps, **arguments)
    trainer.run()
    return trainer


def toy_dice(network, **shift):
    sample = {key: torch.tensor(value)[None] for key, value in toy_set(**shift).prepared[0].items()}
    mask, label = network(sample["image"]) > 0, sample["label"] > 0
    return (2 * (mask & label).sum() / (mask.sum() + label.sum())).item()


def toy_step(network, number=1):
    source, target = toy_set().batch(4, np.random.default_rng(0)), toy_set(gain=0.3).batch(4, np.random.default_rng(1))
    return Step(network, Muon(network), UNet.predict, number, source["image"], source["label"], target["image"])


@pytest.mark.parametrize("amp", [False, True])
def test_source_only_learns_the_source_in_either_precision(amp):
    assert toy_dice(trained(Method(), amp=amp).trained) > 0.85


def test_transfer_normalisation_bridges_a_shift_that_defeats_source_only():
    assert toy_dice(trained(Method()).trained, offset=3, gain=0.3) < 0.5
    assert toy_dice(trained(TransferNormalisation(), steps=80).trained, offset=3, gain=0.3) > 0.75


@pytest.mark.parametrize("norm", ["batch", "domain", ("transfer", {"anchor": 1})])
def test_the_supervised_loss_never_reaches_the_target_images(norm):
    step = toy_step(UNet(1, 1, (8, 8), norm=norm))
    images = [step.source_images.requires_grad_(), step.target_images.requires_grad_()]
    source, target = torch.autograd.grad(RegionLoss()(step.source.logits, step.source_labels), images)
    assert source.any()
    assert not target.any()


def test_a_plain_batch_norm_treats_each_domain_as_a_batch_of_its_own():
    step = toy_step(network := UNet(1, 1, (8, 8)))
    torch.testing.assert_close(step.source.logits, network(step.source_images))
    torch.testing.assert_close(step.target.logits, network(step.target_images))


def test_the_learning_rate_decays_polynomially_for_the_discriminator_too():
    trainer, rates = toy_trainer(Adversary("entropy", 0.001), steps=4), []
    trainer.add_event_handler(
        Events.ITERATION_COMPLETED, lambda: rates.append(trainer.optimizers[1].param_groups[0]["lr"])
    )
    trainer.run()
    assert rates == pytest.approx([1e-4 * left**0.9 for left in (1, 0.75, 0.5, 0.25)])


@pytest.mark.parametrize("sees", ["entropy", "decoder", "encoder"])
def test_the_discriminator_learns_the_domains_and_the_segmenter_learns_to_fool_it(sees):
    network, adversary = trained(Method(), amp=False).trained, Adversary(sees, weight=1, learning_rate=3e-3)
    adversary.prepare(network)
    step = toy_step(network)
    for _ in range(150):
        verdict = adversary.after_step(step)[f"discriminator/{sees}"]
    assert verdict < 1  # chance is 2 log 2
    optimizer, history = torch.optim.Adam(network.parameters(), 1e-2), []
    for _ in range(10):
        (loss,) = adversary.losses(toy_step(network)).values()
        optimizer.zero_grad(), loss.backward(), optimizer.step()
        history.append(loss.item())
    assert history[-1] < 0.7 * history[0]


def test_the_entropy_adversary_sees_entropy_maps():
    network, adversary, seen = UNet(1, 1, (8, 8)), Adversary("entropy", 1), []
    adversary.prepare(network)
    adversary.discriminator.register_forward_hook(lambda _, inputs, output: seen.append(inputs[0]))
    adversary.losses(step := toy_step(network))
    torch.testing.assert_close(seen[0], entropy_map(step.target.logits))


def test_the_teacher_is_a_moving_average_and_is_what_gets_saved():
    network, method = UNet(1, 1, (8, 8)), MeanTeacher(decay=0.9)
    method.prepare(network)
    for number in range(1, 12):  # past the first ten updates, which are a plain mean
        before = method.teacher.module.head.bias.clone()
        network.head.bias.data += number == 11
        method.after_step(toy_step(network, number))
    torch.testing.assert_close(method.teacher.module.head.bias, before + 0.1)
    trainer = trained(Combination("both", [MeanTeacher(), Adversary("decoder", 0.01)]), steps=3)
    assert trainer.trained is trainer.method.parts[0].teacher.module
    assert set(trainer.state.output) > {"consistency/encoder", "consistency/decoder", "adversarial/decoder"}


def test_consistency_moves_the_teachers_output_as_it_moved_the_students_input():
    """A network that commutes with the spatial transform has nothing to learn from it."""
    network, method = UNet(1, 1, (8, 8)), MeanTeacher(encoder_weight=1, photometric=0, rotation=90)
    method.prepare(network)
    step = toy_step(network)
    step.predict = lambda _, images: type(network.predict(images))(images, images, images)
    unmoved = step.target_images.clone()
    method.before_forward(step)
    assert ((step.target_images - unmoved) ** 2).mean() > 0.01
    assert method.losses(step)["consistency/encoder"] < 1e-4


def test_fine_tuning_moves_the_weights_and_not_the_statistics():
    network = trained(Method()).trained
    before = deepcopy(network.state_dict())
    trainer = Trainer(network, Muon(network, lr=0.003), RegionLoss(), toy_set(gain=0.5), 1, 5, 4, method=FineTuning())
    trainer.run()
    after = trainer.trained.cpu().state_dict()
    moved = {name for name, tensor in after.items() if not torch.equal(tensor, before[name].cpu())}
    assert moved == {name for name, _ in network.named_parameters()}
