"""Excel workbooks, with each number as its cell shows it."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

from morelli.collection import column_key
from morelli.errors import InputError
from morelli.ingest.column_names import USUAL
from morelli.ingest.options import Reading
from morelli.ingest.tables.grid import Line, from_grid
from morelli.ingest.tables.table import Table, as_text

_PLAIN_FORMAT = re.compile(r"(0+)(?:\.(0+))?")


def read_workbook(path: Path, options: Reading) -> list[Table]:
    """The sheet that is asked for; else each that names its items, or the first."""
    with closing(_opened(path, values=True)) as book:
        sheets = {sheet.title: sheet.sheet_state == "visible" for sheet in book.worksheets}
    if options.sheet is None:
        names = [name for name, visible in sheets.items() if visible]
    elif not (names := [name for name in sheets if name.casefold() == options.sheet.casefold()]):
        raise InputError(f"{path}: no sheet {options.sheet!r}. It has {', '.join(sheets)}.")
    tables = [table for name in names if (table := _sheet(path, name, options))]
    if not tables:
        raise InputError(f"{path}: the table is empty.")
    given = [(options.columns or {}).get(field, "-") for field in ("id", "image")]
    keys = {*USUAL["id"], *USUAL["image"], *map(column_key, given)}
    chosen = [t for t in tables if keys & set(map(column_key, t.header))] or tables[:1]
    if options.sheet is None and (rest := [t.sheet for t in tables if t not in chosen]):
        chosen[0].notes.append(f"Sheets left unread: {', '.join(rest)}. --sheet chooses one.")
    return chosen


def _sheet(path: Path, name: str, options: Reading) -> Table | None:
    uncomputed: set[str] = set()
    lines = partial(_lines, path, name, uncomputed)
    if not next(lines(), None):
        return None
    table = from_grid(path, lines, options, f"sheet {name}, row", ragged=True)
    table.sheet = name
    if uncomputed:
        table.notes.append(
            f"Formulas with no stored value, such as {min(uncomputed)}, are read as their text. "
            "Open and save the workbook to compute them."
        )
    return table


def _opened(path: Path, *, values: bool) -> Any:
    from openpyxl import load_workbook

    with warnings.catch_warnings():
        warnings.simplefilter("ignore", UserWarning)  # styles and extensions that it drops
        return load_workbook(path, read_only=True, data_only=values)


def _lines(path: Path, name: str, uncomputed: set[str]) -> Iterator[Line]:
    with (
        closing(_opened(path, values=True)) as values,
        closing(_opened(path, values=False)) as formulas,
    ):
        for book in (values, formulas):
            book[name].reset_dimensions()  # which some programs state wrongly
        for number, rows in enumerate(zip(values[name], formulas[name], strict=True), start=1):
            cells = []
            for cell, source in zip(*rows, strict=True):
                missing = source.data_type == "f" and cell.value is None and cell.data_type == "n"
                uncomputed.update([source.coordinate] if missing else [])
                cells.append(as_text(source.value) if missing else _shown(cell))
            if any(cells):
                yield number, cells


def _shown(cell: Any) -> str:
    """`007` and `1996.10` are numbers with a format. Digits that the format hides are kept."""
    if cell.data_type == "e":
        return ""
    if type(cell.value) in (int, float) and (form := _PLAIN_FORMAT.fullmatch(cell.number_format)):
        shown = f"{cell.value:0{len(form[0])}.{len(form[2] or '')}f}"
        if float(shown) == cell.value:
            return shown
    return as_text(cell.value.replace("_x000D_", "") if isinstance(cell.value, str) else cell.value)
