"""Passages and their full-text index."""

import json
import sqlite3
from collections.abc import Iterable, Iterator
from typing import Any, Literal

from morelli.collection.database import ANY_OF, PAGE, StorePart, listed
from morelli.collection.records import Page, Passage, reference
from morelli.hashing import digest

_SELECT = (
    "SELECT text, context, page, navigation, p.id, coalesce(document, items.source), item,"
    " d.title, d.author, d.year, (SELECT date FROM link_sources s WHERE s.document = p.document),"
    " (SELECT json_group_array(json_array(line, l.item, l.item IN (SELECT id FROM items)))"
    " FROM link_paragraphs l WHERE passage = p.id)"
    " FROM passages p LEFT JOIN items ON items.id = item"
    " LEFT JOIN documents d ON d.source = document"
)


_OF_DOCUMENTS = "SELECT id FROM passages WHERE document > ''"


def passage_digest(passage: Passage) -> str:
    return digest(passage.context, passage.text)


def insert_passages(sql: sqlite3.Connection, records: Iterable[tuple[str, Passage]]) -> None:
    """Those of new items, each beside its item's id."""
    rows = [(item, p.context, p.text, p.navigation, passage_digest(p)) for item, p in records]
    # In one statement, since the text index writes out what it has gathered after each.
    sql.execute(
        "INSERT INTO passages (item, context, text, navigation, digest) SELECT "
        + ", ".join(f"json_extract(value, '$[{n}]')" for n in range(5))
        + " FROM json_each(?)",
        (json.dumps(rows, ensure_ascii=False),),
    )


def replace_passages(
    sql: sqlite3.Connection, owner: Literal["item", "document"], key: str, new: Iterable[Passage]
) -> list[int]:
    """Passages that have not changed keep their ids, and so what was extracted from them."""
    old: dict[tuple[str, Page, bool], list[int]] = {}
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
    sql.executemany("UPDATE passages SET position = ? WHERE id = ?", enumerate(ids))
    return ids


class Passages(StorePart):
    """The table of passages, from documents and from records."""

    def __len__(self) -> int:
        return int(self._db.value("SELECT count(*) FROM passages"))

    def __iter__(self) -> Iterator[Passage]:
        last = 0
        while page := self._select(f"p.id > ? ORDER BY p.id LIMIT {PAGE}", last):
            yield from page
            last = page[-1].id

    def get(self, ids: Iterable[int]) -> dict[int, Passage]:
        return {p.id: p for p in self._select(f"p.id IN {ANY_OF}", listed(ids))}

    def holding(self, digests: Iterable[str]) -> dict[int, Passage]:
        return {p.id: p for p in self._select(f"p.digest IN {ANY_OF}", listed(digests))}

    def first_with(self, text: str, *, document: str) -> int | None:
        """The id of a document's first passage that holds the text."""
        sql = "SELECT min(id) FROM passages WHERE document = ? AND instr(text, ?)"
        found: int | None = self._db.value(sql, document, text)
        return found

    def of_item(self, item_id: str) -> list[Passage]:
        return self._select("item = ? ORDER BY p.id", item_id)

    def of_items(self, ids: Iterable[str]) -> list[Passage]:
        """Without their `source`, which would take as long again."""
        sql = "SELECT text, context, page, navigation, id, '', item FROM passages"
        rows = self._db.rows(f"{sql} WHERE item IN {ANY_OF} ORDER BY id", listed(ids))
        return [Passage(*row) for row in rows]

    def of_documents(self) -> list[Passage]:
        return self._select(f"p.id IN ({_OF_DOCUMENTS}) ORDER BY p.id")

    def prose_count(self) -> int:
        """How many are not navigation, which only a document's can be."""
        lists = f"SELECT count(*) FROM passages WHERE id IN ({_OF_DOCUMENTS}) AND navigation"
        return len(self) - int(self._db.value(lists))

    def of_document(self, source: str) -> list[Passage]:
        return self._select("document = ? ORDER BY position, p.id", source)

    def match(
        self, phrases: Iterable[str], most: int | None = None, *, documents: bool = False
    ) -> dict[int, float]:
        """BM25 of each passage that holds one of the phrases. They are text, never syntax."""
        query = " OR ".join(map(as_phrase, phrases))
        if not query:
            return {}
        sql = "SELECT rowid, -bm25(passage_words) FROM passage_words WHERE passage_words MATCH ?"
        sql += f" AND +rowid IN ({_OF_DOCUMENTS})" if documents else ""
        return dict(self._db.rows(sql + (f" ORDER BY rank LIMIT {most}" if most else ""), query))

    def with_phrase(self, phrase: str, *, among: Iterable[int]) -> list[int]:
        """Those of the passages that hold the phrase."""
        sql = "SELECT rowid FROM passage_words WHERE passage_words MATCH ?"
        return self._db.column(f"{sql} AND +rowid IN {ANY_OF}", as_phrase(phrase), listed(among))

    def count(self, phrase: str) -> int:
        """How many passages hold the phrase."""
        sql = "SELECT count(*) FROM passage_words WHERE passage_words MATCH ?"
        return int(self._db.value(sql, as_phrase(phrase)))

    def _select(self, condition: str, *values: object) -> list[Passage]:
        return list(map(_passage, self._db.rows(f"{_SELECT} WHERE {condition}", *values)))


def as_phrase(phrase: str) -> str:
    """For a query of a text index, in which it is then text and never syntax."""
    return '"' + phrase.replace('"', " ").replace("\x00", " ") + '"'


def _passage(row: Any) -> Passage:
    cited = reference(*row[7:10]) if row[7] else ""
    links = [] if row[11] == "[]" else sorted(json.loads(row[11]))
    held = [(line, item) for line, item, is_held in links if is_held]
    lines = range(row[0].count("\n") + 1 if held else 0)
    return Passage(
        text=row[0],
        context=row[1],
        page=row[2],
        navigation=bool(row[3]),
        id=row[4],
        source=row[5],
        item=row[6],
        reference=cited,
        date=row[10] or "",
        works=tuple(dict.fromkeys(item for _, item in held)),
        works_by_line=tuple(tuple(item for line, item in held if line == n) for n in lines),
        is_particular=bool(links),
    )
