"""Catalogues in: every table of a FITS file, a VOTable or ECSV, as astropy's tables."""

import re
import sys
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from morelli.astronomy.cards import lenient
from morelli.astronomy.coordinate_names import column_frame, read_name
from morelli.astronomy.fits_rows import ESCAPED, FitsRows, unescaped
from morelli.astronomy.frames import (
    FRAME,
    FRAME_CARDS,
    ICRS,
    Frame,
    declared_frame,
    header_frame,
    is_equatorial,
)

OWN_POSITIONS = ("ra", "dec", "centre_ra", "centre_dec")  # always ICRS, in degrees
HEADER_TABLE = "LDAC_IMHEAD"  # in which SExtractor keeps its image's header
LONG = 2000  # rows, beyond which a FITS table stays on disk


@dataclass(frozen=True)
class Catalogue:
    """One table. Its `head` has every column with what is said of it, and may have every row."""

    head: Any  # astropy's
    rest: FitsRows | None = None
    masked: bool = True

    def __len__(self) -> int:
        return len(self.rest or self.head)

    def take(self, rows: Sequence[int]) -> Any:
        """These rows, as an astropy table."""

        if self.rest is None or not rows:
            return self.head[list(rows)]
        with lenient():
            table = self.rest.take(rows, masked=self.masked)
        _describe_columns(table, self.rest.header)
        _split_coordinates(table)
        return table


@dataclass
class Catalogues:
    """What a file holds."""

    tables: dict[str, Catalogue] = field(default_factory=dict)  # by name
    unread: list[str] = field(default_factory=list)  # the parts that are no catalogue

    def add(self, name: str, table: Catalogue) -> None:
        number = len(self.tables) + 1
        self.tables[f"{name} ({number})" if name in self.tables else name] = table


def kind_of(path: Path) -> str | None:
    """Astropy's name for the format of a file that is known to be a table, if it is one of its."""
    name = path.name.lower()
    if re.search(r"\.(fits?|fts)(\.gz|\.fz)?$", name):
        return "fits"
    kinds = {".ecsv": "ascii.ecsv", ".vot": "votable", ".votable": "votable", ".xml": "votable"}
    return kinds.get(path.suffix.lower())


def kind_in(path: Path) -> str | None:
    """As `kind_of`, by how the file begins: SExtractor calls every format `.cat`."""
    with path.open("rb") as file:
        start = file.read(4096)
    if start.startswith(b"SIMPLE  ="):
        return "fits"
    if start.startswith(b"# %ECSV"):
        return "ascii.ecsv"
    if re.search(rb"<(\w{1,9}:)?VOTABLE", start) and b"<" in start[:20]:
        return "votable"
    return None if path.suffix.lower() == ".xml" else kind_of(path)


def read_catalogues(path: Path, kind: str, *, masked: bool = False) -> Catalogues:
    """`frame_of` gives their columns' frames, whatever the `kind`.

    Unless it is `masked`, a FITS table has NaN for a missing float.
    """
    from astropy.table import Table

    with lenient():
        if kind == "fits":
            found = _read_fits(path, masked)
        elif kind == "votable":
            found = _read_votable(path)
        else:
            found = Catalogues({"table 1": Catalogue(Table.read(path, format=kind))})
        for table in found.tables.values():
            _split_coordinates(table.head)
    return found


def frame_of(table: Any, name: str) -> Frame:
    """A column's own frame, or its name's, its description's or its table's."""
    column = table[name].info
    if own := (column.meta or {}).get(FRAME):
        return own[0], own[1]
    if name in OWN_POSITIONS and "MORELLI" in table.meta:
        return ICRS
    cards = {str(key).upper(): value for key, value in table.meta.items()}
    return column_frame(name, description=column.description or "", default=header_frame(cards))


def unit_of(column: Any) -> str:
    """Spelt as catalogues do: `mJy/beam`."""
    return str(getattr(column, "unit", None) or "").replace(" / ", "/").strip("- ")


def _read_fits(path: Path, masked: bool) -> Catalogues:
    from astropy.io import fits
    from astropy.table import Table

    found = Catalogues()
    with fits.open(path) as hdus:
        inherited = {key: hdus[0].header[key] for key in FRAME_CARDS if key in hdus[0].header}
        for number, hdu in enumerate(hdus):
            if hdu.is_image or not hasattr(hdu, "columns"):
                found.unread += [f"HDU {number} (an image)"] if hdu.size else []
            elif hdu.name == HEADER_TABLE:
                found.unread.append(f"{hdu.name} (an image's header)")
            else:
                if rest := _rows_on_disk(path, hdu):
                    table = rest.take(range(LONG), masked=masked)
                else:
                    is_mapped = not masked and sys.platform != "win32"  # where it locks the file
                    table = Table.read(path, format="fits", hdu=number, memmap=is_mapped)
                if not any(key in table.meta for key in FRAME_CARDS):
                    table.meta.update(inherited)
                _describe_columns(table, hdu.header)
                found.add(hdu.name or f"HDU {number}", Catalogue(table, rest, masked))
    return found


def _rows_on_disk(path: Path, hdu: Any) -> FitsRows | None:
    header = hdu.header
    if header["XTENSION"] != "BINTABLE" or header.get("PCOUNT") or header["NAXIS2"] <= LONG:
        return None
    with path.open("rb") as file:
        is_compressed = file.read(6) != b"SIMPLE"
    return None if is_compressed else FitsRows(path, header.copy(), hdu.fileinfo()["datLoc"])


def _describe_columns(table: Any, header: Any) -> None:
    """From the cards in which TOPCAT and VizieR keep what a VOTable says. Texts are unescaped."""
    import numpy as np

    for number in range(1, header["TFIELDS"] + 1):
        name = header.get(f"TTYPE{number}")
        if name in table.colnames and hasattr(table[name], "meta"):
            column = table[name]
            if ucd := header.get(f"TUCD{number}") or header.get(f"TBUCD{number}"):
                column.meta["ucd"] = str(ucd)
            if system := header.get(f"RADE{number}"):
                column.meta[FRAME] = declared_frame(system, header.get(f"EQUI{number}"))
            if header.get(ESCAPED) and column.dtype.kind == "S" and column.ndim == 1:
                texts = np.asarray(column)
                for row in np.flatnonzero(np.char.find(texts, b"\\") >= 0):
                    texts[row] = unescaped(texts[row])
            said = header.get(f"TCOMM{number}")
            if not said and read_name(name).axis:
                said = header.comments[f"TTYPE{number}"]
            column.info.description = column.info.description or said or None


def _read_votable(path: Path) -> Catalogues:
    from astropy.io.votable import parse

    document, found = parse(path, verify="ignore"), Catalogues()
    frames = {system.ID: _frame(system) for system in document.iter_coosys()}
    for number, (element, nearest) in enumerate(_tables_in(document, []), start=1):
        table = element.to_table(use_names_over_ids=True)
        grouped = {
            entry.ref: group.ref
            for group in element.iter_groups()
            for entry in group.entries
            if hasattr(entry, "ref")
        }
        systems = set(nearest or frames.values())
        for column, declared in zip(table.itercols(), element.fields, strict=True):
            if frame := frames.get(declared.ref or grouped.get(declared.ID)):
                column.meta[FRAME] = frame
            elif len(systems) == 1 and column.name.lower() in ("lon", "lat"):
                column.meta[FRAME] = min(systems)
        equatorial = [frame for frame in systems if is_equatorial(frame)]
        if len(equatorial) == 1:
            table.meta["RADESYS"], table.meta["EQUINOX"] = equatorial[0]
        found.add(element.name or element.ID or f"table {number}", Catalogue(table))
    return found


def _tables_in(parent: Any, outer: list[Frame]) -> Iterator[tuple[Any, list[Frame]]]:
    """Each with the frames of the nearest RESOURCE that declares any."""
    frames = [_frame(system) for system in parent.coordinate_systems] or outer
    yield from ((table, frames) for table in getattr(parent, "tables", ()))
    for resource in parent.resources:
        yield from _tables_in(resource, frames)


def _frame(system: Any) -> Frame:
    return declared_frame(system.system, system.equinox)


def _split_coordinates(table: Any) -> None:
    """Astropy reads the columns that it wrote for a `SkyCoord` back as one."""
    from astropy.coordinates import SkyCoord

    for name in [name for name in table.colnames if isinstance(table[name], SkyCoord)]:
        position = table[name].icrs
        del table[name]
        for axis, angle in (("ra", position.ra), ("dec", position.dec)):
            table[f"{name}.{axis}"] = angle.deg
            table[f"{name}.{axis}"].unit = "deg"
            table[f"{name}.{axis}"].meta[FRAME] = ICRS
