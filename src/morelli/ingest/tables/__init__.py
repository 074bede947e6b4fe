"""Tables in every format, as a header and rows of text. A new format is a reader and a suffix."""

from collections.abc import Callable
from pathlib import Path

from morelli.files import reading
from morelli.images import is_fits
from morelli.ingest.options import Reading
from morelli.ingest.tables.columnar import is_fits_table, read_astronomical, read_parquet
from morelli.ingest.tables.delimited import read_delimited
from morelli.ingest.tables.nested import read_json, read_json_lines
from morelli.ingest.tables.table import Row, Table
from morelli.ingest.tables.workbook import read_workbook
from morelli.limits import check_file

__all__ = ["READERS", "Row", "Table", "is_table", "read_tables"]

READERS: dict[str, Callable[[Path, Reading], list[Table]]] = {
    **dict.fromkeys((".csv", ".tsv", ".tab", ".psv"), read_delimited),
    **dict.fromkeys((".xlsx", ".xlsm"), read_workbook),
    **dict.fromkeys((".json", ".jsonld"), read_json),
    **dict.fromkeys((".jsonl", ".ndjson"), read_json_lines),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".vot", ".votable", ".ecsv"), read_astronomical),
}


def is_table(path: Path) -> bool:
    if path.suffix.lower() == ".xml":
        with reading(path, "XML"), path.open("rb") as file:
            return b"<VOTABLE" in file.read(4096)
    return is_fits_table(path) if is_fits(path) else path.suffix.lower() in READERS


def read_tables(path: Path, options: Reading) -> list[Table]:
    """One for each sheet of a workbook that holds items; else just one."""
    other = read_astronomical if is_fits(path) or path.suffix.lower() == ".xml" else read_delimited
    with reading(path, "a table"):
        check_file(path)
        return READERS.get(path.suffix.lower(), other)(path, options)
