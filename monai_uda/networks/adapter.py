"""What lets the methods work on any 2-D segmentation network."""

import math
from typing import Any

import torch
from torch import Tensor, nn

from monai_uda.errors import InputError
from monai_uda.networks.unet import Prediction, UNet


class FeatureAdapter(nn.Module):
    """Gives a `network` the `predict` of our `UNet`, by hooks. The trainer applies it by itself.

    One pass over `example`, (B, C, H, W), finds the places. `encoded` is the last feature map at the coarsest
    resolution, and `decoded` is what the last convolution takes.

    >>> from monai.networks.nets import SegResNet
    >>> images = torch.rand(2, 1, 64, 64)
    >>> adapter = FeatureAdapter(SegResNet(spatial_dims=2, out_channels=1), images)
    >>> [tuple(output.shape) for output in adapter.predict(images)]
    [(2, 1, 64, 64), (2, 32, 8, 8), (2, 8, 64, 64)]
    """

    stack = 1

    @torch.no_grad()
    def __init__(self, network: nn.Module, example: Tensor) -> None:
        super().__init__()
        self.network, was_training = network, network.training
        leaves = [name for name, module in network.named_modules() if not any(module.children())]
        try:
            logits, calls = self.eval()._run(example, leaves)
        except (RuntimeError, ValueError) as error:
            raise InputError(f"the network cannot take a batch of shape {tuple(example.shape)}: {error}") from None
        finally:
            self.train(was_training)
        if not isinstance(logits, Tensor) or logits.shape[2:] != example.shape[2:]:
            raise InputError(
                "expected a network that gives one tensor of logits, (B, regions, H, W), at its input's size"
            )
        convolutions = [
            call for call in calls if isinstance(network.get_submodule(call[0]), nn.Conv2d | nn.ConvTranspose2d)
        ]
        if not convolutions:
            raise InputError("expected a network with 2-D convolutions, whose features the methods can read")
        self._head = convolutions[-1][0]
        self._encoder, _, encoded = _coarsest(calls)
        self.in_channels, self.out_channels, self.encoded_channels = example.shape[1], logits.shape[1], encoded.shape[1]
        self.stride = 2 ** round(math.log2(example.shape[3] / encoded.shape[3]))
        self.head_gives_logits = convolutions[-1][2].shape == logits.shape

    @property
    def head(self) -> Any:
        return self.network.get_submodule(self._head)

    def forward(self, images: Tensor) -> Tensor:
        return self.network(images)

    def predict(self, images: Tensor) -> Prediction:
        logits, calls = self._run(images, [self._encoder, self._head])
        encoded = _coarsest([call for call in calls if call[0] == self._encoder])[2]
        return Prediction(logits, encoded, next(given for name, given, _ in reversed(calls) if name == self._head))

    def _run(self, images: Tensor, names: list[str]) -> tuple[Any, list[tuple[str, Tensor, Tensor]]]:
        """The output, and each of these modules' calls. No hook stays, so the network can be copied and exported."""
        calls = []

        def hook(name: str) -> Any:
            def note(_: nn.Module, inputs: tuple, output: Any) -> None:
                if inputs and isinstance(output, Tensor) and output.ndim == 4:
                    calls.append((name, inputs[0], output))

            return self.network.get_submodule(name).register_forward_hook(note)

        hooks = [hook(name) for name in dict.fromkeys(names)]
        try:
            return self.network(images), calls
        finally:
            for handle in hooks:
                handle.remove()


AnyNetwork = UNet | FeatureAdapter
"""What a method is given."""


def _coarsest(calls: list[tuple[str, Tensor, Tensor]]) -> tuple[str, Tensor, Tensor]:
    """A global pool, as in a squeeze-and-excitation block, is no feature map."""
    return min(reversed(calls), key=lambda call: (call[2].shape[3] == 1, call[2].shape[3]))
