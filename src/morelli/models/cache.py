"""What a model keeps its results in. The collection supplies the caches on disk."""

import threading
from collections import OrderedDict
from collections.abc import Iterable, Mapping
from contextvars import ContextVar
from typing import Protocol

MEMORY_LIMIT = 128 * 2**20  # bytes


class Cache(Protocol):
    """Bytes by key. Any entry may be dropped at any time."""

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        """The values of those keys that it holds."""

    def put(self, values: Mapping[str, bytes]) -> None: ...


# On a worker, whose own files do not outlast it: where the job's replies are kept instead.
replies_elsewhere: ContextVar[Cache | None] = ContextVar("replies_elsewhere", default=None)


class MemoryCache:
    """Drops what was used longest ago. It stands in front of a `slower` cache, if there is one."""

    def __init__(self, slower: Cache | None = None, *, limit: int = MEMORY_LIMIT) -> None:
        self.slower = slower
        self._limit = limit
        self._values: OrderedDict[str, bytes] = OrderedDict()
        self._size = 0
        self._lock = threading.Lock()

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        keys = list(keys)
        with self._lock:
            found = {key: self._values[key] for key in keys if key in self._values}
        if self.slower and len(found) < len(keys):
            found |= self.slower.get(keys)
        self._remember(found)
        return found

    def put(self, values: Mapping[str, bytes]) -> None:
        self._remember(values)
        if self.slower:
            self.slower.put(values)

    def _remember(self, values: Mapping[str, bytes]) -> None:
        with self._lock:
            for key, value in values.items():
                self._size += len(value) - len(self._values.pop(key, b""))
                self._values[key] = value
            while self._size > self._limit:
                self._size -= len(self._values.popitem(last=False)[1])
