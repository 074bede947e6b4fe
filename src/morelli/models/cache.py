"""A cache of bytes with a size limit, in memory and optionally in a SQLite file."""

import logging
import sqlite3
import threading
import time
from collections import OrderedDict
from collections.abc import Iterable, Iterator, Mapping
from contextlib import closing, contextmanager
from os import environ
from pathlib import Path

from morelli.errors import UsageError

log = logging.getLogger(__name__)

MEGABYTE = 2**20
MEMORY_LIMIT = 128 * MEGABYTE
_SCHEMA = """
PRAGMA synchronous = OFF;
CREATE TABLE IF NOT EXISTS entries (key TEXT PRIMARY KEY, used REAL, size INTEGER, value BLOB);
CREATE INDEX IF NOT EXISTS entries_by_use ON entries (used, size);
"""


def disk_limit() -> int:
    setting = environ.get("MORELLI_CACHE_MB", "2048")
    if not setting.isdigit():
        raise UsageError(f"MORELLI_CACHE_MB is {setting!r}. Give a whole number of megabytes.")
    return int(setting) * MEGABYTE


class Cache:
    """Drops what was used longest ago. A file that fails costs speed, never the job.

    The file is opened for each use, so it may be deleted at any time.
    """

    def __init__(self, file: Path | None, *, memory: int = MEMORY_LIMIT) -> None:
        self._file = file
        self._disk_limit = disk_limit()
        self._memory_limit = memory
        self._memory: OrderedDict[str, bytes] = OrderedDict()
        self._memory_size = 0
        self._lock = threading.RLock()

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        keys = list(keys)
        with self._lock:
            found = {key: self._memory[key] for key in keys if key in self._memory}
        if self._file and len(found) < len(keys):
            with self._disk(self._file) as disk:
                for key in keys if disk else ():
                    update = "UPDATE entries SET used = ? WHERE key = ? RETURNING value"
                    if disk and (rows := disk.execute(update, (time.time(), key)).fetchall()):
                        found[key] = rows[0][0]
        self._remember(found)
        return found

    def put(self, values: Mapping[str, bytes]) -> None:
        self._remember(values)
        if not self._file or not values:
            return
        with self._disk(self._file) as disk:
            if disk:
                rows = [(key, time.time(), len(value), value) for key, value in values.items()]
                disk.executemany("INSERT OR REPLACE INTO entries VALUES (?, ?, ?, ?)", rows)
                self._evict(disk)

    def _evict(self, disk: sqlite3.Connection) -> None:
        (used,) = disk.execute(
            "SELECT (page_count - freelist_count) * page_size"
            " FROM pragma_page_count, pragma_freelist_count, pragma_page_size"
        ).fetchone()
        if used > self._disk_limit:
            disk.execute(
                "DELETE FROM entries WHERE rowid IN (SELECT id FROM (SELECT rowid AS id,"
                " sum(size + 200) OVER (ORDER BY used DESC) AS kept FROM entries) WHERE kept > ?)",
                (0.8 * self._disk_limit,),
            )

    def _remember(self, values: Mapping[str, bytes]) -> None:
        with self._lock:
            for key, value in values.items():
                self._memory_size += len(value) - len(self._memory.pop(key, b""))
                self._memory[key] = value
            while self._memory_size > self._memory_limit:
                self._memory_size -= len(self._memory.popitem(last=False)[1])

    @contextmanager
    def _disk(self, file: Path) -> Iterator[sqlite3.Connection | None]:
        opened = False
        try:
            file.parent.mkdir(parents=True, exist_ok=True)
            with self._lock, closing(sqlite3.connect(file, timeout=30)) as disk, disk:
                disk.executescript(_SCHEMA)
                opened = True
                yield disk
        except (OSError, sqlite3.Error) as error:
            log.warning("Going on without the cache %s (%s). It may be deleted.", file, error)
            self._file = None
            if not opened:
                yield None
