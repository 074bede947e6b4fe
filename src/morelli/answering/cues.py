"""What kind of thing a question asks for, by the cues in the domain file."""

import re

from morelli.answering.subject import Subject
from morelli.collection import column_key
from morelli.domains import Domain
from morelli.knowledge.keywords import STOP_WORDS, stem, stems
from morelli.knowledge.names import WORD
from morelli.knowledge.records import record_lines

# With one of these, a question wants more than can be seen or read off the record.
_WANTS_MORE = re.compile(
    r"\b(why|mean\w*|symbol\w*|signif\w*|stand for|suppos\w*|should|would|according|reason"
    r"|tradition\w*|histor\w*|link|connection)\b",
    re.I,
)


_YES_OR_NO = re.compile(r"(is|was|has) (this|it)\b", re.I)


def has_cue(text: str, cue: str) -> bool:
    return _all_stems(cue) <= _all_stems(text)


def is_visual(question: str, domain: Domain) -> bool:
    cued = any(has_cue(question, cue) for cue in domain.ask.visual)
    past = re.search(r"\b(was|were|did|had)\b", question)
    return cued and not past and not _WANTS_MORE.search(question)


def asked_fields(question: str, subject: Subject, domain: Domain) -> list[str]:
    """The record's lines that answer a question which asks for them and nothing else."""
    if _WANTS_MORE.search(question) or re.search(r"\b(that|those)\b", question):
        return []
    ours = stems(" ".join((domain.subject, *domain.ask.synonyms, subject.name, "really exactly")))
    lines = []
    for line in record_lines(subject.item):
        field = line.partition(": ")[0]
        cues = [field] + [
            cue
            for group in domain.ask.record
            if column_key(field) in map(column_key, group.fields)
            for cue in group.cues
        ]
        rest = stems(question) - ours - stems(" ".join(subject.makers)) - {"use"}
        cued = any(has_cue(question, cue) and rest <= stems(cue) for cue in cues)
        value = line.partition(": ")[2]
        stated = (
            _YES_OR_NO.match(question) and value != subject.name and rest and rest <= stems(value)
        )
        if cued or stated or (len(rest) <= 2 and _asks_by_name(question, field, domain)):
            lines.append(line)
    return lines


def _asks_by_name(question: str, field: str, domain: Domain) -> bool:
    """As in "At which station was this collected?", or "What is the depth?" for `depth_m`."""
    people = (f for kind in domain.entities.values() if kind.people for f in kind.fields)
    name = re.sub(r"\(.*|[ _][a-z]{1,2}$", "", field).replace("_", " ").strip()
    opening = rf"\b(?:which|what)(?: (?:is|was) (?:the|its))? {re.escape(name)}"
    asked = re.search(rf"{opening}(?: (?:of|is|was) (?:this|it)\b|\?)", question, re.I)
    return bool(name and asked) and column_key(field) not in map(column_key, people)


def particulars(question: str, domain: Domain) -> list[str]:
    """If a question is about the object's own history, the cues of the topics that it touches."""
    if re.match(r"why\b", question, re.I) and not re.search(r"\b(this|these|it)\b", question):
        return []  # "Why did blue cost so much?"
    return [
        cue
        for cues in domain.ask.particulars.values()
        if any(has_cue(question, cue) for cue in cues)
        for cue in cues
    ]


def touches(text: str, cues: list[str]) -> bool:
    """Whether a statement is on the topic of a question's cues. It has no question words."""
    return any(stems(cue) <= stems(text) for cue in cues if stems(cue))


def _all_stems(text: str) -> set[str]:
    """Stop words are kept, and kept apart: "doing" is not "do"."""
    return {word if word in STOP_WORDS else stem(word) for word in WORD.findall(text.lower())}
