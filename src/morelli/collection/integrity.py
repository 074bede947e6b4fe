"""What can be wrong inside the database, and the mending of what is derived."""

from collections import Counter
from contextlib import closing
from pathlib import Path

import numpy as np

from morelli.collection.checksums import renew_checksums
from morelli.collection.database import ANY_OF, Database, StorePart, listed
from morelli.collection.database_file import check_present, is_damage
from morelli.collection.folder import FILE
from morelli.errors import CollectionError

# A row of these that has lost what it belongs to can go, and nothing is lost with it.
DERIVED_TABLES = (
    "fields",
    "fields_rows",
    "makers",
    "mentions",
    "relations",
    "extractions",
    "thumbprints",
    "link_sources",
    "link_paragraphs",
    "link_names",
)
_PROSE_INDEXES = ("passage_words", "text_words")
_JSON_COLUMNS = {
    "items": ("metadata", "private", "origins"),
    "answers": ("answer",),
    "runs": ("settings",),
}


class Integrity(StorePart):
    """Only the methods named `drop_` and `rebuild_` change anything."""

    def faults(self) -> list[str]:
        """In the file's pages and indexes, and in records that can no longer be read."""
        try:
            found = self._db.column("PRAGMA integrity_check")
            # From 3.44, SQLite also reports on the text index, which can be rebuilt.
            faults = [line for line in found if line != "ok" and "fts5" not in line.lower()]
            return faults or self._unreadable_records()
        except CollectionError as error:
            if is_damage(error.__cause__):
                return [str(error.__cause__)]
            raise

    def rebuild_checksums(self) -> None:
        with self._db.amending() as sql:
            renew_checksums(sql)

    def orphans(self) -> dict[str, int]:
        """By table, the rows that refer to one that is gone. Lost images are told elsewhere."""
        rows = self._db.rows(
            'SELECT "table", count(*) FROM pragma_foreign_key_check'
            " WHERE NOT (\"table\" = 'views' AND parent = 'copies') GROUP BY 1 ORDER BY 1"
        )
        return dict(rows)

    def drop_derived_orphans(self) -> None:
        with self._db.amending() as sql:
            for table in DERIVED_TABLES:
                orphans = f"SELECT rowid FROM pragma_foreign_key_check('{table}')"
                sql.execute(f"DELETE FROM {table} WHERE rowid IN ({orphans})")

    def is_text_index_whole(self) -> bool | None:
        """None in a read-only collection, since SQLite checks only where it may write."""
        try:
            for index in _PROSE_INDEXES:
                self._db.rows(f"INSERT INTO {index} ({index}, rank) VALUES ('integrity-check', 1)")
        except CollectionError as error:
            if is_damage(error.__cause__):
                return False
            if "read-only" in str(error):
                return None
            raise
        return True

    def rebuild_text_index(self) -> None:
        with self._db.amending() as sql:
            for index in _PROSE_INDEXES:
                sql.execute(f"INSERT INTO {index} ({index}) VALUES ('rebuild')")

    def bad_vectors(self) -> tuple[list[int], int]:
        """The numbers of those not of their encoder's width or of unit length, and all's count."""
        sql = "SELECT id, kind, stamp, CAST(vector AS BLOB) FROM vectors WHERE id > ? ORDER BY id"
        sizes: dict[tuple[str, str], Counter[int]] = {}
        bad, count = set[int](), 0
        for rows in self._db.pages(sql, 0):
            for number, kind, stamp, vector in rows:
                if _is_unit(vector):
                    sizes.setdefault((kind, stamp), Counter())[len(vector)] += 1
                else:
                    bad.add(number)
            count += len(rows)
        odd = "SELECT id FROM vectors WHERE kind = ? AND stamp = ? AND length(vector) != ?"
        for space, counts in sizes.items():
            if len(counts) > 1:
                usual = counts.most_common(1)[0][0]
                bad.update(self._db.column(odd, *space, usual))
        return sorted(bad), count

    def drop_vectors(self, numbers: list[int]) -> None:
        with self._db.amending() as sql:
            sql.execute(f"DELETE FROM vectors WHERE id IN {ANY_OF}", (listed(numbers),))

    def _unreadable_records(self) -> list[str]:
        faults = []
        for table, columns in _JSON_COLUMNS.items():
            valid = " AND ".join(f"json_valid({_without_nan(column)})" for column in columns)
            rows = self._db.rows(f"SELECT id FROM {table} WHERE NOT ({valid}) LIMIT 10")
            faults += [f"row {row[0]!r} of {table} cannot be read" for row in rows]
        return faults


def faults_in(folder: Path) -> list[str]:
    """Without opening it as a collection, which may migrate it."""
    check_present(folder)
    with closing(Database(folder / FILE)) as database:
        return Integrity(database).faults()


def _without_nan(column: str) -> str:
    """Python writes NaN and Infinity into JSON, and SQLite does not take them."""
    return f"replace(replace({column}, 'NaN', '0'), 'Infinity', '0')"


def _is_unit(vector: bytes) -> bool:
    if len(vector) % 4:
        return False
    values = np.frombuffer(vector, "<f4")
    with np.errstate(all="ignore"):
        return bool(abs(values @ values - 1) < 0.05)
