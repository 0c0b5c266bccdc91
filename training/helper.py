"""Training a helper network that a bundle's config defines, on the one trainer."""

from collections.abc import Callable, Sequence
from pathlib import Path

from monai.bundle import ConfigParser
from monai.transforms import Compose
from torch import nn

from monai_uda.bundle import Fingerprint
from monai_uda.data import PatchDataset
from monai_uda.data.layouts import Sample
from monai_uda.engines import Muon, Trainer
from monai_uda.handlers import Checkpointer, ProgressBar
from monai_uda.networks import initialise, save_weights
from monai_uda.shipped import find_bundle


def train_helper(
    name: str, samples: Sequence[Sample], prepare: Callable, scene: Callable, loss: nn.Module, epochs: int, output: Path
) -> None:
    """Train the disc bundle's network `name` on scenes made from prepared samples, and save `output/NAME.pt`."""
    config = ConfigParser(ConfigParser.load_config_file(find_bundle("disc-cup") / "configs" / "inference.json"))
    network = initialise(config.get_parsed_content(f"{name}#network"), seed=0)
    scenes = PatchDataset(samples, prepare, Compose([scene]))
    handlers = [ProgressBar(name, "step"), Checkpointer(output / name, Fingerprint(f"{name} {epochs}"))]
    Trainer(network, Muon(network), loss, scenes, epochs, 100, batch_size=12, train_handlers=handlers).run()
    save_weights(network, output / f"{name}.pt")
