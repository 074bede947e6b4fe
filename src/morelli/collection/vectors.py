"""Vectors, kept by the digest of what they encode and the stamp of what encoded it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from morelli.collection.database import ANY_OF, Database, listed

VectorKind = Literal["image", "passage", "entity"]


class Vectors:
    """Each vector is little-endian float32 of unit length."""

    def __init__(self, database: Database) -> None:
        self._db = database

    def stamps(self, kind: VectorKind) -> set[str]:
        rows = self._db.rows("SELECT DISTINCT stamp FROM vectors WHERE kind = ?", kind)
        return {row[0] for row in rows}

    def missing(self, kind: VectorKind, stamp: str) -> list[str]:
        """The digests of default views, or of prose, that have no vector yet."""
        wanted = {
            "image": "SELECT copy FROM views WHERE position = 0",
            "passage": "SELECT digest FROM passages WHERE NOT navigation ORDER BY length(text)",
        }
        rows = self._db.rows(
            f"WITH wanted (name) AS ({wanted[kind]}) SELECT DISTINCT name FROM wanted WHERE NOT"
            " EXISTS (SELECT 1 FROM vectors WHERE kind = ? AND stamp = ? AND digest = name)",
            kind,
            stamp,
        )
        return [row[0] for row in rows]

    def extent(self, kind: VectorKind, stamp: str) -> tuple[int, int]:
        """How many there are, and the highest number among them. Numbers are never used again."""
        sql = "SELECT count(*), coalesce(max(id), 0) FROM vectors WHERE kind = ? AND stamp = ?"
        count, last = self._db.rows(sql, kind, stamp)[0]
        return count, last

    def after(
        self, kind: VectorKind, stamp: str, number: int, most: int
    ) -> Sequence[tuple[int, bytes]]:
        sql = "SELECT id, vector FROM vectors WHERE id > ? AND +kind = ? AND +stamp = ?"
        return self._db.rows(f"{sql} ORDER BY id LIMIT ?", number, kind, stamp, most)

    def numbers(self, kind: VectorKind, stamp: str, most: int) -> list[int]:
        """In the order of their digests, and so a fair sample."""
        sql = "SELECT id FROM vectors WHERE kind = ? AND stamp = ? ORDER BY digest LIMIT ?"
        return [row[0] for row in self._db.rows(sql, kind, stamp, most)]

    def numbered(self, numbers: Iterable[int]) -> dict[str, bytes]:
        sql = f"SELECT digest, vector FROM vectors WHERE id IN {ANY_OF} ORDER BY digest"
        return dict(self._db.rows(sql, listed(numbers)))

    def get(self, kind: VectorKind, stamp: str, digests: Iterable[str]) -> dict[str, bytes]:
        sql = "SELECT digest, vector FROM vectors WHERE kind = ? AND stamp = ?"
        sql += f" AND digest IN {ANY_OF}"
        return dict(self._db.rows(sql, kind, stamp, listed(digests)))

    def put(self, kind: VectorKind, stamp: str, vectors: Mapping[str, bytes]) -> None:
        with self._db.transaction() as sql:
            sql.executemany(
                "INSERT OR IGNORE INTO vectors VALUES (NULL, ?, ?, ?, ?)",
                [(kind, stamp, digest, vector) for digest, vector in vectors.items()],
            )
