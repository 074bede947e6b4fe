"""The links between passages and works: derived from the text, and corrected by people."""

import itertools
import sqlite3
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import astuple, replace
from pathlib import Path

from morelli.collection.database import ANY_OF, Database, listed
from morelli.collection.documents import Documents
from morelli.collection.items import Items
from morelli.collection.link_keys import (
    StoredWorkIndex,
    ask_again,
    link_again,
    link_corrected_again,
    put_keys,
    unkeyed,
)
from morelli.collection.passages import Passages
from morelli.collection.records import Document, DocumentLink, Passage
from morelli.fields.document_dates import document_date
from morelli.linking.linker import Linker, called, named_in
from morelli.linking.prose import Paragraph, Prose
from morelli.linking.works import OtherName
from morelli.text.names import name_key

DOCUMENTS_AT_ONCE, WORKS_AT_ONCE = 8, 1000  # in one transaction


class Links:
    """`nouns` gives the domain's words for a work."""

    def __init__(
        self, database: Database, items: Items, nouns: Callable[[], Sequence[str]]
    ) -> None:
        self._db, self._items, self._nouns = database, items, nouns
        self._documents, self._passages = Documents(database), Passages(database)

    def of_item(self, item_id: str) -> list[DocumentLink]:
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
                links.append(DocumentLink(document, tuple(dict.fromkeys(passages)), reason))
        return sorted(links, key=lambda link: (not link.document.date, link.document.date))

    def names_of(self, item_id: str) -> list[str]:
        """The former titles, nicknames and old numbers that the documents give a work."""
        sql = "SELECT DISTINCT name FROM link_names WHERE item = ? ORDER BY 1"
        names = {name_key(name): name for (name,) in self._db.rows(sql, item_id)}
        return list(names.values())

    def named_in(self, text: str) -> list[str]:
        """The ids of the works that a short text names by number, title or another name."""
        return named_in(text, StoredWorkIndex(self._db))

    def called(self, name: str) -> list[str]:
        """The ids of the works of which this is another name."""
        return called(name, StoredWorkIndex(self._db))

    def unlinked_from(self, item_id: str) -> list[str]:
        """The documents of which a person has said that they do not speak of a work."""
        sql = "SELECT document FROM corrected_links WHERE item = ? AND NOT linked ORDER BY 1"
        return self._db.column(sql, item_id)

    def correct(self, item_id: str, source: str, *, linked: bool | None) -> None:
        """None forgets the correction."""
        with self._db.transaction() as sql:
            pair = (source, item_id)
            sql.execute("DELETE FROM corrected_links WHERE document = ? AND item = ?", pair)
            if linked is not None:
                row = (*pair, linked)
                sql.execute("INSERT INTO corrected_links VALUES (?, ?, ?, datetime('now'))", row)
            link_again(sql, [source])

    def is_corrected(self, source: str) -> bool:
        """Whether a person has linked or unlinked this document."""
        return bool(self._db.value("SELECT 1 FROM corrected_links WHERE document = ?", source))

    def forget(self, item_id: str) -> None:
        """The corrections of an item that is removed for good. Another may take its id."""
        with self._db.transaction() as sql:
            link_corrected_again(sql, [item_id])
            for table in ("corrected_links", "withheld_links"):
                sql.execute(f"DELETE FROM {table} WHERE item = ? AND linked NOT NULL", (item_id,))

    def start_again(self) -> None:
        with self._db.transaction() as sql:
            for table in ("link_sources", "link_asked", "link_names", "link_paragraphs"):
                sql.execute(f"DELETE FROM {table}")
            link_again(sql, self._db.column("SELECT source FROM documents"))

    def refresh(self) -> None:
        """Link the documents that are due. It also finishes what an interrupted writer left."""
        due = (
            "SELECT id, document FROM link_sources JOIN documents ON source = document"
            f" WHERE due LIMIT {DOCUMENTS_AT_ONCE}"
        )
        while self._db.rows(due):
            with self._db.transaction() as sql:
                if ids := unkeyed(sql, WORKS_AT_ONCE):
                    put_keys(sql, list(self._items.among(ids).values()))
                    continue
                self._db.amend()
                for number, source in self._db.rows(due):
                    self._derive(sql, number, source)

    def linker(self, source: str, index: StoredWorkIndex | None = None) -> Linker:
        """For a stored document."""
        document, passages = self._stated(source), self._passages.of_document(source)
        paragraphs = [
            Paragraph(passage.id, line, text, passage.context.removeprefix(document.title)[2:])
            for passage in [p for p in passages if not p.navigation] or passages
            for line, text in enumerate(passage.text.split("\n"))
        ]
        is_dated = bool(_date(replace(document, year="", date=""), passages))
        # A correction waits while its item is away, as after an `undo`.
        corrected = (
            "SELECT item, linked FROM corrected_links JOIN items ON id = item"
            " WHERE document = ? ORDER BY item"
        )
        return Linker(
            Prose(Path(document.path).stem, document.title, paragraphs, is_dated),
            index or StoredWorkIndex(self._db),
            declared=set(self._db.column("SELECT item FROM links WHERE document = ?", source)),
            corrected=dict(self._db.rows(corrected, source)),
            nouns=self._nouns(),
        )

    def _stated(self, source: str) -> Document:
        return self._documents.as_stated(source) or self._documents[source]

    def _derive(self, sql: sqlite3.Connection, number: int, source: str) -> None:
        index, passages = StoredWorkIndex(self._db), self._passages.of_document(source)
        linker = self.linker(source, index)
        ids = listed(passage.id for passage in passages)
        sql.execute(f"DELETE FROM link_paragraphs WHERE passage IN {ANY_OF}", (ids,))
        rows = map(astuple, linker.links())
        sql.executemany("INSERT INTO link_paragraphs VALUES (?, ?, ?, ?)", rows)
        # The dates at the top of an article are those of its subject.
        document = self._stated(source)
        date = (document.date or document.year) if linker.is_article else _date(document, passages)
        sql.execute("UPDATE link_sources SET date = ?, due = 0 WHERE id = ?", (date, number))
        names = linker.names()
        sql.execute(
            "INSERT OR REPLACE INTO link_asked (rowid, keys) VALUES (?, ?)",
            (number, " ".join(index.asked)),
        )
        _put_names(sql, source, names)


def _put_names(sql: sqlite3.Connection, source: str, names: set[OtherName]) -> None:
    stored = "SELECT item, name, key, depth FROM link_names WHERE document = ?"
    changed = names ^ {OtherName(*row) for row in sql.execute(stored, (source,))}
    if changed:
        sql.execute("DELETE FROM link_names WHERE document = ?", (source,))
        rows = [(source, *astuple(name)) for name in names]
        sql.executemany("INSERT INTO link_names VALUES (?, ?, ?, ?, ?)", rows)
        ask_again(sql, {name.key for name in changed})


def _date(document: Document, passages: Sequence[Passage]) -> str:
    return document_date(
        stated=document.date or document.year,
        file=Path(document.path).stem,
        title=document.title,
        paragraphs=[line for passage in passages for line in passage.text.split("\n")],
    )
