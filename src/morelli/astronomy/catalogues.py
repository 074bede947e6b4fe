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


@dataclass(frozen=True)
class Original:
    """A catalogue whose columns are to be copied, with their types, units and frame."""

    path: Path
    names: Mapping[str, str]  # in the new table, by the original's
    rows: list[int] = field(default_factory=list)  # the original's, for each of the new table's


def read_catalogue(path: Path, kind: str, *, mapped: bool = True) -> Any:
    """An astropy table. Its `meta` has any frame as RADESYS and EQUINOX, whatever the `kind`.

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
    systems, used = list(document.iter_coosys()), {column.ref for column in first.fields}
    frames = {theirs: ours for ours, theirs in SYSTEMS.items()}
    equatorial = [system for system in systems if system.system in frames]
    for system in sorted(equatorial, key=lambda system: system.ID not in used)[:1]:
        table.meta["RADESYS"] = frames[system.system]
        if system.equinox:
            table.meta["EQUINOX"] = float(system.equinox.lstrip("BJ"))
    return table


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
    table.meta["RADESYS"] = "ICRS"
    if original:
        _copy_columns(original, table)
    if not {"ra", "dec"} & {name.lower() for name in table.colnames}:
        del table.meta["RADESYS"]
    if kind == "votable":
        _write_votable(file, table, about())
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


def _copy_columns(original: Original, table: Any) -> None:
    source = read_catalogue(original.path, kind_of(original.path) or "", mapped=False)
    for theirs, ours in original.names.items():
        column = source[theirs][original.rows]
        if ucd := (column.info.meta or {}).get("ucd"):
            column.info.meta = {**column.info.meta, "ucd": ucd.removesuffix(";meta.main")}
        table[ours if ours not in table.colnames else _free_name(ours, table)] = column
    if "EQUINOX" in source.meta:
        del table.meta["RADESYS"]  # which the equinox then implies, unless it is given too
    table.meta.update({k: source.meta[k] for k in ("RADESYS", "EQUINOX") if k in source.meta})


def _write_votable(file: Path, table: Any, about: Mapping[str, str]) -> None:
    from astropy.io.votable import from_table
    from astropy.io.votable.tree import CooSys, Info

    document = from_table(table)
    first, resource = document.get_first_table(), document.resources[0]
    first.infos.extend(Info(name=name, value=xml_safe(value)) for name, value in about.items())
    frame, equinox = frame_of(table.meta)
    theirs = CooSys(ID="input_frame", system=SYSTEMS.get(frame, "ICRS"))
    if frame != "ICRS":
        theirs.equinox = f"{'B' if frame == 'FK4' else 'J'}{equinox:g}"
    for column in first.fields:
        if column.name in OWN_POSITIONS:
            column.ref = "icrs"
        elif (column.ucd or "").startswith("pos.eq") or re.match(r"(?i)(ra|dec?)", column.name):
            column.ref = "icrs" if frame == "ICRS" else theirs.ID
    used = {column.ref for column in first.fields}
    systems = (theirs, CooSys(ID="icrs", system="ICRS"))
    resource.coordinate_systems.extend(system for system in systems if system.ID in used)
    document.to_xml(str(file))


def frame_of(meta: Mapping[str, Any]) -> tuple[str, float]:
    """The name and equinox of an equatorial frame, by the FITS standard's defaults."""
    name, equinox = str(meta.get("RADESYS", "")).upper(), meta.get("EQUINOX")
    year = float(str(equinox).lstrip("BJ")) if equinox else 1950 if name == "FK4" else 2000
    if name not in SYSTEMS:
        name = "ICRS" if not equinox else "FK4" if year < 1984 else "FK5"
    return name, year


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
