"""Whether a sentence bears on this work at all, however well its words fit the question.

"How did this man die?" fits any account of a death. Only one about this man may be quoted.
"""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from morelli.answering.cues import particulars, touches
from morelli.answering.evidence import Evidence
from morelli.answering.question import Question
from morelli.answering.statements import is_statement
from morelli.answering.subject import Subject
from morelli.knowledge.index import Index
from morelli.knowledge.keywords import keywords, stem, stems
from morelli.knowledge.names import surname

RARE = 0.025  # share of passages up to which a word picks out a topic
COVERED = 0.7  # share of a general question's words that tie a passage to it
_POINTS_AT_SOMETHING = re.compile(r"\b(this|these|here|he|she|they|him|his|her|them|their)\b", re.I)
_PRONOUN_FIRST = re.compile(r"(?:\w+,? (?:[a-z\d]+,? ){0,3})?(?:[Hh]e|[Ss]he|[Hh]is|[Hh]er)\b")


def quotable(
    index: Index, subject: Subject, question: str, needs: Sequence[str], sentences: list[Evidence]
) -> NDArray[np.bool_]:
    """Of shape (sentences, needs)."""
    domain = index.collection.domain
    names, hints = _ties(index, subject, question)
    said = stems(f"{question} {subject.record} {subject.item.description or ''}")
    said -= stems(" ".join((domain.subject, *domain.ask.synonyms)))

    def bears(piece: Evidence, need: str) -> bool:
        if cues := particulars(need, domain):
            return _is_about_the_object(piece, subject, need) and touches(piece.text, cues)
        around, topic = (
            stems(" ".join((piece.context, *piece.setting.sentences))),
            stems(piece.title),
        )
        tied = around & names or len(around & hints) > 1 or topic & hints
        if piece.about == "this" or tied or (topic and topic <= said):
            return True
        asked = stems(need)
        general = len(asked) > 1 and not _POINTS_AT_SOMETHING.search(question)
        return general and len(asked & around) >= COVERED * len(asked)

    alone = [is_statement(s, domain) and not _loses_its_person(s, subject) for s in sentences]
    return np.array(
        [[ok and bears(s, n) for n in needs] for s, ok in zip(sentences, alone, strict=True)]
    )


def _loses_its_person(piece: Evidence, subject: Subject) -> bool:
    """Whether its "he" or "she" is someone other than the source's subject or the work's maker."""
    if piece.about == "this" or not _PRONOUN_FIRST.match(piece.text):
        return False
    earlier = reversed(piece.setting.sentences[: piece.setting.index])
    naming = next((s for s in earlier if not _PRONOUN_FIRST.match(s)), "")
    first_names = stems(" ".join(re.findall(r"[A-ZÀ-Þ]\w+", naming)[:3]))
    return bool(naming) and not first_names & stems(" ".join((piece.title, *subject.makers)))


def _ties(index: Index, subject: Subject, question: str) -> tuple[set[str], set[str]]:
    """Names, of which one ties a source to the work; and hints, of which it takes two.

    Hints are the rare words of the title, of the scene that the question sets, and the names in
    the description.
    """
    limit = RARE * (len(index.passages) + 100)
    described = " ".join(_names(subject.item.description or ""))
    words = keywords(f"{subject.heading} {Question.parse(question).setting} {described}")
    hints = {stem(word) for word in words if index.collection.passages.count(word) <= limit}
    title = stems(subject.heading)
    named = (
        *_names(question),
        *map(surname, filter(None, subject.makers)),
        subject.item.label or "",
    )
    return stems(" ".join(named)) | (title & hints if len(title) == 1 else set()), hints | title


def _is_about_the_object(piece: Evidence, subject: Subject, need: str) -> bool:
    """About this very object, or else about another one that the question names."""
    title, ours = stems(subject.item.title or ""), stems(subject.identity)
    others = stems(" ".join(_names(need))) - ours
    held = stems(f"{piece.context} {piece.text}")
    by_maker = not subject.makers or bool(held & (ours - title))
    named = (bool(title) and title <= held and by_maker) or (bool(others) and others <= held)
    return piece.about == "this" or named


def _names(text: str) -> list[str]:
    return re.findall(r"(?<=[\w,] )[A-ZÀ-Þ]\w+", text)
