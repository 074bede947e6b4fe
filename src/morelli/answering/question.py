"""A question taken apart: what it states, and each thing that it asks."""

import re
from dataclasses import dataclass

from morelli.ingest import split_sentences

_ASKING = r"what|which|who|whom|whose|why|how|when|where"
_YES_OR_NO = r"is|are|was|were|do|does|did|has|have|had|can|could|would|will|should"
# ", and why ...", ", who ...", " and how ..."; but "when and where" is one question.
_NEXT_PART = re.compile(
    rf"[,;] (?:and|but) (?=(?:(?:if so|in|on|by|for|from|to|at),? )?(?:{_ASKING}|{_YES_OR_NO})\b)"
    rf"|(?:,| and) (?=(?:{_ASKING})\b(?: \w+){{0,3}} (?:{_YES_OR_NO}|\w+ed)\b)",
    re.I,
)
_OPENS_A_QUESTION = re.compile(rf"\b(?:{_ASKING})\b|(?:^|[,:] )(?:and )?(?:{_YES_OR_NO})\b", re.I)


@dataclass(frozen=True)
class Question:
    text: str
    setting: str  # the sentences that ask nothing
    parts: tuple[str, ...]

    @classmethod
    def parse(cls, text: str) -> "Question":
        text = " ".join(text.split())
        sentences = split_sentences(text)
        asking = [sentence for sentence in sentences if "?" in sentence[-3:]] or sentences
        setting = " ".join(sentence for sentence in sentences if sentence not in asking)
        return cls(text, setting, tuple(part for sentence in asking for part in _parts(sentence)))

    @property
    def asks(self) -> bool:
        """False for a request: "Explain the heron"."""
        return any(_OPENS_A_QUESTION.search(part) for part in self.parts)


def _parts(sentence: str) -> list[str]:
    parts, start = [], 0
    for boundary in _NEXT_PART.finditer(sentence):
        before = sentence[start : boundary.start()]
        # "If the guess about where it was made is right, how ..." has asked nothing yet.
        asked = before.partition(", ")[2] if before.startswith("If ") else before
        if _OPENS_A_QUESTION.search(asked) and len(asked.split()) > 2:
            parts.append(before + "?")
            start = boundary.end()
    parts.append(re.sub(r"^(?:And|But|So),? ", "", sentence[start:]))
    return [part[0].upper() + part[1:] for part in parts if part]
