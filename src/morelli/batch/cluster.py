"""Batches as Ray tasks. Ray places them, and runs them again when a worker or a machine is lost."""

import logging
import os
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, nullcontext
from logging.handlers import BufferingHandler
from typing import Any, TypeVar
from uuid import uuid4

from morelli.batch.ray_internals import logs_as_warnings, on_loopback_only
from morelli.batch.work import Failure, Work, guarded
from morelli.errors import MorelliError, UsageError, first_line
from morelli.extras import require

log = logging.getLogger(__name__)

T = TypeVar("T")
LOOPBACK = "127.0.0.1"
AHEAD = 3  # batches in flight for each worker
CRASHES = 3  # of its workers, after which a batch counts as failed
_made: dict[str, Work] = {}  # in a worker's process: the work, with its model loaded


def on_cluster(
    portable: Callable[[], Callable[[], Work]],
    batches: Iterable[tuple[T, list[Any]]],
    address: bool | str,
) -> Iterator[tuple[T, list[Any]]]:
    with connected(address) as ray:
        cpus = os.environ.get("MORELLI_RAY_CPUS", "1")
        if not cpus.isdecimal() or not 0 < int(cpus) <= ray.cluster_resources().get("CPU", 0):
            raise UsageError(f"MORELLI_RAY_CPUS is {cpus!r}, which no worker of this cluster has.")
        gpus = int(ray.cluster_resources().get("GPU", 0) > 0)
        # Left to itself, Ray would end a process after each task that has used a GPU.
        options = {"num_cpus": int(cpus), "num_gpus": gpus, "max_retries": CRASHES, "max_calls": 0}
        task, job, recipe = ray.remote(**options)(_do), uuid4().hex, None
        waiting, said = deque[tuple[T, list[Any], Any]](), set[str]()

        def submit(payloads: list[Any]) -> Any:
            nonlocal recipe
            recipe = recipe or ray.put(portable())
            # In a list, the recipe is fetched only by a worker that has not made it yet.
            return task.remote(job, [recipe], payloads)

        def collect(payloads: list[Any], pending: Any) -> list[Any]:
            try:
                results, notices = ray.get(pending) if pending else ([], [])
            except (ray.exceptions.WorkerCrashedError, ray.exceptions.OutOfMemoryError) as error:
                if len(payloads) == 1:
                    return [Failure(f"its worker died each time ({type(error).__name__}).")]
                return [collect([payload], submit([payload]))[0] for payload in payloads]
            except ray.exceptions.RayError as error:
                cause = getattr(error, "cause", None) or error
                raise MorelliError(f"A worker failed: {first_line(cause)}.") from error
            for notice in (notice for notice in notices if notice not in said):
                log.warning("%s", notice)
                said.add(notice)
            return list(results)

        def slots() -> int:
            resources = ray.cluster_resources()  # which grow and shrink
            return max(1, int(resources.get("GPU") or resources.get("CPU", 0) / int(cpus)))

        try:
            window = AHEAD * slots()
            for number, (tag, payloads) in enumerate(batches):
                waiting.append((tag, payloads, submit(payloads) if payloads else None))
                window = window if number % 100 else AHEAD * slots()
                while waiting and (len(waiting) >= window or not waiting[0][2]):
                    first = waiting.popleft()
                    yield first[0], collect(*first[1:])
            while waiting:
                first = waiting.popleft()
                yield first[0], collect(*first[1:])
        finally:
            for _, _, pending in (entry for entry in waiting if entry[2]):
                ray.cancel(pending)


@contextmanager
def connected(address: bool | str) -> Iterator[Any]:
    """A connection that the caller has made already is used, and left open."""
    os.environ.setdefault("RAY_ENABLE_UV_RUN_RUNTIME_ENV", "0")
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


def _do(job: str, recipe: list[Any], payloads: list[Any]) -> tuple[list[Any], list[str]]:
    """In a worker: the results, and the warnings that the user would have seen."""
    import ray

    if job not in _made:
        _made.clear()
        _made[job] = ray.get(recipe[0])()
    heard, logger = BufferingHandler(10**6), logging.getLogger("morelli")
    heard.setLevel(logging.WARNING)
    logger.addHandler(heard)
    try:
        return guarded(_made[job], payloads), [record.getMessage() for record in heard.buffer]
    finally:
        logger.removeHandler(heard)
