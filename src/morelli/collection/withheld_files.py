"""Files of the collection's folder that hold private values, kept until those are public again."""

import json
from collections.abc import Iterable, Sequence
from pathlib import Path

from morelli.collection.database import ANY_OF, StorePart, listed
from morelli.collection.privacy import are_public
from morelli.collection.provenance import MORE_COLUMNS
from morelli.files import drafting

PIECE = 2**26  # bytes; SQLite takes no value above 10**9


class WithheldFiles(StorePart):
    """A name is a path within the collection's folder."""

    def names(self, prefix: str) -> list[str]:
        sql = "SELECT name FROM withheld_files WHERE instr(name, ?) = 1 AND piece = 0"
        return self._db.column(sql, prefix)

    def name_of(self, file: Path) -> str:
        return file.relative_to(self._db.path.parent).as_posix()

    def keep(self, files: Iterable[Path], columns: Iterable[str]) -> None:
        """Until the columns are public. Call before a change: a file is kept as it first stood."""
        named = {self.name_of(file): file for file in files if not file.is_symlink()}
        with self._db.transaction() as sql:
            for name in named.keys() - self.names(""):
                with named[name].open("rb") as file:
                    for piece in range(named[name].stat().st_size // PIECE + 1):
                        row = name, piece, file.read(PIECE)
                        sql.execute("INSERT INTO withheld_files VALUES (?, ?, '[]', ?)", row)
            self.bind(named, columns)

    def bind(self, names: Iterable[str], columns: Iterable[str]) -> None:
        """These stay withheld for as long as one of these columns is private, too."""
        sql = f"UPDATE withheld_files SET {MORE_COLUMNS} WHERE name IN {ANY_OF} AND piece = 0"
        self._db.write(sql, listed(columns), listed(names))

    def release(self, private: Sequence[str]) -> None:
        """Write back those that hold none of the columns that are still `private`."""
        folder, own = self._db.path.parent, "FROM withheld_files WHERE name = ?"
        rows = self._db.rows("SELECT name, columns FROM withheld_files WHERE piece = 0")
        names = [name for name, columns in rows if are_public(json.loads(columns), private)]
        for name in names:
            if (folder / name).resolve().is_relative_to(folder.resolve()):
                (folder / name).parent.mkdir(parents=True, exist_ok=True)
                with drafting(folder / name) as draft, draft.open("wb") as file:
                    for piece in range(self._db.value(f"SELECT count(*) {own}", name)):
                        file.write(self._db.value(f"SELECT data {own} AND piece = ?", name, piece))
        self.forget(names)

    def forget(self, names: Iterable[str]) -> None:
        self._db.write(f"DELETE FROM withheld_files WHERE name IN {ANY_OF}", listed(names))
