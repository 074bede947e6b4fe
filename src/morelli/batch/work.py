"""One batch of work, and what becomes of an item that fails."""

import logging
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

from morelli.errors import CallError, InputError, MorelliError, first_line

if TYPE_CHECKING:
    from morelli.collection.cache import DiskCache
    from morelli.models import Model

log = logging.getLogger(__name__)

Work = Callable[[list[Any]], list[Any]]  # one result for each payload


@dataclass(frozen=True)
class Worker:
    """`work` is done here. For Ray, `portable` gives what can make it again on another machine."""

    work: Work
    portable: Callable[[], Callable[[], Work]] | None = None
    threads: int = 1  # here, for a hosted model
    stage: str = "main"  # a Ray worker keeps one work for each stage
    uses_gpu: bool = True  # where there is one
    models: Sequence["Model"] = ()  # whose budgets hold across Ray's workers
    replies: "DiskCache | None" = None  # where those keep their replies, from any machine
    self_contained: Work | None = None  # remakes payloads whose work raised `OutOfReach`


class OutOfReach(MorelliError):
    """A payload names a file that this machine does not have."""


@dataclass(frozen=True)
class Failure:
    """Why one item has no result."""

    reason: str


def guarded(work: Work, payloads: list[Any]) -> list[Any]:
    """One bad item gives a `Failure`. What would befall every item ends the run."""
    try:
        return work(payloads) if payloads else []
    except (InputError, CallError) as error:
        reason = str(error)
    except MorelliError:
        raise
    except Exception as error:
        log.debug("An item failed.", exc_info=True)
        reason = f"{type(error).__name__}: {first_line(error)}."
    if len(payloads) == 1:
        return [Failure(reason)]
    return [guarded(work, [payload])[0] for payload in payloads]
