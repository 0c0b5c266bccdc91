"""What a run shows while it goes on."""

import sys
from pathlib import Path
from typing import Any

from ignite.engine import Engine, Events
from monai.handlers import TensorBoardStatsHandler
from tqdm import tqdm

from monai_uda.engines import Segmenter, Trainer
from monai_uda.engines.hardware import rank_and_world_size


class ProgressBar:
    """One bar for the whole run, with the time left, where Ignite's has one for each epoch. A log gets two a minute."""

    def __init__(self, description: str, unit: str) -> None:
        self.description, self.unit = description, unit

    def attach(self, engine: Engine) -> None:
        if rank_and_world_size()[0] == 0:
            engine.add_event_handler(Events.STARTED, self._open)
            engine.add_event_handler(Events.ITERATION_COMPLETED, self._advance)
            engine.add_event_handler(Events.COMPLETED, lambda: self.bar.close())

    def _open(self, engine: Any) -> None:
        total = engine.state.max_epochs * engine.state.epoch_length
        interval = 0.2 if sys.stderr.isatty() else 30
        self.bar = tqdm(
            desc=self.description, total=total, initial=engine.state.iteration, unit=self.unit, mininterval=interval
        )
        if isinstance(engine, Segmenter):
            engine.held.callback(self.bar.close)  # so that an error gets a line of its own

    def _advance(self, engine: Engine) -> None:
        if isinstance(engine.state.output, dict):
            self.bar.set_postfix(loss=f"{engine.state.output['loss']:.3f}", refresh=False)
        self.bar.update()


class TensorBoardLog:
    """Attaches MONAI's `TensorBoardStatsHandler` once a run has started, so that a refused one writes nothing.

    It logs each loss and the learning rate to `output_dir/logs`, `every` so many steps and at each epoch's end.
    """

    def __init__(self, output_dir: str | Path, every: int = 20) -> None:
        self.folder, self.every = Path(output_dir) / "logs", every

    def attach(self, trainer: Trainer) -> None:
        if trainer.state.rank == 0:
            trainer.add_event_handler(Events.STARTED, self._open)

    def _open(self, trainer: Trainer) -> None:
        from torch.utils.tensorboard import SummaryWriter  # slow to import, and only training needs it

        stats = TensorBoardStatsHandler(
            SummaryWriter(str(self.folder), purge_step=trainer.state.iteration + 1, flush_secs=20),
            iteration_log=lambda _, step: step % self.every == 0 or step % trainer.state.epoch_length == 0,
            epoch_log=False,
            output_transform=lambda losses: losses | {"learning_rate": trainer.optimizers[0].param_groups[-1]["lr"]},
        )
        stats.attach(trainer)
        trainer.add_event_handler(Events.COMPLETED, stats.close)
