"""A document as the linker reads it, and the words of a text."""

import re
from dataclasses import dataclass
from functools import lru_cache

from morelli.text.keywords import STOP_WORDS
from morelli.text.spelling import plain_words

_WORD = re.compile(r"[^\W_]+(?:['’]s\b)?")


@dataclass(frozen=True, slots=True)
class Paragraph:
    """One line of a passage."""

    passage: int
    line: int
    text: str
    heading: str  # of its section


@dataclass(frozen=True, slots=True)
class Prose:
    """A document, without its menus and reference lists."""

    file: str  # its name, without the suffix
    title: str
    paragraphs: list[Paragraph]
    date: str = ""


@dataclass(frozen=True, slots=True)
class Word:
    """A word at its place in a text."""

    key: str
    start: int
    end: int
    is_capital: bool


def words_in(text: str) -> list[Word]:
    """Without articles and prepositions, in which the citations of one title differ."""
    return [
        Word(key, found.start(), found.end(), is_capital=not found[0][0].islower())
        for found in _WORD.finditer(text)
        if (key := _key(found[0]))
    ]


def keys_in(text: str) -> tuple[str, ...]:
    return tuple(filter(None, map(_key, _WORD.findall(text))))


@lru_cache(maxsize=2**17)
def _key(word: str) -> str:
    return "" if word.lower() in STOP_WORDS else "".join(plain_words(word))
