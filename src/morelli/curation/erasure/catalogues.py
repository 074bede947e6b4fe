"""A table that was sent with a run, written again without its private columns and removed rows."""

import csv
from collections.abc import Callable, Sequence
from pathlib import Path

from morelli.astronomy.frames import FRAME
from morelli.curation.erasure.traces import Traces, id_columns
from morelli.errors import InputError
from morelli.files import drafting
from morelli.ingest import Reading
from morelli.ingest.tables import Row, Table, read_tables

SUFFIXES = (".csv", ".ecsv")  # of what is written


def strip_catalogue(
    file: Path, traces: Traces, id_column: str | None, before_change: Callable[[], None]
) -> bool:
    """Whether it held any. One that cannot be written faithfully is only deleted."""
    try:
        tables = read_tables(file, Reading())
        columns = [traces.private_columns(table) for table in tables]
        rows = [list(table) for table in tables]
    except InputError:
        before_change()
        file.unlink()
        return True
    clean = [
        [r for r in own if isinstance(r, Row) and not traces.is_removed(r.cells, ids)]
        for own, ids in zip(rows, (id_columns(table, id_column) for table in tables), strict=True)
    ]
    has_lost_rows = bool(traces.ids) and sum(map(len, clean)) < sum(map(len, rows))
    if not (has_lost_rows or any(columns)):
        return False
    before_change()
    table, target = tables[0], None
    header = [name for name in table.header if name not in columns[0]]
    # Rows that are known only by their numbers would take each other's places.
    is_renumbered = has_lost_rows and (id_column == "-" or not id_columns(table, id_column))
    if header and not (tables[1:] or is_renumbered or any(row.images for row in clean[0])):
        target = rewritten(file, ".ecsv" if table.frame else ".csv")
        with drafting(target) as draft:
            (_write_ecsv if table.frame else _write_csv)(draft, table, header, clean[0])
    if target != file:
        file.unlink()
    return True


def rewritten(file: Path, suffix: str) -> Path:
    """Where the stripped table lies."""
    return file if file.suffix == suffix else file.with_name(file.name + suffix)


def _write_csv(file: Path, table: Table, header: Sequence[str], rows: Sequence[Row]) -> None:
    with file.open("w", encoding="utf-8", newline="") as text:
        writer = csv.writer(text, delimiter=";" if table.separator == ";" else ",")
        writer.writerows([header, *([row.cells.get(name, "") for name in header] for row in rows)])


def _write_ecsv(file: Path, table: Table, header: Sequence[str], rows: Sequence[Row]) -> None:
    """With the units and frames by which its positions are read."""
    from astropy.table import Column
    from astropy.table import Table as Catalogue

    catalogue = Catalogue()
    for name in header:
        meta = {"ucd": table.ucds.get(name), FRAME: table.frame and list(table.frame(name))}
        catalogue[name] = Column(
            [row.cells.get(name, "") for row in rows],
            dtype=str,
            unit=table.units.get(name),
            meta={key: value for key, value in meta.items() if value},
        )
    catalogue.write(file, format="ascii.ecsv")
