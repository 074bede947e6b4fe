"""The methods that need no VLM, whose labels stand beside every other's."""

from collections.abc import Sequence

from morelli.classify.examples import Examples
from morelli.classify.methods.probe import Probe
from morelli.classify.methods.vote import Vote
from morelli.classify.task import Method, Query, Verdict


class Majority:
    """Always the commonest class."""

    biased = (False,)

    def __init__(self, examples: Examples) -> None:
        self._label = examples.classes[examples.counts.argmax()]

    def judge(self, queries: Sequence[Query]) -> list[Verdict]:
        return [Verdict(self._label) for _ in queries]


def baselines(examples: Examples, without: str | None = None) -> dict[str, Method]:
    """By name. `without` leaves out the one that is itself being measured."""
    kinds = {"majority": Majority, "vote": Vote, "probe": Probe}
    return {name: kind(examples) for name, kind in kinds.items() if name != without}
