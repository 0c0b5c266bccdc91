"""Giving each input of a command its record, its name in the table and a name for its files."""

import logging
from collections import defaultdict
from collections.abc import Sequence
from contextlib import suppress
from itertools import chain, count

from monai_uda.data import read_image
from monai_uda.data.file_kinds import stem_of
from monai_uda.data.inputs import stems_like, with_folder
from monai_uda.data.layouts import Sample
from monai_uda.data.manifest import NOT_FOUND
from monai_uda.data.written_paths import Parts, endings_of, parts_of
from monai_uda.errors import InputError
from monai_uda.results.identity import Source, source_of
from monai_uda.results.matching import Arrival, agree, file_name, match, without_number
from monai_uda.results.migration import MIXED_UP
from monai_uda.results.records import Record
from monai_uda.results.study import Study

_WAITING = "being renamed "

logger = logging.getLogger(__name__)


class Admission:
    """`arrivals` are the inputs, each with its record. A new one's is not written until its image is done.

    `numbers` are the records of this command's rows, which include the manifest's rows that have no file.
    """

    def __init__(self, study: Study, samples: Sequence[Sample]) -> None:
        self.study, self.arrivals = study, [Arrival(s, source_of(s)) for s in samples if "error" not in s]
        everything = [record.brief() for record in study]
        records = [record for record in everything if record.row["status"] != NOT_FOUND]
        match(study, self.arrivals, records)
        matched = {arrival.record.number for arrival in self.arrivals if arrival.record}
        absent = [record for record in records if record.number not in matched]
        self._check_manifest(absent)

        self._names = {record.name for record in records}
        self._stems = {record.stem.casefold() for record in everything}
        self._next_number = count(max((record.number for record in everything), default=0) + 1)
        self._update_known()
        self.records = [arrival.record or self._add(arrival) for arrival in self.arrivals]
        self.numbers = [record.number for record in self.records]
        missing = _not_among(absent, [sample for sample in samples if "error" in sample])
        self._replace_missing([record for record in everything if record.row["status"] == NOT_FOUND], missing)

    def _check_manifest(self, absent: Sequence[Record]) -> None:
        """March's manifest fits April's `0001.png` too, and would give it another patient's details."""
        described = {record.source.manifest_line: record for record in absent if record.photograph}
        for arrival in (arrival for arrival in self.arrivals if arrival.source.manifest_line and not arrival.twin):
            other = described.get(arrival.source.manifest_line)
            if other and other.source.folder_id != arrival.source.folder_id:
                line = arrival.source.manifest_line.split()[1]
                raise InputError(
                    f"line {line} of the manifest describes another photograph, the study's {other.name}: "
                    "give this batch its own manifest, or name the folders in the column file",
                    arrival.sample["image"],
                )

    def _update_known(self) -> None:
        renamed, copies = [], 0
        for arrival in self.arrivals:
            if not (known := arrival.record):
                continue
            copies += known.source.folder_id not in (0, arrival.source.folder_id)
            source = arrival.source._replace(manifest_line=arrival.source.manifest_line or known.source.manifest_line)
            columns = arrival.sample.get("columns", {} if known.row["status"] == MIXED_UP else known.columns)
            if (source, columns) != (known.source, known.columns):
                record = self.study.records.read(known.number)
                record.source, record.columns = known.source, known.columns = source, columns
                self.study.records.write(record)
            if not arrival.is_called(known.name) or known.stem in ("", f"{_WAITING}{known.number}"):
                renamed.append((arrival, known))
        if copies:
            logger.info(
                "%d of the images were in the study already, moved or as duplicates, and keep their rows", copies
            )
        for _, known in renamed:  # out of the way first, as two may have exchanged names
            if known.stem != (waiting := f"{_WAITING}{known.number}"):
                self.study.move(self.study.records.read(known.number), waiting)
            self._names.discard(known.name)
            self._stems.discard(known.stem.casefold())
        for arrival, known in renamed:
            record = self.study.records.read(known.number)
            record.name, stem = self._free_name(arrival.sample, adopt=not known.photograph)
            self.study.move(record, stem)
            if record.name != known.name:
                logger.info("%s is now called %s", known.name, record.name)
            known.name, known.stem = record.name, stem

    def _add(self, arrival: Arrival) -> Record:
        name, stem = self._free_name(arrival.sample, adopt=True)
        record = Record(next(self._next_number), name, stem, "", arrival.source, arrival.sample.get("columns", {}))
        if arrival.twin and (files := self.study.files_of(arrival.twin.stem)).corrections():
            record.photograph = arrival.photograph
            files.copy_corrections(stem)
            self.study.records.write(record)
        return record

    def _free_name(self, sample: Sample, adopt: bool) -> tuple[str, str]:
        """A name and a stem. Several images may share a pseudonym."""
        name, wanted = sample["name"], sample["stem"]
        if name in self._names and not sample.get("pseudonymised"):
            names = chain([with_folder(sample)], (f"{name} ({number})" for number in count(2)))
            name = next(other for other in names if other not in self._names)
            wanted = stem_of(name) if name == with_folder(sample) else wanted
            logger.info("The study has another %s, so this one is called %s", sample["name"], name)
        unused = (stem for stem in stems_like(wanted) if stem.casefold() not in self._stems)
        stem = next(s for s in unused if not self.study.files_of(s).masks() or (adopt and self._is_of(s, sample)))
        self._names.add(name)
        self._stems.add(stem.casefold())
        return name, stem

    def _is_of(self, stem: str, sample: Sample) -> bool:
        """Whether files that have lost their record were made from this photograph."""
        with suppress(InputError):
            return self.study.files_of(stem).shows(read_image(sample["image"], sample.get("frame")))
        return False

    def _replace_missing(self, earlier: Sequence[Record], missing: Sequence[Sample]) -> None:
        """A row for a missing file stays until the file comes, or its folder gets a manifest that has no such row."""
        listed = {arrival.source.folder_id for arrival in self.arrivals if arrival.source.manifest_line}
        namesakes = defaultdict(list)
        for arrival in [*self.arrivals, *(Arrival(sample, Source()) for sample in missing)] if earlier else []:
            namesakes[file_name(arrival.sample["name"])].append(arrival)
        for record in earlier:
            came = any(
                arrival.sample.get("columns") == record.columns
                or (arrival.source.folder_id == record.source.folder_id != 0 and arrival.is_called(record.name))
                for arrival in namesakes[file_name(record.name)]
            )
            if came or (listed and record.source.folder_id in (0, *listed)):
                self.study.records.delete(record.number)
        for sample in missing:
            source, row = Source(self.arrivals[0].source.folder_id), {"status": NOT_FOUND, "review": ""}
            self.numbers.append(number := next(self._next_number))
            self.study.records.write(Record(number, sample["name"], source=source, columns=sample["columns"], row=row))


def _not_among(records: Sequence[Record], listed: Sequence[Sample]) -> list[Sample]:
    """The manifest's rows that are none of these records. A study's manifest may list the earlier batches too."""
    by_name: dict[Parts, list[Record]] = defaultdict(list)
    by_ending: dict[Parts, list[Record]] = defaultdict(list)
    for record in records if listed else []:
        parts = parts_of(without_number(record.name).removesuffix("#1"))
        for ending in endings_of(parts):
            (by_name if len(ending) == len(parts) else by_ending)[ending].append(record)
    missing, used = [], set()
    for sample in listed:
        parts = parts_of(sample["name"])
        namesakes = chain(*(by_name[parts[start:]] for start in range(len(parts))), by_ending[parts])
        if found := next((r for r in namesakes if r.number not in used and agree(sample["columns"], r.columns)), None):
            used.add(found.number)
        else:
            missing.append(sample)
    return missing
