"""Labelling images from labelled examples."""

from morelli.classify.examples import Example, Examples
from morelli.classify.methods import Knn, Method, Probe, Query, Vote
from morelli.classify.results import Classification, Prediction

__all__ = [
    "Classification",
    "Example",
    "Examples",
    "Knn",
    "Method",
    "Prediction",
    "Probe",
    "Query",
    "Vote",
]
