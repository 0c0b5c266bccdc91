"""The optional manifest: a pseudonym for each file, and columns of the user's own to carry into the results."""

import csv
import io
import re
import unicodedata
from collections import Counter, defaultdict
from pathlib import Path, PurePosixPath

from charset_normalizer import from_bytes

from monai_uda.data.layouts import Sample
from monai_uda.data.file_kinds import stem_of
from monai_uda.errors import InputError

_FILE_COLUMNS = ("file", "image", "filename", "path")
_NOT_FOUND = "in the manifest, but not among the images"
_UNFIT_FOR_A_FILE_NAME = re.compile(r'[<>:"/\\|?*\x00-\x1f]|^\.|[. ]$|^(?=(con|prn|aux|nul|com\d|lpt\d)(\.|$))', re.I)


def apply_manifest(samples: list[Sample], path: Path) -> list[Sample]:
    """The samples with their `columns` and, if the manifest has pseudonyms, with those as their names.

    A row names its file by as much of the end of its path as tells it apart, with or without the suffix. A row that
    matches no file becomes a sample that fails, so that it does not vanish.
    """
    file_column, rows = _read(path)
    by_ending = defaultdict(list)
    for index, sample in enumerate(samples):
        for ending in _endings(sample["image"].absolute().as_posix()):
            by_ending[ending].append(index)
    named: dict[int, Sample] = {}
    missing = []
    for line, row in rows:
        written = row.pop(file_column)
        matches = _match(written, by_ending, samples)
        if len(matches) > 1 or (matches and matches[0] in named):
            problem = "fits several files: give more of its path" if len(matches) > 1 else "is listed twice"
            raise InputError(f"line {line}: {written!r} {problem}", path)
        sample = (
            samples[matches[0]] if matches else {"image": path, "name": written, "stem": "missing", "error": _NOT_FOUND}
        )
        if (pseudonym := row.pop("pseudonym", None)) == "":
            raise InputError(f"line {line} has no pseudonym", path)
        if pseudonym:
            sample = sample | {"name": pseudonym, "stem": _file_name(pseudonym), "pseudonymised": True}
        sample = sample | {"columns": row}
        if matches:
            named[matches[0]] = sample
        else:
            missing.append(sample)
    unlisted = [sample for index, sample in enumerate(samples) if index not in named]
    if not named:
        raise InputError(f"none of the names under {file_column!r} is among the images", path)
    if pseudonym and unlisted:
        raise InputError(f"gives no pseudonym to {len(unlisted)} of the images, first {unlisted[0]['name']}", path)
    # In the manifest's order: the order of the real names would say something about them.
    return [*named.values(), *missing, *unlisted]


def _file_name(name: str) -> str:
    """Fit for a file name on any system, and never a path out of the results."""
    return _UNFIT_FOR_A_FILE_NAME.sub("_", name)


def _read(path: Path) -> tuple[str, list[tuple[int, dict[str, str]]]]:
    """The name of the column of files, and each row with its line's number."""
    if not path.is_file():
        raise InputError("no such manifest", path)
    text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None or "\0" in str(text):
        raise InputError('is not a CSV file that can be read: save it as "CSV UTF-8"', path)
    for delimiter in ",;\t|":
        reader = csv.reader(io.StringIO(str(text), newline=""), delimiter=delimiter, skipinitialspace=delimiter != "\t")
        try:
            lines = [(reader.line_num, [cell.strip() for cell in cells]) for cells in reader if "".join(cells).strip()]
        except csv.Error as error:
            raise InputError(f"line {reader.line_num}: {error}", path) from error
        for index, (_, cells) in enumerate(lines):  # a title may stand above the header
            header = [_standard(cell) for cell in cells]
            if file_column := next((name for name in _FILE_COLUMNS if name in header), None):
                return file_column, _rows(header, lines[index + 1 :], file_column, path)
    raise InputError("has no header with a column named file", path)


def _standard(heading: str) -> str:
    plain = re.sub(r"[\s_-]", "", heading.casefold())
    return plain if plain in (*_FILE_COLUMNS, "pseudonym") else heading


def _rows(header: list[str], lines: list, file_column: str, path: Path) -> list[tuple[int, dict[str, str]]]:
    if repeated := [name for name, count in Counter(header).items() if name and count > 1]:
        raise InputError(f"has two columns named {repeated[0]!r}", path)
    rows = []
    for line, cells in lines:
        row = dict(zip(header, cells + [""] * len(header), strict=False))
        if any(cells[len(header) :]):
            raise InputError(f"line {line} has more cells than the header", path)
        if not row[file_column]:
            raise InputError(f"line {line} names no file", path)
        # Another column of file names would carry the real names into the results.
        rows.append((line, {n: v for n, v in row.items() if n == file_column or n not in ("", *_FILE_COLUMNS)}))
    return rows


def _plain(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold().replace("\\", "/")


def _endings(name: str) -> set[str]:
    parts = PurePosixPath(_plain(name)).parts
    endings = {"/".join(parts[start:]) for start in range(len(parts))}
    return endings | set(map(stem_of, endings))


def _match(written: str, by_ending: dict[str, list[int]], samples: list[Sample]) -> list[int]:
    """The samples that fit the longest end of a written path, which may have been written on another machine."""
    parts = PurePosixPath(_plain(written)).parts
    is_absolute = bool(re.match(r"/|[a-z]:", _plain(written)))
    for start in range(len(parts) if is_absolute else 1):
        if matches := by_ending.get("/".join(parts[start:])):
            exact = [index for index in matches if _plain(samples[index]["name"]) == "/".join(parts[start:])]
            return exact or matches
    return []
