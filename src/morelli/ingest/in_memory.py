"""Astropy's tables and mosaics, written to files, so that they are read exactly as files are."""

import weakref
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Any

from morelli.images import is_image


def is_astropy_table(source: object) -> bool:
    from astropy.io.fits import BinTableHDU, TableHDU
    from astropy.table import Table

    return isinstance(source, Table | BinTableHDU | TableHDU)


class Spool:
    """A folder for such files, which goes when this does."""

    def __init__(self) -> None:
        self._folder: Path | None = None
        self._count = 0

    def table(self, source: Any) -> Path:
        """Images are named from the working directory, and a `SkyCoord` gives RA and Dec."""
        from astropy.coordinates import SkyCoord
        from astropy.table import Table

        table = Table(source) if isinstance(source, Table) else Table.read(source)
        for name in list(table.colnames):
            column = table[name]
            if isinstance(column, SkyCoord):
                del table[name]
                prefix = f"{name}_" if "ra" in map(str.lower, table.colnames) else ""
                table[f"{prefix}RA"], table[f"{prefix}Dec"] = column.icrs.ra, column.icrs.dec
            elif not hasattr(column, "dtype"):  # such as a Time
                table[name] = [str(value) for value in column]
            elif len(table) and _is_image_file(column[0]):
                table[name] = [str(Path(str(cell)).absolute()) for cell in column]
        file = self._file("table", ".ecsv")
        table.convert_bytestring_to_unicode()
        table.write(file)
        return file

    def mosaic(self, source: Any) -> Path:
        from morelli.astronomy.cards import lenient
        from morelli.astronomy.fits import as_hdus

        file = self._file("mosaic", ".fits")
        with lenient():
            as_hdus(source).writeto(file, output_verify="ignore")
        return file

    def holds(self, path: Path) -> bool:
        return path.parent == self._folder

    def _file(self, name: str, suffix: str) -> Path:
        if self._folder is None:
            self._folder = Path(mkdtemp(prefix="morelli-"))
            weakref.finalize(self, rmtree, self._folder, ignore_errors=True)
        self._count += 1
        return self._folder / f"{name}-{self._count}{suffix}"


def _is_image_file(cell: object) -> bool:
    return isinstance(cell, str | Path) and is_image(Path(cell)) and Path(cell).is_file()
