"""Passages and their full-text index."""

import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from morelli.collection.database import ANY_OF, Database, listed
from morelli.collection.records import Passage
from morelli.hashing import digest

PAGE = 1000
_SELECT = (
    "SELECT text, context, page, navigation, p.id, coalesce(document, items.source), item"
    " FROM passages p LEFT JOIN items ON items.id = item"
)


def passage_digest(passage: Passage) -> str:
    return digest(passage.context, passage.text)


def replace_passages(
    sql: sqlite3.Connection, owner: Literal["item", "document"], key: str, new: Iterable[Passage]
) -> list[int]:
    """Passages that have not changed keep their ids, and so what was extracted from them."""
    old: dict[tuple[str, int | None, bool], list[int]] = {}
    for passage_id, content, page, navigation in sql.execute(
        f"SELECT id, digest, page, navigation FROM passages WHERE {owner} = ? ORDER BY id", (key,)
    ):
        old.setdefault((content, page, bool(navigation)), []).append(passage_id)
    ids = []
    for passage in new:
        content = passage_digest(passage)
        if same := old.get((content, passage.page, passage.navigation)):
            ids.append(same.pop(0))
            continue
        cursor = sql.execute(
            f"INSERT INTO passages ({owner}, page, context, text, navigation, digest)"
            " VALUES (?, ?, ?, ?, ?, ?)",
            (key, passage.page, passage.context, passage.text, passage.navigation, content),
        )
        ids.append(cursor.lastrowid or 0)
    stale = listed(passage_id for group in old.values() for passage_id in group)
    sql.execute(f"DELETE FROM passages WHERE id IN {ANY_OF}", (stale,))
    return ids


class Passages:
    def __init__(self, database: Database) -> None:
        self._db = database

    def __len__(self) -> int:
        return int(self._db.value("SELECT count(*) FROM passages"))

    def __iter__(self) -> Iterator[Passage]:
        last = 0
        while rows := self._db.rows(f"{_SELECT} WHERE p.id > ? ORDER BY p.id LIMIT {PAGE}", last):
            yield from map(_passage, rows)
            last = rows[-1][4]

    def get(self, ids: Iterable[int]) -> dict[int, Passage]:
        rows = self._db.rows(f"{_SELECT} WHERE p.id IN {ANY_OF}", listed(ids))
        return {row[4]: _passage(row) for row in rows}

    def match(self, phrases: Iterable[str]) -> dict[int, float]:
        """BM25 of every passage that holds one of the phrases. They are text, never syntax."""
        query = " OR ".join('"' + phrase.replace('"', " ") + '"' for phrase in phrases)
        if not query:
            return {}
        sql = "SELECT rowid, -bm25(passage_words) FROM passage_words WHERE passage_words MATCH ?"
        return dict(self._db.rows(sql, query))

    def count(self, phrase: str) -> int:
        """How many passages hold the phrase."""
        sql = "SELECT count(*) FROM passage_words WHERE passage_words MATCH ?"
        return int(self._db.value(sql, '"' + phrase.replace('"', " ") + '"'))


def _passage(row: Any) -> Passage:
    return Passage(row[0], row[1], row[2], bool(row[3]), *row[4:])
