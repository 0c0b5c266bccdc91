"""A folder of results that grows with each command."""

import logging
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict
from itertools import count
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

from monai_uda.data import MaskFormat, file_hash, write_atomically, write_json
from monai_uda.data.layouts import MARKER, STUDY_FILE, Sample
from monai_uda.data.table import readable
from monai_uda.data.versions import read_json, stored_version
from monai_uda.errors import InputError
from monai_uda.results.image_files import ImageFiles, picture_folders
from monai_uda.results.migration import FORMAT_VERSION, OLD_RECORDS, upgrade
from monai_uda.results.records import Record, Records

TABLE, PAGE = "results.csv", "report.html"

logger = logging.getLogger(__name__)


class Study:
    """Its records, and what holds for all of them. Change it only inside `locked`."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.records = folder, Records(folder / STUDY_FILE.parent)
        stored = read_json(folder / STUDY_FILE) if (folder / STUDY_FILE).exists() else {}
        stored_version(stored, FORMAT_VERSION, folder)
        self.formats = {content["name"]: MaskFormat(**content) for content in stored.get("formats", [])}
        self.folders: list[str] = stored.get("folders", [])
        self.pseudonymised: bool | None = stored.get("pseudonymised")
        self.hashes: dict[str, list[str]] = stored.get("hashes", {})
        """Of the tables and texts that we wrote. One with another hash has been edited."""
        self.id: str = stored.get("id") or f"study-{uuid4().hex[:12]}"
        """Tells its decisions from another study's. A copy of the folder is the same study."""

    @staticmethod
    def exists(folder: Path) -> bool:
        return (folder / STUDY_FILE).exists() or (folder / OLD_RECORDS).is_dir()

    @classmethod
    @contextmanager
    def locked(cls, folder: Path, create: bool = False) -> Iterator["Study"]:
        """The study, in today's format, once no other command is at work on it."""
        if not cls.exists(folder):
            if (folder / TABLE).exists() and (folder / "report" / "photograph").exists():
                lost = f"{STUDY_FILE.parent}, or the hidden {OLD_RECORDS} of release 0.1.0"
                raise InputError(f"has lost its records ({lost}): copy that folder too, or start another", folder)
            if not create:
                raise InputError("is not a study: give the folder that segment wrote", folder)
        lock = FileLock(folder / STUDY_FILE.with_name("lock"))
        try:
            lock.acquire(blocking=False)
        except Timeout:
            logger.warning("Waiting for another command to finish with %s", folder)
            lock.acquire()
        except OSError as error:
            raise InputError(f"cannot be written to ({error.strerror})", folder) from error
        try:
            upgrade(folder)
            yield cls(folder)
        finally:
            lock.release()

    def save(self) -> None:
        content = {"format_version": FORMAT_VERSION, "formats": [*map(asdict, self.formats.values())]}
        content |= {name: getattr(self, name) for name in ("folders", "pseudonymised", "hashes", "id")}
        write_json(self.folder / STUDY_FILE, content)

    def was_edited(self, name: str) -> bool:
        return (self.folder / name).exists() and file_hash(self.folder / name) not in self.hashes.get(name, ())

    @contextmanager
    def rewriting(self, name: str) -> Iterator[Path]:
        """Yields where to write a file of ours. If somebody has typed into it, theirs is kept under another name."""
        path = self.folder / name
        with write_atomically(path) as partial:
            yield partial
            if self.was_edited(name):
                others = (path.with_stem(f"{path.stem}-edited-{number}") for number in count(1))
                kept = path.rename(next(other for other in others if not other.exists()))
                logger.warning("%s had been edited, so it is kept as %s", name, kept.name)
            self.hashes[name] = [file_hash(path), file_hash(partial)]  # a kill may leave either
            self.save()

    def check_room(self, folders: Sequence[str], samples: Sequence[Sample]) -> None:
        """Refuse to write where somebody's files could be overwritten."""
        strangers = [self.folder / TABLE, self.folder / PAGE] if not self.exists(self.folder) else []
        unclaimed = (self.folder / name for name in folders if name not in self.folders)
        strangers += [folder for folder in unclaimed if any(folder.glob("*")) and not (folder / MARKER).exists()]
        if taken := next(filter(Path.exists, strangers), None):
            raise InputError("is not from an earlier run, and could be overwritten: choose another folder", taken)
        ours = {(self.folder / name).resolve() for name in (*folders, *self.folders)}
        if inside := next((s for s in samples if not ours.isdisjoint(s["image"].resolve().parents)), None):
            raise InputError("is among the results, and could be overwritten: choose another folder", inside["image"])

    def claim(self, formats: Sequence[MaskFormat], folders: Sequence[str], pseudonymised: bool) -> None:
        """Take on these masks and folders, unless pseudonyms and real names would meet."""
        if self.pseudonymised and not pseudonymised:
            raise InputError("is pseudonymised: give a --manifest with a pseudonym for every image", self.folder)
        if self.pseudonymised is False and pseudonymised:
            raise InputError("holds results under the files' real names: use a new folder for pseudonyms", self.folder)
        self.formats |= {mask_format.name: mask_format for mask_format in formats}
        self.folders, self.pseudonymised = list(dict.fromkeys([*self.folders, *folders])), pseudonymised
        self.save()

    def files_of(self, stem: str) -> ImageFiles:
        return ImageFiles(self.folder, stem, picture_folders([*self.formats.values()], self.folders))

    def formats_of(self, record: Record) -> list[MaskFormat]:
        return [mask_format for name, mask_format in self.formats.items() if name in record.runs]

    def __iter__(self) -> Iterator[Record]:
        """The records, with any move finished that a kill cut short."""
        return (self._finish_move(record) if record.former_stem else record for record in self.records)

    def move(self, record: Record, stem: str) -> None:
        """Give a record's files another name. The record says so first, so that they can always be found."""
        record.rename_files(self.files_of(record.stem).renamed(stem))
        record.former_stem, record.stem = record.stem, stem
        self.records.write(record)
        self._finish_move(record)

    def remove(self, names: Sequence[str], corrected_too: bool) -> int:
        """Delete the rows that have one of these in `image` or `overlay`, and their files. Returns how many."""
        chosen, unknown = [], set(names)
        for record in self:
            if called := {record.name, readable(record.name), record.row.get("overlay")} & {*names}:
                chosen.append(record.brief())
                unknown -= called
        if unknown:
            raise InputError(f"has no image {min(unknown)!r}: give its name as in the column image", self.folder)
        for record in [] if corrected_too else chosen:
            if corrections := self.files_of(record.stem).corrections():
                advice = "is corrected: add --corrected-too to delete it with its image"
                raise InputError(advice, self.folder / corrections[0])
        for record in chosen:
            self.files_of(record.stem).delete()
            self.records.delete(record.number)
        return len(chosen)

    def _finish_move(self, record: Record) -> Record:
        self.files_of(record.former_stem).move(record.stem)
        record.former_stem = ""
        self.records.write(record)
        return record
