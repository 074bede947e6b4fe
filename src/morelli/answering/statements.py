"""Evidence cut into sentences, and which of those can be quoted alone."""

import re
from collections.abc import Iterable
from dataclasses import replace

from morelli.answering.evidence import Evidence, Setting
from morelli.batch import batches
from morelli.domains import Domain
from morelli.ingest import split_sentences, without_footnotes

READ_TOGETHER = 8  # sentences

_VERB = re.compile(
    r"\b(is|are|was|were|be|been|has|have|had|do|does|did|can|could|may|might|will|would|should"
    r"|must|became|made|took|gave|began|came|went|saw|left|led|met|held|wrote|won|grew|spent|built"
    r"|drew|found|chose|[a-z]{2,}ed)\b"
    r"|\b(?!(?:from|with|and|for|near|under|over|into|before|after)\b|\w+ing\b)[a-z]{3,}"
    r" (the|a|an|to|that|his|her|their|its|as|him|them)\b"
)
_CAPTION = re.compile(r"^Here\b|^[^.]{0,60}\b(by|of) [A-Z].*\b\d{4}\)?\.$")


def as_sentences(evidence: Iterable[Evidence]) -> list[Evidence]:
    """Each sentence once, knowing its place among its neighbours."""
    sentences: dict[str, Evidence] = {}
    for piece in evidence:
        if piece.setting.sentences:  # one already
            sentences.setdefault(piece.text, piece)
            continue
        for block, group in enumerate(batches(split_sentences(piece.text), READ_TOGETHER)):
            plain = tuple(map(without_footnotes, group))
            for n, sentence in enumerate(group):
                setting = Setting(piece.setting.passage, block, n, plain)
                sentences.setdefault(sentence, replace(piece, text=sentence, setting=setting))
    return list(sentences.values())


def is_statement(piece: Evidence, domain: Domain) -> bool:
    """Not a caption, a list entry, a line of dialogue or a remark on some other work."""
    if piece.about == "this" or piece.kind == "entity":
        return True
    text = without_footnotes(piece.text)
    if _CAPTION.search(text) or speaks_of_a_work(text, domain):
        return False
    whole = len(text.split()) >= 4 and re.search(r"[.!][\"”’)']*$", text)
    whole = whole if text.count("(") == text.count(")") else None
    return bool(whole and _VERB.search(text) and not re.match(r"[\"“][^\"”]*\?", text))


def speaks_of_a_work(text: str, domain: Domain) -> bool:
    """Whether a text points at some particular work without naming it: "this panel"."""
    nouns = "|".join(map(re.escape, (domain.subject, *domain.ask.synonyms)))
    return bool(re.search(rf"\b(?:this (?:\w+ )?|the )(?:{nouns})\b(?! of\b)", text, re.I))
