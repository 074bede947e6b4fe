"""What a run keeps of its inputs: their names, and a digest that tells them from any others."""

from collections.abc import Sequence
from pathlib import Path

from morelli.astronomy.positions import spells_a_position
from morelli.batch.journal import JobInputs
from morelli.collection.privacy import may_encode_position
from morelli.hashing import digest, file_sha256
from morelli.images import is_image
from morelli.ingest import Entry, Reading
from morelli.ingest.in_memory import Spool
from morelli.ingest.options import arcseconds

WITHHELD = "(a name that gives a position)"


class InputRecord:
    """Show it every entry. A table counts by its content, an image file by its place and age."""

    def __init__(self, spool: Spool) -> None:
        self._spool, self._entries = spool, ""
        self._tables: dict[Path, None] = {}

    def note(self, entry: Entry) -> None:
        files = [self._stamp(place) for place in entry.images.values() if isinstance(place, Path)]
        self._entries = digest(self._entries, [entry.id, files])
        if entry.row:
            self._tables[entry.row.table] = None

    def of(
        self, sources: Sequence[Path], held: Sequence[str], options: Reading, hosts: Sequence[Path]
    ) -> JobInputs:
        """`held` has the digests of the images in memory. Lone images are counted, not named."""
        named = [path for path in sources if path.is_dir() or self._is_table(path)]
        lone = len(sources) - len(named) + len(held)
        names = {
            "sources": [self._name(path, options) for path in named],
            "mosaics": [self._name(path, options) for path in options.mosaics],
            "hosts": [self._name(path, options) for path in hosts],
        }
        if lone:
            names["sources"].append(f"{lone:,} image{'s' * (lone > 1)}")
        tables = [file_sha256(table) for table in self._tables if table.is_file()]
        reading = [
            arcseconds(options.size or 0),
            str(options.image_plane),
            dict(options.columns or {}),
        ]
        stamps = list(map(self._stamp, [*options.mosaics, *hosts]))
        return JobInputs(
            digest(self._entries, tables, stamps, list(held), reading, names),
            {kind: own for kind, own in names.items() if own},
        )

    def _is_table(self, path: Path) -> bool:
        """A FITS file may be either."""
        return not is_image(path) or path.resolve() in map(Path.resolve, self._tables)

    def _name(self, path: Path, options: Reading) -> str:
        if self._spool.holds(path):
            return "(in memory)"
        name = path.absolute().name
        is_telling = spells_a_position if self._is_table(path) else may_encode_position
        return WITHHELD if options.private and is_telling(name) else name

    def _stamp(self, path: Path) -> object:
        if self._spool.holds(path):
            return file_sha256(path)
        try:
            status = path.stat()
        except OSError:
            return str(path)
        return str(path.absolute()), status.st_size, status.st_mtime_ns
