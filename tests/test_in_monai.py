"""Our parts in a MONAI developer's own code."""

import inspect
from importlib import import_module

import numpy as np
import pytest
import torch
from monai.data import MetaTensor
from monai.inferers import SlidingWindowInferer
from monai.networks import nets
from monai.transforms import Compose, NormalizeIntensityd, ScaleIntensityd
from monai.utils import set_determinism

from docs import make_api
from monai_uda import InputError
from monai_uda import transforms as T
from monai_uda.inferers import FastWindowInferer
from monai_uda.methods import EMATeacher
from monai_uda.networks import TransNorm, TransNormUNet, UNet
from tests.fundus import retina

IMAGE = np.ascontiguousarray(retina()[::2, ::2].transpose(2, 0, 1))
FIXED = ["GreenChanneld", "Grayscaled", "NormalizeGrayscaled", "CLAHEd", "LocalContrastd", "Standardised"]
RANDOM = ["RandPatchd", "RandDegraded", "RandColourd", "RandLookalikesd", "RandRedContrastd"]


def run(name, image, key="eye", **arguments):
    set_determinism(3)
    try:
        return Compose([getattr(T, name)(keys=["eye", "twin"], **arguments)])({key: image, "twin": image, "id": 7})
    finally:
        set_determinism(None)


@pytest.mark.parametrize("name", FIXED + RANDOM)
def test_a_transform_takes_keys_and_any_kind_of_image(name):
    image = np.float32(IMAGE / 255)
    expected = run(name, image)
    assert (type(expected["eye"]), expected["id"]) == (np.ndarray, 7)
    np.testing.assert_array_equal(expected["eye"], expected["twin"])
    np.testing.assert_array_equal(image, np.float32(IMAGE / 255))
    tagged = run(name, MetaTensor(image, meta={"patient": "P1"}))["eye"]
    plain = run(name, torch.tensor(image))["eye"]
    assert (type(plain), type(tagged), tagged.meta["patient"]) == (torch.Tensor, MetaTensor, "P1")
    for other in (tagged, plain):
        np.testing.assert_array_equal(other, expected["eye"])
    assert run(name, image, key="other", allow_missing_keys=True)["other"] is image
    with pytest.raises(KeyError, match="`eye`"):
        getattr(T, name)("eye")({"other": image})
    with pytest.raises(InputError, match=r"channels first, not \(320, 350, 3\)"):
        getattr(T, name)("eye")({"eye": image.transpose(1, 2, 0)})


@pytest.mark.parametrize(
    ("name", "factor"),
    [*((name, 255) for name in ("GreenChanneld", "Grayscaled", "RandColourd")), *((name, 1) for name in FIXED[2:])],
)
def test_0_to_1_gives_the_picture_that_0_to_255_gives(name, factor):
    np.testing.assert_allclose(factor * run(name, IMAGE / 255)["eye"], run(name, IMAGE)["eye"], atol=0.01)


def test_clahe_follows_monais_scaling_and_refuses_a_range_that_it_would_flatten():
    equalised = Compose([ScaleIntensityd("image"), T.CLAHEd("image")])({"image": IMAGE})["image"]
    np.testing.assert_array_equal(equalised, T.CLAHE()(IMAGE))
    for wrong in (NormalizeIntensityd("image")({"image": IMAGE})["image"], np.uint16(IMAGE) * 16, IMAGE / 50):
        with pytest.raises(InputError, match="expected"):
            T.CLAHE()(wrong)


def test_the_field_of_view_is_found_in_a_tensor_of_0_to_1():
    found = T.FieldOfViewd("eye")({"eye": MetaTensor(IMAGE / 255)})
    assert type(found["eye"]) is type(found["valid"]) is MetaTensor
    np.testing.assert_array_equal(found["valid"], T.FieldOfView()(IMAGE))


def test_a_patch_keeps_its_classes_whole_and_its_affine_true():
    affine = torch.tensor([[0.5, 0, 0, 10], [0, 2, 0, -4], [0, 0, 1, 0], [0, 0, 0, 1]])
    places = MetaTensor(np.indices((300, 400), np.float32) * [[[0.5]], [[2]]] + [[[10]], [[-4]]], affine=affine)
    classes = np.random.default_rng(0).choice([0, 5], (1, 300, 400))
    cut = T.RandPatchd(["places", "classes"], 32, shift=1, zoom=(0.7, 1.4)).set_random_state(0)
    patch = cut({"places": places, "classes": classes})
    assert (patch["classes"].dtype, set(np.unique(patch["classes"]))) == (np.int64, {0, 5})
    expected = patch["places"].affine @ torch.tensor([5.0, 20, 0, 1], dtype=torch.float64)
    np.testing.assert_allclose(patch["places"][:, 5, 20], expected[:2], atol=0.1)


@pytest.mark.parametrize(
    ("build", "shape"),
    [
        (lambda: nets.BasicUNet(2, 3, 2, features=(4,) * 6), (2, 3, 150, 70)),
        (lambda: nets.UNet(2, 1, 1, (4, 8, 8), (2, 2)), (1, 1, 41, 50)),
        (lambda: nets.SegResNet(3, 8, 1, 2, blocks_down=(1, 1), blocks_up=(1,)), (1, 1, 70, 20, 20)),
        (lambda: torch.nn.Sequential(torch.nn.LayerNorm(64), torch.nn.AvgPool2d(2)), (1, 1, 50, 90)),  # of one size
    ],
)
def test_our_inferer_runs_what_monais_does(build, shape):
    network, images = build().eval(), MetaTensor(torch.rand(shape), meta={"patient": "P1"})
    with torch.no_grad():
        expected = 2 * SlidingWindowInferer(64, mode="gaussian")(images, network)
    found = FastWindowInferer(64)(images, lambda x, gain: {"logits": gain * network(x)}, gain=2)["logits"]
    np.testing.assert_allclose(found, expected, atol=1e-4)
    assert FastWindowInferer(64)(images, network).meta["patient"] == "P1"


def test_our_inferer_takes_zeros_for_a_picture_unless_told_otherwise():
    network, images = UNet(1, 1, (8, 8)).eval(), MetaTensor(torch.zeros(1, 1, 40, 48), meta={"patient": "P1"})
    logits = FastWindowInferer()(images, network)
    torch.testing.assert_close(logits.as_tensor(), network(images.as_tensor()), atol=1e-5, rtol=0)
    assert logits.meta["patient"] == "P1"


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: FastWindowInferer()(torch.rand(1, 64, 64), UNet(1, 1, (8,))), r"shape \(B, C, H, W\)"),
        (lambda: FastWindowInferer()(torch.rand(1, 3, 64, 64), UNet(1, 1, (8,))), r"shape \(B, 1, H, W\)"),
        (lambda: TransNormUNet()(torch.rand(2, 1, 50, 64)), "multiples of 16"),
        (lambda: TransNorm(4)(torch.rand(3, 4, 8, 8)), "B source images and then B target images"),
        (lambda: T.ResizeToScaled(800)({"image": IMAGE}), "put FieldOfViewd or SurveyRetinad before"),
        (lambda: T.CLAHE()("eye.png"), "load the image first"),
        (lambda: T.Grayscale()(IMAGE[:2]), r"shape \(1 or 3 or 4, H, W\)"),
        (lambda: T.CLAHE()(IMAGE, np.ones((1, 9, 9))), "valid region of shape"),
        (lambda: T.LocalContrast()(T.Standardise()(IMAGE)), "brightness from 0 up"),
    ],
)
def test_a_wrong_shape_or_range_names_what_was_expected(call, message):
    with pytest.raises(InputError, match=message):
        call()


def test_a_teacher_averages_any_networks_weights_and_statistics():
    student = torch.nn.BatchNorm2d(1)
    teacher = EMATeacher(student, decay=0.75)
    for value in (8, 4, 3, 1, 12):  # a plain mean for four updates, which is 4, and then a quarter of the way
        student.bias.data.fill_(value), student.running_mean.fill_(-value)
        teacher.update_parameters(student)
    assert (teacher.module.bias.item(), teacher.module.running_mean.item()) == pytest.approx((6, -6))
    output = teacher.train()(torch.zeros(2, 1, 3, 3))
    assert (output.mean().item(), output.requires_grad) == (pytest.approx(12, abs=1e-3), False)


def test_the_api_reference_is_that_of_the_docstrings_and_each_class_has_an_example():
    assert make_api.PAGE.read_text(encoding="utf-8") == make_api.page()
    things = [getattr(import_module(path), name) for path, names in make_api.PUBLIC.items() for name in names.split()]
    assert [thing for thing in things if inspect.isclass(thing) and ">>>" not in thing.__doc__] == []
