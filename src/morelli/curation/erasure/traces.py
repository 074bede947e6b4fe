"""What is still to be erased outside the database, and how a table shows that it holds some."""

import json
import secrets
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import asdict, dataclass, field
from functools import cached_property
from pathlib import Path, PurePath

from morelli.astronomy.coordinate_names import is_own_coordinate
from morelli.collection import Collection, Item, column_key
from morelli.collection.privacy import is_private, own_id, tells_position
from morelli.errors import InputError
from morelli.hashing import digest, file_sha256
from morelli.images import is_image
from morelli.ingest import Reading
from morelli.ingest.documents import is_document
from morelli.ingest.tables import Row, Table, is_table, read_tables
from morelli.ingest.tables.table import USUAL

DUE, MARK = "erasing", "erased"  # settings
TELLING = 6  # characters, from which a value that only one item has stands for that item


@dataclass(frozen=True)
class Erasure:
    """It is stored with the change that calls for it, so that it outlives a kill."""

    items: list[str] = field(default_factory=list)  # removed, also under their tables' own ids
    values: list[str] = field(default_factory=list)  # digests of what their records said
    files: list[str] = field(default_factory=list)  # SHA-256 of pictures and documents
    columns: list[str] = field(default_factory=list)  # newly private
    has_pictures: bool = False
    has_examples: bool = False  # labelled pictures
    hides_labels: bool = False

    @classmethod
    def of(cls, items: Iterable[Item], documents: Iterable[str] = ()) -> "Erasure":
        """`documents` are their files' SHA-256."""
        items = list(items)
        return cls(
            items=[name for item in items for name in {item.id, own_id(item)} if name],
            values=[digest(value) for item in items for value in _said(item)],
            files=[*documents, *(view.sha256 for item in items for view in item.views)],
            has_pictures=any(item.views for item in items),
            has_examples=any(item.views and item.label for item in items),
        )

    @classmethod
    def due(cls, collection: Collection) -> "Erasure | None":
        stored = collection.setting(DUE)
        return None if stored is None else cls(**json.loads(stored))

    def schedule(self, collection: Collection) -> None:
        """Call in the transaction that removes or hides. It joins any that is still due."""
        with collection.database.transaction():
            earlier = asdict(Erasure.due(collection) or Erasure())
            joined = {
                name: own or earlier[name] if isinstance(own, bool) else [*earlier[name], *own]
                for name, own in asdict(self).items()
            }
            collection.set(DUE, json.dumps(joined))
            collection.set(MARK, secrets.token_hex(8))
            collection.mark_unswept()


def erasure_mark(collection: Collection) -> str | None:
    """Changes when something is removed or made private, and again when that has been erased."""
    return collection.setting(MARK)


class Traces:
    """Finds, in a table that the collection never stored, what an erasure is about."""

    def __init__(self, collection: Collection, erasure: Erasure) -> None:
        self.collection, self.erasure = collection, erasure
        self.ids, self.files = set(erasure.items), set(erasure.files)
        self.private = tuple(collection.items.private_columns())
        # The columns for which a report is withheld. Of what is removed, nothing is kept.
        self.causes = () if erasure.items else tuple(erasure.columns or self.private)

    def is_private(self, column: str) -> bool:
        return is_private(column, self.private)

    def private_columns(self, table: Table) -> set[str]:
        """By their names, or under another name by their values."""
        found = set(filter(self.is_private, table.header))
        for name in table.header if self.private else ():
            cells = table.sample(name)
            if 2 * sum(map(self.is_private_value, cells)) > len(cells):
                found.add(name)
        if any(map(is_own_coordinate, found)):
            found |= {n for n in table.header if any(tells_position(n, c) for c in table.sample(n))}
        return found

    def is_removed(self, row: Mapping[str, str], id_columns: Iterable[str]) -> bool:
        """By its id, or by a value that only a removed item had."""
        if any(row.get(name) in self.ids for name in id_columns):
            return True
        return any(map(self.is_removed_value, row.values()))

    def is_removed_value(self, cell: str) -> bool:
        """A path counts by the name of its file."""
        if len(cell) < TELLING or not self._removed_values:
            return False
        texts = {cell, cell.replace("\\", "/").rpartition("/")[2]}
        return any(digest(text) in self._removed_values for text in texts)

    def is_private_value(self, cell: str) -> bool:
        return bool(self.private) and cell in self._private_values

    @cached_property
    def unplaced_pictures(self) -> set[str]:
        """The SHA-256 of the originals of the items whose position is private."""
        return {view.sha256 for item in self.collection.items.unplaced() for view in item.views}

    @cached_property
    def present_ids(self) -> dict[str, str]:
        return self.collection.items.present_ids()

    @cached_property
    def _removed_values(self) -> set[str]:
        values = set(self.erasure.values)
        for item in self.collection.items if values else ():
            values.difference_update(map(digest, _said(item)))
        return values

    @cached_property
    def _private_values(self) -> set[str]:
        """Those that no public column has too."""
        private, public = set[str](), set[str]()
        for item in self.collection.items:
            private.update(value for value in item.private.values() if len(value) >= TELLING)
            public.update((item.id, *item.metadata.values()))
        return private - public


def id_columns(table: Table, chosen: str | None = None) -> list[str]:
    usual = (*USUAL["id"], "name", "source", "object")
    given = (table.fixed.get("id"), chosen)
    return [name for name in table.header if name in given or column_key(name) in usual]


def may_be_a_table(file: Path) -> bool:
    """As is all that is known to be neither a picture nor a document."""
    try:
        return is_table(file) or not (is_image(file) or is_document(file))
    except InputError:
        return True


def holds(file: Path, traces: Traces) -> bool:
    """A file that cannot be looked into may hold anything."""
    if traces.files and file_sha256(file) in traces.files:
        return True
    if not may_be_a_table(file):
        return False
    try:
        for table in read_tables(file, Reading()) if is_table(file) else ():
            ids = id_columns(table)
            if traces.private_columns(table) or any(
                not isinstance(row, Row) or traces.is_removed(row.cells, ids)
                for row in (table if traces.ids else ())
            ):
                return True
        return not is_table(file)
    except InputError:
        return True


def files_in(folder: Path) -> Iterator[Path]:
    """A link is none of ours, and may lead out of the collection."""
    for entry in sorted(folder.iterdir()) if folder.is_dir() and not folder.is_symlink() else ():
        if not entry.is_symlink():
            yield from files_in(entry) if entry.is_dir() else [entry]


def delete(file: Path, collection: Collection, deleted: list[str]) -> None:
    """Notes its name within the collection's folder."""
    file.unlink(missing_ok=True)
    deleted.append(collection.withheld_files.name_of(file))


def _said(item: Item) -> set[str]:
    pictures = (PurePath(item.path_of(view)).name for view in item.views)
    values = (item.id, item.description, *item.metadata.values(), *item.private.values(), *pictures)
    return {value for value in values if value and len(value) >= TELLING}
