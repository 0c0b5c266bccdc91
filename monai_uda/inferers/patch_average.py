"""Feng et al.'s test protocol."""

from collections.abc import Callable
from typing import Any

import torch
from monai.inferers import Inferer, sliding_window_inference
from torch import Tensor


class PatchAverageInferer(Inferer):
    """Feng et al. 2021's protocol: the logit of the mean probability over patches of `size`, `stride` apart.

    >>> PatchAverageInferer()(torch.rand(1, 1, 80, 90), torch.nn.Conv2d(1, 2, 1)).shape
    torch.Size([1, 2, 80, 90])
    """

    def __init__(self, size: int = 64, stride: int = 10, batch_size: int = 32) -> None:
        super().__init__()
        self.size, self.stride, self.batch_size = size, stride, batch_size

    def __call__(self, inputs: Tensor, network: Callable, *args: Any, **kwargs: Any) -> Tensor:
        overlap = 1 - (self.stride + 0.5) / self.size  # MONAI rounds the stride down
        mean = sliding_window_inference(
            inputs, self.size, self.batch_size, lambda x: network(x, *args, **kwargs).sigmoid(), overlap
        )
        assert isinstance(mean, Tensor)
        return torch.logit(mean, eps=1e-7)
