"""Catalogues in and out: FITS tables, VOTables, ECSV and DS9 regions."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from morelli.errors import InputError
from morelli.text.cells import Columns, HeaderValues, TableRows, xml_safe

COLOURS = ("green", "cyan", "magenta", "yellow", "red", "blue", "white")
MEANINGS = {"id": "meta.id", "ra": "pos.eq.ra", "dec": "pos.eq.dec"}
OWN_POSITIONS = ("ra", "dec", "centre_ra", "centre_dec")  # always ICRS, in degrees
# A VOTable's name for each frame, by a FITS header's.
SYSTEMS = {"ICRS": "ICRS", "FK5": "eq_FK5", "FK4": "eq_FK4"}
ICRS = ("ICRS", 2000.0)
_POSITION = re.compile(r"(?i)_?(ra|dec?)_?([bj]?\d{4}|deg|icrs)?")
FRAME = "frame"  # in a column's `meta`


@dataclass(frozen=True)
class Original:
    """A catalogue whose columns are to be copied, with their types, units and frame."""

    path: Path
    names: Mapping[str, str]  # in the new table, by the original's
    rows: list[int] = field(default_factory=list)  # the original's, for each of the new table's


def read_catalogue(path: Path, kind: str, *, mapped: bool = True) -> Any:
    """An astropy table. `frame_of` gives its columns' frames, whatever the `kind`.

    A FITS table that is `mapped` stays on disk, and has NaN where it would be masked.
    """
    from astropy.io.votable import parse
    from astropy.table import Table

    from morelli.astronomy.fits import lenient

    with lenient():
        if kind != "votable":
            return Table.read(path, format=kind, **({"memmap": mapped} if kind == "fits" else {}))
        document = parse(path, verify="ignore", table_number=0)
        first = document.get_first_table()
        table = first.to_table(use_names_over_ids=True)
    names = {theirs: ours for ours, theirs in SYSTEMS.items()}
    frames = {
        system.ID: {"RADESYS": names[system.system], "EQUINOX": system.equinox}
        for system in document.iter_coosys()
        if system.system in names
    }
    for column, declared in zip(table.itercols(), first.fields, strict=True):
        if declared.ref in frames:
            column.meta[FRAME] = frames[declared.ref]
    if len(frames) == 1:
        name, equinox = _frame(*frames.values())
        table.meta.update({"RADESYS": name} | ({} if name == "ICRS" else {"EQUINOX": equinox}))
    return table


def frame_of(table: Any, name: str) -> tuple[str, float]:
    """The name and equinox of a column's equatorial frame: its own, its name's, or its table's."""
    if own := (table[name].info.meta or {}).get(FRAME):
        return _frame(own)
    is_ours = name in OWN_POSITIONS and "MORELLI" in table.meta
    if is_ours or re.search("(?i)2000|icrs", name):
        return ICRS
    return ("FK4", 1950) if "1950" in name else _frame(table.meta)


def _frame(cards: Mapping[str, Any]) -> tuple[str, float]:
    """By the FITS standard's defaults."""
    name, equinox = str(cards.get("RADESYS", "")).upper(), cards.get("EQUINOX")
    year = float(str(equinox).lstrip("BJ")) if equinox else 1950 if name == "FK4" else 2000
    if name not in SYSTEMS:
        name = "ICRS" if not equinox else "FK4" if year < 1984 else "FK5"
    return ICRS if name == "ICRS" else (name, year)


def kind_of(path: Path) -> str | None:
    """Astropy's name for the format of a file that is known to be a table, if it is one of its."""
    name = path.name.lower()
    if re.search(r"\.(fits?|fts)(\.gz|\.fz)?$", name):
        return "fits"
    kinds = {".ecsv": "ascii.ecsv", ".vot": "votable", ".votable": "votable", ".xml": "votable"}
    return kinds.get(path.suffix.lower())


def write_catalogue(
    file: Path,
    columns: Columns,
    rows: TableRows,
    about: HeaderValues,
    *,
    units: Mapping[str, str],
    original: Original | None,
) -> None:
    """A FITS table, a VOTable or ECSV, as the suffix says."""
    from astropy.table import Table

    kind, everything, table = kind_of(file), list(rows), Table()
    copied = set(original.names.values()) if original else set()
    for name in (name for name in columns if name not in copied):
        column = _column([row.get(name) for row in everything], columns[name], kind == "fits")
        if name in OWN_POSITIONS and columns[name] is float:
            column.unit = "deg"
        elif name in units:
            column.unit = units[name]
        if name in MEANINGS and kind == "votable":
            column.meta["ucd"] = f"{MEANINGS[name]};meta.main"
        table[_free_name(name, table)] = column
    frames = dict.fromkeys(set(OWN_POSITIONS) & set(table.colnames), ICRS)
    if frames:
        table.meta["RADESYS"] = "ICRS"
    if original:
        frames |= _copy_columns(original, table, kind)
    if kind == "votable":
        from morelli.astronomy.fits import lenient

        with lenient():  # a column's name need not be an XML id
            _write_votable(file, table, about(), frames)
    else:
        table.meta.update({key: _ascii(value) for key, value in about().items()})
        table.write(file, format=kind)


def _column(values: list[Any], kind: type, as_bytes: bool) -> Any:
    import numpy as np
    from astropy.table import Column, MaskedColumn

    if kind is str:
        texts = [xml_safe(value or "") for value in values]
        return Column(np.array([t.encode() for t in texts], "S") if as_bytes else texts, dtype=None)
    if kind is int and None in values:
        return MaskedColumn([value or 0 for value in values], mask=[v is None for v in values])
    return Column(np.array(values, dtype=kind))


def _free_name(name: str, table: Any) -> str:
    plain = re.sub(r"\W+", "_", name, flags=re.ASCII).strip("_")[:60] or "column"
    while plain in table.colnames:
        plain += "_"
    return plain


def _copy_columns(original: Original, table: Any, kind: str | None) -> dict[str, tuple[str, float]]:
    """Gives the frame of each that holds a position. The header gets the original's."""
    source, frames = read_catalogue(original.path, kind_of(original.path) or "", mapped=False), {}
    for theirs, ours in original.names.items():
        is_fit = ours not in table.colnames and (ours.isascii() or kind != "fits")
        name = ours if is_fit else _free_name(ours, table)
        table[name] = _writable(source[theirs][original.rows], kind)
        meta = table[name].meta
        meta.pop(FRAME, None)
        if "ucd" in meta:
            meta["ucd"] = meta["ucd"].removesuffix(";meta.main")
        if meta.get("ucd", "").startswith("pos.eq") or _POSITION.fullmatch(theirs):
            frames[name] = frame_of(source, theirs)
    for name, equinox in set(frames.values()) - {ICRS}:
        table.meta.update(RADESYS=name, EQUINOX=equinox)
    return frames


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
        written.unit, written.meta, written.description = (
            column.unit,
            column.meta,
            column.description,
        )
        return written
    if column.dtype.kind in "iu" and column.dtype.name not in ("uint8", "int16", "int32", "int64"):
        if column.max() > np.iinfo("int64").max:
            return _writable(column.astype(str), kind)
        return column.astype("int64")
    return column


def _write_votable(
    file: Path, table: Any, about: Mapping[str, str], frames: Mapping[str, tuple[str, float]]
) -> None:
    from astropy.io.votable import from_table
    from astropy.io.votable.tree import CooSys, Info

    document = from_table(table)
    first, systems = document.get_first_table(), {}
    first.infos.extend(Info(name=name, value=xml_safe(value)) for name, value in about.items())
    for column in (column for column in first.fields if column.name in frames):
        frame, equinox = frames[column.name]
        epoch = None if frame == "ICRS" else f"{'B' if frame == 'FK4' else 'J'}{equinox:g}"
        column.ref = f"frame_{epoch or frame}"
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
