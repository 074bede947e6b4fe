"""Tables out: for spreadsheets, for programs and for astronomers' tools."""

import csv
import json
import re
from collections.abc import Callable, Iterable, Mapping
from itertools import islice
from pathlib import Path
from typing import Any

from morelli.errors import InputError
from morelli.files import check_suffix, drafting

Columns = Mapping[str, type]  # str, float or bool
Rows = Iterable[Mapping[str, Any]]
About = Callable[[], Mapping[str, str]]  # header values, asked for after the last row
ASTRONOMICAL = (".fits", ".vot", ".votable", ".xml")
XLSX_ROWS, XLSX_CHARACTERS = 1_048_575, 32_767
COLOURS = ("green", "cyan", "magenta", "yellow", "red", "blue", "white")
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def write_table(path: Path, columns: Columns, rows: Rows, about: About = dict) -> None:
    """In the format that the suffix names. All but FITS and VOTable are written as a stream."""
    check_suffix(path, FORMATS)
    with drafting(path) as draft:
        if path.suffix.lower() in ASTRONOMICAL:
            _astronomical(draft, columns, rows, about)
        else:
            WRITERS[path.suffix.lower()](draft, columns, rows)


def as_cell(value: object) -> str:
    """A spreadsheet would run a cell that begins like a formula. A signed number is harmless."""
    text = "" if value is None else str(value).lower() if isinstance(value, bool) else str(value)
    risky = text.startswith(("=", "+", "-", "@", "\t", "\r"))
    return "'" + text if risky and not re.fullmatch(r"[-+][\d.]+([eE][-+]?\d+)?", text) else text


def _delimited(file: Path, columns: Columns, rows: Rows) -> None:
    with file.open("w", encoding="utf-8", newline="") as out:
        writer = csv.writer(out, delimiter="\t" if file.suffix.lower() == ".tsv" else ",")
        writer.writerow(map(as_cell, columns))
        writer.writerows([as_cell(row.get(name)) for name in columns] for row in rows)


def _json_lines(file: Path, columns: Columns, rows: Rows) -> None:
    with file.open("w", encoding="utf-8") as out:
        out.writelines(json.dumps(row) + "\n" for row in rows)


def _workbook(file: Path, columns: Columns, rows: Rows) -> None:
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
        text = WriteOnlyCell(sheet, _NOT_XML.sub(" ", value))
        text.data_type, text.number_format = "s", "@"
        return text

    try:
        sheet.append([cell(name) for name in columns])
        for number, row in enumerate(rows):
            if number == XLSX_ROWS:
                raise InputError(f"A sheet holds {XLSX_ROWS:,} rows at most. Write CSV or Parquet.")
            sheet.append([cell(row.get(name)) for name in columns])
    finally:
        book.save(file)


def _parquet(file: Path, columns: Columns, rows: Rows) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    kinds = {str: "string", float: "float64", bool: "bool"}
    schema, rest = pyarrow.schema([(n, kinds[kind]) for n, kind in columns.items()]), iter(rows)
    with ParquetWriter(file, schema) as writer:
        while block := list(islice(rest, 10_000)):
            writer.write_table(pyarrow.Table.from_pylist(block, schema))


def _astronomical(file: Path, columns: Columns, rows: Rows, about: About) -> None:
    import numpy as np
    from astropy.io.votable import from_table
    from astropy.io.votable.tree import Info
    from astropy.table import Column, Table

    is_fits, everything, table = file.suffix.lower() == ".fits", list(rows), Table()
    meanings = {"id": "meta.id", "ra": "pos.eq.ra", "dec": "pos.eq.dec"}
    for name, kind in columns.items():
        values = [row.get(name) for row in everything]
        if kind is str:
            texts = [_NOT_XML.sub(" ", value or "") for value in values]
            data = np.array([t.encode() for t in texts], "S") if is_fits else np.array(texts, "U")
        else:
            data = np.array(values, dtype=kind)
        plain = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[:60] or "column"
        while plain.casefold() in (taken.casefold() for taken in table.colnames):
            plain += "_"
        meta = {"ucd": f"{meanings[name]};meta.main"} if name in meanings and not is_fits else {}
        unit = "deg" if name in ("ra", "dec") and kind is float else None
        table[plain] = Column(data, unit=unit, meta=meta)
    if is_fits:
        table.meta.update(about())
        table.write(file, format="fits")
        return
    document = from_table(table)
    document.get_first_table().infos.extend(Info(name=k, value=v) for k, v in about().items())
    document.to_xml(str(file))


def _regions(file: Path, columns: Columns, rows: Rows) -> None:
    """For DS9: a circle for each source, coloured by its label and dashed if unsure."""
    colours: dict[str, str] = {}
    with file.open("w", encoding="utf-8") as out:
        out.write("# Region file format: DS9 version 4.1\nicrs\n")
        for row in (row for row in rows if row.get("ra") is not None):
            name, label = (re.sub(r"[{};\s]+", " ", row.get(key) or "") for key in ("id", "label"))
            colour = colours.setdefault(label, COLOURS[len(colours) % len(COLOURS)])
            style = f" tag={{{label}}}" * bool(label) + " dash=1" * bool(row.get("unsure"))
            text = f"{name} {label}".strip()
            place = f"{row['ra']:.7f},{row['dec']:.7f}"
            out.write(f'circle({place},30") # color={colour} text={{{text}}}{style}\n')
    if not colours:
        raise InputError("Regions need RA and Dec, and no row has them. Write a table instead.")


WRITERS: dict[str, Callable[[Path, Columns, Rows], None]] = {
    ".csv": _delimited,
    ".tsv": _delimited,
    ".jsonl": _json_lines,
    ".xlsx": _workbook,
    ".parquet": _parquet,
    ".reg": _regions,
}
FORMATS = (*WRITERS, *ASTRONOMICAL)
