"""A checksum for each row of every table that cannot be made again. SQLite itself keeps none.

Triggers keep them, so no writer has to. They belong to Morelli's connection and not to the file,
so a change by another program shows as a damaged row does.
"""

import sqlite3
import zlib
from collections.abc import Iterator
from dataclasses import dataclass

# How the names of the tables begin whose rows can all be made again.
DERIVED = (
    "fields",
    "makers",
    "mentions",
    "relations",
    "vectors",
    "sqlite_",
    "graph_",
    "link_",
    "name",
)
_UNCOVERED = (*DERIVED, "passage_words", "text_words", "thumbprints", "copies", "checksums")
_NAMING = ("item", "document")  # columns that say more of a row than its key does


@dataclass(frozen=True)
class _Table:
    name: str
    columns: dict[str, str]  # with their types

    def checksum(self, row: str) -> str:
        """Text goes as bytes, since a damaged one may not decode."""
        values = (
            f'CAST({row}."{column}" AS {"REAL" if kind == "REAL" else "BLOB"})'
            for column, kind in self.columns.items()
        )
        return f"checksum({', '.join(values)})"

    def owner(self, row: str) -> str:
        names = [*(name for name in _NAMING if name in self.columns), next(iter(self.columns))]
        values = ", ".join(f'{row}."{name}"' for name in names)
        return f"CAST(coalesce({values}, {row}.rowid) AS BLOB)"

    def entry(self, row: str) -> str:
        """The condition for its row in `checksums`."""
        return f"checksums.of_table = '{self.name}' AND checksums.of_row = {row}.rowid"


def keep_checksums(connection: sqlite3.Connection) -> None:
    """From now on. A damaged row that is updated keeps its old checksum, and so stays known."""
    connection.execute("PRAGMA recursive_triggers = ON")  # so that a REPLACE counts as a DELETE
    for table in _tables(connection):
        new, old = table.checksum("new"), table.checksum("old")
        actions = {
            "INSERT": f"INSERT INTO checksums VALUES ('{table.name}', new.rowid, {new})"
            " ON CONFLICT DO UPDATE SET value = excluded.value",
            "UPDATE": f"UPDATE checksums SET of_row = new.rowid, value = {new}"
            f" WHERE {table.entry('old')} AND value = {old}",
            "DELETE": f"DELETE FROM checksums WHERE {table.entry('old')}",
        }
        for event, action in actions.items():
            connection.execute(
                f"CREATE TEMP TRIGGER IF NOT EXISTS {table.name}_checksum_{event} AFTER {event}"
                f" ON main.{table.name} BEGIN {action}; END"
            )


def renew_checksums(connection: sqlite3.Connection) -> None:
    """Take every row as it now stands. Call in a transaction."""
    for table in _tables(connection):
        connection.execute("DELETE FROM checksums WHERE of_table = ?", (table.name,))
        connection.execute(
            f"INSERT INTO checksums SELECT ?, rowid, {table.checksum('t')} FROM {table.name} t",
            (table.name,),
        )


def altered_rows(connection: sqlite3.Connection) -> dict[str, list[str]]:
    """By table, what the rows that do not match belong to."""
    found = {}
    for table in _tables(connection):
        rows = connection.execute(
            f"SELECT DISTINCT {table.owner('t')} FROM {table.name} t LEFT JOIN checksums"
            f" ON {table.entry('t')} WHERE checksums.value IS NOT {table.checksum('t')} ORDER BY 1"
        ).fetchall()
        if rows:
            found[table.name] = [owner.decode(errors="replace") for (owner,) in rows]
    return found


def _tables(connection: sqlite3.Connection) -> Iterator[_Table]:
    """Those that are covered, with the function that their statements call."""
    connection.create_function("checksum", -1, _checksum, deterministic=True)
    if not connection.execute("SELECT 1 FROM sqlite_master WHERE name = 'checksums'").fetchall():
        return  # as in formats 1 and 2
    names = "SELECT name FROM sqlite_master WHERE sql LIKE 'CREATE TABLE%' ORDER BY name"
    for (name,) in connection.execute(names).fetchall():
        if not name.startswith(_UNCOVERED):
            columns = connection.execute(f"PRAGMA table_info({name})").fetchall()
            yield _Table(name, {column[1]: column[2] for column in columns})


def _checksum(*values: bytes | float | None) -> int:
    """It is stored, so it must never change."""
    parts = [value if type(value) is bytes else b"\0%a" % value for value in values]
    return zlib.crc32(b"\x1f".join(parts))
