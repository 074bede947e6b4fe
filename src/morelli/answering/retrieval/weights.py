"""The weights of retrieval's terms. `benchmarks/fit_ranking.py` fits them and writes the file."""

import json
from collections.abc import Mapping
from functools import cache
from pathlib import Path

import numpy as np
from numpy.typing import NDArray

FILE = Path(__file__).with_name("weights.json")
Scores = NDArray[np.float64]
Terms = dict[str, Scores]  # by name, each with one value for each candidate
Weights = Mapping[str, Mapping[str, float]]  # by stage, then by term


@cache
def fitted_weights() -> Weights:
    weights: Weights = json.loads(FILE.read_bytes())
    return weights


def weighted(terms: Terms, weights: Mapping[str, float]) -> Scores:
    """The sum of the terms that have a weight."""
    return np.asarray(np.sum([weight * terms[name] for name, weight in weights.items()], axis=0))


def best_first(scores: Scores) -> list[int]:
    return [int(n) for n in np.argsort(-scores, kind="stable")]
