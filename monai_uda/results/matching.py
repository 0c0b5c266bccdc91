"""Which of a study's records each input is."""

import re
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property

from monai_uda.data import read_image
from monai_uda.data.file_kinds import stem_of
from monai_uda.data.inputs import with_folder
from monai_uda.data.layouts import Sample
from monai_uda.data.threads import ahead
from monai_uda.data.written_paths import Parts, endings_of, parts_of
from monai_uda.errors import InputError
from monai_uda.results.identity import Source, content_of, digest
from monai_uda.results.migration import MIXED_UP
from monai_uda.results.records import Record
from monai_uda.results.study import Study

_SHORT = 8


@dataclass
class Arrival:
    """An input, and what is known of it so far."""

    sample: Sample
    source: Source
    photograph: str = ""
    """As the records of the same photograph have it."""
    record: Record | None = None
    twin: Record | None = None
    """A record of the same photograph."""

    def is_called(self, name: str) -> bool:
        """Whether a row's name is its pseudonym, or is still the end of its path."""
        if self.sample.get("pseudonymised"):
            return name == self.sample["name"]
        return parts_of(name) in self._endings or parts_of(without_number(name)) in self._endings

    @cached_property
    def _endings(self) -> set[Parts]:
        return endings_of(parts_of(f"{self.sample['folder'].resolve().parent}/{with_folder(self.sample)}"))


def without_number(name: str) -> str:
    return re.sub(r" \(\d+\)$", "", name)


def match(study: Study, arrivals: Sequence[Arrival], records: Sequence[Record]) -> None:
    """Set each arrival's `record`, if it is the same photograph and not a second copy of it under another name."""
    if not records:
        return
    _identify(study, arrivals, records)
    free: dict[str, dict[int, Record]] = defaultdict(dict)
    for record in records:
        free[record.photograph or file_name(record.name)][record.number] = record
    for arrival in arrivals:
        arrival.twin = next(iter(free[arrival.photograph].values()), None)

    def pair(is_same: Callable[[Arrival, Record], bool], unread: bool = False) -> None:
        for arrival in (arrival for arrival in arrivals if not arrival.record):
            candidates = free[file_name(arrival.sample["name"]) if unread else arrival.photograph]
            if record := next((record for record in candidates.values() if is_same(arrival, record)), None):
                arrival.record = candidates.pop(record.number)

    pair(lambda a, r: a.source.file_id == r.source.file_id and a.is_called(r.name))
    pair(lambda a, r: a.is_called(r.name) and (study.pseudonymised or agree(a.sample.get("columns", {}), r.columns)))
    pair(lambda a, r: a.source.file_id == r.source.file_id)
    # A folder is also known by the photographs that are still in it. Format 1 kept no folder.
    folders = {(a.source.folder_id, a.record.source.folder_id) for a in arrivals if a.record}
    folders |= {(a.source.folder_id, earlier) for a in arrivals for earlier in (a.source.folder_id, 0)}

    def was_here(arrival: Arrival, record: Record) -> bool:
        return (arrival.source.folder_id, record.source.folder_id) in folders

    pair(lambda a, r: a.is_called(r.name) and was_here(a, r))
    if not study.pseudonymised:
        pair(lambda a, r: was_here(a, r) and agree(a.sample.get("columns", {}), r.columns))
    # A file that could not be read may have been mended.
    pair(lambda a, r: a.is_called(r.name) and (was_here(a, r) or a.source.content == r.source.content), unread=True)


def agree(columns: dict[str, str], earlier: dict[str, str]) -> bool:
    """Whether two rows of a manifest may be about one photograph."""
    return all(earlier[name] in ("", cell) for name, cell in columns.items() if name in earlier)


def _identify(study: Study, arrivals: Sequence[Arrival], records: Sequence[Record]) -> None:
    """Files are decoded only if their bytes are new, and some record's photograph has not turned up yet."""
    by_content = {record.source.content: record.photograph for record in records if record.photograph}
    for arrival, content in zip(arrivals, ahead(content_of, (a.sample for a in arrivals)), strict=True):
        arrival.source, arrival.photograph = arrival.source._replace(content=content), by_content.get(content, "")
    if not {record.photograph for record in records} - {"", *(arrival.photograph for arrival in arrivals)}:
        return
    from_format_1 = defaultdict(list)
    for record in (record for record in records if len(record.photograph) == _SHORT):
        from_format_1[record.photograph].append(record)
        from_format_1[file_name(record.name)].append(record)

    def photograph_of(arrival: Arrival) -> str:
        try:
            pixels = read_image(arrival.sample["image"], arrival.sample.get("frame"))
        except InputError:
            return ""
        # A short digest can agree by chance, and differ where release 0.1.0 rounded colours otherwise.
        found = digest(pixels)
        for record in [*from_format_1[found[:_SHORT]], *from_format_1[file_name(arrival.sample["name"])]]:
            signs = (found[:_SHORT] == record.photograph) + arrival.is_called(record.name)
            if signs == 2 or (signs and record.row["status"] != MIXED_UP and study.files_of(record.stem).shows(pixels)):
                return record.photograph
        return found

    unknown = [arrival for arrival in arrivals if not arrival.photograph]
    for arrival, photograph in zip(unknown, ahead(photograph_of, unknown), strict=True):
        arrival.photograph = photograph


def file_name(name: str) -> str:
    """The last part of a row's name or a written path, as a key that is no photograph's."""
    return "/" + stem_of("".join(parts_of(without_number(name))[-1:]))
