"""A batch job that stores its results as they come, and run again does only what is left."""

import logging
import time
from collections.abc import Callable, Generator, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager, closing, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from typing import Any, Generic, TypeVar

from morelli.batch.mapping import Ray, mapped
from morelli.batch.progress import batches
from morelli.batch.work import Failure, Worker
from morelli.collection import Collection
from morelli.collection.runs import StoredResult
from morelli.context import holding
from morelli.errors import CollectionError
from morelli.hashing import digest
from morelli.models import Model
from morelli.version import __version__

log = logging.getLogger(__name__)

T = TypeVar("T")
SECONDS_BETWEEN_WRITES = 0.5

_follower: ContextVar[Callable[[int], None] | None] = ContextVar("follower", default=None)


def following_runs(follower: Callable[[int], None]) -> AbstractContextManager[None]:
    """Tell it the number of each kept run that a job inside this block begins or goes on with."""
    return holding(_follower, follower)


@dataclass(frozen=True)
class Piece(Generic[T]):
    """One thing to do. Without a `payload`, it is only passed along, in its place."""

    about: T  # stays on this machine
    name: str = ""
    image: str = ""  # digest of its working copy
    basis: object = None  # whatever else of its own its result depends on
    payload: Any = None


@dataclass(frozen=True)
class JobInputs:
    """What a job was given. Other inputs make another run, which reuses the results that it can."""

    digest: str = ""
    names: Mapping[str, list[str]] = field(default_factory=dict)  # for the run's record, by kind


class Journal:
    """`settings` are all that the results depend on, beside the pieces. `models` are added."""

    def __init__(
        self,
        collection: Collection,
        job: str,
        settings: Mapping[str, Any],
        models: Mapping[str, Model] | None = None,
        inputs: JobInputs | None = None,
    ) -> None:
        self._runs, self._job, self._models = collection.runs, job, list((models or {}).values())
        revisions = {role: model.backend.identity for role, model in (models or {}).items()}
        self._settings = {"morelli": __version__, **settings, **revisions}
        self._basis = digest(job, self._settings)
        inputs = inputs or JobInputs()
        self._key = digest(job, self._settings, inputs.digest) if inputs.digest else self._basis
        self._settings |= {"inputs": dict(inputs.names)} if inputs.names else {}
        self._keeping = not any(model.budget.dry for model in self._models)
        self._run: int | None = None
        self._unwritten: list[StoredResult] = []
        self._written = 0.0
        self.resumed = 0  # pieces whose results were there already

    @property
    def threads(self) -> int:
        return max((model.capabilities.concurrency for model in self._models), default=1)

    @property
    def number(self) -> int | None:
        """Of the run, once it has a result."""
        return self._runs.number(self._key)

    def key(self, piece: Piece[Any]) -> str:
        return digest(self._basis, piece.image, piece.basis)

    def results(
        self,
        pieces: Iterable[Piece[T]],
        worker: Worker,
        *,
        size: int = 1,
        ray: Ray = None,
        lasting: Callable[[Any], bool] = lambda value: True,
    ) -> Generator[tuple[Piece[T], Any], None, None]:
        """In order, each piece with its JSON value or a `Failure`. `lasting` values are kept."""
        if self._models:
            is_local = not all(model.capabilities.remote for model in self._models)
            worker = replace(worker, models=self._models, uses_gpu=is_local)

        def looked_up() -> Iterator[tuple[Any, list[Any]]]:
            for batch in batches(pieces, size):
                keys = [None if piece.payload is None else self.key(piece) for piece in batch]
                found = {k: v for k, v in self._runs.get(filter(None, keys)).items() if lasting(v)}
                self.resumed += sum(key in found for key in keys)
                left = [p for p, key in zip(batch, keys, strict=True) if key and key not in found]
                yield (batch, keys, found), [piece.payload for piece in left]

        status, stream = "stopped", mapped(worker, looked_up(), ray if self._keeping else None)
        try:
            with closing(stream):
                for (batch, keys, found), values in stream:
                    new, done = iter(values), []
                    for piece, key in zip(batch, keys, strict=True):
                        fresh = key and key not in found
                        value = next(new) if fresh else found.get(key)
                        done.append((piece, value))
                        if key and not isinstance(value, Failure) and lasting(value):
                            self._unwritten.append(
                                StoredResult(key, piece.name, piece.image, value)
                            )
                    if time.monotonic() - self._written > SECONDS_BETWEEN_WRITES:
                        self._write()
                    yield from done
            status = "done"
        finally:
            self._write()
            with suppress(CollectionError):
                if self._run is not None:
                    self._runs.end(self._run, status)
        if self.resumed:
            log.info("%d results were there from an earlier run.", self.resumed)

    def _adopt(self, run: int | None) -> None:
        if run and run != self._run and (follower := _follower.get()):
            follower(run)
        self._run = run

    def _write(self) -> None:
        results, self._unwritten = self._unwritten, []
        if not results or not self._keeping:
            return
        try:
            run = self._run or self._runs.begin(self._job, self._settings, self._key)
            self._adopt(run)
            self._runs.put(run, results)
        except CollectionError as error:
            log.warning("Results cannot be kept, so this run could not be resumed. %s", error)
            self._keeping = False
        self._written = time.monotonic()
