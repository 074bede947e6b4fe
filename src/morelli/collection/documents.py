"""Documents, and the items that a table says they are about."""

import json
from collections.abc import Iterable, Iterator
from dataclasses import asdict, astuple, replace
from pathlib import Path
from typing import Any

from morelli.collection.database import ANY_OF, StorePart, listed
from morelli.collection.derivation import mark_changed
from morelli.collection.graph import Graph
from morelli.collection.link_keys import ask_again, link_again
from morelli.collection.passages import Passages, replace_passages
from morelli.collection.records import Document, Passage
from morelli.errors import InputError

_SELECT = (
    "SELECT source, path, title, digest, author, year, coalesce(nullif(s.date, ''), d.date)"
    " FROM documents d LEFT JOIN link_sources s ON document = source"
)


class Documents(StorePart):
    """The tables of documents and links."""

    def __len__(self) -> int:
        return int(self._db.value("SELECT count(*) FROM documents"))

    def __iter__(self) -> Iterator[Document]:
        return (Document(*row) for row in self._db.rows(f"{_SELECT} ORDER BY source"))

    def __getitem__(self, source: str) -> Document:
        if document := self.get(source):
            return document
        raise InputError(f"{self._db.path.parent} has no document {source!r}.")

    def get(self, source: str) -> Document | None:
        return self._one(f"{_SELECT} WHERE source = ?", source)

    def named(self, name: str) -> list[str]:
        """Those that a person may mean by a name, a path, or a file's name without its suffix."""
        if found := self.get(name) or self.at(Path(name).expanduser().resolve()):
            return [found.source]
        return [d.source for d in self if name in (Path(d.source).name, Path(d.source).stem)]

    def as_stated(self, source: str) -> Document | None:
        """With only the date that its metadata give."""
        return self._one("SELECT * FROM documents WHERE source = ?", source)

    def at(self, path: Path) -> Document | None:
        return self._one(f"{_SELECT} WHERE path = ?", str(path))

    def put(self, document: Document, passages: Iterable[Passage]) -> list[int]:
        """Insert or replace a document, keeping its links. Returns its passages' ids."""
        with self._db.amending() as sql:
            if self.is_private(document):
                raise InputError(f"{document.path}: it is private.")
            sql.execute(
                "INSERT INTO documents VALUES (?1, ?2, ?3, ?4, ?5, ?6, ?7) ON CONFLICT (source)"
                " DO UPDATE SET path = ?2, title = ?3, digest = ?4, author = ?5, year = ?6,"
                " date = ?7",
                astuple(document),
            )
            mark_changed(sql, [document.source], are_items=False)
            link_again(sql, [document.source])
            return replace_passages(sql, "document", document.source, passages)

    def remove(self, source: str) -> None:
        """A private document may have the same name, and must then stay private."""
        with self._db.amending() as sql:
            mark_changed(sql, [source], are_items=False)
            names = sql.execute("SELECT key FROM link_names WHERE document = ?", (source,))
            ask_again(sql, {key for (key,) in names})
            if not sql.execute("DELETE FROM documents WHERE source = ?", (source,)).rowcount:
                sql.execute("DELETE FROM private_documents WHERE source = ?", (source,))

    def state_of(self, source: str) -> dict[str, Any] | None:
        """As JSON, all that it takes to put a document back."""
        stated, own = self.as_stated(source), Passages(self._db).of_document(source)
        if stated is None:
            return None
        return {
            "document": asdict(stated),
            "passages": [asdict(Passage(p.text, p.context, p.page, p.navigation)) for p in own],
            "extracted": Graph(self._db).extractions_of("document", [source]).get(source, []),
        }

    def make_private(self, document: Document, text: str) -> None:
        """It is kept, with its links, where nothing reads it."""
        with self._db.transaction() as sql:
            links, state = [], None
            if self.at(Path(document.path)):
                state = json.dumps(self.state_of(document.source), ensure_ascii=False)
                links = sql.execute(
                    "SELECT ?2, item, NULL, NULL FROM links WHERE document = ?1 UNION ALL"
                    " SELECT ?2, item, linked, made FROM corrected_links WHERE document = ?1",
                    (document.source, document.path),
                ).fetchall()
                self.remove(document.source)
            name = document.source if state else self.free_name(Path(document.path), "")
            row = document.path, name, document.sha256, text, state
            sql.execute("INSERT OR IGNORE INTO private_documents VALUES (?, ?, ?, ?, ?)", row)
            sql.executemany("INSERT INTO withheld_links VALUES (?, ?, ?, ?)", links)

    def make_public(self, path: str) -> None:
        """One that was never public has only its text, until its file is added again."""
        with self._db.transaction() as sql:
            ((source, sha256, text, kept),) = self._db.rows(
                "SELECT source, sha256, text, state FROM private_documents WHERE path = ?", path
            )
            links = self._db.rows(
                "SELECT item, linked, made FROM withheld_links WHERE path = ?", path
            )
            sql.execute("DELETE FROM private_documents WHERE path = ?", (path,))
            state = json.loads(kept or "null") or {
                "document": asdict(Document(source, path, Path(path).stem, digest=sha256)),
                "passages": [{"text": part} for part in text.split("\n\n") if part],
            }
            name = self.free_name(Path(path), sha256) if self.get(source) else source
            document = replace(Document(**state["document"]), source=name)
            self.put(document, [Passage(**passage) for passage in state["passages"]])
            Graph(self._db).put_back("document", name, state.get("extracted", ()))
            for item, linked, made in links:
                if linked is None:
                    sql.execute("INSERT OR IGNORE INTO links VALUES (?, ?)", (name, item))
                else:
                    row = name, item, linked, made
                    sql.execute("INSERT OR IGNORE INTO corrected_links VALUES (?, ?, ?, ?)", row)

    def private_texts(self) -> Iterable[tuple[str, str, str]]:
        """The path, the name and the text of each."""
        return self._db.rows("SELECT path, source, text FROM private_documents")

    def private(self) -> dict[str, str]:
        """The names of the private documents, by path."""
        return dict(self._db.rows("SELECT path, source FROM private_documents"))

    def sha256(self, source: str) -> str:
        """Of a document's file, whether it is private or not."""
        sql = (
            "SELECT digest FROM documents WHERE source = ?1"
            " UNION ALL SELECT sha256 FROM private_documents WHERE source = ?1"
        )
        return str(self._db.value(sql, source) or "").partition(" ")[0]

    def is_private(self, document: Document) -> bool:
        """By its path, or as a copy of one that is."""
        sql = "SELECT 1 FROM private_documents WHERE path = ? OR sha256 = ?"
        return bool(self._db.value(sql, document.path, document.sha256))

    def linked_to(self, item_id: str) -> set[str]:
        """The names of the documents that a table lists for an item."""
        return set(self._db.column("SELECT document FROM links WHERE item = ?", item_id))

    def linked_among(self, ids: Iterable[str]) -> list[str]:
        """Those of the items for which a document is listed."""
        sql = f"SELECT DISTINCT item FROM links WHERE item IN {ANY_OF}"
        return self._db.column(sql, listed(ids))

    def relink(self, item_id: str, sources: set[str]) -> None:
        """Set the documents that are about an item."""
        with self._db.amending() as sql:
            link_again(sql, self.linked_to(item_id) ^ sources)
            sql.execute("DELETE FROM links WHERE item = ?", (item_id,))
            sql.executemany("INSERT INTO links VALUES (?, ?)", [(s, item_id) for s in sources])

    def free_name(self, path: Path, digest: str) -> str:
        """The name of the document from this path, or with this content; else an unused one.

        A different file of the same name never takes a stored document's place.
        """
        if known := self.at(path):
            return known.source
        private = set(self.private().values())
        for start in reversed(range(1, len(path.parts))):
            name = "/".join(path.parts[start:])
            other = self.get(name)
            is_same = other and other.sha256 == digest.partition(" ")[0]
            if is_same or not (other or name in private):
                return name
        return str(path)

    def _one(self, sql: str, value: str) -> Document | None:
        return next((Document(*row) for row in self._db.rows(sql, value)), None)
