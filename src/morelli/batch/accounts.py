"""Budgets and replies on Ray. One actor keeps them, and every call to a model passes it.

A reply is stored as it comes, so none is paid for twice, however its batch ends.
"""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from morelli.batch.work import Worker
from morelli.collection.cache import DiskCache
from morelli.context import holding
from morelli.errors import MorelliError, Stopped, first_line
from morelli.models.budget import Budget, standing_in
from morelli.models.cache import MemoryCache, replies_elsewhere
from morelli.models.settings import configured, shared_budget


@dataclass(frozen=True)
class Accounts:
    """How a worker reaches the budgets of a job. It is also the cache of the job's replies."""

    actor: Any = None
    budgets: Sequence[Budget] = ()  # as they were at the start
    shared: str | None = None  # the key of the one that a model takes if it is given none

    @contextmanager
    def in_force(self) -> Iterator[None]:
        """The models that are made or unpickled inside spend from the job's budgets."""
        stand_ins = {b.key: replace(b, keeper=partial(self.enter, b.key)) for b in self.budgets}
        with ExitStack() as stack:
            if self.shared:
                limits, own = stand_ins[self.shared], stack.enter_context(configured())
                own.max_calls, own.max_tokens = limits.max_calls, limits.max_tokens
                own.keeper = limits.keeper
            stack.enter_context(standing_in(stand_ins))
            stack.enter_context(holding(replies_elsewhere, self if self.actor else None))
            yield

    def get(self, keys: Iterable[str]) -> dict[str, bytes]:
        return dict(_awaited(self.actor.get.remote(list(keys))))

    def put(self, values: Mapping[str, bytes]) -> None:
        _awaited(self.actor.put.remote(values))

    def enter(self, key: str, method: str, arguments: tuple[Any, ...], paid: bool) -> None:
        if refusal := _awaited(self.actor.enter.remote(key, method, arguments, paid)):
            raise Stopped(refusal)


@contextmanager
def kept_for_all(ray: Any, worker: Worker) -> Iterator[Accounts]:
    """Afterwards the models' budgets hold what was spent, also by workers that were lost."""
    from ray.util.scheduling_strategies import NodeAffinitySchedulingStrategy

    counted = (m.budget for m in worker.models if m.budget.limited or m.capabilities.remote)
    budgets = {budget.key: budget for budget in counted if budget.keeper is None}
    if not budgets:
        yield Accounts()
        return
    # Beside the driver, so that the loss of no other machine loses the count.
    here = NodeAffinitySchedulingStrategy(ray.get_runtime_context().get_node_id(), soft=False)
    copies, shared = [replace(budget) for budget in budgets.values()], shared_budget()
    file = worker.replies.file.absolute() if worker.replies else None
    if worker.replies:
        worker.replies.get([""])  # which makes its file
    actor = ray.remote(num_cpus=0, scheduling_strategy=here)(_Bookkeeper).remote(copies, file)
    accounts = Accounts(actor, copies, shared.key if shared and shared.key in budgets else None)
    for key, budget in budgets.items():
        budget.keeper = partial(accounts.enter, key)
    try:
        yield accounts
    finally:
        for budget in budgets.values():
            budget.keeper = None
        if ray.is_initialized():
            with suppress(ray.exceptions.RayError):
                for spent in ray.get(actor.budgets.remote()):
                    budgets[spent.key].take_totals(spent)
            ray.kill(actor)


class _Bookkeeper:
    def __init__(self, budgets: Sequence[Budget], replies: Path | None) -> None:
        """Through a `ray://` address, this may be another machine, which lacks the `replies`."""
        self._budgets = {budget.key: budget for budget in budgets}
        self._replies = DiskCache(replies) if replies and replies.is_file() else MemoryCache()

    def get(self, keys: list[str]) -> dict[str, bytes]:
        return self._replies.get(keys)

    def put(self, values: Mapping[str, bytes]) -> None:
        self._replies.put(values)

    def enter(self, key: str, method: str, arguments: tuple[Any, ...], paid: bool) -> str | None:
        """Gives the reason, if the budget refuses."""
        budget = self._budgets[key]
        budget.paid = budget.paid or paid
        try:
            getattr(budget, method)(*arguments)
        except Stopped as stop:
            return str(stop)
        return None

    def budgets(self) -> list[Budget]:
        return list(self._budgets.values())


def _awaited(pending: Any) -> Any:
    from ray.exceptions import RayError

    try:
        # In `ray.get` a task gives up its core, and Ray would start another worker on it.
        return pending.future().result()
    except RayError as error:
        raise MorelliError(f"The run's budget cannot be reached ({first_line(error)}).") from error
