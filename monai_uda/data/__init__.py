"""Files in and out: the image reader, labels, the mask writer and dataset layouts."""

from monai_uda.data.atomic import copy_file, file_hash, save_picture, write_atomically, write_json
from monai_uda.data.inputs import list_inputs
from monai_uda.data.labels import (
    UNKNOWN,
    read_artery_vein_label,
    read_disc_cup_label,
    read_matching,
    read_valid_region,
    read_vessel_label,
)
from monai_uda.data.layouts import list_labelled, list_unlabelled, list_validation
from monai_uda.data.masks import MaskFormat, is_edited, write_mask
from monai_uda.data.patches import PatchDataset
from monai_uda.data.reader import read_image
from monai_uda.data.table import write_table

__all__ = [
    "UNKNOWN",
    "MaskFormat",
    "PatchDataset",
    "copy_file",
    "file_hash",
    "is_edited",
    "list_inputs",
    "list_labelled",
    "list_unlabelled",
    "list_validation",
    "read_artery_vein_label",
    "read_disc_cup_label",
    "read_image",
    "read_matching",
    "read_valid_region",
    "read_vessel_label",
    "save_picture",
    "write_atomically",
    "write_json",
    "write_mask",
    "write_table",
]
