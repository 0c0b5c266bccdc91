"""One model's whole way from a photograph to a mask."""

from collections.abc import Callable
from dataclasses import dataclass

import torch
from monai.inferers import Inferer

from monai_uda.data import MaskFormat
from monai_uda.errors import unwrapped
from monai_uda.networks import UNet


@dataclass(eq=False)
class Pipeline:
    """A bundle's preprocessing, inferer and postprocessing, as three stages that can run at once on three images.

    The result has the class map under `pred`, `probabilities` for each region, both at the photograph's size, the
    row's `measures` and, if a person should look at it, the reasons in `review`.
    """

    preprocessing: Callable[[dict], dict]
    network: UNet
    inferer: Inferer
    postprocessing: Callable[[dict], dict]
    mask_format: MaskFormat
    weights_hash: str = ""
    fingerprint: str = ""
    """Changes with the weights and the settings."""

    def __call__(self, sample: dict) -> dict:
        return self.conclude(self.infer(self.prepare(sample)))

    def prepare(self, sample: dict) -> dict:
        with unwrapped():
            return self.preprocessing(sample)

    @torch.no_grad()
    def infer(self, data: dict) -> dict:
        images = torch.as_tensor(data["image"]).as_subclass(torch.Tensor)[None]
        return data | {"pred": self.inferer(images.to(next(self.network.parameters()).device), self.network)[0].cpu()}

    def conclude(self, data: dict) -> dict:
        with unwrapped():
            return self.postprocessing(data)
