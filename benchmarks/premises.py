"""What each limit of the two premise checks corrects, on the sets for tuning.

python benchmarks/premises.py WORK_FOLDER
"""

import argparse
import math
from pathlib import Path

from fit_ranking import SETS
from question_sets import load
from shared import collection

import morelli
from morelli.answering.checking.picture import PictureCheck
from morelli.answering.checking.premises import MOST_THINGS, PremiseChecker
from morelli.answering.evidence import EvidencePool, own_evidence
from morelli.answering.planning.guided import guided_needs
from morelli.answering.planning.question import Question
from morelli.answering.subject import find_subject
from morelli.answering.text_reader import TextReader
from morelli.models.defaults import TEXT_MODEL


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    museum = collection("museum", parser.parse_args().folder)
    caches = museum.model_caches(words=True)
    reader = TextReader(morelli.Model(TEXT_MODEL).caching(*caches))
    vlm = morelli.Model().caching(*caches)
    rows = [row for name in SETS for row in load(name)]
    assumed, absent = [], []
    for row in rows:
        subject, text = find_subject(museum, str(row["painting_id"])), row["question"]
        assert subject.picture
        needs = guided_needs(museum, subject, Question.parse(text), reader=reader)
        checker = PremiseChecker(museum, subject, EvidencePool(own_evidence(subject)), reader)
        doubts = checker.weighed_doubts(text, needs)
        looks, things = PictureCheck(vlm, subject.picture), checker.things(needs)[:MOST_THINGS]
        assumed.append(max((odds for odds, _ in doubts), default=-math.inf))
        absent.append(max((-looks.thing_odds(f"any {t}") for t in things), default=-math.inf))
    is_false = [row.get("kind") == "false-premise" for row in rows]
    print(f"{sum(is_false)} of {len(rows)} questions have a false premise.")
    for name, scores in (("ASSUMED", assumed), ("Absent below minus", absent)):
        for limit in (0, 0.5, 0.75, 1, 1.5, 2, 3):
            hits = [false for false, score in zip(is_false, scores, strict=True) if score > limit]
            print(f"{name} {limit}: {hits.count(True)} rightly, {hits.count(False)} wrongly")


if __name__ == "__main__":
    main()
