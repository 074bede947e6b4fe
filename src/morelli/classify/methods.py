"""Ways from an image to class probabilities: `vote`, `probe` and `knn`."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, Protocol

import numpy as np
from numpy.typing import NDArray

from morelli.classify.examples import Examples
from morelli.classify.prompts import few_shot
from morelli.collection import Collection
from morelli.errors import UsageError
from morelli.images import Picture, WorkingCopy, render
from morelli.models import Message, Model
from morelli.models.encoders import Matrix

Probabilities = NDArray[np.float64]  # (queries, classes)
ORDERS = ("nearest-first", "nearest-last")
FOLDS = 5


@dataclass(frozen=True)
class Query:
    copy: WorkingCopy
    vector: Matrix
    neighbours: list[int]  # indices of examples, nearest first


class Method(Protocol):
    def probabilities(self, queries: Sequence[Query]) -> Probabilities: ...


class Vote:
    """The neighbours' shares of the vote. A tie goes to the nearer neighbours."""

    def __init__(self, examples: Examples) -> None:
        self._examples = examples

    def probabilities(self, queries: Sequence[Query]) -> Probabilities:
        return np.array([self.shares(query.neighbours) for query in queries])

    def shares(self, neighbours: list[int]) -> Probabilities:
        weights = 1 + 1e-9 * 0.5 ** np.arange(len(neighbours))
        classes = len(self._examples.classes)
        votes = np.bincount(self._examples.targets[neighbours], weights, classes)
        return np.asarray(votes / votes.sum(), dtype=np.float64)


class Probe:
    """Logistic regression on the encoder's vectors, its penalty chosen by cross-validation."""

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

    def probabilities(self, queries: Sequence[Query]) -> Probabilities:
        # An image that is among the labelled ones is judged by a probe that never saw it.
        unseen = [frozenset(self._folds[self._examples.twins(q.vector)].tolist()) for q in queries]
        return np.vstack(
            [
                self._predict(self._penalty, folds, query.vector[None])
                for query, folds in zip(queries, unseen, strict=True)
            ]
        )

    def held_out(self) -> Probabilities:
        """For each example, the probabilities from a probe fitted without its fold."""
        return self._held_out(self._penalty)

    def _held_out(self, penalty: float) -> Probabilities:
        result = np.zeros((len(self._folds), len(self._examples.classes)))
        for fold in set(self._folds.tolist()):
            rows = self._folds == fold
            result[rows] = self._predict(penalty, frozenset([fold]), self._examples.vectors[rows])
        return result

    def _predict(self, penalty: float, without: frozenset[int], vectors: Matrix) -> Probabilities:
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


class Knn:
    """The radio paper's kNN-Imgs: the VLM is shown the nearest labelled images, then the query.

    Whole labels are scored, so there is no reply to misread.
    """

    def __init__(
        self,
        examples: Examples,
        collection: Collection,
        model: Model,
        order: str = ORDERS[0],
        image_size: int | None = None,
    ) -> None:
        if order not in ORDERS:
            raise UsageError(f"No example order {order!r}. Choose {' or '.join(ORDERS)}.")
        self._examples = examples
        self._collection = collection
        cache = collection.cache
        self._model = model.caching(cache / "labels.sqlite", cache / "features.sqlite")
        self._order = order
        self._size = image_size or collection.domain.image_size

    def probabilities(self, queries: Sequence[Query]) -> Probabilities:
        prompts = [self.prompt(query) for query in queries]
        scores = np.array(self._model.score(prompts, self._examples.classes))
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return np.asarray(odds / odds.sum(axis=1, keepdims=True), dtype=np.float64)

    def prompt(self, query: Query) -> list[Message]:
        domain, members = self._collection.domain, self._examples.members
        order = query.neighbours[::-1] if self._order == "nearest-last" else query.neighbours
        shots = [
            (self._picture(self._collection.items.copy(members[index].copy)), members[index].label)
            for index in order
        ]
        wording = domain.prompts.few_shot[0]
        return few_shot(domain, wording, self._examples.classes, shots, self._picture(query.copy))

    def _picture(self, copy: WorkingCopy) -> Picture:
        return Picture(render(copy, self._collection.domain.fits), self._size)
