"""Labelling images from labelled examples."""

from morelli.classify.baselines import Majority, Probe, Vote
from morelli.classify.examples import Example, Examples
from morelli.classify.prompted import Prompted, Prompter
from morelli.classify.results import Classification, Prediction
from morelli.classify.stable import Stable
from morelli.classify.strategy import STRATEGIES, Strategy
from morelli.classify.task import Method, Query, Task, Verdict

__all__ = [
    "STRATEGIES",
    "Classification",
    "Example",
    "Examples",
    "Majority",
    "Method",
    "Prediction",
    "Probe",
    "Prompted",
    "Prompter",
    "Query",
    "Stable",
    "Strategy",
    "Task",
    "Verdict",
    "Vote",
]
