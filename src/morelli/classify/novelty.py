"""How unlike the labelled images an image is, in the space of the model that decides.

benchmarks/novelty.py shows what the two limits keep and set aside.
"""

import numpy as np

from morelli.classify.examples import Examples
from morelli.classify.surveys import USUAL
from morelli.models.encoders import Matrix

SAMPLE = 2000  # labelled images that show what is usual
NEAREST = 3
SHRINKAGE = 0.3  # of the mean variance, added in every direction
RAREST = 0.99  # the quantile of the labelled images' distances that counts as their limit
ODD, NOVEL = 1.1, 1.25  # times that limit: from which an image is warned of, and set aside
SPREADS = 4  # robust standard deviations above the median, which is the limit of a few images
FEWEST_OF_ANOTHER = 200  # of a further survey, whose limit a half of fewer would leave to luck
FEWEST = 40  # labelled images, without which too little is known to set any aside
DOUBTED = 3  # robust standard deviations, from which so few leave open what kind an image is


class Novelty:
    """An image's score is its distance to its nearest labelled ones, over theirs to one another.

    Distances are whitened, so that a direction in which no labelled image varies counts for much.
    The whitening is fitted on one half of them, and what is usual is measured on the other.
    """

    def __init__(self, examples: Examples, survey: int = USUAL) -> None:
        """What is usual is measured on that survey's labels."""
        self._examples = examples
        rows = examples.sample(SAMPLE, among=examples.of_survey(survey))
        self._are_enough = len(rows) >= (FEWEST if survey == USUAL else FEWEST_OF_ANOTHER)
        are_few = len(rows) < FEWEST
        self._whitening = np.eye(examples.vectors.shape[1], dtype=np.float32)
        if self._are_enough:
            variances, axes = np.linalg.eigh(np.cov(examples.vectors[rows[::2]].T))
            floor = max(SHRINKAGE * variances.mean(), 1e-12)
            self._whitening = (axes / np.sqrt(variances.clip(0) + floor)).astype(np.float32)
            rows = rows[1::2]
        self._whitened = examples.vectors @ self._whitening
        distances = np.array([self._distance(vector) for vector in examples.vectors[rows]])
        self._median = max(float(np.median(distances)), 1e-6)
        spread = 1.48 * float(np.median(np.abs(distances - self._median)))
        limit = self._median + SPREADS * spread
        if self._are_enough:  # but never so that one stray label stretches it
            limit = min(float(np.quantile(distances, RAREST)), max(limit, np.sort(distances)[-2]))
        self._limit = limit / self._median
        self._doubted = max(ODD, 1 + DOUBTED * spread / self._median) if are_few else np.inf

    def score(self, vector: Matrix, made_from: int | None = None) -> float:
        """One that was `made_from` a labelled image is not compared with that."""
        return self._distance(vector, made_from) / self._median

    def is_in_doubt(self, score: float) -> bool:
        """Few labels give no whitening, so a stranger may lie as near as an unusual member."""
        return score > self._doubted

    def is_odd(self, score: float) -> bool:
        return score > ODD * self._limit

    def is_novel(self, score: float) -> bool:
        return self._are_enough and score > NOVEL * self._limit

    def _distance(self, vector: Matrix, made_from: int | None = None) -> float:
        distances = np.linalg.norm(self._whitened - vector @ self._whitening, axis=1)
        own = vector if made_from is None else self._examples.vectors[made_from]
        others = np.delete(distances, self._examples.related(own))
        return float(np.sort(others)[:NEAREST].mean()) if len(others) else 0
