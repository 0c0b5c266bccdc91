"""The cells of a CSV file or an Excel workbook, as text."""

import csv
import io
import re
import warnings
from collections.abc import Callable
from contextlib import closing
from datetime import datetime
from pathlib import Path
from typing import Any

from charset_normalizer import from_bytes

from monai_uda.data.file_kinds import SUFFIXES
from monai_uda.errors import InputError

Lines = list[tuple[int, list[str]]]
"""Each line's number and cells."""
_FILE_IN_A_CELL = re.compile(rf"\n.*({'|'.join(map(re.escape, SUFFIXES))})\b", re.I)


def read_spreadsheet(path: Path, is_header: Callable[[list[str]], bool]) -> Lines:
    """The header and the lines under it that are not empty, or nothing. A title may stand above the header."""

    def from_header(lines: Lines) -> Lines:
        stripped = [(number, [cell.strip() for cell in cells]) for number, cells in lines if "".join(cells).strip()]
        return next((stripped[index:] for index, (_, cells) in enumerate(stripped) if is_header(cells)), [])

    if path.suffix.lower() in (".xlsx", ".xlsm"):
        sheets = {title: table for title, lines in _read_workbook(path).items() if (table := from_header(lines))}
        if len(sheets) > 1:
            raise InputError(f"has a table on several sheets ({', '.join(sheets)}): put them on one", path)
        return next(iter(sheets.values()), [])
    text = from_bytes(path.read_bytes(), cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1).best()
    if text is None or "\0" in str(text):
        raise InputError('is not a table that can be read: save it as .xlsx or as "CSV UTF-8"', path)
    for delimiter in ",;\t|":
        lines, unclosed = _read_csv(str(text), delimiter)
        if table := from_header(lines):
            if unclosed:
                raise InputError(f"line {unclosed} has a quote that is not closed", path)
            return table
    return []


def _read_csv(text: str, delimiter: str) -> tuple[Lines, int | None]:
    """The lines, up to the first that opens a quote and does not close it, and that one's number."""
    raw = [*io.StringIO(text, newline=None), "\n"]  # an open quote on the last line then swallows something too
    reader, lines, start = csv.reader(raw, delimiter=delimiter, skipinitialspace=delimiter != "\t"), [], 0
    try:
        for cells in reader:
            lines.append((start + 1, cells))
            if reader.line_num > start + 1:  # a note of several lines, or rows that a quote has swallowed
                record = re.sub(r'" +', '"', "".join(raw[start : reader.line_num]))
                next(csv.reader([record], reader.dialect, strict=True))
                if any(map(_FILE_IN_A_CELL.search, cells)):
                    return lines, start + 1
            start = reader.line_num
    except csv.Error:
        return lines, start + 1
    return lines, None


def _read_workbook(path: Path) -> dict[str, Lines]:
    """The visible sheets. A merged cell's text stands in each of its rows."""
    import openpyxl  # slow to import, and few commands need it

    try:
        with warnings.catch_warnings(action="ignore"):
            merged = {sheet.title: sheet.merged_cells.ranges for sheet in openpyxl.load_workbook(path).worksheets}
            # Only this mode passes quickly over the empty cells of a sheet that is formatted to its end.
            with closing(openpyxl.load_workbook(path, read_only=True, data_only=True)) as book:
                visible = [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"]
                return {sheet.title: _read_sheet(sheet, merged[sheet.title]) for sheet in visible}
    except Exception as error:  # as for pictures, a damaged file raises many unrelated types
        raise InputError("is not an Excel workbook that can be read: it is damaged, or has a password", path) from error


def _read_sheet(sheet: Any, merged: Any) -> Lines:
    sheet.reset_dimensions()
    rows = {number: [*map(_as_shown, cells)] for number, cells in enumerate(sheet.iter_rows(), 1) if cells}
    for area in merged:
        for number in range(area.min_row + 1, area.max_row + 1):
            if any(cells := rows.get(number, [])):
                cells += [""] * (area.min_col - len(cells))
                cells[area.min_col - 1] = rows[area.min_row][area.min_col - 1]
    return list(rows.items())


def _as_shown(cell: Any) -> str:
    value = cell.value
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int | float):
        zeros = len(cell.number_format) if re.fullmatch("0+", cell.number_format) else 0  # 7 shown as 007
        return f"{value:.15g}".zfill(zeros)
    return "" if value is None else str(value)
