"""`stable`: the VLM's view averaged over orders and wordings, beside the neighbours' vote."""

from collections.abc import Sequence

import numpy as np

from morelli.classify.baselines import tally
from morelli.classify.examples import Examples
from morelli.classify.likeness import Likeness
from morelli.classify.prompted import Prompter, Request
from morelli.classify.prompts import build_prompt
from morelli.classify.strategy import Strategy, wordings
from morelli.classify.task import Query, Verdict
from morelli.stats.calibration import Floats

SHOTS = 4
MOST_VOTERS = 15
VOTE, VLM = 0, 1  # the terms


class Stable:
    """Gives two terms, which a calibration weighs: the vote, and the VLM's mean log-probability.

    The examples are shown in each rotation, so that every one stands once in every place. The
    wording and the order of the classes change with each rotation.
    """

    biased = (False, True)

    def __init__(self, prompter: Prompter, base: Strategy) -> None:
        self._prompter = prompter
        self._task = task = prompter.task
        self._likeness = Likeness(task)
        self._shots = base.k or SHOTS
        choices = list(enumerate(wordings(task.domain, "knn")))
        direct = [n for n, wording in choices if not wording.reasoning] or [n for n, _ in choices]
        self._strategies = [
            Strategy(
                "knn",
                direct[turn % len(direct)],
                False,
                base.layout,
                first_class=turn + turn // 2,
                labels="score",
            )
            for turn in range(self._shots * -(-len(direct) // self._shots))
        ]

    def judge(self, queries: Sequence[Query]) -> list[Verdict]:
        return [self._verdict(query) for query in queries]

    def _verdict(self, query: Query) -> Verdict:
        task, examples = self._task, self._task.examples
        nearest = self._likeness.nearest(query)
        shown = nearest[: self._shots]
        shots = [(task.shot(examples.members[n].copy), examples.members[n].label) for n in shown]
        picture, requests = task.picture(query.copy), []
        for turn, strategy in enumerate(self._strategies):
            start = turn % max(1, len(shots))
            prompt = build_prompt(task, strategy, shots[start:] + shots[:start], picture)
            requests.append(Request(strategy, prompt, ()))
        views = [verdict.terms for verdict in self._prompter.judge(requests)]
        if any(view is None for view in views):
            return Verdict(None, None, examples.ids(shown), "unscored")
        terms = np.vstack([weighted_vote(examples, nearest), np.mean(np.array(views), axis=0)])
        return Verdict(examples.classes[terms.sum(0).argmax()], terms, examples.ids(shown))


def weighted_vote(examples: Examples, nearest: list[int]) -> Floats:
    """More labels allow more voters, and the nearer ones count for more."""
    voters = nearest[: int(np.clip(0.6 * len(examples.members) ** 0.5, 3, MOST_VOTERS))]
    return tally(examples, voters, 1 / np.sqrt(np.arange(len(voters), dtype=float) + 1))
