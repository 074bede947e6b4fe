"""What a person's text owes to the versions before it, so that its sources stay known."""

import re
from collections.abc import Sequence
from typing import Any

from morelli.collection.text_records import ItemText

_CONTROL = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f]")


def plain_text(text: str) -> str:
    """With the same line ends, whatever program it came through."""
    lines = re.split(r"\r\n?|\n", text)
    return "\n".join(_CONTROL.sub(" ", line).rstrip() for line in lines).strip()


def as_edited(text: str, versions: Sequence[ItemText]) -> dict[str, Any]:
    """In the form of an answer. Sentences that were left as they were keep their checks."""
    base = next((one.written for one in versions if one.stands), {})
    steps = [step for step in base.get("steps", ()) if step["text"] in text]
    evidence = base.get("evidence", [])
    frame = {"subject": "", "question": "", "abstained": False}
    return frame | {"answer": text, "steps": steps, "evidence": evidence}
