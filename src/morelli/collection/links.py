"""The links between passages and works: derived from the text, and corrected by people."""

import itertools
import sqlite3
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import astuple
from pathlib import Path

from morelli.collection.database import ANY_OF, Database, listed
from morelli.collection.documents import Documents
from morelli.collection.link_keys import StoredCatalogue, ask_again, link_again
from morelli.collection.passages import Passages
from morelli.collection.records import Document, Link, Passage
from morelli.fields.document_dates import document_date
from morelli.linking import OtherName, Paragraph, Prose, link

DOCUMENTS_AT_ONCE = 8  # in one transaction


class Links:
    """`nouns` gives the domain's words for a work."""

    def __init__(self, database: Database, nouns: Callable[[], Sequence[str]]) -> None:
        self._db, self._nouns = database, nouns
        self._documents, self._passages = Documents(database), Passages(database)

    def of_item(self, item_id: str) -> list[Link]:
        """The documents that speak of a work: the oldest first, and the undated last."""
        rows = self._db.rows(
            "SELECT document, passage, reason FROM link_paragraphs l"
            " JOIN passages p ON p.id = passage WHERE l.item = ?"
            " ORDER BY document, position, passage, line",
            item_id,
        )
        links = []
        for source, group in itertools.groupby(rows, key=lambda row: row[0]):
            _, passages, reasons = zip(*group, strict=True)
            if document := self._documents.get(source):
                reason = Counter(reasons).most_common(1)[0][0]
                links.append(Link(document, tuple(dict.fromkeys(passages)), reason))
        return sorted(links, key=lambda link: (not link.document.date, link.document.date))

    def names_of(self, item_id: str) -> list[str]:
        """The former titles, nicknames and old numbers that the documents give a work."""
        sql = "SELECT max(name) FROM link_names WHERE item = ? GROUP BY key ORDER BY 1"
        return [name for (name,) in self._db.rows(sql, item_id)]

    def start_again(self) -> None:
        with self._db.transaction() as sql:
            for table in ("link_sources", "link_asked", "link_names", "link_paragraphs"):
                sql.execute(f"DELETE FROM {table}")
            link_again(sql, [source for (source,) in sql.execute("SELECT source FROM documents")])

    def refresh(self) -> None:
        """Link the documents that are due. It also finishes what an interrupted writer left."""
        due = f"SELECT id, document FROM link_sources WHERE due LIMIT {DOCUMENTS_AT_ONCE}"
        while self._db.rows(due):
            with self._db.transaction() as sql:
                self._db.amend()
                for number, source in self._db.rows(due):
                    sql.execute("UPDATE link_sources SET due = 0 WHERE id = ?", (number,))
                    if document := self._documents.as_stated(source):
                        self._derive(sql, number, document)

    def _derive(self, sql: sqlite3.Connection, number: int, document: Document) -> None:
        source, catalogue = document.source, StoredCatalogue(self._db)
        passages = self._passages.of_document(source)
        prose = _prose(document, passages)
        declared = sql.execute("SELECT item FROM links WHERE document = ?", (source,))
        found = link(prose, catalogue, declared={row[0] for row in declared}, nouns=self._nouns())
        ids = listed(passage.id for passage in passages)
        sql.execute(f"DELETE FROM link_paragraphs WHERE passage IN {ANY_OF}", (ids,))
        sql.executemany(
            "INSERT INTO link_paragraphs VALUES (?, ?, ?, ?)", map(astuple, found.links)
        )
        sql.execute("UPDATE link_sources SET date = ? WHERE id = ?", (prose.date, number))
        sql.execute(
            "INSERT OR REPLACE INTO link_asked (rowid, keys) VALUES (?, ?)",
            (number, " ".join(catalogue.asked)),
        )
        _put_names(sql, source, set(found.names))


def _put_names(sql: sqlite3.Connection, source: str, names: set[OtherName]) -> None:
    stored = "SELECT item, name, key, depth FROM link_names WHERE document = ?"
    changed = names ^ {OtherName(*row) for row in sql.execute(stored, (source,))}
    if changed:
        sql.execute("DELETE FROM link_names WHERE document = ?", (source,))
        rows = [(source, *astuple(name)) for name in names]
        sql.executemany("INSERT INTO link_names VALUES (?, ?, ?, ?, ?)", rows)
        ask_again(sql, {name.key for name in changed})


def _prose(document: Document, passages: Sequence[Passage]) -> Prose:
    paragraphs = [
        Paragraph(passage.id, line, text, passage.context.removeprefix(document.title)[2:])
        for passage in passages
        if not passage.navigation
        for line, text in enumerate(passage.text.split("\n"))
    ]
    file = Path(document.path).stem
    date = document_date(
        stated=document.date or document.year,
        file=file,
        title=document.title,
        paragraphs=[line for passage in passages for line in passage.text.split("\n")],
    )
    return Prose(file, document.title, paragraphs, date)
