"""A folder of results: each image's files and record, the table and the page."""

from monai_uda.results.image_files import ImageFiles, folder_names
from monai_uda.results.records import Records
from monai_uda.results.stored_eye import StoredEye, checksum
from monai_uda.results.summary import PAGE, TABLE, Summary

__all__ = ["PAGE", "TABLE", "ImageFiles", "Records", "StoredEye", "Summary", "checksum", "folder_names"]
