"""Batches as Ray tasks. Ray places them, and runs them again when a worker or a machine is lost."""

import logging
import os
from collections import deque
from collections.abc import Generator, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass, field
from functools import cached_property
from logging.handlers import BufferingHandler
from typing import Any, TypeVar
from uuid import uuid4

from morelli.batch.accounts import Accounts, kept_for_all
from morelli.batch.ray_internals import logs_as_warnings, on_loopback_only
from morelli.batch.work import Failure, OutOfReach, Work, Worker, guarded
from morelli.errors import (
    AdviceWording,
    MorelliError,
    Stopped,
    UsageError,
    advice_wording,
    first_line,
    wording_advice,
)
from morelli.extras import require

log = logging.getLogger(__name__)

T = TypeVar("T")
LOOPBACK = "127.0.0.1"
AHEAD = 3  # batches in flight for each worker
CRASHES = 3  # of its workers, after which a batch counts as failed
MEMORY_KILLS = 2  # the same, which Ray counts apart and by default without end
# By stage: the latest job, and its work with the model loaded.
_made: dict[str, tuple[str, Work]] = {}


@dataclass(frozen=True)
class Assignment:
    """What all the tasks of one job share."""

    job: str
    stage: str
    recipe: Any  # Ray's reference to it, which only a worker that has not made the work fetches
    accounts: Accounts
    wording: AdviceWording = field(default_factory=advice_wording)


@dataclass
class TaskReport:
    """A batch's results, or why there are none."""

    results: list[Any] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)  # warnings that the user would have seen
    stopped: str | None = None  # by a budget
    is_out_of_reach: bool = False


def on_cluster(
    worker: Worker, batches: Iterable[tuple[T, list[Any]]], address: bool | str
) -> Generator[tuple[T, list[Any]], None, None]:
    """Once a budget is spent, what was under way is still handed over, since it is paid for."""
    with connected(address) as ray, kept_for_all(ray, worker) as accounts:
        tasks, rest = _Tasks(ray, worker, accounts), enumerate(batches)
        waiting, window, stop = deque[tuple[T, list[Any], Any]](), 1, None
        try:
            while True:
                while not stop and len(waiting) < window and (numbered := next(rest, None)):
                    number, (tag, payloads) = numbered
                    window = window if number % 100 else AHEAD * tasks.slots()
                    waiting.append((tag, payloads, tasks.submit(payloads) if payloads else None))
                    if not waiting[0][2]:
                        break
                if not waiting:
                    break
                tag, payloads, pending = waiting.popleft()
                try:
                    results = tasks.collect(payloads, pending) if pending else []
                except Stopped as error:
                    stop = error
                else:
                    yield tag, results
        finally:
            # Any call to a Ray that has been shut down would start another.
            for _, _, pending in waiting if ray.is_initialized() else ():
                if pending:
                    ray.cancel(pending)
        if stop:
            raise stop


class _Tasks:
    """Those of one job."""

    def __init__(self, ray: Any, worker: Worker, accounts: Accounts) -> None:
        self._ray, self._worker, self._accounts = ray, worker, accounts
        cpus, resources = os.environ.get("MORELLI_RAY_CPUS", "1"), ray.cluster_resources()
        if not cpus.isdecimal() or not 0 < int(cpus) <= resources.get("CPU", 0):
            raise UsageError(f"MORELLI_RAY_CPUS is {cpus!r}, which no worker of this cluster has.")
        self._cpus = int(cpus)
        self._gpus = 1 if worker.uses_gpu and resources.get("GPU", 0) > 0 else 0
        # Without `max_calls`, Ray would end a process after each task that has used a GPU.
        self._task = ray.remote(
            num_cpus=self._cpus, num_gpus=self._gpus, max_retries=CRASHES, max_calls=0
        )(do_batch)
        self._said: set[str] = set()

    def slots(self) -> int:
        resources = self._ray.cluster_resources()  # which grow and shrink
        room = resources.get("GPU", 0) if self._gpus else resources.get("CPU", 0) / self._cpus
        return max(1, int(room))

    def submit(self, payloads: list[Any]) -> Any:
        return self._task.remote(self._assignment, payloads)

    def collect(self, payloads: list[Any], pending: Any) -> list[Any]:
        errors = self._ray.exceptions
        try:
            report: TaskReport = self._ray.get(pending)
        except (errors.WorkerCrashedError, errors.OutOfMemoryError) as error:
            if len(payloads) == 1:
                return [Failure(f"its worker died each time ({type(error).__name__}).")]
            return [self.collect([payload], self.submit([payload]))[0] for payload in payloads]
        except errors.RayError as error:
            cause = getattr(error, "cause", None) or error
            raise MorelliError(f"A worker failed: {first_line(cause)}.") from error
        for notice in (notice for notice in report.notices if notice not in self._said):
            log.warning("%s", notice)
            self._said.add(notice)
        if report.stopped:
            raise Stopped(report.stopped)
        if report.is_out_of_reach and self._worker.self_contained:
            whole = self._worker.self_contained(payloads)
            return self.collect(whole, self.submit(whole))
        return report.results

    @cached_property
    def _assignment(self) -> Assignment:
        """Made for the first task, since a run that has nothing left to do needs none."""
        portable = self._worker.portable
        recipe = self._ray.put(portable and portable())
        return Assignment(uuid4().hex, self._worker.stage, recipe, self._accounts)


@contextmanager
def connected(address: bool | str) -> Iterator[Any]:
    """A connection that the caller has made already is used, and left open."""
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
    os.environ.setdefault("RAY_task_oom_retries", str(MEMORY_KILLS))  # read by the tasks' owner
    here = address in (True, "local")
    with on_loopback_only() if here else nullcontext():
        ray = require("ray", "--ray")
        borrowed = ray.is_initialized()
        if not borrowed:
            own = {"include_dashboard": False, "_node_ip_address": LOOPBACK} if here else {}
            quiet = {"log_to_driver": False, "logging_level": logging.ERROR}
            try:
                ray.init("local" if here else address, **quiet, **own)
            except (ConnectionError, ValueError, RuntimeError) as error:
                raise MorelliError(
                    f"Cannot reach Ray at {address} ({first_line(error)})."
                ) from error
    if borrowed:
        yield ray
        return
    with logs_as_warnings():
        try:
            yield ray
        finally:
            ray.shutdown()


def do_batch(assignment: Assignment, payloads: list[Any]) -> TaskReport:
    heard, logger, report = BufferingHandler(10**6), logging.getLogger("morelli"), TaskReport()
    heard.setLevel(logging.WARNING)
    try:
        with assignment.accounts.in_force(), wording_advice(assignment.wording):
            work = _work_of(assignment)
            logger.addHandler(heard)
            report.results = guarded(work, payloads)
    except Stopped as stop:
        report.stopped = str(stop)
    except OutOfReach as error:
        report.is_out_of_reach = True
        report.notices.append(str(error))
    finally:
        logger.removeHandler(heard)
    report.notices += [record.getMessage() for record in heard.buffer]
    return report


def _work_of(assignment: Assignment) -> Work:
    import ray

    stage = assignment.stage
    if stage not in _made or _made[stage][0] != assignment.job:
        _made.pop(stage, None)  # so that two models are never held at once
        _made[stage] = assignment.job, ray.get(assignment.recipe)()
    return _made[stage][1]
