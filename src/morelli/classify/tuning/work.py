"""How much is trained, and on which cores. Neither a machine's speed nor its cores change a model.

Work is counted in nominal seconds: those of one core of the reference laptop.
"""

import warnings
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import dataclass
from typing import Generic, TypeVar

import torch
from joblib import Parallel, delayed

from morelli.batch import track
from morelli.models.placement import best_device

R = TypeVar("R")
REFERENCE_CORES = 2  # of 2.2 GHz, with AVX2
WORTH_PROCESSES = 60  # nominal seconds, below which starting them takes longer than they save


@dataclass(frozen=True)
class TrainingJob(Generic[R]):
    """The training of one network, which can be sent to another process."""

    run: Callable[[], R]
    seconds: float  # nominal


class Allowance:
    """The work that the reference laptop does in so many minutes."""

    def __init__(self, minutes: float) -> None:
        self.left = 60 * minutes * REFERENCE_CORES
        self.fell_short = False

    def grants(self, seconds: float) -> bool:
        """If so, they are spent."""
        if seconds > self.left:
            self.fell_short = True
            return False
        self.left -= seconds
        return True


@contextmanager
def one_thread() -> Iterator[None]:
    """Threads share out each sum, so their number would change its rounding, and so the weights."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(threads)


def side_by_side(jobs: Sequence[TrainingJob[R]], what: str) -> Generator[R, None, None]:
    """Their results, in order. Each job has one thread, and further cores take further jobs."""
    cores = min(torch.get_num_threads(), len(jobs))
    is_brief = sum(job.seconds for job in jobs) < WORTH_PROCESSES
    if cores <= 1 or is_brief or best_device() != "cpu":
        yield from map(_on_one_thread, jobs)
        return
    parallel = Parallel(cores, backend="loky", return_as="generator", max_nbytes=None)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="joblib")  # of jobs that are given up
        with closing(parallel(map(delayed(_on_one_thread), jobs))) as results:
            yield from track(results, what, len(jobs))


def _on_one_thread(job: TrainingJob[R]) -> R:
    with one_thread():
        return job.run()
