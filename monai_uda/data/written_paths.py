"""Which file a path in a manifest means. It may have been written on another machine."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Sequence

from monai_uda.data.file_kinds import stem_of
from monai_uda.data.layouts import Sample

Parts = tuple[str, ...]


def parts_of(path: str) -> Parts:
    """Its folders and file name, in any case and with either slash. An absolute path starts with ""."""
    plain = unicodedata.normalize("NFC", path.strip('"')).casefold().replace("\\", "/")
    root = ("",) if re.match(r"/|[a-z]:", plain) else ()
    return root + tuple(part for part in plain.split("/") if part not in ("", ".", ".."))


def endings_of(parts: Parts) -> set[Parts]:
    """Every end of a path, with and without its suffix."""
    return {(*parts[start:-1], name) for start in range(len(parts)) for name in (parts[-1], stem_of(parts[-1]))}


def match_paths(written: Sequence[str], samples: Sequence[Sample]) -> list[list[int]]:
    """For each written path, the samples that it fits. Folders that both name must be the same.

    Above the input folder, an absolute path may differ. The input folder itself may have another name only if it
    is plainly a copy: every row lies under one folder, and that folder is not the input's neighbour.
    """
    real = [parts_of(sample["image"].absolute().as_posix()) for sample in samples]
    depths = [len(sample["image"].relative_to(sample["folder"]).parts) for sample in samples]
    by_ending = defaultdict(list)
    for index, parts in enumerate(real):
        for ending in endings_of(parts):
            by_ending[ending].append(index)
    paths = [parts_of(path) for path in written]
    absolute = [parts for parts in paths if parts[:1] == ("",)]
    shared = next((n for n, names in enumerate(zip(*absolute, strict=False)) if len(set(names)) > 1), None)
    one_input = len({sample["folder"] for sample in samples}) == 1

    def is_copy(parts: Parts, index: int) -> bool:
        theirs, ours = parts[: -depths[index]], real[index][: -depths[index]]
        neighbours = len(theirs) > 2 and theirs[-2] in ours[-2:-1]
        return one_input and (shared is None or shared >= len(theirs)) and not neighbours

    def fits(parts: Parts) -> list[int]:
        for start in range(len(parts) if parts[:1] == ("",) else 1):
            if found := by_ending.get(parts[start:]):
                length = len(parts) - start
                if start:
                    found = [i for i in found if length > depths[i] or (length == depths[i] and is_copy(parts, i))]
                return [index for index in found if depths[index] == length] or found
        return []

    return [fits(parts) for parts in paths]
