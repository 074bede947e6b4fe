"""Documents, and their links to the items that they are about."""

from collections.abc import Iterable, Iterator
from dataclasses import astuple

from morelli.collection.database import Database
from morelli.collection.passages import replace_passages
from morelli.collection.records import Document, Passage


class Documents:
    def __init__(self, database: Database) -> None:
        self._db = database

    def __len__(self) -> int:
        return int(self._db.value("SELECT count(*) FROM documents"))

    def __iter__(self) -> Iterator[Document]:
        return (Document(*row) for row in self._db.rows("SELECT * FROM documents ORDER BY source"))

    def get(self, source: str) -> Document | None:
        rows = self._db.rows("SELECT * FROM documents WHERE source = ?", source)
        return Document(*rows[0]) if rows else None

    def put(self, document: Document, passages: Iterable[Passage]) -> list[int]:
        """Insert or replace a document, keeping its links. Returns its passages' ids."""
        with self._db.transaction() as sql:
            sql.execute(
                "INSERT INTO documents VALUES (?1, ?2, ?3, ?4)"
                " ON CONFLICT (source) DO UPDATE SET path = ?2, title = ?3, digest = ?4",
                astuple(document),
            )
            return replace_passages(sql, "document", document.source, passages)

    def remove(self, source: str) -> None:
        with self._db.transaction() as sql:
            sql.execute("DELETE FROM documents WHERE source = ?", (source,))

    def link(self, source: str, item_id: str) -> bool:
        """Record that a document is about an item. False if that was known."""
        with self._db.transaction() as sql:
            cursor = sql.execute("INSERT OR IGNORE INTO links VALUES (?, ?)", (source, item_id))
            return cursor.rowcount > 0

    def links(self) -> dict[str, set[str]]:
        """For each linked document, the items that it is about."""
        links: dict[str, set[str]] = {}
        for source, item_id in self._db.rows("SELECT document, item FROM links"):
            links.setdefault(source, set()).add(item_id)
        return links
