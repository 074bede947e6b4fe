"""Catalogues out: FITS tables, VOTables and DS9 regions."""

import re
from pathlib import Path

from morelli.errors import InputError
from morelli.text.cells import Columns, HeaderValues, TableRows, xml_safe

COLOURS = ("green", "cyan", "magenta", "yellow", "red", "blue", "white")


def write_catalogue(file: Path, columns: Columns, rows: TableRows, about: HeaderValues) -> None:
    """A FITS table or a VOTable, as the suffix says."""
    import numpy as np
    from astropy.io.votable import from_table
    from astropy.io.votable.tree import Info
    from astropy.table import Column, Table

    is_fits, everything, table = file.suffix.lower() == ".fits", list(rows), Table()
    meanings = {"id": "meta.id", "ra": "pos.eq.ra", "dec": "pos.eq.dec"}
    for name, kind in columns.items():
        values = [row.get(name) for row in everything]
        if kind is str:
            texts = [xml_safe(value or "") for value in values]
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
