"""The sets of questions and claims, and their scorers.

Those in `questions/` are model-labelled. They hold no text from the sources: a quote is a `span` of
characters in its source, with HTML tags deleted and white space collapsed.
"""

import csv
import html
import json
import re
import runpy
from functools import cache
from pathlib import Path
from typing import Any

from shared import DATA, SHARED

OWN = Path(__file__).with_name("questions")
Row = dict[str, Any]
FILES = {
    "everyday": DATA / "aic/everyday.json",
    "everyday-tuning": OWN / "everyday-tuning.json",
    "everyday-new": OWN / "everyday-new.json",
    "steps": DATA / "aic/questions.json",
    "steps-tuning": OWN / "steps-tuning.json",
    "steps-new": OWN / "steps-new.json",
    "steps-more-new": OWN / "steps-more-new.json",
    "claims": DATA / "claims/claims.jsonl",
    "claims-new": OWN / "claims-new.jsonl",
    "wice": DATA / "claims/wice.jsonl",
    "seen": DATA / "claims/seen.jsonl",
    "seen-new": OWN / "seen-new.jsonl",
}
STEPS_SCORER = runpy.run_path(str(SHARED / "tools/score_answers.py"))
EVERYDAY_SCORER = runpy.run_path(str(SHARED / "tools/score_everyday.py"))
ARCHIVE_SCORER = runpy.run_path(str(SHARED / "tools/score_archive.py"))


def load(name: str) -> list[Row]:
    """The rows of a set, with the text of each span filled in."""
    text = FILES[name].read_text(encoding="utf-8")
    if FILES[name].suffix == ".jsonl":
        claims = [json.loads(line) for line in text.splitlines()]
        for claim in (claim for claim in claims if "span" in claim):
            claim["evidence"] = _quoted(claim, claim["painting_id"])
        return claims
    questions: list[Row] = json.loads(text)["questions"]
    for question in questions:
        for quote in (quote for quote in gold_quotes(question) if "span" in quote):
            quote["quote"] = _quoted(quote, question["painting_id"])
    return questions


def gold_quotes(question: Row) -> list[Row]:
    steps = question.get("gold_evidence", ())
    return [*question.get("gold", ()), *(quote for step in steps for quote in step["quotes"])]


@cache
def source_text(source: str, painting_id: str | None) -> str:
    if source.endswith(".txt"):
        return " ".join((DATA / "library" / source).read_text(encoding="utf-8").split())
    with (DATA / "aic/paintings.csv").open(encoding="utf-8", newline="") as file:
        marked_up = next(r["description"] for r in csv.DictReader(file) if r["id"] == painting_id)
    return " ".join(html.unescape(re.sub(r"<[^>]*>", "", marked_up.replace("</p>", " "))).split())


def _quoted(row: Row, painting_id: str | None) -> str:
    return source_text(row["source"], painting_id)[slice(*row["span"])]
