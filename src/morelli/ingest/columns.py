"""Which column of a table is the id, the image, the label and the description."""

from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path, PureWindowsPath

from morelli.errors import InputError, UsageError
from morelli.images import image_stem
from morelli.ingest.entries import Entry, Skipped
from morelli.ingest.tables import Table, column_key, read_table
from morelli.ingest.text import plain

# Column keys, the likeliest first.
USUAL_NAMES = {
    "id": "id objectid itemid sourceid paintingid identifier accessionnumber objectnumber"
    " inventorynumber accessionno sourcename",
    "image": "image imagefile imagepath imagefilename filename filepath file path img photo",
    "label": "label class classlabel",
    "description": "description comment caption desc",
    "document": "document documents",
}
VIEW = "image."  # `--map image.back=Verso` makes that column a further view


def check_mapping(mapping: Mapping[str, str]) -> None:
    for field in mapping:
        if field not in USUAL_NAMES and not (field.startswith(VIEW) and field != VIEW):
            raise UsageError(
                f"Cannot map {field!r}. The fields are {', '.join(USUAL_NAMES)} and {VIEW}NAME."
            )


def table_entries(path: Path, mapping: Mapping[str, str]) -> Iterator[Entry | Skipped]:
    known = {name for names in USUAL_NAMES.values() for name in names.split()}
    table = read_table(path, known | {"title"} | set(map(column_key, mapping.values())))
    columns = _assign(table, mapping)
    if not table.rows and not table.skipped:
        raise InputError(f"{path}: the table has a header but no rows.")
    yield from table.skipped
    rows = [(line, dict(zip(table.header, cells, strict=True))) for line, cells in table.rows]
    files = {_beside(path, row[columns["image"]]) for _, row in rows if "image" in columns}
    stems = Counter(map(image_stem, files))
    for number, (line, row) in enumerate(rows, start=1):
        entry = _entry(path, line, number, row, columns)
        if isinstance(entry, Entry) and "id" not in columns and stems[entry.id] > 1:
            entry = replace(entry, id=PureWindowsPath(row[columns["image"]]).as_posix())
        yield entry


def _assign(table: Table, mapping: Mapping[str, str]) -> dict[str, str]:
    by_key = {column_key(name): name for name in reversed(table.header)}
    columns = {}
    for field, wanted in mapping.items():
        column = wanted if wanted in table.header else by_key.get(column_key(wanted))
        if column is None:
            raise InputError(
                f"{table.path}: no column {wanted!r}. Its columns are {', '.join(table.header)}."
            )
        columns[field] = column
    for field, names in USUAL_NAMES.items():
        found = [by_key[name] for name in names.split() if name in by_key]
        if field not in columns and found:
            columns[field] = found[0]
    return columns


def _entry(
    path: Path, line: int, number: int, row: dict[str, str], columns: dict[str, str]
) -> Entry | Skipped:
    origin = f"{path}, line {line}"
    fields = {field: row[column] for field, column in columns.items() if row[column]}
    views = sorted(field for field in fields if field == "image" or field.startswith(VIEW))
    images = {view.removeprefix(VIEW): _beside(path, fields[view]) for view in views}
    if "id" in columns:
        item_id = fields.get("id")
    elif "image" in columns:
        item_id = image_stem(images["image"]) if "image" in images else None
    else:
        item_id = f"{path.stem}-{number}"
    if not item_id:
        column = columns.get("id") or columns["image"]
        return Skipped(origin, f"the row has no id: its {column!r} cell is empty.")
    return Entry(
        id=item_id,
        origin=origin,
        source=path.name,
        label=" ".join(fields.get("label", "").split()) or None,
        description=plain(fields.get("description", "")) or None,
        metadata={k: plain(v) for k, v in row.items() if v and k not in columns.values()},
        images=images,
        documents=tuple(
            _beside(path, name.strip())
            for name in fields.get("document", "").split(";")
            if name.strip()
        )
        if "document" in columns
        else None,
    )


def _beside(table: Path, name: str) -> Path:
    """A file that a table names, whichever system wrote the name."""
    return table.parent / PureWindowsPath(name).as_posix()
