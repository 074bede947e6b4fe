"""The label in a model's reply."""

import re
from collections.abc import Sequence

from morelli.knowledge.names import fold

_ANSWER = re.compile(r"<answer>(.*?)(?:</answer>|$)", re.I | re.S)
_THINKING = re.compile(r"<think>.*?</think>", re.I | re.S)
_DENIAL = re.compile(
    r"(?:\bnot|n['’]t|\brather than|\binstead of|\bunlike|\bnor)\W+(?:an? |the )?$"
)
_GAP = r"[\s_\-‐-―−]*"


def read_label(reply: str, classes: Sequence[str]) -> str | None:
    """What an answer tag names; without a tag, the last class that is named and not denied."""
    tagged = _ANSWER.findall(reply)
    text = fold(tagged[-1] if tagged else _THINKING.sub(" ", reply))
    named = [name for at, name in _mentions(text, classes) if not _DENIAL.search(text[:at])]
    hedged = tagged and len(set(named)) > 1
    return named[-1] if named and not hedged else None


def last_mention(reply: str, classes: Sequence[str]) -> str | None:
    """The paper's rule, which takes "definitely not B" for B."""
    mentions = _mentions(fold(reply), classes)
    return mentions[-1][1] if mentions else None


def _mentions(text: str, classes: Sequence[str]) -> list[tuple[int, str]]:
    """Whole names, however they are spaced or dashed; of two that overlap, the longer."""
    names = sorted(classes, key=len, reverse=True)
    spellings = (_GAP.join(map(re.escape, re.sub(_GAP, "", fold(name)) or name)) for name in names)
    pattern = "|".join(f"({spelling})" for spelling in spellings)
    found = re.finditer(rf"(?<![^\W_])(?:{pattern})(?![^\W_])", text)
    # A class called "A" is not the article in "a source".
    return [
        (match.start(), names[(match.lastindex or 1) - 1])
        for match in found
        if not (
            match[0] in ("a", "i") and re.match(r" (?!because|since)[a-z]", text[match.end() :])
        )
    ]
