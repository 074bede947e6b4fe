"""Working copies of images, each checked against the digest under which it is kept."""

import json
from collections.abc import Iterator, Sequence

from morelli.collection.database import StorePart
from morelli.collection.privacy import is_position_private
from morelli.collection.records import View
from morelli.errors import Advice, CollectionError
from morelli.images import WorkingCopy, unplaced

PRIVATE_COLUMNS = "SELECT json_extract(value, '$.private') FROM settings WHERE key = 'reading'"
# Formats of what a worker or an exported model has in place of a copy, under that copy's digest.
_TRIMMED, _ABSENT = "trimmed ", "absent"
_NAMING_COPIES = (("listings", "said"), ("replaced", "before"), ("settings", "value"))
_PUT = "INSERT INTO copies VALUES (?1, ?2, ?3) ON CONFLICT DO UPDATE SET format = ?2, data = ?3"


class Copies(StorePart):
    """The tables of working copies and of their thumbprints."""

    def __len__(self) -> int:
        """Of those that an item shows."""
        return int(self._db.value("SELECT count(DISTINCT copy) FROM views"))

    def __getitem__(self, digest: str) -> WorkingCopy:
        """Its header has no position, if that of any item which shows it is private."""
        if copy := self.whole(digest):
            return unplaced(copy) if copy.format == "fits" and self.hides_position(digest) else copy
        is_there = self._db.value("SELECT format FROM copies WHERE digest = ?", digest)
        if is_there == _ABSENT:
            raise CollectionError(
                "This model came without its labelled images, which that needs.",
                Advice("Use the collection, or export the model with {}.", "with_images", True),
            )
        owner = next((f" of item {item!r}" for item, _ in self.views(digest)), "")
        folder = self._db.path.parent
        raise CollectionError(
            f"{folder}: the stored image{owner} is {'damaged' if is_there else 'missing'}.",
            Advice(f"`morelli doctor {folder}` makes it again from its original.", "doctor"),
        )

    def whole(self, digest: str) -> WorkingCopy | None:
        """As it is stored, with any private position. None if it is missing or damaged."""
        sql = "SELECT format, CAST(data AS BLOB) FROM copies WHERE digest = ?"
        for kind, data in self._db.rows(sql, digest):
            if kind.startswith(_TRIMMED):
                return WorkingCopy(kind.removeprefix(_TRIMMED), data, trimmed_from=digest)
            if (copy := WorkingCopy(kind, data)).digest == digest:
                return copy
        return None

    def hides_position(self, digest: str) -> bool:
        """Whether an item that shows this copy has a private position."""
        private = json.loads(self._db.value(PRIVATE_COLUMNS) or "[]")
        sql = "SELECT origins, private FROM items JOIN views ON item = id WHERE copy = ?"
        return any(
            is_position_private(json.loads(origins), json.loads(cells), private)
            for origins, cells in (self._db.rows(sql, digest) if private else ())
        )

    def put_trimmed(self, digest: str, copy: WorkingCopy | None) -> None:
        """For a collection that was made for one job. None stands for an image that is absent."""
        kind, data = (_TRIMMED + copy.format, copy.data) if copy else (_ABSENT, b"")
        self._db.write(_PUT, digest, kind, data)

    def shown(self) -> Iterator[str]:
        """The digest of every copy that an item shows."""
        sql = "SELECT DISTINCT copy FROM views WHERE copy > ? ORDER BY copy"
        return (digest for rows in self._db.pages(sql, "") for (digest,) in rows)

    def views(self, digest: str) -> Sequence[tuple[str, View]]:
        """Those that show this copy, each after its item's id."""
        sql = "SELECT item, name, path, sha256, copy, part FROM views WHERE copy = ? ORDER BY item"
        return [(item, View(*view)) for item, *view in self._db.rows(sql, digest)]

    def restore(self, digest: str, copy: WorkingCopy) -> None:
        """Another version of a codec makes other bytes of one original. The views then follow."""
        with self._db.transaction() as sql:
            sql.execute(_PUT, (copy.digest, copy.format, copy.data))
            if copy.digest != digest:
                sql.execute("UPDATE views SET copy = ? WHERE copy = ?", (copy.digest, digest))
                for table, column in _NAMING_COPIES:
                    sql.execute(
                        f"UPDATE {table} SET {column} = replace({column}, ?2, ?1)"
                        f" WHERE instr({column}, ?2)",
                        (copy.digest, digest),
                    )
                self._db.amend()

    def without_thumbprint(self, length: int) -> list[str]:
        """The digests of shown copies that have no thumbprint of so many bytes."""
        views = "views LEFT JOIN thumbprints USING (copy) WHERE length(pixels) IS NOT ?"
        return self._db.column(f"SELECT DISTINCT copy FROM {views}", length)

    def put_thumbprint(self, digest: str, pixels: bytes) -> None:
        sql = "INSERT OR REPLACE INTO thumbprints SELECT digest, ? FROM copies WHERE digest = ?"
        self._db.write(sql, pixels, digest)
