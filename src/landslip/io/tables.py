"""CSV and xlsx tables, wherever their header is and whatever parts their columns."""

import csv
import io
import re
import unicodedata
import warnings
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import pandas as pd

from landslip.errors import InputError, suggest
from landslip.io import files
from landslip.io.source import Source

Rows = list[list[Any]]

_SEPARATORS = ",;\t| "
_HEADER_WITHIN_ROWS = 50


def read_table(source: Source, is_header: Callable[[list[str]], bool], wanted: str) -> Any:
    """The cells below the header, as text or as a spreadsheet's own numbers and dates.

    The index is the row's number as a spreadsheet shows it. `wanted` says what a header must hold.
    """
    path = files.locate(source)
    data = files.read_bytes(path)
    is_workbook = path.suffix.lower() == ".xlsx"
    readings = _sheets(source, data) if is_workbook else _splittings(source, data)
    found = {
        key: start
        for key, rows in readings.items()
        if (start := _header_row(rows, is_header)) is not None
    }
    if not found:
        first = [row for rows in readings.values() for row in rows[:5] if any(row)]
        shown = ", ".join(str(cell)[:20] for cell in max(first, key=len, default=[])[:20] if cell)
        raise InputError(
            f"{source.name} has no header with {wanted}. It starts: {shown or 'empty'}."
        )
    if is_workbook and len(found) > 1:
        raise InputError(
            f"{source.name} has coordinates on several sheets: {', '.join(found)}. "
            f'Choose one, as in `layer = "{next(iter(found))}"`.'
        )
    key, start = next(iter(found.items()))
    rows = readings[key] if is_workbook else _split(source, _decode(source, data), key)
    table = _frame(source, rows, start, strict=not is_workbook)
    table.attrs["separator"] = "" if is_workbook else key
    return table


def wrong_encoding(name: str) -> InputError:
    """The error for text that cannot be decoded."""
    return InputError(
        f"{name} has text in another encoding than expected. Give the right one, such as "
        '`encoding = "gbk"` (Chinese), "cp1252" (Western European) or "utf-16".'
    )


def _decode(source: Source, data: bytes) -> str:
    try:
        text = data.decode(source.encoding or "utf-8")
    except UnicodeError as error:
        raise wrong_encoding(source.name) from error
    if "\0" in text.rstrip("\0"):
        raise wrong_encoding(source.name)
    return text.removeprefix("\ufeff").rstrip("\0\x1a")


def _splittings(source: Source, data: bytes) -> dict[str, Rows]:
    """The first rows as each separator would split them."""
    lines = io.StringIO(_decode(source, data), newline=None).readlines()[:_HEADER_WITHIN_ROWS]
    start = "".join(lines)[:100_000]
    return {each: _split(source, start, each, strict=False) for each in _SEPARATORS}


def _split(source: Source, text: str, separator: str, *, strict: bool = True) -> Rows:
    lines = io.StringIO(text, newline=None)
    spaced = separator == " "
    reader = csv.reader(
        (line.strip() for line in lines) if spaced else lines,
        delimiter=separator,
        skipinitialspace=True,
    )
    rows: Rows = []
    try:
        for row in reader:
            # An unclosed quote swallows the rows below it into one cell.
            if strict and len(rows) > 0 and any(_holds_rows(c, separator, rows[-1]) for c in row):
                raise csv.Error("a quotation mark is not closed")
            rows.append([_tidy(cell) for cell in row])
    except csv.Error as error:
        raise InputError(
            f"{source.name}, row {len(rows) + 1}: {error}. Mend it, or save the table as xlsx."
        ) from error
    return rows


def _holds_rows(cell: str, separator: str, above: list[Any]) -> bool:
    return "\n" in cell and any(
        line.count(separator) >= len(above) - 1 > 0 and len(re.findall(r"\d\d", line)) > 2
        for line in cell.split("\n")[1:]
    )


def _sheets(source: Source, data: bytes) -> dict[str, Rows]:
    import openpyxl

    try:
        with warnings.catch_warnings(action="ignore"):
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            sheets = {}
            for sheet in book.worksheets:
                # Some programs state the extent of a sheet wrongly.
                sheet.reset_dimensions()
                sheets[sheet.title] = [[_tidy(cell) for cell in row] for row in sheet.values]
    except Exception as error:  # A damaged workbook fails in any of a dozen ways.
        raise InputError(
            f"{source.name} cannot be read as a workbook ({error}). Save it again as xlsx."
        ) from error
    if source.layer is None:
        return sheets
    if source.layer not in sheets:
        hint = suggest(source.layer, sheets)
        raise InputError(f'{source.name} has no sheet "{source.layer}". {hint}')
    return {source.layer: sheets[source.layer]}


def _tidy(cell: Any) -> Any:
    if not isinstance(cell, str):
        return cell
    return unicodedata.normalize("NFC", cell).strip().strip("\u200b\ufeff") or None


def _names(row: Iterable[Any]) -> list[str]:
    return ["" if cell is None else " ".join(str(cell).split()) for cell in row]


def _header_row(rows: Rows, is_header: Callable[[list[str]], bool]) -> int | None:
    return next((i for i, r in enumerate(rows[:_HEADER_WITHIN_ROWS]) if is_header(_names(r))), None)


def _frame(source: Source, rows: Rows, start: int, *, strict: bool) -> Any:
    header = _names(rows[start])
    body = {}
    for number, row in enumerate(rows[start + 1 :], start + 2):
        if strict and any(row[len(header) :]):
            raise InputError(
                f"{source.name}, row {number} has {len(row)} cells, but the header has "
                f"{len(header)}. If numbers or text hold commas, save the table as xlsx."
            )
        if any(cell is not None for cell in row) and row != rows[start]:
            body[number] = [*row, *[None] * len(header)][: len(header)]
    table = pd.DataFrame(list(body.values()), list(body), _distinct(header), dtype=object)
    return table.loc[:, [bool(name) for name in header]]


def _distinct(header: Sequence[str]) -> list[str]:
    """A repeated name gets a number, as does `geometry`, which the points will need."""
    taken = ["geometry", *header]
    repeats = [taken[: index + 1].count(name) for index, name in enumerate(header)]
    return [f"{name} ({n + 1})" if n else name for name, n in zip(header, repeats, strict=True)]
