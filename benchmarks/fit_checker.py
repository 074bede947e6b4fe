"""Fits the local checker's weights on WiCE's claims and two archives' drafts, and writes them.

python benchmarks/fit_checker.py WORK_FOLDER

The figures are cross-fitted: each claim goes through all of `check`, under weights that were
fitted without its fold. A draft's sentences share a fold.
"""

import argparse
import json
from dataclasses import dataclass
from pathlib import Path
from statistics import fmean

import numpy as np
from drafts import scored, sentences
from question_sets import load
from shared import DATA, archive_collection
from sklearn.linear_model import LogisticRegression

import morelli
from morelli.answering import CheckedClaim
from morelli.answering.checking.claims import WEIGHTS, ClaimChecker, VerdictWeights
from morelli.answering.checking.drafts import DraftSentence, LocalJudge, evidence_for, sentence_in
from morelli.answering.checking.grounds import ClaimGrounds
from morelli.answering.checking.statements import StatementChecker

ARCHIVES = (DATA / "archive", Path(__file__).with_name("archives") / "tuning")
FOLDS = 5
SIGNALS = {
    "borne out": (
        "entailment",
        "contradiction",
        "words held",
        "nearness",
        "name missing",
        "figure missing",
    ),
    "contradicted": ("contradiction",),
}
# How much worse it is to give a verdict wrongly than to withhold it.
COSTS = {"borne out": 1.15, "contradicted": 1.5}


@dataclass(frozen=True)
class Case:
    group: str  # wice, or an archive's name
    collection: morelli.Collection
    sentence: DraftSentence
    truth: str  # true, false, unsourced or opinion
    fold: int
    signals: dict[str, float] | None  # if any source was found


def case(group: str, held: morelli.Collection, row: dict, truth: str, fold: int) -> Case:
    sentence, signals = sentence_in(held, row, 0, image_size=None), None
    if truth != "opinion":
        claims = ClaimChecker(held, sentence.subject)
        checker = StatementChecker(claims, evidence_for(held, sentence), picture=None)
        sources = checker.sources_for(sentence.text)
        grounds = ClaimGrounds(held, sentence.subject, sentence.text, sources, sentence.context)
        signals = grounds.signals if grounds.quotes else None
    return Case(group, held, sentence, truth, fold % FOLDS, signals)


def cases_in(folder: Path) -> list[Case]:
    empty = morelli.Collection(folder / "empty", "art")
    cases = [
        case("wice", empty, row, "true" if row["supported"] else "unsourced", number)
        for number, row in enumerate(load("wice"))
    ]
    for archive in ARCHIVES:
        held, rows = archive_collection(archive, folder), sentences(archive)
        works = list(dict.fromkeys(row["painting_id"] for row in rows))
        cases += [
            case(archive.name, held, row, row["truth"], works.index(row["painting_id"]))
            for row in rows
        ]
    return cases


def regression(cases: list[Case], verdict: str, truth: str) -> dict[str, float]:
    """Weights whose sum is above zero where the verdict is worth its risk."""
    names = SIGNALS[verdict]
    signals = np.array([[one.signals[name] for name in names] for one in cases])
    means, spreads = signals.mean(axis=0), signals.std(axis=0)
    labels = [one.truth == truth for one in cases]
    fitted = LogisticRegression().fit((signals - means) / spreads, labels)
    weights = fitted.coef_[0] / spreads
    constant = fitted.intercept_[0] - weights @ means - np.log(COSTS[verdict])
    return dict(zip(("constant", *names), np.round([constant, *weights], 4).tolist(), strict=True))


def fit(cases: list[Case]) -> VerdictWeights:
    """Only the drafts tell what is false from what is merely unsourced."""
    found = [one for one in cases if one.signals]
    drafts = [one for one in found if one.group != "wice"]
    return {
        "borne out": regression(found, "borne out", truth="true"),
        "contradicted": regression(drafts, "contradicted", truth="false"),
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    cases = cases_in(folder)
    WEIGHTS.write_text(json.dumps(fit(cases), indent=2) + "\n", encoding="utf-8")
    weights = [fit([one for one in cases if one.fold != fold]) for fold in range(FOLDS)]

    def checked(one: Case) -> CheckedClaim:
        judge = LocalJudge(one.collection, model=None, weights=weights[one.fold], pinpoints=False)
        return judge.checked(one.sentence)

    wice = [(one.truth, checked(one)) for one in cases if one.group == "wice"]
    kept = fmean(result.verdict == "borne out" for truth, result in wice if truth == "true")
    refused = fmean(not result.accepted for truth, result in wice if truth != "true")
    print(f"wice: true kept {kept:.2f}, refused {refused:.2f}, balanced {(kept + refused) / 2:.3f}")
    for archive in ARCHIVES:
        results = (checked(one) for one in cases if one.group == archive.name)
        print(archive.name, scored(archive, results, folder / f"{archive.name}-cross-fitted.jsonl"))


if __name__ == "__main__":
    main()
