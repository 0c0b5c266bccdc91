"""Reading, checking and migrating bundles."""

from monai_uda.bundle.config import check_config, read_config, read_configs
from monai_uda.bundle.fingerprint import Fingerprint, take_fingerprint
from monai_uda.bundle.migration import METADATA, WEIGHTS, migrate_config, with_first_names

__all__ = [
    "METADATA",
    "WEIGHTS",
    "Fingerprint",
    "check_config",
    "migrate_config",
    "read_config",
    "read_configs",
    "take_fingerprint",
    "with_first_names",
]
