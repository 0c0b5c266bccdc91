"""What a run shows while it goes on."""

import sys
from collections import defaultdict
from pathlib import Path
from statistics import fmean
from typing import Any

from ignite.engine import Engine, Events
from tqdm import tqdm

from monai_uda.engines import Segmenter, Trainer
from monai_uda.engines.hardware import rank_and_world_size


class ProgressBar:
    """One bar for the whole run, with the time left. In a log file it is written twice a minute."""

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
    """Each loss, averaged over `every` steps, and the learning rate, in `output_dir/logs`."""

    def __init__(self, output_dir: str | Path, every: int = 20) -> None:
        self.folder, self.every = Path(output_dir) / "logs", every
        self.recent: dict[str, list[float]] = defaultdict(list)

    def attach(self, trainer: Trainer) -> None:
        if trainer.state.rank == 0:
            trainer.add_event_handler(Events.STARTED, self._open)
            trainer.add_event_handler(Events.ITERATION_COMPLETED, self._record)
            trainer.add_event_handler(Events.COMPLETED, lambda: self.writer.close())

    def _open(self, trainer: Trainer) -> None:
        from torch.utils.tensorboard import SummaryWriter  # slow to import, and only training needs it

        self.writer = SummaryWriter(str(self.folder), purge_step=trainer.state.iteration + 1, flush_secs=20)

    def _record(self, trainer: Trainer) -> None:
        step = trainer.state.iteration
        for name, value in (
            trainer.state.output | {"learning_rate": trainer.optimizers[0].param_groups[-1]["lr"]}
        ).items():
            self.recent[name].append(value)
        if step % self.every == 0 or step % trainer.state.epoch_length == 0:
            for name, values in self.recent.items():
                self.writer.add_scalar(name, fmean(values), step)
            self.recent.clear()
