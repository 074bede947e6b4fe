"""Typed tables: Parquet, FITS tables, VOTable and ECSV."""

import gzip
import re
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from morelli.astronomy.catalogues import frame_of, kind_of, read_catalogue
from morelli.collection import column_key
from morelli.ingest.column_names import USUAL
from morelli.ingest.options import Reading
from morelli.ingest.tables.nested import flattened
from morelli.ingest.tables.table import Row, Table, as_text
from morelli.limits import ROWS

BLOCK = 2000  # rows


def read_parquet(path: Path, options: Reading) -> list[Table]:
    import pyarrow
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        ROWS.check(file.metadata.num_rows, path)
        names = [
            column.name
            for column in file.schema_arrow
            if not column.name.startswith("__index_level_") and "binary" not in str(column.type)
        ]
        left = [name for name in file.schema_arrow.names if name not in names and name[:2] != "__"]

    def values(column: Any) -> list[Any]:
        single = pyarrow.types.is_float32(column.type)  # 0.1 would widen to 0.10000000149
        return list((column.cast("string") if single else column).to_pylist())

    def read() -> Iterator[Row]:
        with ParquetFile(path) as file:
            blocks = file.iter_batches(BLOCK, columns=names)
            rows = (row for b in blocks for row in zip(*map(values, b.columns), strict=True))
            for number, row in enumerate(rows, start=1):
                record = dict(zip(names, row, strict=True))
                yield Row(f"{path}, row {number}", flattened(record, path))

    header = {
        name: None for _, row in zip(range(BLOCK), read(), strict=False) for name in row.cells
    }
    notes = [f"Columns of bytes are left unread: {', '.join(left)}."] if left else []
    return [Table(path, list(header or names), read, notes)]


def is_fits_table(path: Path) -> bool:
    """Whether it holds a table and no image. A damaged file counts as an image."""
    try:
        with gzip.open(path) if path.suffix.lower() == ".gz" else path.open("rb") as file:
            if not re.search(rb"NAXIS   = +[01] ", file.read(400)):
                return False
        from astropy.io import fits

        from morelli.astronomy.fits import lenient

        with lenient(), fits.open(path) as hdus:
            image = any(hdu.is_image and len(hdu.shape) >= 2 for hdu in hdus)
            return not image and any(hasattr(hdu, "columns") for hdu in hdus)
    except (OSError, EOFError, ValueError):
        return False


def read_astronomical(path: Path, options: Reading) -> list[Table]:
    data = read_catalogue(path, kind_of(path) or "votable")
    ROWS.check(len(data), path)

    def read() -> Iterator[Row]:
        for start in range(0, len(data), BLOCK):
            columns = [_texts(data[name][start : start + BLOCK]) for name in data.colnames]
            for number, cells in enumerate(zip(*columns, strict=True), start=start + 1):
                yield Row(f"{path}, row {number}", dict(zip(data.colnames, cells, strict=True)))

    # Virtual Observatory tables say what their columns mean, whatever these are called.
    meanings = {"pos.eq.ra;meta.main": "ra", "pos.eq.dec;meta.main": "dec"}
    meanings["meta.id;meta.main"] = "id"
    ucds = {name: getattr(data[name], "meta", {}).get("ucd") for name in data.colnames}
    fixed = {meanings[ucd]: name for name, ucd in ucds.items() if ucd in meanings}
    return [Table(path, list(data.colnames), read, fixed=fixed, frame=partial(frame_of, data))]


def _texts(column: Any) -> list[str]:
    import numpy as np

    unit, key = str(getattr(column, "unit", "")), column_key(column.info.name)
    values = np.ma.asarray(getattr(column, "value", column))
    is_position = str((column.info.meta or {}).get("ucd")).startswith(("pos.eq.ra", "pos.eq.dec"))
    if (is_position or key in (*USUAL["ra"], *USUAL["dec"])) and values.dtype.kind == "f":
        values = values * {"rad": 180 / np.pi, "hourangle": 15, "h": 15}.get(unit, 1)

    def text(value: Any) -> str:
        if isinstance(value, np.ndarray) and value.ndim:
            return "; ".join(map(text, value.ravel()))
        if isinstance(value, np.floating):
            return as_text(float(str(value)))
        plain = value.item() if isinstance(value, np.generic) else value
        return "" if value is np.ma.masked else as_text(plain)

    return [text(value) for value in values]
