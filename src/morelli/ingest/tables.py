"""CSV and tab-separated tables, as a header and numbered rows of text."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

from morelli.errors import InputError
from morelli.ingest.entries import Skipped
from morelli.ingest.text import read_text

SEPARATORS = "\t,;|"
Row = tuple[int, list[str]]  # the line on which it starts, and its cells


@dataclass(frozen=True)
class Table:
    path: Path
    header: list[str]
    rows: list[Row]
    skipped: list[Skipped]


def column_key(name: str) -> str:
    """`Object ID`, `object_id` and `ObjectID` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


def read_table(path: Path, known_columns: set[str]) -> Table:
    """`known_columns` are column keys that tell the header from a title above it."""
    text = read_text(path)
    csv.field_size_limit(max(csv.field_size_limit(), len(text)))
    separators = SEPARATORS
    if declared := re.match(r'"?sep=(.)"?\n', text):  # as Excel writes it
        separators, text = declared[1], text[declared.end() - 1 :]
    sample = text[:200_000]
    separator = max(separators, key=lambda s: _fit(_parse(sample, s), known_columns))
    rows = _parse(text, separator)
    if not rows:
        raise InputError(f"{path}: the table is empty.")
    start = _header_index(rows, known_columns)
    names = rows[start][1]
    good, skipped = [], []
    for line, cells in rows[start + 1 :]:
        if cells == names:  # a header repeated after a page break
            continue
        if problem := _misfit(cells, names):
            skipped.append(Skipped(f"{path}, line {line}", problem))
        else:
            good.append((line, (cells + [""] * len(names))[: len(names)]))
    return Table(path, _distinct(names), good, skipped)


def _parse(text: str, separator: str) -> list[Row]:
    try:
        return _rows(text, separator, csv.QUOTE_MINIMAL, strict=True)
    except csv.Error:
        # Tab-separated exports often use no quoting, so a quotation mark is just a character.
        quoting = csv.QUOTE_NONE if separator == "\t" else csv.QUOTE_MINIMAL
        return _rows(text, separator, quoting, strict=False)


def _rows(text: str, separator: str, quoting: int, strict: bool) -> list[Row]:
    reader = csv.reader(
        io.StringIO(text),
        delimiter=separator,
        quoting=quoting,  # type: ignore[arg-type]
        skipinitialspace=True,
        strict=strict,
    )
    rows, line = [], 1
    for cells in reader:
        if any(cell.strip() for cell in cells):
            rows.append((line, [cell.strip() for cell in cells]))
        line = reader.line_num + 1
    return rows


def _fit(rows: list[Row], known: set[str]) -> tuple[int, int]:
    """How well a separator reads the file: the names that it finds, then its even rows."""
    if not rows:
        return 0, 0
    header = rows[_header_index(rows, known)][1]
    even = sum(len(cells) == len(header) for _, cells in rows) if len(header) > 1 else 0
    return sum(column_key(cell) in known for cell in header), even


def _header_index(rows: list[Row], known: set[str]) -> int:
    usual = Counter(len(cells) for _, cells in rows).most_common(1)[0][0]

    def merit(index: int) -> tuple[bool, bool]:
        cells = rows[index][1]
        wide = sum(map(bool, cells)) > usual / 2
        return wide and any(column_key(cell) in known for cell in cells), wide

    return max(range(min(len(rows), 20)), key=merit)


def _misfit(cells: list[str], header: list[str]) -> str | None:
    counts = f"{len(cells)} fields, but the header has {len(header)}"
    if any(cells[len(header) :]):
        return f"{counts}. Quote values that contain the separator."
    if any(header[len(cells) :]):
        return f"{counts}. Fill the row with empty fields, or close an open quotation mark."
    return None


def _distinct(names: list[str]) -> list[str]:
    header: list[str] = []
    for number, name in enumerate(names, start=1):
        name = name or f"column {number}"
        header.append(f"{name} ({number})" if name in header else name)
    return header
