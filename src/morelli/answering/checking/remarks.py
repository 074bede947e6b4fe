"""Sentences that claim nothing: opinions, invitations, questions and the numbers of a list."""

import re

from morelli.answering.checking.wording import missing_figures, missing_names
from morelli.answering.labelled import wording_classifier
from morelli.answering.subject import Subject
from morelli.collection import Collection

NO_CLAIM = 0.6  # the probability from which it is let be; see `benchmarks/remarks.py`
_LIST_MARK = re.compile(r"^\s*(?:\(?(?:\d{1,2}|[A-Za-z]|[ivx]+|[IVX]+)[.)](?!\S)|[-*•])")


def chance_of_no_claim(collection: Collection, subject: Subject, sentence: str) -> float:
    """A sentence with a figure, or a name that the record lacks, always has something to check."""
    text = _LIST_MARK.sub("", sentence).strip()
    if not re.search(r"\w", text):
        return 1.0
    if missing_figures(text, "") or missing_names(text, subject.identity):
        return 0.0
    (kinds,) = wording_classifier(collection, "statements.tsv", "kind").probabilities([text])
    return kinds["none"]


def makes_no_claim(collection: Collection, subject: Subject, sentence: str) -> bool:
    return chance_of_no_claim(collection, subject, sentence) >= NO_CLAIM
