"""Fit the weights of `ask`'s default retrieval, and write them into the package.

    python benchmarks/fit_ranking.py WORK_FOLDER [--start STAGE] [--until STAGE]

Each stage is a conditional logit: of a step's candidates, those that hold a gold quote should get
the probability. It is fitted on what the fitted stages before it hand on. Whether a step can be
answered at all is a logistic regression. The sets named `-new` are never read here.
"""

import argparse
import json
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import numpy as np
from question_sets import STEPS_SCORER, load
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax
from shared import collection
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import GroupKFold, cross_val_predict

import morelli
from morelli.answering.evidence import RUN, Evidence, own_evidence
from morelli.answering.planning.guided import guided_needs
from morelli.answering.planning.needs import Need
from morelli.answering.planning.question import Question
from morelli.answering.retrieval.passages import PassageSearch
from morelli.answering.retrieval.ranking import Candidates, Ranker, together
from morelli.answering.retrieval.sentences import as_sentences
from morelli.answering.retrieval.weights import FILE, Terms, weighted
from morelli.answering.subject import find_subject
from morelli.answering.text_reader import TextReader
from morelli.batch import showing_progress, track
from morelli.knowledge.index import Index
from morelli.models.defaults import TEXT_MODEL

SETS = ("steps", "steps-tuning", "everyday-tuning", "everyday")
STAGES = ("passages", "skimmed", "judged", "read")
PENALTY = 2.0  # on the squares of the standardised weights
FOLDS = 5


@dataclass
class Case:
    """One step of a question, with the facts that it has to find: alternative quotes for each."""

    question: str
    need: Need
    ranker: Ranker
    facts: list[list[str]]
    answerable: bool
    candidates: dict[str, Candidates] = field(default_factory=dict)  # by stage

    def hits(self, pieces: Sequence[Evidence]) -> list[np.ndarray]:
        """For each fact, which pieces hold it."""
        texts = [spaced_words(piece.sentence) for piece in pieces]
        each = (runs_of(quotes) for quotes in self.facts)
        return [np.array([any(run in text for run in runs) for text in texts]) for runs in each]


def runs_of(quotes: list[str]) -> list[str]:
    return [
        f" {' '.join(words[start : start + RUN])} "
        for words in map(STEPS_SCORER["words"], quotes)
        for start in range(max(1, len(words) - RUN + 1))
    ]


def shared_out(index: Index, facts: list[list[str]], needs: list[Need]) -> list[list[list[str]]]:
    """Gold facts are not tied to a question's parts. They go in order, or else to the nearest."""
    if len(facts) == len(needs):
        return [[fact] for fact in facts]
    goals = index.encode([need.goal for need in needs])
    nearest = [int((goals @ index.encode([" ".join(fact)])[0]).argmax()) for fact in facts]
    return [[f for f, n in zip(facts, nearest, strict=True) if n == m] for m in range(len(needs))]


@cache
def spaced_words(text: str) -> str:
    return f" {' '.join(STEPS_SCORER['words'](text))} "


def cases_of(museum: morelli.Collection, weights: dict[str, dict[str, float]]) -> list[Case]:
    reader = TextReader(morelli.Model(TEXT_MODEL).caching(*museum.model_caches(words=True)))
    rows = [row for name in SETS for row in load(name)]
    cases = []
    for row in track(rows, "Planning", len(rows)):
        steps = [step["quotes"] for step in row.get("gold_evidence", ())] or [row.get("gold")]
        facts = [[quote["quote"] for quote in quotes] for quotes in steps if quotes]
        answerable = row.get("answerable", row.get("kind") != "unanswerable")
        if answerable and not facts:
            continue
        subject, text = find_subject(museum, str(row["painting_id"])), row["question"]
        ranker = Ranker(PassageSearch(Index.of(museum), subject, text), weights, reader)
        needs = guided_needs(museum, subject, Question.parse(text), reader=reader)
        for need, own in zip(needs, shared_out(Index.of(museum), facts, needs), strict=True):
            if own or not answerable:
                cases.append(Case(row["id"], need, ranker, own, answerable))
    return cases


def conditional_logit(tables: list[np.ndarray], hits: list[np.ndarray]) -> np.ndarray:
    scale = np.sqrt(np.mean([table.var(0) for table in tables], axis=0)).clip(1e-2)
    scaled = [(table / scale).astype(np.float32) for table in tables]

    def loss(weights: np.ndarray) -> tuple[float, np.ndarray]:
        total, slope = PENALTY * weights @ weights, 2 * PENALTY * weights
        for table, hit in zip(scaled, hits, strict=True):
            scores = (table @ weights.astype(np.float32)).astype(float)
            total += logsumexp(scores) - logsumexp(scores[hit])
            slope += softmax(scores).astype(np.float32) @ table - softmax(scores[hit]) @ table[hit]
        return total, slope

    start = np.zeros(len(scale))
    return minimize(loss, start, jac=True, method="L-BFGS-B", options={"ftol": 1e-6}).x / scale


def fit_stage(
    stage: str, facts: list[tuple[Case, Terms, np.ndarray]], names: list[str]
) -> dict[str, float]:
    """Prints, by cross-validation, how often a gold candidate is among the first few."""
    cases, terms, hits = zip(*facts, strict=True)
    usable = [n for n, hit in enumerate(hits) if hit.any()]
    tables = {n: np.column_stack([terms[n][name] for name in names]) for n in usable}

    def fitted(rows: Sequence[int]) -> np.ndarray:
        return conditional_logit([tables[n] for n in rows], [hits[n] for n in rows])

    places = []
    for train, test in GroupKFold(FOLDS).split(usable, groups=[cases[n].question for n in usable]):
        weights = fitted([usable[n] for n in train])
        for n in (usable[n] for n in test):
            places.append(hits[n][np.argsort(-tables[n] @ weights)].argmax())
    count = len(hits)
    found = {k: round(np.sum(np.array(places) < k) / count, 3).item() for k in (1, 2, 4, 12, 36)}
    print(f"{stage}: of {count} facts, gold among the first {found}", flush=True)
    return dict(zip(names, fitted(usable).round(3).tolist(), strict=True))


def fit_answerable(name: str, cases: list[Case], signs: list[Terms]) -> dict[str, float]:
    """Both classes weigh the same. There are many terms for few cases, hence the strong penalty."""
    names = list(dict.fromkeys(term for row in signs for term in row if term != "bias"))
    table = np.array([[row[term][0] if term in row else 0 for term in names] for row in signs])
    scale, labels = table.std(0).clip(1e-2), np.array([case.answerable for case in cases])
    regression = LogisticRegression(C=0.03, class_weight="balanced", max_iter=1000)
    groups = np.array([case.question for case in cases])
    chances = cross_val_predict(
        regression,
        table / scale,
        labels,
        groups=groups,
        cv=GroupKFold(FOLDS),
        method="predict_proba",
    )[:, 1]
    questions = list(dict.fromkeys(groups))
    best = np.array([together(chances[groups == question]) for question in questions])
    truth = np.array([labels[groups == question][0] for question in questions])
    declined = {
        limit: [round(np.mean(best[truth == side] < limit), 2).item() for side in (False, True)]
        for limit in (0.45, 0.5, 0.55, 0.6, 0.65)
    }
    print(f"{name}: AUC {roc_auc_score(truth, best):.3f}; declined rightly, wrongly {declined}")
    regression.fit(table / scale, labels)
    weights = dict(zip(names, (regression.coef_[0] / scale).round(3).tolist(), strict=True))
    return {"bias": round(float(regression.intercept_[0]), 3), **weights}


def advance(stage: str, case: Case) -> tuple[Terms, Sequence[Evidence]]:
    ranker, need = case.ranker, case.need
    if stage == "passages":
        return ranker.search.terms(need), ranker.search.pieces
    if stage == "skimmed":
        own = [e for e in own_evidence(ranker.search.subject) if e.kind == "description"]
        found = ranker.skim(need, as_sentences([*own, *ranker.passages(need)]))
    elif stage == "judged":
        found = ranker.judge(need, case.candidates["skimmed"])
    else:
        found = ranker.read(need, case.candidates["judged"])
    case.candidates[stage] = found
    return found.terms, found.pieces


def signs_of(case: Case, stage: str) -> Terms:
    """After the stage `judged`, they are those of a ranker with no text model."""
    judged = case.candidates["judged"]
    last = case.candidates[stage]
    return case.ranker.signs(
        case.need, judged, last, weighted(last.terms, case.ranker.weights[stage])
    )


def write(weights: dict[str, dict[str, float]]) -> None:
    FILE.write_text(json.dumps(weights, indent=2) + "\n", encoding="utf-8")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--start", choices=STAGES, default=STAGES[0], help="Keep those before it.")
    parser.add_argument("--until", choices=STAGES, help="Stop there, and keep those after it.")
    options = parser.parse_args()
    weights: dict[str, dict[str, float]] = json.loads(FILE.read_bytes())
    cases = cases_of(collection("museum", options.folder), weights)
    for stage in STAGES:
        found = [advance(stage, case) for case in track(cases, stage, len(cases))]
        if STAGES.index(stage) < STAGES.index(options.start):
            continue
        facts = [
            (case, terms, hit)
            for case, (terms, pieces) in zip(cases, found, strict=True)
            for hit in case.hits(pieces)
        ]
        names = ["judged", "text model"] if stage == "read" else list(found[0][0])
        weights[stage] = fit_stage(stage, facts, names)
        write(weights)
        if stage == options.until:
            return
    for name, stage in (("answerable", "read"), ("answerable, unread", "judged")):
        weights[name] = fit_answerable(name, cases, [signs_of(case, stage) for case in cases])
    write(weights)


if __name__ == "__main__":
    with showing_progress():
        main()
