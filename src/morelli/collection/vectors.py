"""Vectors, kept by the digest of what they encode and the stamp of what encoded it."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Literal

from morelli.collection.database import ANY_OF, StorePart, listed

VectorKind = Literal["image", "passage"]


class Vectors(StorePart):
    """Each vector is little-endian float32 of unit length."""

    def stamps(self, kind: VectorKind) -> set[str]:
        return set(self._db.column("SELECT DISTINCT stamp FROM vectors WHERE kind = ?", kind))

    def missing(self, kind: VectorKind, stamp: str) -> list[str]:
        """The digests of default views, or of prose, that have no vector yet."""
        wanted = {
            "image": "SELECT copy FROM views WHERE position = 0",
            "passage": "SELECT digest FROM passages WHERE NOT navigation ORDER BY length(text)",
        }
        return self._db.column(
            f"WITH wanted (name) AS ({wanted[kind]}) SELECT DISTINCT name FROM wanted WHERE NOT"
            " EXISTS (SELECT 1 FROM vectors WHERE kind = ? AND stamp = ? AND digest = name)",
            kind,
            stamp,
        )

    def passages_without(self, stamp: str) -> int:
        """How many passages of prose have no vector yet."""
        own = "SELECT 1 FROM vectors v WHERE kind = 'passage' AND stamp = ? AND v.digest = p.digest"
        sql = f"SELECT count(*) FROM passages p WHERE NOT navigation AND NOT EXISTS ({own})"
        return int(self._db.value(sql, stamp))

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

    def first(self, kind: VectorKind, stamp: str, most: int) -> dict[str, bytes]:
        """In the order of their digests, and so a fair sample."""
        sql = "SELECT digest, vector FROM vectors WHERE kind = ? AND stamp = ? ORDER BY 1 LIMIT ?"
        return dict(self._db.rows(sql, kind, stamp, most))

    def numbered(self, numbers: Iterable[int]) -> dict[str, bytes]:
        sql = f"SELECT digest, vector FROM vectors WHERE id IN {ANY_OF} ORDER BY digest"
        return dict(self._db.rows(sql, listed(numbers)))

    def get(self, kind: VectorKind, stamp: str, digests: Iterable[str]) -> dict[str, bytes]:
        sql = "SELECT digest, vector FROM vectors WHERE kind = ? AND stamp = ?"
        sql += f" AND digest IN {ANY_OF}"
        return dict(self._db.rows(sql, kind, stamp, listed(digests)))

    def put(self, kind: VectorKind, stamp: str, vectors: Mapping[str, bytes]) -> None:
        rows = [(kind, stamp, digest, vector) for digest, vector in vectors.items()]
        self._db.write_each("INSERT OR IGNORE INTO vectors VALUES (NULL, ?, ?, ?, ?)", rows)
