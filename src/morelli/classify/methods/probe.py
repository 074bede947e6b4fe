"""`probe`: a linear classifier on the encoder's vectors."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from morelli.classify.examples import NEIGHBOURS, Examples
from morelli.classify.method_spec import FittedMethod, MethodSpec
from morelli.classify.splits import assign_folds
from morelli.classify.surveys import draws
from morelli.classify.task import Query, Verdict
from morelli.models.encoders import Matrix
from morelli.stats.calibration import Floats


class Probe:
    """Logistic regression on the encoder's vectors, its penalty chosen by cross-validation."""

    biased = (False,)
    PENALTIES = (0.003, 0.01, 0.03, 0.1, 1.0)  # inverse strengths, on standardised features

    def __init__(self, examples: Examples) -> None:
        self._examples = examples
        self._folds = assign_folds(examples.targets, examples.groups)
        self._fitted: dict[tuple[float, frozenset[int]], Any] = {}
        self._weights = examples.shares * draws(examples.surveys)[:, None]
        losses = {
            c: -(self._weights * np.log(self._held_out(c).clip(1e-6))).sum() for c in self.PENALTIES
        }
        self._penalty = min(losses, key=lambda c: losses[c])

    def judge(self, queries: Sequence[Query]) -> list[Verdict]:
        examples, verdicts = self._examples, []
        for query in queries:
            # A labelled image is judged by a probe that never saw its group.
            unseen = frozenset(self._folds[examples.related(query.vector)].tolist())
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
        # An image is given once for each class that has votes, and weighs as much as their share.
        images, classes = np.nonzero(self._examples.shares[rows])
        weights = self._weights[rows][images, classes]
        weighing = {f"{step}__sample_weight": weights for step in model.named_steps}
        with threadpool_limits(1):  # NumPy's and SciPy's thread pools fight over small products
            return model.fit(vectors[rows][images], classes, **weighing)


PROBE = MethodSpec("probe", lambda task, _: FittedMethod(Probe(task.examples)), needs_images=False)
