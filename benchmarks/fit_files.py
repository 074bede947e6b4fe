"""Fit the weights by which `ask` reads an archive's files, and write them into the package.

    python benchmarks/fit_files.py WORK_FOLDER [ARCHIVE...]

The stages are fitted as in fit_ranking.py. Each is also fitted without one archive and scored on
it, and those are the figures that are printed.
"""

import argparse
import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from fit_ranking import conditional_logit, runs_of, spaced_words, write
from question_sets import ARCHIVE_SCORER, Row
from shared import DATA, archive_collection
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

import morelli
from morelli.answering.evidence import Evidence
from morelli.answering.planning.guided import guided_needs
from morelli.answering.planning.needs import Need
from morelli.answering.planning.question import Question
from morelli.answering.retrieval.files import FileReader
from morelli.answering.retrieval.ranking import Candidates
from morelli.answering.retrieval.weights import FILE
from morelli.answering.subject import find_subject
from morelli.answering.text_reader import TextReader
from morelli.batch import showing_progress, track
from morelli.collection import Item
from morelli.knowledge.index import Index
from morelli.models.defaults import TEXT_MODEL

ARCHIVES = (DATA / "archive", Path(__file__).with_name("archives") / "tuning")
Weights = dict[str, dict[str, float]]


@dataclass
class Case:
    """One step of a question, with the spellings of each key fact that it has to find."""

    archive: str
    row: Row
    need: Need
    files: FileReader
    facts: list[list[str]]
    found: dict[str, Candidates] = field(default_factory=dict)  # by stage

    def states(self, piece: Evidence, fact: list[str]) -> bool:
        """An answer with no subject names the works that its quotes speak of."""
        items = self.files.index.collection.items
        works = [] if self.files.subject.stored else [f"{items[w].title} {w}" for w in piece.works]
        said = ARCHIVE_SCORER["spaced"](" ".join([piece.sentence, *works]))
        return any(ARCHIVE_SCORER["says"](said, spelling) for spelling in fact)

    def hits(self, pieces: Sequence[Evidence]) -> list[np.ndarray]:
        """For each fact, which pieces state it in a paragraph that holds a gold quote."""
        runs = runs_of([q["quote"] for step in self.row["gold_evidence"] for q in step["quotes"]])
        gold = [
            p.text for p in self.files.paragraphs if any(r in spaced_words(p.text) for r in runs)
        ]
        is_gold = [any(piece.sentence in text for text in gold) for piece in pieces]
        return [is_gold & np.array([self.states(p, fact) for p in pieces]) for fact in self.facts]


STAGES: dict[str, Callable[[Case], Candidates]] = {
    "files skimmed": lambda case: case.files.skim(case.need),
    "files judged": lambda case: case.files.judge(case.need, case.found["files skimmed"]),
    "files read": lambda case: case.files.read(case.need, case.found["files judged"]),
    "file sentences": lambda case: case.files.split(case.need, case.found["files read"]),
}


def cases_of(archive: Path, folder: Path, weights: Weights) -> list[Case]:
    museum = archive_collection(archive, folder)
    reader = TextReader(morelli.Model(TEXT_MODEL).caching(*museum.model_caches(words=True)))
    cases = []
    for row in json.loads((archive / "questions.json").read_bytes())["questions"]:
        item, text, facts = row.get("painting_id"), row["question"], row["key_facts"]
        subject = find_subject(museum, item or Item(""))
        files = FileReader(Index.of(museum), subject, text, reader, weights)
        needs = guided_needs(museum, subject, Question.parse(text), reader=reader)
        for number, need in enumerate(needs if files.paragraphs else ()):
            own = [facts[number]] if len(facts) == len(needs) else facts
            cases.append(Case(archive.name, row, need, files, own))
    return cases


def fit_stage(stage: str, cases: list[Case]) -> dict[str, float]:
    names = list(cases[0].found[stage].terms)
    facts = [
        (case.archive, np.column_stack(list(case.found[stage].terms.values())), hit)
        for case in cases
        for hit in case.hits(case.found[stage].pieces)
    ]

    def fitted(without: str | None) -> np.ndarray:
        usable = [(table, hit) for name, table, hit in facts if hit.any() and name != without]
        return conditional_logit(*zip(*usable, strict=True))

    for archive in dict.fromkeys(case.archive for case in cases):
        weights = fitted(without=archive)
        own = [hit[np.argsort(-table @ weights)] for name, table, hit in facts if name == archive]
        shares = {
            k: round(float(np.mean([h[:k].any() for h in own])), 2) for k in (1, 2, 5, 16, 999)
        }
        print(f"{stage}, {archive}: of {len(own)} facts, among the first {shares}", flush=True)
    return dict(zip(names, fitted(without=None).round(3).tolist(), strict=True))


def fit_answer(cases: list[Case], weights: Weights) -> dict[str, float]:
    """Whether a key fact stands in the two best paragraphs, which is about what an answer holds."""
    signs = [
        case.files.signs(case.need, case.found["files read"])
        for case in track(cases, "signs", len(cases))
    ]
    names = [name for name in signs[0] if name != "bias"]
    table = np.array([[row[name][0] for name in names] for row in signs])
    best = [case.found["files read"].best(weights["files read"], 2)[0].pieces for case in cases]
    labels = np.array(
        [
            any(case.states(piece, fact) for piece in pieces for fact in case.row["key_facts"])
            for case, pieces in zip(cases, best, strict=True)
        ]
    )
    scale, archives = table.std(0).clip(1e-2), np.array([case.archive for case in cases])
    regression = LogisticRegression(C=0.2)
    for archive in dict.fromkeys(archives):
        own = archives == archive
        regression.fit(table[~own] / scale, labels[~own])
        chances = regression.predict_proba(table[own] / scale)[:, 1]
        given = {
            limit: [int(np.sum((chances >= limit) & (labels[own] == side))) for side in (1, 0)]
            for limit in (0, 0.5, 0.6, 0.7)
        }
        area = roc_auc_score(labels[own], chances)
        print(f"files answer, {archive}: AUC {area:.2f}; steps answered rightly, wrongly {given}")
    regression.fit(table / scale, labels)
    fitted = dict(zip(names, (regression.coef_[0] / scale).round(3).tolist(), strict=True))
    return {"bias": round(float(regression.intercept_[0]), 3), **fitted}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("archives", nargs="*", type=Path, default=ARCHIVES)
    options = parser.parse_args()
    weights: Weights = json.loads(FILE.read_bytes())
    cases = [case for path in options.archives for case in cases_of(path, options.folder, weights)]
    for stage, advance in STAGES.items():
        for case in track(cases, stage, len(cases)):
            case.found[stage] = advance(case)
        weights[stage] = fit_stage(stage, cases)
    weights["files answer"] = fit_answer(cases, weights)
    write(weights)


if __name__ == "__main__":
    with showing_progress():
        main()
