"""The one trainer. Everything particular to a method is in its `Method` object."""

from collections.abc import Iterator, Sequence
from itertools import count
from typing import Any

import monai.engines
import numpy as np
import torch
from ignite.engine import Events
from monai.handlers import LrScheduleHandler
from monai.inferers import Inferer, SimpleInferer
from torch import Tensor, nn
from torch.optim import Optimizer
from torch.optim.lr_scheduler import LambdaLR

from monai_uda.data import PatchDataset
from monai_uda.engines.batches import Batches
from monai_uda.engines.hardware import choose_device, repeatable
from monai_uda.errors import InputError, TrainingDiverged
from monai_uda.methods import Method, Step, descend
from monai_uda.methods.step import average_over_processes, average_statistics
from monai_uda.networks import AnyNetwork, DomainNorm, FeatureAdapter, Prediction, UNet
from monai_uda.networks.precision import gains_from_bfloat16
from monai_uda.networks.unet import norm_layer


class Trainer(monai.engines.Trainer):
    """Trains any 2-D `network` on labelled `source` patches and, through `method`, on unlabelled `target` patches.

    The network takes (B, C, H, W), and gives a logit for each channel of the labels. The result is `trained`.

    A step's randomness depends only on the seed, the step's number and the process, so a resumed run ends with the
    very weights of an unbroken one. Under `torchrun` each process draws its own batches, and gradients and running
    statistics are averaged.

    >>> from monai_uda.losses import RegionLoss
    >>> from monai_uda.methods import CFEA
    >>> image = np.random.default_rng(0).normal(size=(1, 32, 32))
    >>> source, target = PatchDataset([{"image": image, "label": image > 0}]), PatchDataset([{"image": image / 2}])
    >>> network = UNet(1, 1, features=(8, 8))
    >>> optimizer = torch.optim.Adam(network.parameters())
    >>> trainer = Trainer(network, optimizer, RegionLoss(), source, 1, 5, batch_size=2, target=target, method=CFEA())
    >>> trainer.run()
    >>> type(trainer.trained).__name__
    'UNet'

    Args:
        batch_size: patches from each domain, in each process.
        decay_power, warmup_steps: the learning rate is multiplied by (1 − step / steps) ^ `decay_power`, after a
            linear rise.
        amp: compute in bfloat16. By default, only where the hardware gains from it.
        workers: processes that draw the batches. By default, up to 8 for a GPU. They change no result.
    """

    def __init__(
        self,
        network: nn.Module,
        optimizer: Optimizer,
        loss: nn.Module,
        source: PatchDataset | None,
        max_epochs: int,
        epoch_length: int,
        batch_size: int,
        target: PatchDataset | None = None,
        method: Method | None = None,
        inferer: Inferer | None = None,
        train_handlers: Sequence | None = None,
        seed: int = 0,
        decay_power: float = 0.9,
        warmup_steps: int = 20,
        device: str | torch.device | None = None,
        amp: bool | None = None,
        workers: int | None = None,
    ) -> None:
        for key, value in {"epochs": max_epochs, "epoch_length": epoch_length, "batch_size": batch_size}.items():
            if not isinstance(value, int) or value < 1:
                raise InputError(f"{key} must be a whole number from 1 up, not {value!r}")
        self.method = method or Method()
        if self.method.needs_target and not target:
            raise InputError(f"the method {self.method.name} needs unlabelled images: give --target or target_dir")
        device = choose_device(device)
        _check_normalisation(network, self.method, bool(source))
        network.to(device).to(memory_format=torch.channels_last)  # type: ignore[call-overload]
        self.patch_size: int | None = None
        """Of a network that is not ours, which is best run on windows of the size that it learned from."""
        if not isinstance(network, UNet):
            example = _first_batch(source, target)["image"].to(device)
            network, self.patch_size = FeatureAdapter(network, example), min(example.shape[2:])
        self.network: AnyNetwork = network
        torch.manual_seed(seed)
        self.method.prepare(network)
        self.method.to(device)
        self.optimizers = [optimizer, *self.method.optimizers()]
        self.loss, self.inferer = loss, inferer or SimpleInferer()
        self.source, self.target = source, target if self.method.needs_target else None
        self.batch_size, self.seed, self.decay_power, self.warmup_steps = batch_size, seed, decay_power, warmup_steps
        self.bfloat16 = gains_from_bfloat16(device) if amp is None else amp
        self.workers = workers
        self.trained = _unwrapped(network)
        """The network to save, once the run is over."""
        self.findings: dict[str, Any] = {}
        """What handlers found out about it, for the new bundle's metadata."""
        super().__init__(device, max_epochs, data_loader=count(), epoch_length=epoch_length, decollate=False)
        self.add_event_handler(Events.COMPLETED, self._finish)
        for handler in train_handlers or ():
            handler.attach(self)

    def run(self) -> None:  # type: ignore[override]
        for dataset in filter(None, (self.source, self.target)):
            dataset.prepared  # noqa: B018 - a bad file should stop the run before anything is written
        self._check_labels()
        self._schedule_learning_rates()
        target = self.target if self.method.trains_on_target else None
        numbers = range(self.state.iteration + 1, self.state.max_epochs * self.state.epoch_length + 1)
        batches = Batches(self.source, target, self.batch_size, self.seed, self.state.rank)
        self._batches = batches.draw(numbers, self.state.device, self.workers)
        try:
            with repeatable(self.state.device):
                super().run()
        finally:
            del self._batches  # which ends the workers

    def state_dict(self) -> Any:
        return {
            "epoch": self.state.epoch,
            "network": self.network.state_dict(),
            "method": self.method.state_dict(),
            "optimizers": [optimizer.state_dict() for optimizer in self.optimizers],
        }

    def load_state_dict(self, state_dict: Any) -> None:
        self.state.epoch, self.state.iteration = state_dict["epoch"], state_dict["epoch"] * self.state.epoch_length
        self.network.load_state_dict(state_dict["network"])
        self.method.load_state_dict(state_dict["method"])
        for optimizer, state in zip(self.optimizers, state_dict["optimizers"], strict=True):
            optimizer.load_state_dict(state)

    def _iteration(self, engine: Any, batchdata: Any) -> dict[str, float]:
        step = self._draw_step()
        self.network.train(self.method.learns_statistics)
        self.method.before_forward(step)
        losses = {}
        if self.source:
            losses["supervised"] = self.loss(self.method.as_annotated(step.source.logits, step), step.source_labels)
        losses |= self.method.losses(step)
        total = torch.stack(list(losses.values())).sum()
        descend(total, step.optimizer)
        average_statistics(self.network)
        logged = {"loss": total, **losses, **self.method.after_step(step)}
        values = torch.stack(list(logged.values())).detach()
        average_over_processes([values])
        if not values.isfinite().all():
            raise TrainingDiverged(f"the loss became NaN or infinite at step {step.number}, so training stopped")
        return dict(zip(logged, values.tolist(), strict=True))

    @property
    def _progress(self) -> float:
        return (self.state.iteration - 1) / (self.state.max_epochs * self.state.epoch_length)

    def _schedule_learning_rates(self) -> None:
        steps = self.state.max_epochs * self.state.epoch_length

        def factor(done: int) -> float:
            return min(1, (done + 1) / max(self.warmup_steps, 1)) * max(1 - done / steps, 0) ** self.decay_power

        for optimizer in self.optimizers:
            scheduler: Any = LambdaLR(optimizer, factor, last_epoch=self.state.iteration - 1)
            LrScheduleHandler(scheduler, print_lr=False, epoch_level=False).attach(self)

    def _check_labels(self) -> None:
        if not self.source:
            return
        label = _first_batch(self.source, None).get("label")
        if label is None or label.ndim != 4 or label.shape[1] != self.network.out_channels or label.max() > 1.001:
            found = "none" if label is None else f"shape {tuple(label.shape[1:])} and values up to {label.max():g}"
            raise InputError(
                f"expected labels from 0 to 1, of shape ({self.network.out_channels}, H, W) as the network's output, "
                f"but they have {found}"
            )

    def _draw_step(self) -> Step:
        seed, source, target = next(self._batches)
        torch.manual_seed(seed)
        nothing = (source or target)["image"][:0]
        drawn = source.get("image", nothing), source.get("label", nothing), target.get("image", nothing)
        images, labels, unlabelled = (batch.to(self.state.device, non_blocking=True) for batch in drawn)
        number, optimizer, sets = self.state.iteration, self.optimizers[0], source.get("set")
        return Step(self.network, optimizer, self._predict, number, images, labels, unlabelled, self._progress, sets)

    def _predict(self, network: AnyNetwork, images: Tensor) -> Prediction:
        with torch.autocast(images.device.type, torch.bfloat16, enabled=self.bfloat16):
            prediction = self.inferer(images, network.predict)
        return Prediction(*(output.float() for output in prediction))

    def _finish(self) -> None:
        self.trained = _unwrapped(self.method.finish(self.network, self._target_batches())).eval()

    def _target_batches(self) -> Iterator[Tensor]:
        random = np.random.default_rng(self.seed)
        while self.target:
            yield self.target.batch(self.batch_size, random)["image"].to(self.state.device)


def _first_batch(source: PatchDataset | None, target: PatchDataset | None) -> dict[str, Tensor]:
    if not (dataset := source or target):
        raise InputError("expected a source or a target with at least one sample")
    return dataset.batch(8, np.random.default_rng(0))


def _unwrapped(network: nn.Module) -> nn.Module:
    return network.network if isinstance(network, FeatureAdapter) else network


def _check_normalisation(network: nn.Module, method: Method, has_source: bool) -> None:
    layers = [layer for layer in network.modules() if isinstance(layer, DomainNorm)]
    wanted = norm_layer(method.norm, channels=1)
    if isinstance(wanted, DomainNorm):
        if not layers or any(layer.settings() != wanted.settings() for layer in layers):
            raise InputError(f"the method {method.name} needs a network that is built with norm={method.norm!r}")
    elif layers and has_source and method.learns_statistics and not method.trains_on_target:
        raise InputError(f"the network normalises each domain apart, but the method {method.name} shows it no target")
