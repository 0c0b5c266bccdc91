"""Writing a trained network as a complete bundle."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path

from ignite.engine import Events

from monai_uda.bundle import NewBundle, describe_run, drafting, set_habit
from monai_uda.engines import Trainer
from monai_uda.engines.hardware import rank_and_world_size


class BundleWriter:
    """When a run ends, writes the bundle at `bundle_root` anew in `output_dir`, with the trained network.

    Args:
        config: the running config.
        carried: its keys that describe the model. They replace those in each of the new bundle's configs.
    """

    def __init__(
        self, bundle_root: str | Path, output_dir: str | Path, config: dict, carried: Sequence[str] = ()
    ) -> None:
        self.bundle, self.output = NewBundle(bundle_root), Path(output_dir)
        self.carried = {key: value for key, value in config.items() if key in carried}
        self.bundle.check_room(self.output)

    def attach(self, trainer: Trainer) -> None:
        if trainer.state.rank == 0:
            trainer.add_event_handler(Events.COMPLETED, self._write)

    def _write(self, trainer: Trainer) -> None:
        self.bundle.metadata |= self._metadata(trainer)
        with drafting(self.output) as draft:
            self.bundle.write(draft, trainer.trained, partial(self._describe, trainer))

    def _describe(self, trainer: Trainer, config: dict) -> None:
        config |= {key: value for key, value in self.carried.items() if key in config}
        if "inferer" in config:  # in a training config, the norm stays the choice of the next run's method
            set_habit(config, {})  # it was fitted to other weights
            config["norm"] = trainer.method.norm
            if trainer.patch_size and config["inferer"]["_target_"].endswith("FastWindowInferer"):
                config["inferer"]["window"] = trainer.patch_size

    def _metadata(self, trainer: Trainer) -> dict:
        source, target = (dataset.data if dataset else () for dataset in (trainer.source, trainer.target))
        batch_size = trainer.batch_size * rank_and_world_size()[1]
        run = describe_run(trainer.method.name, trainer.seed, trainer.state.iteration, batch_size, source, target)
        formats, network = self.bundle.metadata["network_data_format"], trainer.network
        shape = [f"{network.stride}*n"] * 2
        formats["inputs"]["image"] |= {"num_channels": network.in_channels, "spatial_shape": shape}
        formats["outputs"]["pred"] |= {"num_channels": network.out_channels, "spatial_shape": shape}
        source_note = "See training.source and training.target."
        return {"data_source": source_note, "training": run | trainer.findings, "adaptations": []}
