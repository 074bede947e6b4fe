"""Vectors, kept by the digest of what they encode and the stamp of what encoded it."""

from collections.abc import Iterable, Mapping
from typing import Literal

from morelli.collection.database import ANY_OF, Database, listed

Kind = Literal["image", "passage", "entity"]


class Vectors:
    """Each vector is little-endian float32 of unit length."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def stamps(self, kind: Kind) -> set[str]:
        rows = self._db.rows("SELECT DISTINCT stamp FROM vectors WHERE kind = ?", kind)
        return {row[0] for row in rows}

    def digests(self, kind: Kind, stamp: str) -> set[str]:
        rows = self._db.rows("SELECT digest FROM vectors WHERE kind = ? AND stamp = ?", kind, stamp)
        return {row[0] for row in rows}

    def get(self, kind: Kind, stamp: str, digests: Iterable[str]) -> dict[str, bytes]:
        sql = "SELECT digest, vector FROM vectors WHERE kind = ? AND stamp = ?"
        sql += f" AND digest IN {ANY_OF}"
        return dict(self._db.rows(sql, kind, stamp, listed(digests)))

    def put(self, kind: Kind, stamp: str, vectors: Mapping[str, bytes]) -> None:
        with self._db.transaction() as sql:
            sql.executemany(
                "INSERT OR REPLACE INTO vectors VALUES (?, ?, ?, ?)",
                [(kind, stamp, digest, vector) for digest, vector in vectors.items()],
            )
