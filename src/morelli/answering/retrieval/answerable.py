"""Signs that the sources answer a step at all. A logistic regression weighs them."""

import re
from collections.abc import Mapping, Sequence

import numpy as np
from scipy.special import expit, logit

from morelli.answering.evidence import Evidence
from morelli.answering.grammar import names_in
from morelli.answering.planning.needs import Need
from morelli.answering.retrieval.weights import Terms
from morelli.text.keywords import stems

# Kinds of question that only a text on this very object can answer.
PARTICULAR = ("history", "location", "credit", "number", "dimensions", "date", "title", "medium")
_TITLE = re.compile("“.*?”")


def answerable_terms(
    need: Need,
    best: Evidence,
    *,
    terms: Mapping[str, float],
    passage_terms: Mapping[str, float],
    rivals: Sequence[Evidence],
) -> Terms:
    """From the step's kind, and all that ranking knows of its `best` sentence. One value each."""
    general = 1 - terms["own"]
    tie = max(terms["names the referent"], terms["names the maker"], terms["names the title"])
    names = names_in(_TITLE.sub("", need.goal))
    named = len(names & stems(f"{best.title} {best.text}")) / len(names) if names else 0
    signs = {
        "bias": 1.0,
        **terms,
        **{f"passage's {name}": general * value for name, value in passage_terms.items()},
        **{f"about {whom}": need.about[whom] for whom in ("maker", "shown", "work")},
        "history": need.kinds["history"],
        "background": need.kinds["background"],
        "history, from a general source": general * need.kinds["history"],
        "particular, from a general source": general * sum(need.kinds[k] for k in PARTICULAR),
        "untied": general * (1 - tie) * (1 - need.about["other"]),
        "maker unnamed": general * need.about["maker"] * (1 - terms["names the maker"]),
        "names present": general * named,
        "names missing": general * (1 - named) if names else 0,
        "rivals from its document": np.mean([piece.source == best.source for piece in rivals]),
    }
    if "text model" in terms:
        signs["text model, on its own text"] = terms["own"] * terms["text model"]
    return {name: np.array([value], dtype=float) for name, value in signs.items()}


def together(chances: Sequence[float]) -> float:
    """That a question is answerable, from its steps' chances. One lucky step is not enough."""
    odds = logit(np.clip(chances, 1e-6, 1 - 1e-6))
    return float(expit((odds.max() + odds.mean()) / 2))
