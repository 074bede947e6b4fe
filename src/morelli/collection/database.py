"""The SQLite connection: short transactions, and errors in the user's terms."""

import json
import sqlite3
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

from morelli.collection.schema import migrate
from morelli.errors import CollectionError, InputError

WAIT_FOR_WRITER = 60  # seconds
ADVICE = {
    "disk": " The disk may be full. What was stored is safe: make room, and run the command again.",
    "locked": " Another program is writing to it. Try again when that has finished.",
}

# `column IN {ANY_OF}` with `listed(values)` has no limit on the number of values.
ANY_OF = "(SELECT value FROM json_each(?))"


def listed(values: Iterable[str | int]) -> str:
    return json.dumps(list(values))


class Database:
    """Uses the rollback journal, since WAL fails on the network file systems of clusters."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        with self._guarded():
            self._connection = sqlite3.connect(
                path, timeout=WAIT_FOR_WRITER, isolation_level=None, check_same_thread=False
            )
            try:
                migrate(self._connection, path)
            except BaseException:
                self._connection.close()
                raise
            self._connection.execute("PRAGMA foreign_keys = ON")
            self._connection.execute("PRAGMA secure_delete = ON")

    def rows(self, sql: str, *values: object) -> Sequence[Any]:
        with self._guarded():
            return self._connection.execute(sql, values).fetchall()

    def value(self, sql: str, *values: object) -> Any:
        """The first column of the first row, or None."""
        rows = self.rows(sql, *values)
        return rows[0][0] if rows else None

    @contextmanager
    def transaction(self) -> Iterator[sqlite3.Connection]:
        """All or nothing; an inner one joins the outer. Never call a model inside."""
        with self._guarded():
            if self._connection.in_transaction:
                yield self._connection
                return
            with self._connection:
                self._connection.execute("BEGIN IMMEDIATE")
                yield self._connection

    def amend(self) -> None:
        """Call in each transaction that changes what searches and answers depend on."""
        self._connection.execute(
            "INSERT OR REPLACE INTO settings VALUES ('edition', hex(randomblob(8)))"
        )

    def revision(self) -> tuple[int, int]:
        """Changes whenever this or another connection writes."""
        return self._connection.total_changes, self.value("PRAGMA data_version")

    def copy_to(self, file: Path) -> None:
        """A consistent copy, even while others write."""
        with self._guarded(), closing(sqlite3.connect(file)) as target:
            self._connection.backup(target)

    def close(self) -> None:
        self._connection.close()

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.DatabaseError as error:
                advice = next((a for words, a in ADVICE.items() if words in str(error)), "")
                raise CollectionError(f"{self.path}: {error}.{advice}") from error
            except UnicodeEncodeError as error:
                raise InputError(f"{error.object[:40]!a} is not valid text.") from error
