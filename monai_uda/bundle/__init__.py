"""Reading, checking, migrating and writing bundles."""

from monai_uda.bundle.config import check_config, read_config, read_configs
from monai_uda.bundle.fingerprint import Fingerprint, take_fingerprint
from monai_uda.bundle.habit import Habit, read_habit, set_habit
from monai_uda.bundle.migration import METADATA, WEIGHTS, migrate_config, with_first_names
from monai_uda.bundle.writing import NewBundle, check_writable, describe_run, drafting

__all__ = [
    "METADATA",
    "WEIGHTS",
    "Fingerprint",
    "Habit",
    "NewBundle",
    "check_config",
    "check_writable",
    "describe_run",
    "drafting",
    "migrate_config",
    "read_config",
    "read_configs",
    "read_habit",
    "set_habit",
    "take_fingerprint",
    "with_first_names",
]
