"""A study: a folder of results that grows, with each image's files and record, the table and the page."""

from monai_uda.results.admission import Admission
from monai_uda.results.corrections import list_corrections
from monai_uda.results.decisions import take_decisions
from monai_uda.results.image_files import folder_names
from monai_uda.results.records import Record
from monai_uda.results.rows import Rows
from monai_uda.results.saving import Run
from monai_uda.results.study import Study
from monai_uda.results.summary import summarise

__all__ = [
    "Admission",
    "Record",
    "Rows",
    "Run",
    "Study",
    "folder_names",
    "list_corrections",
    "summarise",
    "take_decisions",
]
