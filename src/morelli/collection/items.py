"""Items, their views and the working copies of their images."""

import json
from collections.abc import Iterable, Iterator, Mapping

from morelli.collection.database import Database
from morelli.collection.passages import replace_passages
from morelli.collection.records import Item, Passage, View
from morelli.errors import InputError
from morelli.images import WorkingCopy

PAGE = 1000


class Items:
    def __init__(self, database: Database) -> None:
        self._db = database

    def __len__(self) -> int:
        return int(self._db.value("SELECT count(*) FROM items"))

    def __contains__(self, item_id: object) -> bool:
        return bool(self._db.value("SELECT 1 FROM items WHERE id = ?", item_id))

    def __getitem__(self, item_id: str) -> Item:
        if item := self.get(item_id):
            return item
        raise InputError(
            f"{self._db.path.parent} has no item {item_id!r}. `morelli search` finds ids."
        )

    def __iter__(self) -> Iterator[Item]:
        """In the order of their ids, whatever order they were added in."""
        last = ""
        while page := self._select(f"id > ? ORDER BY id LIMIT {PAGE}", last):
            yield from page
            last = page[-1].id

    def get(self, item_id: str) -> Item | None:
        return next(iter(self._select("id = ?", item_id)), None)

    def classes(self) -> dict[str, int]:
        sql = "SELECT label, count(*) FROM items WHERE label NOT NULL GROUP BY 1 ORDER BY 1"
        return dict(self._db.rows(sql))

    def copy(self, digest: str) -> WorkingCopy:
        (row,) = self._db.rows("SELECT format, data FROM copies WHERE digest = ?", digest)
        return WorkingCopy(*row)

    def put(
        self, item: Item, passages: Iterable[Passage], copies: Mapping[str, WorkingCopy]
    ) -> None:
        """Insert or replace an item. Links from documents to it stay."""
        metadata = json.dumps(item.metadata, ensure_ascii=False)
        with self._db.transaction() as sql:
            sql.execute(
                "INSERT INTO items VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT (id) DO UPDATE"
                " SET label = ?2, description = ?3, metadata = ?4, source = ?5",
                (item.id, item.label, item.description, metadata, item.source),
            )
            sql.executemany(
                "INSERT OR IGNORE INTO copies VALUES (?, ?, ?)",
                [(digest, copy.format, copy.data) for digest, copy in copies.items()],
            )
            sql.execute("DELETE FROM views WHERE item = ?", (item.id,))
            sql.executemany(
                "INSERT INTO views VALUES (?, ?, ?, ?, ?, ?)",
                [(item.id, n, v.name, v.path, v.sha256, v.copy) for n, v in enumerate(item.views)],
            )
            replace_passages(sql, "item", item.id, passages)

    def remove(self, item_id: str) -> None:
        with self._db.transaction() as sql:
            sql.execute("DELETE FROM items WHERE id = ?", (item_id,))

    def _select(self, condition: str, value: str) -> list[Item]:
        rows = self._db.rows(
            "SELECT id, label, description, metadata, source, (SELECT json_group_array("
            " json_array(position, name, path, sha256, copy)) FROM views WHERE item = id)"
            f" FROM items WHERE {condition}",
            value,
        )
        return [
            Item(item_id, label, description, json.loads(metadata), _views(views), source)
            for item_id, label, description, metadata, source, views in rows
        ]


def _views(rows: str) -> tuple[View, ...]:
    return tuple(View(*row[1:]) for row in sorted(json.loads(rows)))
