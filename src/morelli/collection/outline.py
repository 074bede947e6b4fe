"""What can still be read of a database that is about to be replaced, and may be damaged.

What is private is also noted beside the database, so that this is known when it is ruined.
"""

import json
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path
from typing import Any

from morelli.collection.folder import FILE, PRIVATE_NOTE
from morelli.collection.records import Document
from morelli.collection.schema import MIGRATIONS
from morelli.collection.table_records import StoredTable
from morelli.errors import CollectionError
from morelli.files import write_atomically

PATIENCE = 1  # seconds, for a writer to finish
_COLUMNS = "SELECT value FROM settings WHERE key = 'reading'"
_UNREADABLE = suppress(sqlite3.DatabaseError, ValueError)


@dataclass(frozen=True)
class Outline:
    """The names in a collection. Each part is None if it could not be read."""

    is_too_new: bool = False  # for this version of Morelli
    items: set[str] | None = None
    documents: set[str] | None = None
    private_columns: list[str] | None = None
    private_documents: list[Document] | None = None
    tables: list[StoredTable] = field(default_factory=list)

    @property
    def knows_private(self) -> bool:
        return None not in (self.private_columns, self.private_documents)


def note_private(folder: Path, outline: Outline) -> None:
    """Call while no one else can write to the database."""
    private = replace(outline, items=None, documents=None)
    if private.knows_private and private != noted_private(folder):
        write_atomically(folder / PRIVATE_NOTE, json.dumps(asdict(private)).encode())


def noted_private(folder: Path) -> Outline:
    try:
        noted = json.loads((folder / PRIVATE_NOTE).read_bytes())
        return Outline(
            private_columns=list(noted["private_columns"]),
            private_documents=[Document(**document) for document in noted["private_documents"]],
            tables=[StoredTable(**table) for table in noted["tables"]],
        )
    except (OSError, ValueError, KeyError, TypeError):
        return Outline()


def in_use(folder: Path) -> CollectionError:
    return CollectionError(
        f"Nothing was restored: {folder} is in use. Let any job on it finish, stop "
        "`morelli serve`, close any Collection that has it open, and try again."
    )


@contextmanager
def outlined(folder: Path) -> Iterator[Outline]:
    """No one can write to the database until the block ends. It is not migrated."""
    file = folder / FILE
    if not (file.is_file() and file.stat().st_size):  # SQLite would delete the journal
        yield Outline()
        return
    with closing(sqlite3.connect(file, timeout=PATIENCE, isolation_level=None)) as connection:
        try:
            connection.execute("PRAGMA writable_schema = ON")  # to read one that is cut short
            connection.execute("BEGIN IMMEDIATE")
        except sqlite3.DatabaseError as error:
            if "locked" in str(error):
                raise in_use(folder) from error
        yield _outline(connection)


def _outline(connection: sqlite3.Connection) -> Outline:
    parts: dict[str, Any] = {}
    with _UNREADABLE:
        parts["items"] = {name for (name,) in connection.execute("SELECT id FROM items")}
    with _UNREADABLE:
        rows = connection.execute("SELECT source FROM documents")
        parts["documents"] = {name for (name,) in rows}
    return replace(private_outline(connection), **parts)


def private_outline(connection: sqlite3.Connection) -> Outline:
    parts: dict[str, Any] = {}
    with _UNREADABLE:
        (reading,) = connection.execute(_COLUMNS).fetchone() or ("{}",)
        parts["private_columns"] = json.loads(reading).get("private", [])
    with _UNREADABLE:
        (version,) = connection.execute("PRAGMA user_version").fetchone()
        parts["is_too_new"] = version > len(MIGRATIONS)
        sql = "SELECT source, path, sha256 FROM private_documents"
        parts["private_documents"] = [
            Document(source, path, title="", digest=sha256)
            for source, path, sha256 in (() if version == 1 else connection.execute(sql))
        ]
    with _UNREADABLE:  # the headers tell what a private column was called before
        rows = (
            connection.execute("SELECT about FROM tables") if parts.get("private_columns") else ()
        )
        parts["tables"] = [StoredTable(**json.loads(about)) for (about,) in rows]
    return Outline(**parts)
