"""A cache of bytes in a SQLite file, with a size limit."""

import logging
import sqlite3
import threading
import time
import zlib
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from os import environ, path
from pathlib import Path

from morelli.collection.database_file import is_damage
from morelli.errors import UsageError

log = logging.getLogger(__name__)

MEGABYTE = 2**20
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS entries (
    key TEXT PRIMARY KEY, used REAL, size INTEGER, value BLOB, crc INTEGER
);
CREATE INDEX IF NOT EXISTS entries_by_use ON entries (used, size);
"""


def disk_limit() -> int:
    setting = environ.get("MORELLI_CACHE_MB", "2048")
    if not setting.isdigit():
        raise UsageError(f"MORELLI_CACHE_MB is {setting!r}. Give a whole number of megabytes.")
    return int(setting) * MEGABYTE


@dataclass
class DiskCache:
    """Drops what was used longest ago. A file that fails costs speed, never the job.

    The file is opened for each use, so it may be deleted at any time. A damaged file is made
    again, and a damaged value counts as absent.
    """

    file: Path
    _limit: int = field(default_factory=disk_limit, init=False)
    _has_failed: bool = field(default=False, init=False, compare=False)
    _lock: threading.RLock = field(default_factory=threading.RLock, init=False, compare=False)

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The values of those keys that it holds."""
        keys, found = list(keys), dict[str, bytes]()
        if not keys or self._has_failed:
            return found
        update = "UPDATE entries SET used = ? WHERE key = ? RETURNING value, crc"
        with self._giving_up_on_failure(), self._connection() as disk:
            for key in keys:
                for value, crc in disk.execute(update, (time.time(), key)).fetchall():
                    if isinstance(value, bytes) and crc in (None, zlib.crc32(value)):
                        found[key] = value
        return found

    def put(self, values: Mapping[str, bytes]) -> None:
        if not values or self._has_failed:
            return
        rows = [(key, time.time(), len(v), v, zlib.crc32(v)) for key, v in values.items()]
        with self._giving_up_on_failure(), self._connection() as disk:
            disk.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?, ?)", rows)
            self._evict(disk)

    def is_whole(self) -> bool:
        try:
            with closing(sqlite3.connect(self.file, timeout=30)) as disk:
                return disk.execute("PRAGMA quick_check").fetchall() == [("ok",)]
        except sqlite3.Error as error:
            return not is_damage(error)

    def _evict(self, disk: sqlite3.Connection) -> None:
        (used,) = disk.execute(
            "SELECT (page_count - freelist_count) * page_size"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchone()
        if used > self._limit:
            disk.execute(
                "DELETE FROM entries WHERE rowid IN (SELECT id FROM (SELECT rowid AS id,"
                " sum(size + 200) OVER (ORDER BY used DESC) AS kept FROM entries) WHERE kept > ?)",
                (0.8 * self._limit,),
            )

    @contextmanager
    def _connection(self) -> Iterator[sqlite3.Connection]:
        self.file.parent.mkdir(parents=True, exist_ok=True)
        with self._lock, closing(sqlite3.connect(self.file, timeout=30)) as disk, disk:
            disk.executescript(_SCHEMA)
            if "crc" not in [row[1] for row in disk.execute("PRAGMA table_info (entries)")]:
                with suppress(sqlite3.OperationalError):  # another program may have been first
                    disk.execute("ALTER TABLE entries ADD crc INTEGER")
            yield disk

    @contextmanager
    def _giving_up_on_failure(self) -> Iterator[None]:
        try:
            yield
        except (OSError, sqlite3.Error) as error:
            if is_damage(error):
                with suppress(OSError):
                    self.file.unlink(missing_ok=True)
                    log.warning("The cache %s was damaged, and is made again.", self.file)
                    return
            log.warning("Going on without the cache %s (%s). It may be deleted.", self.file, error)
            self._has_failed = True


def users_cache(name: str) -> DiskCache:
    """One that belongs to no collection."""
    file = Path(environ.get("XDG_CACHE_HOME") or "~/.cache", "morelli", name)
    return DiskCache(Path(path.expanduser(file)))  # noqa: PTH111  there may be no home
