"""What every reader of tables gives, and typed or nested values as its cells."""

import csv
import datetime
import math
import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from morelli.collection import column_key
from morelli.fields.column_names import named, usual_keys
from morelli.fields.vocabulary import LISTS
from morelli.files import reading
from morelli.ingest.entries import Location, Skipped
from morelli.ingest.tables.profile import ColumnSummary, profile_of
from morelli.limits import NESTING, ROWS

_NAMING = ("name", "source", "object")
# The usual names of columns, as column keys, for the readers that have to find a header.
_IDENTIFYING = ("id", "image", "label", "title", "description", "document", "ra", "dec")
USUAL: dict[str, list[str]] = {field: usual_keys(field) for field in _IDENTIFYING}
KNOWN = {name for names in USUAL.values() for name in names if len(name) > 2} | {"id", "ra"}
CREDITS: dict[str, list[str]] = {
    "title": USUAL["title"],
    **{f: [name.replace(" ", "") for name in names] for f, names in LISTS["documents"].items()},
}


@dataclass(frozen=True)
class Row:
    """One row of a table, all of it as text."""

    place: str  # "paintings.csv, line 14"
    cells: dict[str, str]  # by column; one that is missing is empty
    images: dict[str, Location] = field(default_factory=dict)  # held in the table, by view
    uri: str = ""  # that names this very thing in every file, where the format has one


@dataclass
class Table:
    """A header, and a way to read the rows as often as they are needed."""

    path: Path
    header: list[str]
    read: Callable[[], Iterator[Row | Skipped]]  # starts again on each call
    notes: list[str] = field(default_factory=list)
    fixed: dict[str, str] = field(default_factory=dict)  # columns that the format itself assigns
    separator: str = ""  # of a text table, whose numbers may have decimal commas
    is_sheet: bool = False  # of a workbook, whose numbers may have been typed as text
    sheet: str = ""  # its name, in a file of several tables
    units: dict[str, str] = field(default_factory=dict)  # by column, where the file gives them
    ucds: dict[str, str] = field(default_factory=dict)  # what columns mean, in the IVOA's words
    frame: Callable[[str], tuple[str, float]] | None = None  # a column's, and its equinox
    # By `read`, so that a copy with other notes shares the work, and one with other rows does not.
    profiles: dict[object, dict[str, ColumnSummary]] = field(default_factory=dict, repr=False)

    def __iter__(self) -> Iterator[Row | Skipped]:
        most = ROWS.value
        with reading(self.path, "a table"):
            for number, row in enumerate(self.read()):
                if number == most:
                    raise ROWS.refusal(self.path)
                yield row

    def cells(self) -> Iterator[dict[str, str]]:
        return (row.cells for row in self if isinstance(row, Row))

    def with_cells(self, change: Callable[[dict[str, str]], dict[str, str]]) -> "Table":
        """A copy in which each row's cells are changed as they are read."""

        def read() -> Iterator[Row | Skipped]:
            for row in self.read():
                yield replace(row, cells=change(row.cells)) if isinstance(row, Row) else row

        return replace(self, read=read)

    def values(self, column: str) -> Iterable[str]:
        """Each of a column's values at least once. Only many of them take another pass."""
        if (few := self.column(column).values) is not None:
            return few
        return (cells[column] for cells in self.cells() if cells.get(column))

    @property
    def length(self) -> int:
        """How many rows its fullest column has."""
        return max((column.filled for column in self.profile.values()), default=0)

    def column(self, name: str) -> ColumnSummary:
        return self.profile.get(name) or ColumnSummary(distinct=0)

    @property
    def profile(self) -> dict[str, ColumnSummary]:
        """Of the whole table. The columns that may be its key have their values counted."""
        if self.read not in self.profiles:
            self.profiles[self.read] = profile_of(self.cells(), is_counted=_may_be_a_key)
        return self.profiles[self.read]

    def sample(self, column: str) -> list[str]:
        """Some of its values that are not empty. They are the same in any order of the rows."""
        return [value for _, value in self.column(column).ranked]

    def sample_rows(self, column: str, most: int) -> list[dict[str, str]]:
        """Some rows that fill it. Where few do, they may lack the cells of fuller columns."""
        ranked = self.column(column).ranked[:most]
        rows: dict[int, dict[str, str]] = {rank: {} for rank, _ in ranked}
        for name, own in self.profile.items():
            for rank, value in own.ranked:
                if rank in rows:
                    rows[rank][name] = value
        return list(rows.values())


def _may_be_a_key(name: str) -> bool:
    is_named_so = any(named(own, [name]) for own in ("id", "accession", "image"))
    return is_named_so or column_key(name) in _NAMING


def allow_long_cells() -> None:
    """Python's reader of CSV would stop at 131,072 characters."""
    csv.field_size_limit(2**31 - 1)


def table_of(path: Path, rows: Sequence[Row | Skipped], notes: Sequence[str] = ()) -> Table:
    """Of rows that are in memory. A column that is empty in all of them is left out."""
    cells = [row.cells for row in rows if isinstance(row, Row)]
    filled = {name for own in cells for name, value in own.items() if value}
    header = list({name: None for own in cells for name in own if name in filled})
    return Table(path, header, lambda: iter(rows), list(notes))


def as_text(value: object) -> str:
    """A typed value as its owner would have written it."""
    match value:
        case None:
            return ""
        case str():
            # Through UTF-16, since JSON may hold half of a surrogate pair.
            if not value.isascii():
                value = value.encode("utf-16", "surrogatepass").decode("utf-16", "replace")
            return unicodedata.normalize("NFC", value).strip()
        case bytes():
            return as_text(value.decode(errors="backslashreplace"))  # FITS and Parquet hold UTF-8
        case bool():
            return str(value).lower()
        case float():
            # A column of whole numbers with one gap is often stored as floats.
            return "" if math.isnan(value) else repr(float(value)).removesuffix(".0")
        case datetime.datetime():
            return value.isoformat(" ").removesuffix(" 00:00:00")
        case _:
            return str(value)


def listing(values: Iterable[str | None], separator: str = "; ") -> str:
    """One cell of several values, each once."""
    return separator.join(dict.fromkeys(filter(None, values)))


def flattened(record: Any, path: Path, start: int = 0) -> dict[str, str]:
    """Nested names are joined by dots, and the values of a list by semicolons."""
    found: dict[str, list[str]] = defaultdict(list)
    deepest = NESTING.value

    def visit(value: Any, name: str, depth: int) -> None:
        if depth > deepest:
            raise NESTING.refusal(path)
        if isinstance(value, dict) and value:
            for key, part in value.items():
                visit(part, f"{name}.{as_text(key)}" if name else as_text(key), depth + 1)
        elif len(parts := objects_in(value)) > 1 and any(map(_has_a_role, parts)):
            # Each person keeps their place in every column, so that no role goes to another.
            rows = [flattened(part, path, depth + 1) for part in parts]
            for key in {key: None for row in rows for key in row}:
                cells = [row.get(key, "").replace(";", ",") for row in rows]
                found[f"{name}.{key}"].append("; ".join(cells).strip() if any(cells) else "")
        elif isinstance(value, list | tuple) and value:
            for part in value:
                visit(part, name, depth + 1)
        else:
            found[name].append("" if value in ({}, [], ()) else as_text(value))

    visit(record, "", start)
    return {name: listing(v) for name, v in found.items() if name}


def _has_a_role(part: dict[str, Any]) -> bool:
    return any(re.search(r"role|qualifier|prefix", str(key), re.I) for key in part)


def objects_in(value: Any) -> list[dict[str, Any]]:
    """JSON formats give one object or a list of them in the same place."""
    return [v for v in (value if isinstance(value, list) else [value]) if isinstance(v, dict)]


def column_among(columns: Iterable[str], keys: Iterable[str]) -> str | None:
    """The one that has the earliest of these keys."""
    by_key = {column_key(name): name for name in columns}
    return next((by_key[key] for key in keys if key in by_key), None)
