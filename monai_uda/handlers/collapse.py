"""Warning of a run that collapsed. List it before `BundleWriter`."""

import logging

from ignite.engine import Events

from monai_uda.engines import Trainer
from monai_uda.guard import find_collapse

logger = logging.getLogger(__name__)


class CollapseWarning:
    """Says so, in the terminal and in the metadata, if training with a target seems to have collapsed."""

    def attach(self, trainer: Trainer) -> None:
        if trainer.target and trainer.state.rank == 0:
            trainer.add_event_handler(Events.COMPLETED, self._check)

    def _check(self, trainer: Trainer) -> None:
        assert trainer.source and trainer.target
        reason = find_collapse(trainer.trained, trainer.source, trainer.target)
        trainer.findings |= {"collapsed": bool(reason)} | ({"collapse_reason": reason} if reason else {})
        if reason:
            logger.warning("warning: the new model looks collapsed: %s. Check its masks before you use it.", reason)
