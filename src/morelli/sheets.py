"""Tables out: for spreadsheets, for programs and for astronomers' tools."""

import csv
import errno
import io
import json
import os
import re
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path
from typing import Any

from morelli.astronomy.catalogues import Original, OutputColumn, write_catalogue, write_regions
from morelli.errors import InputError
from morelli.extras import require
from morelli.files import check_suffix, drafting
from morelli.text.cells import Columns, HeaderValues, TableRows, xml_safe

ASTRONOMICAL = (".fits", ".vot", ".votable", ".xml", ".ecsv")
DELIMITED = (".csv", ".tsv")
XLSX_ROWS, XLSX_CHARACTERS = 1_048_575, 32_767
_SIGNED = re.compile(r"[-+](\d+([: ]\d\d?){1,2}(\.\d*)?|[\d.]+([eE][-+]?\d+)?)")


def write_table(
    path: Path,
    columns: Columns,
    rows: TableRows,
    about: HeaderValues = dict,
    *,
    declared: Sequence[OutputColumn] = (),
    units: Mapping[str, str] | None = None,
    original: Original | None = None,
    bom: bool = False,
) -> None:
    """In the format that the suffix names.

    Only the astronomical formats hold `about`, what is `declared` of some columns and the `units`
    of others, and copy columns from an `original`. The others are written as a stream. With `bom`,
    CSV and TSV begin with a byte order mark.
    """
    check_suffix(path, FORMATS)
    with drafting(path) as draft:
        if path.suffix.lower() in ASTRONOMICAL:
            known = {column.name: column for column in declared}
            described = [
                known.get(name) or OutputColumn(name, kind, (units or {}).get(name))
                for name, kind in columns.items()
            ]
            write_catalogue(draft, described, rows, about, original=original)
        elif bom and path.suffix.lower() in DELIMITED:
            _delimited(draft, columns, rows, "utf-8-sig")
        else:
            WRITERS[path.suffix.lower()](draft, columns, rows)


def as_cell(value: object) -> str:
    """A spreadsheet would run a cell that begins as a formula. A signed number or angle is safe."""
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    risky = text.startswith(("=", "+", "-", "@", "\t", "\r"))
    return f"'{text}" if risky and not _SIGNED.fullmatch(text) else text


def _delimited(file: Path, columns: Columns, rows: TableRows, encoding: str = "utf-8") -> None:
    with file.open("w", encoding=encoding, newline="") as out:
        writer = csv.writer(out, delimiter="\t" if file.suffix.lower() == ".tsv" else ",")
        writer.writerow(map(as_cell, columns))
        writer.writerows([as_cell(row.get(name)) for name in columns] for row in rows)


def _json_lines(file: Path, columns: Columns, rows: TableRows) -> None:
    with file.open("w", encoding="utf-8") as out:
        out.writelines(json.dumps(row) + "\n" for row in rows)


def _workbook(file: Path, columns: Columns, rows: TableRows) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)
    sheet = book.create_sheet("Morelli")
    sheet.freeze_panes = "A2"

    def cell(value: Any) -> Any:
        if not isinstance(value, str):
            return value
        if len(value) > XLSX_CHARACTERS:
            raise InputError(f"A text of {len(value):,} characters fits no cell. Write CSV.")
        text = WriteOnlyCell(sheet, xml_safe(value))
        text.data_type, text.number_format = "s", "@"
        return text

    packed = io.BytesIO()  # an archive that fails on a full disk would complain again as it goes
    try:
        sheet.append([cell(name) for name in columns])
        for number, row in enumerate(rows):
            if number == XLSX_ROWS:
                raise InputError(f"A sheet holds {XLSX_ROWS:,} rows at most. Write CSV or Parquet.")
            sheet.append([cell(row.get(name)) for name in columns])
        book.save(packed)
    except Exception as error:
        with suppress(Exception):  # of the sheet's temporary file, which may be what failed
            sheet.close()
        # Where lxml is installed, it writes that file, and says `IO_ENOSPC` in its own error.
        if type(error).__name__ == "SerialisationError":
            code = getattr(errno, str(error).removeprefix("IO_"), errno.EIO)
            raise OSError(code, os.strerror(code)) from error
        raise
    file.write_bytes(packed.getbuffer())


def _parquet(file: Path, columns: Columns, rows: TableRows) -> None:
    pyarrow = require("parquet", "Writing a Parquet file")
    from pyarrow.parquet import ParquetWriter

    kinds = {str: "string", int: "int64", float: "float64", bool: "bool"}
    schema, rest = pyarrow.schema([(n, kinds[kind]) for n, kind in columns.items()]), iter(rows)
    with ParquetWriter(file, schema) as writer:
        while block := list(islice(rest, 10_000)):
            writer.write_table(pyarrow.Table.from_pylist(block, schema))


WRITERS: dict[str, Callable[[Path, Columns, TableRows], None]] = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".jsonl": _json_lines,
    ".xlsx": _workbook,
    ".parquet": _parquet,
    ".reg": write_regions,
}
FORMATS = (*WRITERS, *ASTRONOMICAL)
