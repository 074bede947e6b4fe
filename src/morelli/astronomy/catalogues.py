"""Catalogues out: FITS tables, VOTables, ECSV and DS9 regions."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import KW_ONLY, dataclass, field
from functools import cache, partial
from itertools import islice
from pathlib import Path
from typing import Any

from morelli.astronomy.cards import lenient
from morelli.astronomy.catalogue_files import OWN_POSITIONS, Catalogue, frame_of, kind_of
from morelli.astronomy.coordinate_names import read_name, read_ucd
from morelli.astronomy.fits_rows import escaped, write_fits_blocks
from morelli.astronomy.frames import FRAME, ICRS, SYSTEMS, Frame, is_equatorial
from morelli.errors import InputError
from morelli.text.cells import Columns, HeaderValues, TableRows, xml_safe

ROWS_AT_ONCE = 5000  # of a FITS table
COLOURS = ("green", "cyan", "magenta", "yellow", "red", "blue", "white")
MEANINGS = {"id": "meta.id;meta.main", "ra": "pos.eq.ra;meta.main", "dec": "pos.eq.dec;meta.main"}


@dataclass(frozen=True)
class OutputColumn:
    """A column of a table that is written."""

    name: str
    kind: type
    unit: str | None = None
    _: KW_ONLY
    ucd: str = ""  # what it means, in the IVOA's words
    meaning: str = ""


@dataclass(frozen=True)
class Original:
    """A catalogue whose columns are to be copied, with their types, units and frame."""

    table: Catalogue
    names: Mapping[str, str]  # in the new table, by the original's
    rows: list[int] = field(default_factory=list)  # the original's, for each row not yet written


def write_catalogue(
    file: Path,
    columns: Sequence[OutputColumn],
    rows: TableRows,
    about: HeaderValues,
    *,
    original: Original | None,
) -> None:
    """A FITS table, a VOTable or ECSV, as the suffix says. The last two are held whole."""

    kind, rest = kind_of(file), iter(rows)
    as_table = partial(_as_table, columns=columns, kind=kind, original=original)

    def blocks() -> Iterator[Any]:
        yield as_table(list(islice(rest, ROWS_AT_ONCE)))[0]
        while block := list(islice(rest, ROWS_AT_ONCE)):
            yield as_table(block)[0]

    @cache
    def header() -> dict[str, str]:
        return {key: _ascii(value) for key, value in about().items()}

    if kind == "fits":
        write_fits_blocks(file, blocks(), header)
        return
    table, frames = as_table(list(rest))
    with lenient():  # a name that is no XML id, or a unit that the format has no word for
        if kind == "votable":
            _write_votable(file, table, about(), frames)
        else:
            table.meta.update(header())
            table.write(file, format=kind)


def _as_table(
    rows: list[Mapping[str, Any]],
    *,
    columns: Sequence[OutputColumn],
    kind: str | None,
    original: Original | None,
) -> tuple[Any, dict[str, Frame]]:
    """An astropy table, and the frame of each column that holds a position."""
    from astropy.table import Table

    table = Table()
    copied = set(original.names.values()) if original else set()
    for own in (own for own in columns if own.name not in copied):
        column = _column([row.get(own.name) for row in rows], own.kind, kind == "fits")
        is_position = own.name in OWN_POSITIONS and own.kind is float
        column.unit = "deg" if is_position else own.unit or None
        column.description = own.meaning or None
        if ucd := own.ucd or MEANINGS.get(own.name):
            column.meta["ucd"] = ucd
        table[_free_name(own.name, table, kind)] = column
    frames = dict.fromkeys(set(OWN_POSITIONS) & set(table.colnames), ICRS)
    if frames:
        table.meta["RADESYS"] = "ICRS"
    if original:
        frames |= _copy_columns(original, table, kind)
    return table, frames


def _column(values: list[Any], kind: type, as_bytes: bool) -> Any:
    import numpy as np
    from astropy.table import Column, MaskedColumn

    if kind is str:
        texts = [xml_safe(value or "") for value in values]
        return Column(np.array([escaped(t) for t in texts], "S") if as_bytes else texts, dtype=None)
    if kind is int and None in values:
        return MaskedColumn([value or 0 for value in values], mask=[v is None for v in values])
    return Column(np.array(values, dtype=kind))


def plain_name(name: str) -> str:
    """As a column may be called in FITS and its kin."""
    return re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[:60] or "column"


def _free_name(name: str, table: Any, kind: str | None) -> str:
    plain = plain_name(name)
    while _is_taken(plain, table, kind):
        plain += "_"
    return plain


def _is_taken(name: str, table: Any, kind: str | None) -> bool:
    """FITS compares names without case."""
    return (
        name.lower() in map(str.lower, table.colnames) if kind == "fits" else name in table.colnames
    )


def _copy_columns(original: Original, table: Any, kind: str | None) -> dict[str, Frame]:
    """Gives the frame of each that holds a position. The header's stays ours, which is ICRS."""
    source, frames = original.table.take(original.rows), {}
    original.rows.clear()
    for theirs, ours in original.names.items():
        is_fit = not _is_taken(ours, table, kind) and (ours.isascii() or kind != "fits")
        name = ours if is_fit else _free_name(ours, table, kind)
        table[name] = _writable(source[theirs], kind)
        meta = table[name].meta
        meta.pop(FRAME, None)
        if "ucd" in meta:
            meta["ucd"] = meta["ucd"].removesuffix(";meta.main")
        if read_ucd(meta.get("ucd", ""))[0] or _is_named_as_position(theirs):
            frames[name] = frame_of(original.table.head, theirs)
            if kind != "votable" and is_equatorial(frames[name]):
                meta[FRAME] = list(frames[name])
    return frames


def _is_named_as_position(column: str) -> bool:
    name = read_name(column)
    return bool(name.axis) and not name.is_doubtful


def _writable(column: Any, kind: str | None) -> Any:
    """What the format has no type for becomes wider numbers, or else text."""
    import numpy as np
    from astropy.table import Column

    if not isinstance(column, Column):  # such as a Time
        return _column([str(value) for value in column], str, as_bytes=kind == "fits")
    if column.dtype.kind in "OSU":
        cells = (np.ma.compressed(np.ma.asarray(cell)).tolist() for cell in column)
        texts = [
            "; ".join(v.decode() if isinstance(v, bytes) else str(v) for v in c) for c in cells
        ]
        written = _column(texts, str, as_bytes=kind == "fits")
        written.unit, written.meta = column.unit, column.meta
        written.description = column.description
        return written
    if column.dtype.kind in "iu" and column.dtype.name not in ("uint8", "int16", "int32", "int64"):
        if column.max() > np.iinfo("int64").max:
            return _writable(column.astype(str), kind)
        return column.astype("int64")
    return column


def _write_votable(
    file: Path, table: Any, about: Mapping[str, str], frames: Mapping[str, Frame]
) -> None:
    from astropy.io.votable import from_table
    from astropy.io.votable.tree import CooSys, Info

    document = from_table(table)
    first, systems = document.get_first_table(), {}
    first.infos.extend(Info(name=name, value=xml_safe(value)) for name, value in about.items())
    for column in (column for column in first.fields if column.name in frames):
        frame, equinox = frames[column.name]
        letter = {"FK4": "B", "FK5": "J", "ecliptic": "J"}.get(frame)
        epoch = f"{letter}{equinox:g}" if letter else None
        column.ref = f"frame_{frame}{epoch or ''}"
        systems[column.ref] = CooSys(ID=column.ref, system=SYSTEMS[frame], equinox=epoch)
    document.resources[0].coordinate_systems.extend(systems.values())
    document.to_xml(str(file))


def _ascii(text: str) -> str:
    return text.encode("unicode_escape").decode("ascii") if not text.isascii() else text


def write_regions(file: Path, columns: Columns, rows: TableRows) -> None:
    """For DS9: a circle for each source, coloured by its label and dashed if unsure."""
    colours: dict[str, str] = {}
    with file.open("w", encoding="utf-8") as out:
        out.write("# Region file format: DS9 version 4.1\nicrs\n")
        for row in (row for row in rows if row.get("ra") is not None):
            name, label = (re.sub(r"[{};\s]+", " ", row.get(key) or "") for key in ("id", "label"))
            colour = colours.setdefault(label, COLOURS[len(colours) % len(COLOURS)])
            style = (f" tag={{{label}}}" if label else "") + (
                " dash=1" if row.get("unsure") else ""
            )
            text = f"{name} {label}".strip()
            place = f"{row['ra']:.7f},{row['dec']:.7f}"
            out.write(f'circle({place},30") # color={colour} text={{{text}}}{style}\n')
    if not colours:
        raise InputError("Regions need RA and Dec, and no row has them. Write a table instead.")
