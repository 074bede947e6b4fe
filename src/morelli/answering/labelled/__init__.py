"""Small classifiers of wording, fitted on first use from the model-labelled examples here.

Each is a logistic regression on the collection's own text encoder, so no weights are shipped, and a
domain file can add examples. `benchmarks/wording.py` cross-validates them.
"""

import csv
import json
import re
import threading
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from typing import Self

import numpy as np
from safetensors.numpy import load, save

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


@dataclass(frozen=True)
class WordingClassifier:
    """A sentence vector gives the topic. Word pairs add what it blurs: "how many", "why"."""

    encoder: TextEncoder
    labels: list[str]
    terms: dict[str, int]  # the column of each word and pair
    rarity: Matrix  # of each term
    weights: Matrix  # (labels, 1 + the vector's width + terms)

    @classmethod
    def fit(cls, encoder: TextEncoder, examples: Sequence[LabelledText], vectors: Matrix) -> Self:
        from scipy.sparse import csr_matrix, hstack
        from sklearn.feature_extraction.text import TfidfVectorizer
        from sklearn.linear_model import LogisticRegression

        words = TfidfVectorizer(analyzer=_terms)
        features = hstack([csr_matrix(vectors), words.fit_transform([e.text for e in examples])])
        regression = LogisticRegression(C=INVERSE_PENALTY, max_iter=300)
        regression.fit(features.tocsr(), [example.label for example in examples])
        weights = np.column_stack([regression.intercept_, regression.coef_])
        if len(weights) == 1:  # of two labels, only the second's odds are fitted
            weights = np.vstack([np.zeros_like(weights), weights])
        terms = {term: int(column) for term, column in words.vocabulary_.items()}
        rarity = words.idf_.astype(np.float32)
        return cls(encoder, regression.classes_.tolist(), terms, rarity, weights.astype(np.float32))

    @classmethod
    def from_bytes(cls, encoder: TextEncoder, data: bytes) -> Self:
        arrays = load(data)
        labels, terms = json.loads(arrays["names"].tobytes())
        return cls(encoder, labels, terms, arrays["rarity"], arrays["weights"])

    def to_bytes(self) -> bytes:
        names = np.frombuffer(json.dumps([self.labels, self.terms]).encode(), np.uint8)
        weights = np.ascontiguousarray(self.weights)
        return save({"names": names, "rarity": self.rarity, "weights": weights})

    def probabilities(self, texts: Sequence[str]) -> list[dict[str, float]]:
        if not texts:
            return []
        words = np.zeros((len(texts), len(self.terms)))
        for row, text in zip(words, texts, strict=True):
            np.add.at(row, [self.terms[term] for term in _terms(text) if term in self.terms], 1)
            row *= self.rarity
            row /= np.linalg.norm(row) or 1
        features = np.column_stack([np.ones(len(texts)), self.encoder.encode(texts), words])
        scores = features @ self.weights.T
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        rows = (odds / odds.sum(axis=1, keepdims=True)).tolist()
        return [dict(zip(self.labels, row, strict=True)) for row in rows]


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
            _fitted[key] = _cached(collection, encoder, examples)
        return _fitted[key]


def likeliest(probabilities: dict[str, float]) -> str:
    return max(probabilities, key=lambda label: probabilities[label])


def _terms(text: str) -> list[str]:
    words = re.findall(r"\w+", text.lower())
    return [*words, *map(" ".join, pairwise(words))]


def _cached(
    collection: Collection, encoder: TextEncoder, examples: list[LabelledText]
) -> WordingClassifier:
    cache = DiskCache(collection.cache / "wording.sqlite")
    key = digest(encoder.stamp, INVERSE_PENALTY, [(e.text, e.label) for e in examples])
    if kept := cache.get([key]).get(key):
        return WordingClassifier.from_bytes(encoder, kept)
    vectors = _vectors(collection, encoder, [example.text for example in examples])
    classifier = WordingClassifier.fit(encoder, examples, vectors)
    cache.put({key: classifier.to_bytes()})
    return classifier


def _vectors(collection: Collection, encoder: TextEncoder, texts: list[str]) -> Matrix:
    cache, key = DiskCache(collection.cache / "wording.sqlite"), digest(encoder.stamp, texts)
    found = cache.get([key])
    if not found:
        found = pack([key], [encoder.encode(texts)])
        cache.put(found)
    return np.asarray(unpack([found[key]]).reshape(len(texts), -1))
