"""The methods that need no VLM, and that stand beside every one that does: `vote` and `probe`."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from morelli.classify.examples import Examples
from morelli.classify.task import Method, Query, Verdict
from morelli.models.encoders import Matrix
from morelli.stats.calibration import Floats

NEIGHBOURS = 5
FOLDS = 5


def baselines(examples: Examples, k: int | None = None) -> dict[str, Method]:
    return {"majority": Majority(examples), "vote": Vote(examples, k), "probe": Probe(examples)}


class Majority:
    """Always the commonest class."""

    biased = (False,)

    def __init__(self, examples: Examples) -> None:
        self._label = examples.classes[examples.counts.argmax()]

    def judge(self, queries: Sequence[Query]) -> list[Verdict]:
        return [Verdict(self._label) for _ in queries]


class Vote:
    """The neighbours' vote. A tie goes to the nearer neighbours."""

    biased = (False,)

    def __init__(self, examples: Examples, k: int | None = None) -> None:
        self._examples = examples
        self._k = k or NEIGHBOURS

    def judge(self, queries: Sequence[Query]) -> list[Verdict]:
        examples, verdicts = self._examples, []
        for query in queries:
            nearest = examples.nearest(query.vector, self._k)
            terms = tally(examples, nearest, 1 + 1e-6 * 0.5 ** np.arange(len(nearest)))[None]
            verdicts.append(Verdict(examples.classes[terms.argmax()], terms, examples.ids(nearest)))
        return verdicts


def tally(examples: Examples, voters: list[int], weights: Floats) -> Floats:
    return shares(examples.targets[voters], weights, len(examples.classes))


def shares(votes: ArrayLike, weights: Floats | None, classes: int) -> Floats:
    """Each class's log share of the vote. Half a spare vote is shared out, so that none is zero."""
    counts = np.bincount(np.asarray(votes, dtype=int), weights, classes) + 0.5 / classes
    return np.asarray(np.log(counts / counts.sum()), dtype=np.float64)


class Probe:
    """Logistic regression on the encoder's vectors, its penalty chosen by cross-validation."""

    biased = (False,)
    PENALTIES = (0.003, 0.01, 0.03, 0.1, 1.0)  # inverse strengths, on standardised features

    def __init__(self, examples: Examples) -> None:
        self._examples = examples
        # Dealt out class by class, so that each fold holds its share of each.
        self._folds = np.argsort(np.argsort(examples.targets, kind="stable")) % FOLDS
        self._fitted: dict[tuple[float, frozenset[int]], Any] = {}
        rows = np.arange(len(examples.targets))
        losses = {
            c: -np.log(self._held_out(c)[rows, examples.targets].clip(1e-6)).mean()
            for c in self.PENALTIES
        }
        self._penalty = min(losses, key=lambda c: losses[c])

    def judge(self, queries: Sequence[Query]) -> list[Verdict]:
        examples, verdicts = self._examples, []
        for query in queries:
            # An image that is among the labelled ones is judged by a probe that never saw it.
            unseen = frozenset(self._folds[examples.twins(query.vector)].tolist())
            terms = np.log(self._predict(self._penalty, unseen, query.vector[None]).clip(1e-12))
            nearest = examples.ids(examples.nearest(query.vector, NEIGHBOURS))
            verdicts.append(Verdict(examples.classes[terms.argmax()], terms, nearest))
        return verdicts

    def _held_out(self, penalty: float) -> Floats:
        result = np.zeros((len(self._folds), len(self._examples.classes)))
        for fold in set(self._folds.tolist()):
            rows = self._folds == fold
            result[rows] = self._predict(penalty, frozenset([fold]), self._examples.vectors[rows])
        return result

    def _predict(self, penalty: float, without: frozenset[int], vectors: Matrix) -> Floats:
        if (penalty, without) not in self._fitted:
            self._fitted[penalty, without] = self._fit(penalty, without)
        model = self._fitted[penalty, without]
        result = np.zeros((len(vectors), len(self._examples.classes)))
        result[:, model.classes_] = model.predict_proba(vectors.astype(np.float64))
        return result

    def _fit(self, penalty: float, without: frozenset[int]) -> Any:
        from sklearn.dummy import DummyClassifier
        from sklearn.linear_model import LogisticRegression
        from sklearn.pipeline import make_pipeline
        from sklearn.preprocessing import StandardScaler
        from threadpoolctl import threadpool_limits

        rows = ~np.isin(self._folds, list(without))
        vectors, targets = self._examples.vectors.astype(np.float64), self._examples.targets
        if len(set(targets[rows])) < 2:
            return DummyClassifier().fit(vectors, targets)
        model = make_pipeline(StandardScaler(), LogisticRegression(C=penalty, max_iter=1000))
        with threadpool_limits(1):  # NumPy's and SciPy's thread pools fight over small products
            return model.fit(vectors[rows], targets[rows])
