"""What a text owes to its sources. It is withheld or erased with them, and with no others."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

from morelli.collection.provenance import word_runs, words_in
from morelli.collection.text_records import ItemText
from morelli.text.cells import xml_safe

_RUN = 4  # words in a row, by which an edit shows that it began from a version
_TELLING = 4  # letters of a word that is unlikely to stand in a text by chance
# The title and the tombstone are not among these, since they are read afresh from the record.
_KEPT = ("steps", "evidence", "unsupported", "settings", "notes", "doubts")


def plain_text(text: str) -> str:
    """With the same line ends, whatever program it came through."""
    return "\n".join(xml_safe(line).rstrip() for line in re.split(r"\r\n?|\n", text)).strip()


def as_stored(text: str, written: Mapping[str, Any]) -> dict[str, Any]:
    """In the form of an answer."""
    frame = {"subject": "", "question": "", "answer": text, "abstained": False, "is_text": True}
    return frame | {name: written[name] for name in _KEPT if written.get(name)}


def as_edited(text: str, versions: Sequence[ItemText]) -> dict[str, Any]:
    """It owes what the closest version owes, unless it was written anew."""
    runs = word_runs(text, _RUN)
    shared = {one: len(runs & word_runs(one.text, _RUN)) + (one.text in text) for one in versions}
    closest = max(shared, key=lambda one: (shared[one], one.stands), default=None)
    return as_reviewed(text, closest.written if closest and shared[closest] else {})


def as_reviewed(text: str, written: Mapping[str, Any]) -> dict[str, Any]:
    """Without the evidence that the model was given and the text has not used.

    Otherwise a person's work would go with any document or column that the model had seen.
    Sentences that were left as they were keep their checks.
    """
    steps, runs = written.get("steps", ()), word_runs(text, _RUN)
    whole = [step for step in steps if step["text"] in text]
    reworded = [step for step in steps if runs & word_runs(step["text"], _RUN)]
    citations = [citation for step in (*whole, *reworded) for citation in step["citations"]]
    evidence = []
    for piece in written.get("evidence", ()):
        quotes = [one["quote"] for one in citations if one["evidence"] == piece["id"]]
        if piece["kind"] == "metadata" and all(quotes):
            lines = (line for line in piece["text"].splitlines() if _is_used(line, text, quotes))
            piece = {**piece, "text": "\n".join(lines)}
        is_own = piece["kind"] in ("metadata", "description") and piece["about"] == "this"
        if quotes or is_own or runs & word_runs(piece["text"], _RUN):
            evidence.append(piece)
    kept = {"steps": whole, "evidence": evidence, "settings": written.get("settings")}
    return as_stored(text, kept)


def _is_used(line: str, text: str, quotes: Sequence[str]) -> bool:
    """Whether the text quotes a line of the record, or has a telling word of its value."""
    shared = set(words_in(line.partition(": ")[2])) & set(words_in(text))
    is_quoted = any(quote in line or line in quote for quote in quotes)
    return is_quoted or any(len(word) >= _TELLING or word.isdecimal() for word in shared)
