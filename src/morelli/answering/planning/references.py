"""Putting names in place of "it", "he" and "the artist"."""

import re
from dataclasses import dataclass

from morelli.answering.grammar import noun_phrases
from morelli.answering.labelled import likeliest
from morelli.answering.planning.needs import SURE
from morelli.answering.subject import Subject
from morelli.answering.text_reader import TextReader
from morelli.collection import Collection
from morelli.text.keywords import STOP_WORDS
from morelli.text.names import surname
from morelli.text.sentences import split_sentences

DESCRIPTION_SENTENCES = 2  # in which a person's name is looked for
DEMONSTRATIVES = ("this", "that", "these", "those")
_PRONOUN = re.compile(r"\b(?:he|she|him|his|her)\b(?!['’])", re.I)
_NAME = re.compile(r"(?<=\w )(?!I\b)[A-ZÀ-Þ]")
_QUALIFIED = re.compile(r" (?:of|who)\b")  # "the painter of the frame" may be someone else
# Not the empty "it" of "isn't it?" or "made it easy to".
_THE_WORK = re.compile(
    r"(?<!n['’]t )\bit\b(?! \w+ (?:for|to) )"
    rf"|\bthis(?= ?[?,.]| (?:{'|'.join(sorted(STOP_WORDS))}|\w{{3,}}ed)\b)"
)


@dataclass(frozen=True)
class Resolved:
    """A question that stands alone, and the name that was put into it."""

    text: str
    referent: str | None = None


@dataclass(frozen=True)
class _Pointer:
    start: int
    end: int
    role: str  # "maker", "work", "person" or "pronoun"


def resolve(
    collection: Collection,
    subject: Subject,
    question: str,
    *,
    context: str,
    about: dict[str, float],
    reader: TextReader | None,
) -> Resolved:
    """Only the first pointer to each is replaced, and a doubtful one is left as it is."""
    names: dict[_Pointer, str] = {}
    pointers, referent = _pointers(collection, question), None
    if person := next((pointer for pointer in pointers if pointer.role != "work"), None):
        words = question[person.start : person.end]
        if person.role == "maker" or (reader is None and about["maker"] >= SURE):
            referent = _maker_name(subject)
        elif reader:
            text = f"{context} {question}".strip()
            referent = _agreed_name(subject, text, words, about=likeliest(about), reader=reader)
        if referent:
            names[person] = referent
    work = next((pointer for pointer in pointers if pointer.role == "work"), None)
    if not work and not context and likeliest(about) == "work":
        bare = _THE_WORK.search(question)
        work = _Pointer(bare.start(), bare.end(), "work") if bare else None
    if work and subject.item.title:
        names[work] = f"“{subject.item.title}”"
    for pointer in sorted(names, key=lambda pointer: -pointer.start):
        name = _inflected(names[pointer], question, pointer)
        question = question[: pointer.start] + name + question[pointer.end :]
    return Resolved(question, referent)


def _pointers(collection: Collection, question: str) -> list[_Pointer]:
    """A pronoun that follows a name or a person in its own sentence points to nothing outside."""
    pointers, antecedents = [], [name.start() for name in _NAME.finditer(question)]
    for phrase in noun_phrases(collection, question):
        points = phrase.determiner in DEMONSTRATIVES or (
            phrase.determiner == "the" and phrase.role == "maker"
        )
        is_specified = phrase.head[0].isupper() or _QUALIFIED.match(question, phrase.end)
        if points and phrase.role != "thing" and not is_specified:
            pointers.append(_Pointer(phrase.start, phrase.end, phrase.role))
        if phrase.role in ("person", "maker"):
            antecedents.append(phrase.start)
    first = min(antecedents, default=len(question))
    pronouns = (found for found in _PRONOUN.finditer(question) if found.start() <= first)
    pointers += [_Pointer(found.start(), found.end(), "pronoun") for found in pronouns]
    return sorted(pointers, key=lambda pointer: pointer.start)


def _maker_name(subject: Subject) -> str | None:
    """Not "Follower of Rubens": what sources say of Rubens is not true of his follower."""
    makers = subject.record.makers
    return makers[0].name if len(makers) == 1 and not makers[0].qualifier else None


def _agreed_name(
    subject: Subject, question: str, words: str, *, about: str, reader: TextReader
) -> str | None:
    """The text model's answer to "Who is he?", unless the classifier expects someone else."""
    maker, noun = _maker_name(subject), subject.record.domain.subject
    shown = [f"This {noun} shows {subject.heading}."] if subject.heading else []
    if about == "maker":
        known = [*shown, f"It was made by {maker}." if maker else ""]
    else:
        known = [*shown, *split_sentences(subject.item.description or "")[:DESCRIPTION_SENTENCES]]
    text = " ".join([*known, question]).strip()
    name = reader.who_is(words, text)
    if not name or name not in text:
        return None
    is_maker = any(surname(known.name) in name for known in subject.record.makers)
    if is_maker:
        return maker if about != "shown" else None
    is_proper = name[0].isupper() and name.split()[0].lower() not in STOP_WORDS
    return name if is_proper and (about != "maker" or name in question) else None


def _inflected(name: str, question: str, pointer: _Pointer) -> str:
    word = question[pointer.start : pointer.end].lower()
    following = re.match(r" (\w+)", question[pointer.end :])
    owns = word == "her" and following is not None and following[1].lower() not in STOP_WORDS
    return f"{name}'s" if owns or word == "his" else name
