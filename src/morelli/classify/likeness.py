"""Scores of a vector that need no class: its likeness to a few examples, and the odds of each tag.

benchmarks/rare.py compares the ways to score a likeness.
"""

from collections import Counter
from collections.abc import Sequence, Set
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from morelli.hashing import digest
from morelli.models.encoders import Matrix

BACKGROUND = 2000  # images that show what is usual, at most
FEWEST_TAGGED = 10  # labelled images with a tag, and as many without it
MOST_TAGS = 12
PENALTY = 0.01  # the inverse strength of a tag's, on standardised features


class LikenessScorer:
    """The cosine to the examples' mean, once what all images have in common is taken out."""

    def __init__(self, examples: Matrix, background: Matrix) -> None:
        self._centre = background.mean(0)
        self._direction = _unit(_unit(examples - self._centre).mean(0))
        self.stamp = digest(examples.tobytes(), background.tobytes())

    def __call__(self, vectors: Matrix) -> Matrix:
        """From -1 to 1, for one vector or for each row."""
        return _unit(vectors - self._centre) @ self._direction


@dataclass(frozen=True)
class Scorers:
    """What a run says of each image beside its class. It is small, and travels to the workers."""

    likeness: LikenessScorer | None = None
    tags: dict[str, Any] = field(default_factory=dict)  # a fitted probe for each
    stamp: str = ""  # of all that the scores depend on; empty where there are none

    @classmethod
    def of(cls, vectors: Matrix, tags: Sequence[Set[str]], examples: Matrix | None) -> "Scorers":
        """`vectors` and `tags` are the labelled images'. One without a tag counts against it."""
        likeness = None if examples is None else LikenessScorer(examples, vectors[:BACKGROUND])
        counts = Counter(tag for own in tags for tag in sorted(own))
        common = [
            tag
            for tag, count in counts.most_common()
            if FEWEST_TAGGED <= count <= len(tags) - FEWEST_TAGGED
        ]
        marks = {tag: [tag in own for own in tags] for tag in sorted(common[:MOST_TAGS])}
        probes = {tag: tag_probe(vectors, own) for tag, own in marks.items()}
        stamp = digest(likeness and likeness.stamp, marks) if likeness or marks else ""
        return cls(likeness, probes, stamp)

    def __call__(self, vector: Matrix) -> dict[str, Any]:
        """By the names of a prediction's fields."""
        tags = {
            tag: round(float(probe.predict_proba(vector[None])[0, 1]), 4)
            for tag, probe in self.tags.items()
        }
        likeness = round(float(self.likeness(vector)), 4) if self.likeness else None
        return {"likeness": likeness, "tags": tags or None}


def tag_probe(vectors: Matrix, has_tag: Sequence[bool]) -> Any:
    from sklearn.linear_model import LogisticRegression
    from sklearn.pipeline import make_pipeline
    from sklearn.preprocessing import StandardScaler

    model = make_pipeline(StandardScaler(), LogisticRegression(C=PENALTY, max_iter=1000))
    return model.fit(vectors.astype(np.float64), has_tag)


def _unit(vectors: Matrix) -> Matrix:
    lengths = np.linalg.norm(vectors, axis=-1, keepdims=True)
    return np.asarray(vectors / lengths.clip(1e-12), dtype=np.float32)
