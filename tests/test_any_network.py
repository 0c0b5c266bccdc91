"""Every method on MONAI's own networks, and every pair of methods."""

from itertools import combinations_with_replacement

import monai.bundle
import pytest
import torch
from monai.bundle import ConfigParser
from monai.networks import nets

import monai_uda
from monai_uda import InputError
from monai_uda.data import PatchDataset
from monai_uda.data.configs import method_overlay
from monai_uda.engines import Trainer
from monai_uda.losses import RegionLoss
from monai_uda.methods import AMCD, CFEA, AdaBN, MeanTeacher, Method, SelfTraining, TransferNormalisation
from monai_uda.networks import FeatureAdapter, Prediction, TransNorm, TransNormUNet, UNet, initialise
from monai_uda.shipped import overlay_names
from monai_uda.workflows import load_pipeline
from tests.fundus import TINY
from tests.test_bundles import config, files
from tests.test_methods import toy_dice, toy_set, toy_step, trained

STOCK = {
    "BasicUNet": {"features": [4, 4, 8, 8, 8, 4]},
    "UNet": {"channels": [4, 8, 8], "strides": [2, 2], "num_res_units": 2},
    "SegResNet": {"init_filters": 8, "blocks_down": [1, 1, 1], "blocks_up": [1, 1]},
}
METHODS = overlay_names("methods")


def stock(name, **arguments):
    return getattr(nets, name)(spatial_dims=2, in_channels=1, out_channels=1, **STOCK[name], **arguments)


def method_called(name):
    return ConfigParser(method_overlay(name)).get_parsed_content("method")


def trainer_for(network, method, steps=2, source=None):
    optimizer, target = torch.optim.Adam(network.parameters(), 0.02), toy_set(offset=3, gain=0.3, labelled=False)
    return Trainer(
        network, optimizer, RegionLoss(), source or toy_set(), 1, steps, 4, target, method, device="cpu", amp=False
    )


@pytest.mark.parametrize(
    ("name", "encoded"), [("BasicUNet", (8, 2, 2)), ("UNet", (8, 8, 8)), ("SegResNet", (16, 8, 8))]
)
def test_the_adapter_finds_the_coarsest_features_and_leaves_the_network_as_it_was(name, encoded):
    network, images = stock(name), torch.rand(2, 1, 32, 32)
    adapter = FeatureAdapter(network, images)
    prediction = adapter.predict(images)
    assert (prediction.encoded.shape[1:], adapter.stride, network.training) == (encoded, 32 // encoded[1], True)
    assert prediction.encoded.requires_grad and adapter.head(prediction.decoded).shape == prediction.logits.shape
    torch.testing.assert_close(prediction.logits, network(images))
    assert not any(module._forward_hooks for module in network.modules())


@pytest.mark.parametrize("name", STOCK)
@pytest.mark.parametrize("method", METHODS)
def test_every_method_trains_a_stock_network(name, method):
    network = stock(name, norm=(method := method_called(method)).norm)
    (trainer := trainer_for(network, method)).run()
    assert type(trainer.trained) is type(network)
    assert trainer.trained(torch.rand(1, 1, 32, 32)).isfinite().all()


def test_transfer_normalisation_bridges_a_shift_in_a_stock_network_too():
    scores = []
    for method in (Method(), TransferNormalisation()):
        (trainer := trainer_for(initialise(stock("SegResNet", norm=method.norm), 0), method, 60)).run()
        scores.append(toy_dice(trainer.trained, offset=3, gain=0.3))
    assert scores[1] > scores[0] + 0.2


def test_a_seed_decides_all_of_a_stock_networks_weights():
    torch.testing.assert_close(*(initialise(stock("BasicUNet"), 1).state_dict() for _ in "ab"), atol=0, rtol=0)


@pytest.mark.parametrize(
    ("network", "method", "message"),
    [
        (lambda: stock("BasicUNet"), TransferNormalisation, "needs a network that is built with norm="),
        (lambda: TransNormUNet(shared_affine=False), TransferNormalisation, "built with norm="),
        (TransNormUNet, Method, "shows it no target"),
        (lambda: stock("SegResNet"), AdaBN, "plain batch normalisation"),
        (lambda: torch.nn.Sequential(torch.nn.Conv2d(1, 1, 2, 2), torch.nn.Upsample(32)), AMCD, "last convolution"),
        (lambda: torch.nn.Conv2d(3, 1, 1), CFEA, "cannot take a batch of shape"),
        (lambda: torch.nn.Conv2d(1, 1, 3), CFEA, "at its input's size"),
        (lambda: torch.nn.Conv2d(1, 2, 1), CFEA, r"of shape \(2, H, W\) as the network's output"),
    ],
)
def test_a_method_that_cannot_work_with_a_network_says_so_before_the_first_step(network, method, message, monkeypatch):
    monkeypatch.setattr(Trainer, "_iteration", pytest.fail)
    with pytest.raises(InputError, match=message):
        trainer_for(network(), method()).run()


def test_labels_of_0_and_255_are_refused():
    source = PatchDataset([{"image": torch.rand(1, 32, 32), "label": torch.full((1, 32, 32), 255)}])
    with pytest.raises(InputError, match="values up to 255"):
        trainer_for(UNet(1, 1, (8,)), Method(), source=source).run()


@pytest.mark.parametrize(
    ("name", "method", "model"),
    [
        ("BasicUNet", "transnorm-entropy", "vessels"),
        ("UNet", "cfea", "disc-cup"),
        ("SegResNet", "transnorm-entropy", "artery-vein"),
    ],
)
def test_a_stock_network_in_a_bundle_trains_adapts_segments_and_exports(sets, tmp_path, name, method, model):
    shape = {
        key: config(monai_uda.shipped.find_bundle(model), "train")["network_def"][key]
        for key in ("in_channels", "out_channels")
    }
    definition = {"_target_": name, "spatial_dims": 2} | shape | STOCK[name]
    settings = {"target": sets[model], "method": method, "network_def": definition} | TINY
    bundle = monai_uda.train(model, sets[model], tmp_path / "bundle", **settings)
    monai_uda.adapt(bundle, None, tmp_path / "adapted", labelled=sets[model], **TINY, **{"guard#enforce": False})
    (row,) = monai_uda.segment(sets[model] / "images/patient0.png", tmp_path / "out", tmp_path / "adapted")
    network = load_pipeline(tmp_path / "adapted").network
    assert (row["status"], type(network).__name__) == ("ok", name)
    assert any(isinstance(layer, TransNorm) for layer in network.modules()) == (method != "cfea")
    monai.bundle.verify_net_in_out("network_def", **files(bundle), n=4, device="cpu")
    monai.bundle.ckpt_export("network_def", tmp_path / "model.ts", str(bundle / "models/model.pt"), **files(bundle))


def test_cfea_is_the_overlay_of_that_name():
    target = toy_set(gain=0.5, labelled=False)
    ours, overlays = (
        trained(method, 3, target=target).trained.state_dict() for method in (CFEA(), method_called("cfea"))
    )
    torch.testing.assert_close(ours, overlays, atol=0, rtol=0)


def check_that_labels_lie_on_their_images(method):
    """With a network that marks the bright pixels and no noise, whatever is taught must already be true."""
    for part in method.in_order:
        part.photometric, part.degrade = 0, monai.transforms.Compose()
    step = toy_step(network := UNet(1, 1, (8, 8), norm=method.norm), number=1000)
    step.predict = lambda _, images: Prediction(30 * images, images, images)
    method.prepare(network), method.before_forward(step)
    for part in method.in_order:
        if isinstance(part, SelfTraining):
            assert (part._labels == (step.target_images > 0)).float().mean() > 0.95
        if isinstance(part, MeanTeacher):
            assert part.losses(step)["consistency/encoder"] < 1e-5


@pytest.mark.parametrize(("first", "second"), list(combinations_with_replacement(METHODS, 2)))
def test_a_pair_of_methods_works_in_both_orders_or_is_refused_in_both(first, second):
    pair, norms = (
        [first, second],
        {"transnorm": 1, "transnorm-entropy": 1, "anchored-transnorm": 2, "dsbn": 3, "adabn": 4},
    )
    two_norms = len({norms[name] for name in pair if name in norms}) == 2
    two_teachers = set(pair) <= {"cfea", "mean-teacher"} or set(pair) == {"self-training"}
    for name in {"+".join(pair), "+".join(pair[::-1])}:
        if two_norms or two_teachers:
            with pytest.raises(InputError), monai_uda.errors.unwrapped():
                trained(method_called(name), 1)
            continue
        check_that_labels_lie_on_their_images(method_called(name))
        for part in (method := method_called(name)).in_order:
            part.batches = 2
        trainer = trained(method, 2, amp=False)
        teachers = [part.teacher.module for part in method.in_order if hasattr(part, "teacher")]
        assert trainer.trained in (teachers or [trainer.network])
        if "adabn" in pair:  # the first layer's statistics are the target's, whose mean is 3
            convolution, norm = trainer.trained.encoder[0][:2]
            torch.testing.assert_close(norm.running_mean, 3 * convolution.weight.sum((1, 2, 3)), atol=0.4, rtol=0)
