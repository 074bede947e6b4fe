"""The files that a collection was made from, by keys that give no path away."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from morelli.collection import Collection
from morelli.collection.records import column_key
from morelli.collection.table_records import StoredTable
from morelli.curation.add.report import AddReport
from morelli.errors import InputError
from morelli.hashing import digest


@dataclass(frozen=True)
class OriginalFile:
    """A table, document or picture. An upload that `replaces` its `key` takes its place."""

    key: str
    kind: Literal["table", "document", "picture"]
    name: str
    about: str


def file_key(path: str, item_id: str | None = None) -> str:
    """Several items may show one picture, and each has its own key for it."""
    return digest(path if item_id is None else [item_id, path])[:16]


def tables_and_documents(collection: Collection) -> list[OriginalFile]:
    sheets: dict[str, list[int]] = {}
    for table in collection.tables.in_use():
        sheets.setdefault(table.path, []).append(table.id)
    found = []
    for path, own in sheets.items():
        ids = list(dict.fromkeys(i for number in own for i in collection.listings.items_of(number)))
        first = collection.items[ids[0]]
        about = f"{len(ids):,} item{'s' if ids[1:] else ''}, such as “{first.title or first.id}”"
        found.append(OriginalFile(file_key(path), "table", Path(path).name, about))
    return found + [
        OriginalFile(file_key(document.path), "document", document.source, document.title)
        for document in collection.documents
    ]


def earlier_version(
    collection: Collection, report: AddReport
) -> tuple[StoredTable, list[str]] | None:
    """A stored table that the one table of a preview may be a new version of, under another name.

    It comes with the columns that the new one lacks, which stay unless it is replaced.
    """
    if len(report.tables) != 1:
        return None
    keys, ids = report.tables[0].keys, set(report.ids)
    changing = {column_key(name) for change in report.changes for name in change.values}
    for table in reversed(collection.tables.in_use()):
        cells = (n for n in table.header if n not in map(table.columns.get, ("id", "image")))
        staying = [name for name in cells if column_key(name) not in keys | changing]
        if staying and table.kind != "export" and 2 * len(table.keys & keys) > len(table.keys):
            own = collection.listings.items_of(table.id, most=2 * len(ids))
            if 2 * len(ids.intersection(own)) > len(own):
                return table, staying
    return None


def original(collection: Collection, key: str) -> tuple[OriginalFile, str, str | None]:
    """With its path, and for a picture the id of its item."""
    paths = [table.path for table in collection.tables.in_use()]
    for path in (*paths, *(document.path for document in collection.documents)):
        if file_key(path) == key:
            files = tables_and_documents(collection)
            return next(file for file in files if file.key == key), path, None
    for item_id, path in collection.items.originals():
        if file_key(path, item_id) == key:
            item = collection.items[item_id]
            name = next(Path(view.path).name for view in item.views if item.path_of(view) == path)
            about = f"the picture of {item.title or item_id}"
            return OriginalFile(key, "picture", name, about), path, item_id
    raise InputError("The file that was to be replaced is no longer in the collection.")
