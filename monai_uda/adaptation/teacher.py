"""Labels for photographs that have none: from the model's own best effort and anatomy, or from a second opinion."""

from collections.abc import Sequence
from functools import partial

import cv2
import numpy as np
import torch
from torch import Tensor

from monai_uda.adaptation.habit import ARTERY_BIASES, BIASES, lean_with, vessel_dice, vessels_in
from monai_uda.adaptation.model import Model, Reading
from monai_uda.inferers import predict_augmented
from monai_uda.networks import stride_of
from monai_uda.transforms.artery_vein import class_probabilities
from monai_uda.transforms.crop import resize
from monai_uda.transforms.scale import working_span

_OTHER_VIEWS = (((3,), 0.8), ((), 1.15))
_NEIGHBOURHOOD = 0.13
"""In spans."""
_ARTERY_SHARE, _USUAL_SHARES = 0.46, 0.05
"""Of the vessel pixels, and how far from it a camera's mean may lie."""
_USUAL_HABITS = 1.25
"""In logits, either side of the teacher's threshold."""


def at_other_scales(model: Model, reading: Reading) -> Tensor:
    """The mean of its logits for a smaller mirror image and for a larger picture."""
    pipeline = model.pipeline
    network, device = partial(pipeline.inferer, network=pipeline.network), next(pipeline.network.parameters()).device
    images = torch.as_tensor(reading.data["image"]).as_subclass(Tensor)[None].to(device)
    with torch.no_grad():
        views = [predict_augmented(network, images, view, stride_of(pipeline.network))[0] for view in _OTHER_VIEWS]
    return torch.stack(views).logit(1e-6).mean(0).cpu()


def alternate(logits: np.ndarray, vessels: np.ndarray, reach: float, bias: float = 0.0) -> np.ndarray:
    """Shifts (2, H, W) artery and vein logits towards each neighbourhood having its usual share of both.

    Every part of a retina is both fed and drained, where a strange camera makes a model favour one class. A vessel of
    which the model is sure does not change. `bias` is the one that its mask will be made with.
    """

    def nearby(plane: np.ndarray) -> np.ndarray:
        coarse = resize(plane, (len(plane) // 8 + 1, plane.shape[1] // 8 + 1))
        return resize(cv2.GaussianBlur(coarse, (0, 0), reach / 8), plane.shape, cv2.INTER_LINEAR)

    around, shift = nearby(vessels) + 0.01, np.zeros_like(vessels)
    for _ in range(3):
        artery, vein = class_probabilities(logits, bias + shift)
        shift -= 2 * nearby((artery / (artery + vein + 1e-12) - _ARTERY_SHARE) * vessels) / around
    return torch.from_numpy(class_probabilities(logits, shift)).logit(1e-7).numpy()


def balance(model: Model, readings: Sequence[Reading]) -> tuple[Model, float]:
    """A model that finds about the usual share of artery on this camera, and the bias that it took."""
    if not model.pipeline.mask_format.overlap:
        return model, 0.0
    present, inputs = model.habit.get("artery_bias", 0), [(one.data, vessels_in(one.data)) for one in readings]

    def share(step: float) -> float:
        leans = [lean_with(data, vessels, present + step) for data, vessels in inputs]
        return sum(np.count_nonzero(lean > 0) for lean in leans) / max(sum(map(np.count_nonzero, leans)), 1)

    if abs(excess := share(0) - _ARTERY_SHARE) < _USUAL_SHARES:
        return model, 0.0
    steps = [step for step in ARTERY_BIASES if step * excess < 0]
    step = next(
        (step for step in steps if np.sign(excess) * (share(step) - _ARTERY_SHARE) < _USUAL_SHARES / 2), steps[-1]
    )
    return model.with_habit(artery_bias=present + step), step


def teach(model: Model, reading: Reading, rescaled: Tensor | None = None) -> np.ndarray:
    """A model's best effort, as a label. `rescaled` is its `at_other_scales`, if the caller has that already.

    Making a mask puts the cup in its disc, keeps a vessel's class along its length, and lets an artery cross only a
    vein. Before that, arteries and veins are averaged over three scales and made to alternate.
    """
    if not model.pipeline.mask_format.overlap:
        return reading.regions
    data = reading.data
    logits = (data["pred"] + (at_other_scales(model, reading) if rescaled is None else rescaled)) / 2
    reach, bias = _NEIGHBOURHOOD * working_span(data), model.habit.get("artery_bias", 0)
    alternating = alternate(logits.numpy(), vessels_in(data), reach, bias)
    return model.conclude(data | {"pred": torch.from_numpy(alternating)}).regions


def meet_halfway(second: Model, readings: Sequence[Reading], own: Sequence[Reading]) -> tuple[Model, float]:
    """A vessel model that keeps much of the user's model's habit, and the bias at which it would have it all.

    Without labels nobody can tell whether this camera's annotators would draw wide or narrow. So a habit within their
    usual range is kept, and any other goes halfway, which loses little if the user's model was right.
    """
    if second.pipeline.mask_format.name != "vessels":
        return second, 0.0
    make_mask = second.pipeline.postprocessing
    pairs = zip(readings, own, strict=True)
    scores = np.mean([vessel_dice(make_mask, other.data, mine.regions, 0, BIASES) for other, mine in pairs], 0)
    bias = float(BIASES[scores.argmax()])
    return second.with_habit(bias=float(np.sign(bias)) * max(abs(bias) / 2, min(abs(bias), _USUAL_HABITS))), bias


def sureness(readings: Sequence[Reading], bias: float = 0.0) -> float:
    """Σp² / Σp, which is the Dice that a model expects of itself. Of arteries and veins, only the class counts."""
    totals = np.zeros(2)
    for data in (reading.data for reading in readings):
        probabilities = (data["pred"] + bias).sigmoid().numpy()
        if readings[0].answer.mask_format.overlap:
            on_vessels = vessels_in(data) > 0.5
            probabilities = (probabilities / (probabilities.sum(0) + 1e-12))[:, on_vessels]
        totals += np.square(probabilities).sum(), probabilities.sum()
    return float(totals[0] / max(totals[1], 1))
