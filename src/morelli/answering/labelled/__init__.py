"""Small classifiers of wording, fitted on first use from the model-labelled examples here.

Each is a logistic regression on the collection's own text encoder, so no weights are kept, and a
domain file can add examples. `benchmarks/wording.py` cross-validates them.
"""

import csv
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from morelli.collection import Collection
from morelli.collection.cache import DiskCache
from morelli.hashing import digest
from morelli.knowledge.vectors import pack, text_encoder_of, unpack
from morelli.models.encoders import Matrix, TextEncoder

FOLDER = Path(__file__).parent
INVERSE_PENALTY = 30.0


@dataclass(frozen=True)
class LabelledText:
    """One example for a classifier of wording."""

    text: str
    label: str


class WordingClassifier:
    """A sentence vector gives the topic. Word pairs add what it blurs: "how many", "why"."""

    def __init__(
        self, encoder: TextEncoder, examples: Sequence[LabelledText], vectors: Matrix
    ) -> None:
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression

        texts = [example.text for example in examples]
        self._encoder = encoder
        self._words = TfidfVectorizer(ngram_range=(1, 2), token_pattern=r"\w+").fit(texts)
        self._regression = LogisticRegression(C=INVERSE_PENALTY, max_iter=300)
        self._regression.fit(self._features(texts, vectors), [e.label for e in examples])

    def probabilities(self, texts: Sequence[str]) -> list[dict[str, float]]:
        if not texts:
            return []
        features = self._features(texts, self._encoder.encode(texts))
        labels = self._regression.classes_.tolist()
        rows = self._regression.predict_proba(features).tolist()
        return [dict(zip(labels, row, strict=True)) for row in rows]

    def _features(self, texts: Sequence[str], vectors: Matrix) -> Any:
        from scipy.sparse import csr_matrix, hstack

        return hstack([csr_matrix(vectors), self._words.transform(texts)]).tocsr()


def read_examples(file: str, label: str) -> list[LabelledText]:
    """The `text` column of a file in this folder, with the column named `label`."""
    with (FOLDER / file).open(encoding="utf-8", newline="") as lines:
        rows = csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)
        return [LabelledText(row["text"], row[label]) for row in rows]


_fitted: dict[object, WordingClassifier] = {}
_fitting = threading.Lock()


def wording_classifier(
    collection: Collection, file: str, label: str, more: tuple[LabelledText, ...] = ()
) -> WordingClassifier:
    encoder = text_encoder_of(collection)
    key = (encoder.stamp, file, label, more)
    with _fitting:
        if key not in _fitted:
            examples = [*read_examples(file, label), *more]
            vectors = _vectors(collection, encoder, [example.text for example in examples])
            _fitted[key] = WordingClassifier(encoder, examples, vectors)
        return _fitted[key]


def likeliest(probabilities: dict[str, float]) -> str:
    return max(probabilities, key=lambda label: probabilities[label])


def _vectors(collection: Collection, encoder: TextEncoder, texts: list[str]) -> Matrix:
    cache, key = DiskCache(collection.cache / "vectors.sqlite"), digest(encoder.stamp, texts)
    found = cache.get([key])
    if not found:
        found = pack([key], [encoder.encode(texts)])
        cache.put(found)
    return np.asarray(unpack([found[key]]).reshape(len(texts), -1))
