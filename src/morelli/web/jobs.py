"""Work that outlasts its request, so that a page can be reloaded or closed meanwhile.

A job waits for its turn in a queue, runs in a thread of its own, and can be cancelled whenever it
reports its progress. None outlives the server.
"""

import logging
import secrets
import shutil
import threading
from collections.abc import Callable, Sequence
from contextvars import Context, ContextVar
from dataclasses import dataclass, field
from typing import Any, Literal

from morelli.batch import watching
from morelli.collection import Collection
from morelli.curation.erasure.traces import erasure_mark
from morelli.errors import (
    CallError,
    InputError,
    MorelliError,
    Stopped,
    described_as_bug,
    first_line,
)
from morelli.web.paths import without_paths

log = logging.getLogger(__name__)

JobStatus = Literal[
    "waiting", "running", "cancelling", "done", "partial", "cancelled", "stopped", "failed"
]
LIVE = ("waiting", "running", "cancelling")
# Runs have their own queue, since a question must not wait for hours of tuning.
JobQueue = Literal["runs", "uploads", "model", "queries"]
AT_ONCE = {"runs": 1, "uploads": 1, "model": 3, "queries": 8}
ENDED_KEPT, MOST_WARNINGS = 100, 40
SERVER_ENDED = "The server ended before it was done."
NO_REPLY = "The model's service did not do what was asked. Nothing is lost, and you can try again."
OVER_BUDGET = "The calls or tokens that the server may spend are used up until it is restarted."


@dataclass(frozen=True)
class JobProgress:
    """What is going on, and how many of its steps are done. A `total` of 0 is not yet known."""

    activity: str = ""
    done: int = 0
    total: int = 0


@dataclass(eq=False)
class Job:
    """One piece of work, as it stands now. Its `result` is what the work returned."""

    kind: str
    request: dict[str, Any]
    items: Sequence[str] = ()  # on whose pages it shows
    queue: JobQueue = "model"
    # Random, so that it means nothing to a server that has been restarted.
    id: str = field(default_factory=lambda: secrets.token_hex(8))
    status: JobStatus = "waiting"
    progress: JobProgress = field(default_factory=JobProgress)
    events: list[tuple[str, Any]] = field(default_factory=list)  # an answer's plan, text and steps
    warnings: list[str] = field(default_factory=list)
    error: str | None = None
    result: Any = None
    product: object = None  # what its pages and files are made from, if not its result
    is_committed: bool = False
    mark: str | None = None  # of the latest erasure that it knows of
    content: object = None  # of the collection that its result holds for

    @property
    def is_live(self) -> bool:
        return self.status in LIVE

    @property
    def writes_files(self) -> bool:
        """Then it has to reach its next report before it counts as ended."""
        return self.queue in ("runs", "uploads")

    def go_on(self) -> None:
        if self.status != "running":
            raise Stopped("It was cancelled.")

    def report(self, activity: str, done: int = 0, total: int = 0) -> None:
        self.go_on()
        self.progress = JobProgress(activity, done, total)

    def warn(self, text: str) -> None:
        if text not in self.warnings and len(self.warnings) <= MOST_WARNINGS:
            is_full = len(self.warnings) == MOST_WARNINGS
            self.warnings.append("There are more warnings." if is_full else text)


_current: ContextVar[Job | None] = ContextVar("job", default=None)


class Jobs:
    """Those that are live, and the latest that have ended."""

    def __init__(self, collection: Collection, settings: Context) -> None:
        self._collection, self._settings = collection, settings
        self._jobs: dict[str, Job] = {}
        self._changed = threading.Condition()  # never held while the collection is read
        self._is_closed = False

    def __getitem__(self, key: str) -> Job:
        if not (job := self._jobs.get(key)):
            raise InputError("The server no longer has this work. It may have been restarted.")
        self._refuse_if_erased(job)
        return job

    def start(self, job: Job, work: Callable[[Job], object]) -> Job:
        """The same request, sent again while it is live, gives the first job."""
        for item_id in job.items:
            self._collection.items[item_id]  # which says so if there is none
        job.mark, content = erasure_mark(self._collection), self._collection.content()
        with self._changed:
            for other in self._jobs.values():
                is_same = (other.kind, other.request) == (job.kind, job.request)
                if is_same and other.is_live and _is_current(other, job.mark, content):
                    return other
            for old in [one for one in self._jobs.values() if not one.is_live][:-ENDED_KEPT]:
                del self._jobs[old.id]
            self._jobs[job.id] = job
            self._advance()
        arguments, run = (self._run, job, work), self._settings.copy().run
        threading.Thread(target=run, args=arguments, daemon=not job.writes_files).start()
        return job

    def current(self, *kinds: str) -> list[Job]:
        """The latest first."""
        mark, content = erasure_mark(self._collection), self._collection.content()
        with self._changed:
            own = [job for job in reversed(self._jobs.values()) if job.kind in kinds]
        return [job for job in own if _is_current(job, mark, content)]

    def is_current(self, job: Job) -> bool:
        """One that is not may be wrong by now, or quote what has been removed or made private."""
        return _is_current(job, erasure_mark(self._collection), self._collection.content())

    def pin(self, job: Job) -> None:
        """Its result holds for the collection as it is now, and not as it is when the job ends."""
        job.mark, job.content = erasure_mark(self._collection), self._collection.content()

    def commit(self, job: Job) -> None:
        """Call in the transaction that stores its result. Then it is too late to cancel."""
        self._refuse_if_erased(job)
        with self._changed:
            job.go_on()
            job.is_committed = True

    def take_turn(self, job: Job, queue: JobQueue) -> None:
        """In the job's own thread, which may move it to another queue."""
        with self._changed:
            if job.status == "running" and queue != job.queue:
                job.queue, job.status = queue, "waiting"
                self._advance()
            self._changed.wait_for(lambda: job.status != "waiting")
        job.go_on()

    def wait(self, job: Job, seconds: float | None = None) -> bool:
        """Whether it has ended."""
        with self._changed:
            return self._changed.wait_for(lambda: not job.is_live, seconds)

    def cancel(self, job: Job) -> None:
        """Where it can, it ends at once, since a call to a service may hang."""
        with self._changed:
            if job.is_live and not job.is_committed:
                is_busy, job.status = job.status != "waiting" and job.writes_files, "cancelling"
                if not is_busy:
                    self._end(job, *self.outcome(job, Stopped()))

    def close(self) -> None:
        with self._changed:
            self._is_closed = True
            for job in reversed(self._jobs.values()):  # so that none that waits gets its turn
                self.cancel(job)

    def outcome(self, job: Job, error: Exception) -> tuple[JobStatus, str]:
        """The status of a job that ends in this error, and what to tell the user."""
        if not isinstance(error, Stopped):
            return "failed", failure(error, self._collection)
        if self._is_closed:
            return "stopped", SERVER_ENDED
        if job.status == "cancelling":
            return "cancelled", "It was cancelled."
        return "stopped", OVER_BUDGET

    def _run(self, job: Job, work: Callable[[Job], object]) -> None:
        logger, handler = logging.getLogger("morelli"), _JobWarnings(job, self._collection)
        _current.set(job)
        logger.addHandler(handler)
        try:
            try:
                self.take_turn(job, job.queue)
                with watching(job.report):
                    result = work(job)
            finally:
                logger.removeHandler(handler)
                job.content = job.content or self._collection.content()
                if job.mark != erasure_mark(self._collection):
                    shutil.rmtree(self._collection.text_cache, ignore_errors=True)
            self._end(job, "done", result=result)
        except Exception as error:  # noqa: BLE001 - no request is there to take it
            self._end(job, *self.outcome(job, error))

    def _end(
        self, job: Job, status: JobStatus, error: str | None = None, result: object = None
    ) -> None:
        with self._changed:
            if job.is_live:
                job.error, job.result = error, result
                job.status = status  # last, so that whoever sees it finds all else in place
                self._advance()

    def _advance(self) -> None:
        for queue, most in AT_ONCE.items():
            own = [job for job in self._jobs.values() if job.queue == queue and job.is_live]
            waiting = [job for job in own if job.status == "waiting"]
            for job in waiting[: most - (len(own) - len(waiting))]:
                job.status = "running"
        self._changed.notify_all()

    def _refuse_if_erased(self, job: Job) -> None:
        if job.mark != erasure_mark(self._collection):
            raise InputError("Something was removed or made private after this began. Do it again.")


def _is_current(job: Job, mark: str | None, content: object) -> bool:
    return job.mark == mark and job.content in (None, content)


class _JobWarnings(logging.Handler):
    """Takes what is logged on behalf of one job, and not of the requests beside it."""

    def __init__(self, job: Job, collection: Collection) -> None:
        super().__init__(logging.WARNING)
        self._job, self._collection = job, collection

    def emit(self, record: logging.LogRecord) -> None:
        if _current.get() is self._job:
            self._job.warn(without_paths(record.getMessage(), self._collection))


def failure(error: Exception, collection: Collection) -> str:
    """What to tell the user. A bug's traceback goes to the server's log."""
    if isinstance(error, CallError):
        return without_paths(f"{NO_REPLY} {error}", collection)
    if isinstance(error, MorelliError):
        return without_paths(str(error), collection)
    if isinstance(error, OSError):
        return without_paths(f"The server cannot use its files: {first_line(error)}.", collection)
    log.error("A request failed on a bug.", exc_info=error)
    return without_paths(described_as_bug(error), collection)
