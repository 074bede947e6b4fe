"""The wording of a small model's captions: their frame, their phrases, and their people."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

from morelli.text.keywords import stems
from morelli.text.sentences import split_sentences

FEMALE = stems("woman women girl lady mother daughter wife queen madonna virgin mrs madame miss")
MALE = stems("man men boy gentleman father son husband king mr monsieur sir")
SEXED = re.compile(r"\b(?:(?P<one>man|woman|lady)|(?P<several>men|women|ladies))\b")
LAST_WORDS = re.compile(r"[\w-]+(?= and |$)")  # of a phrase's parts, where their nouns stand
_PHRASE_START = re.compile(
    r",| and (?=(?:an?|the|two|three|some|several|many|other) )"
    r"| (?:with|in|on|at|by|near|under|behind|against|while|over|holding|wearing|overlooking) "
)
_FRAME = re.compile(r"^(?:(?:[\w-]+ ){0,5}?(?:painting|drawing|picture|image|photo\w*) of )+", re.I)
_CLAUSE = re.compile(
    r",? (?:and )?(?:he|she|they|there|it is|that|which|who|(?:\w+ )?of whom|is|are) .*|\.$"
)
# What cannot end a caption: "a cloth draped", "two people, one", "four men with one man".
_UNFINISHED = re.compile(r"(?: \w{3,}ed|(?:,| with) one(?: of them| \w+)?|,)$")
_ANSWER = re.compile(r"There (?:is|are) (.+?)(?: visible)?(?: (?:on|in) the \w+.*)?\.")


@dataclass(frozen=True)
class CaptionPhrase:
    """In "a man with a book", the second has the `link` "with", and "a man" stands `before` it."""

    before: str
    link: str
    words: str
    start: int  # of its words, in characters

    @property
    def things(self) -> list[str]:
        """Asked about "a cottage and a cart" at once, a model agrees for the cottage's sake."""
        return self.words.split(" and ")

    @property
    def is_small(self) -> bool:
        """What fits in a hand is too small for a small model to name: a gun becomes a stick."""
        return self.link == "holding" and not stems(self.words) & stems("baby child infant")

    @property
    def is_owned(self) -> bool:
        """Whether it gives a thing to someone."""
        return self.link in ("with", "holding", "wearing")


def bare_caption(reply: str) -> str:
    """Its first clause, without "a painting of"."""
    sentence = next(iter(split_sentences(reply)), "")
    if not sentence.endswith("."):  # it was cut off, within its last phrase
        sentence = sentence[: max([0, *(cut.start() for cut in _PHRASE_START.finditer(sentence))])]
    caption = _CLAUSE.sub("", _FRAME.sub("", sentence))
    caption = re.sub(r"(?:,| with one of them)$", "", caption)
    return re.sub(r"^(?:An?|The)\b", lambda article: article[0].lower(), caption)


def phrases_of(caption: str) -> Iterator[CaptionPhrase]:
    cuts = [(0, 0), *(cut.span() for cut in _PHRASE_START.finditer(caption))]
    for (last, start), (end, _) in pairwise([*cuts, (len(caption), 0)]):
        before = _UNFINISHED.sub("", caption[:last])
        yield CaptionPhrase(before, caption[last:start].strip(), caption[start:end].strip(), start)


def thing_named(reply: str) -> str:
    """Of "There is a tree on the left.", the tree. Nothing for a reply of another form."""
    found = _ANSWER.fullmatch(next(iter(split_sentences(reply)), ""))
    return found[1] if found else ""


def sexes_in(text: str) -> set[str]:
    return {name for name, words in (("female", FEMALE), ("male", MALE)) if words & stems(text)}


def is_plural(thing: str) -> bool:
    head = _PHRASE_START.split(thing)[0]
    is_one = head.startswith(("a ", "an "))
    return " and " in thing or (not is_one and bool(re.search(r"([^s]s|people|men|dren)$", head)))
