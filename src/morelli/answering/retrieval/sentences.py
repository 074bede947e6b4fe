"""Evidence cut into sentences, each with the antecedent that its pronouns need."""

import re
from collections.abc import Iterable
from dataclasses import replace

from morelli.answering.evidence import Evidence, SourcePosition
from morelli.answering.grammar import points_back
from morelli.answering.subject import Subject
from morelli.text.keywords import STOP_WORDS
from morelli.text.names import WORD
from morelli.text.sentences import split_sentences, without_footnotes

FEWEST_WORDS = 4
FEWEST_FUNCTION_WORDS = 0.15  # a caption or an entry in a list is nearly all names


def as_sentences(evidence: Iterable[Evidence]) -> list[Evidence]:
    """Each sentence once. One that opens with a pronoun keeps the sentence before it in front."""
    sentences: dict[str, Evidence] = {}
    for piece in evidence:
        if piece.position.sentence:  # one already
            sentences.setdefault(piece.sentence, piece)
            continue
        end = previous = 0
        for number, sentence in enumerate(split_sentences(piece.text), piece.position.number):
            start = piece.text.index(sentence, end)
            leans = start > 0 and points_back(sentence) and "\n" not in piece.text[end:start]
            end = start + len(sentence)
            position = SourcePosition(piece.position.passage, number, sentence)
            text = piece.text[previous:end] if leans else sentence
            sentences.setdefault(sentence, replace(piece, text=text, position=position))
            previous = start
    return list(sentences.values())


def with_heading(piece: Evidence, subject: Subject) -> str:
    """As a model reads it: with what it is about in front."""
    heading = subject.identity if piece.about == "this" else piece.title
    text = without_footnotes(piece.text)
    return f"{heading}: {text}" if heading else text


def is_prose(sentence: str) -> bool:
    """By its shape alone: a whole sentence, and not a heading, a caption or a list entry."""
    text = without_footnotes(sentence)
    words = WORD.findall(text.lower())
    closed = bool(re.search(r"[.!][\"”’)']*$", text)) and text.count("(") == text.count(")")
    function_words = sum(word in STOP_WORDS for word in words)
    is_full = len(words) >= FEWEST_WORDS and function_words >= FEWEST_FUNCTION_WORDS * len(words)
    return closed and is_full
