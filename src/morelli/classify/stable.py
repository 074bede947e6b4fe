"""`stable`: the VLM's view averaged over orders and wordings, beside the neighbours' vote."""

from collections.abc import Sequence

import numpy as np

from morelli.classify.baselines import tally
from morelli.classify.prompted import Prompter, Request
from morelli.classify.prompts import build_prompt
from morelli.classify.strategy import Strategy, wordings
from morelli.classify.task import Query, Task, Verdict
from morelli.knowledge.vectors import image_vectors, stored_image_vectors
from morelli.models.encoders import Matrix

SHOTS = 4
COMPONENTS = 64
MOST_VOTERS = 15
VOTE, VLM = 0, 1  # the terms


class Neighbourhood:
    """Likeness as `stable` measures it. No label goes into it.

    An encoder's vectors vary mostly along a few directions, such as size and brightness. Half
    whitening lets the others count. An isolated object is also compared in close-up.
    """

    def __init__(self, task: Task) -> None:
        self._task = task
        views = [task.examples.vectors]
        if task.domain.isolated:
            copies = [member.copy for member in task.examples.members]
            views.append(stored_image_vectors(task.collection, task.encoder, copies, close=True))
        self._whitenings = [_whitening(vectors) for vectors in views]
        self._points = self._placed(views)

    def nearest(self, query: Query) -> list[int]:
        task, views = self._task, [query.vector[None]]
        if task.domain.isolated:
            views.append(image_vectors(task.collection, task.encoder, [query.copy], close=True))
        order = np.argsort(-self._points @ self._placed(views)[0], kind="stable")
        return [int(n) for n in order[~np.isin(order, task.examples.twins(query.vector))]]

    def _placed(self, views: list[Matrix]) -> Matrix:
        parts = [(v - mean) @ axes for v, (mean, axes) in zip(views, self._whitenings, strict=True)]
        return np.hstack([p / np.linalg.norm(p, axis=1, keepdims=True).clip(1e-9) for p in parts])


class Stable:
    """Gives two terms, which a calibration weighs: the vote, and the VLM's mean log-probability.

    The examples are shown in each rotation, so that every one stands once in every place. The
    wording and the order of the classes change with each rotation.
    """

    biased = (False, True)

    def __init__(self, prompter: Prompter, base: Strategy) -> None:
        self._prompter = prompter
        self._task = task = prompter.task
        self._neighbourhood = Neighbourhood(task)
        self._shots = base.k or SHOTS
        self._voters = int(np.clip(0.6 * len(task.examples.members) ** 0.5, 3, MOST_VOTERS))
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
        nearest = self._neighbourhood.nearest(query)
        voters, shown = nearest[: self._voters], nearest[: self._shots]
        shots = [(task.shot(examples.members[n].copy), examples.members[n].label) for n in shown]
        picture, requests = task.picture(query.copy), []
        for turn, strategy in enumerate(self._strategies):
            start = turn % max(1, len(shots))
            prompt = build_prompt(task, strategy, shots[start:] + shots[:start], picture)
            requests.append(Request(strategy, prompt, ()))
        views = [verdict.terms for verdict in self._prompter.judge(requests)]
        if any(view is None for view in views):
            return Verdict(None, None, examples.ids(shown), "unscored")
        vote = tally(examples, voters, 1 / np.sqrt(np.arange(len(voters), dtype=float) + 1))
        terms = np.vstack([vote, np.mean(np.array(views), axis=0)])
        return Verdict(examples.classes[terms.sum(0).argmax()], terms, examples.ids(shown))


def _whitening(vectors: Matrix) -> tuple[Matrix, Matrix]:
    mean = vectors.mean(axis=0)
    _, spreads, axes = np.linalg.svd(vectors - mean, full_matrices=False)
    kept = min(COMPONENTS, max(2, len(vectors) // 4))
    return mean, axes[:kept].T / np.sqrt(spreads[:kept] + 1e-6)
