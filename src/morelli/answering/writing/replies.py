"""A model's free text, made into whole sentences."""

import re
from collections.abc import Sequence

from morelli.models import Decoding, Message, Model
from morelli.models.protocol import OnText
from morelli.text.sentences import split_sentences


def say(model: Model, prompt: Sequence[Message], max_tokens: int, on_text: OnText | None) -> str:
    """A reply in whole sentences, each said once."""
    (reply,) = model.generate([prompt], Decoding(max_tokens), on_text)
    if on_text:
        on_text("\n")
    if reply.outcome in ("refused", "failed"):
        return ""
    lines = re.sub(r"(?m)^[^\S\n]*(?:\d+[.)]|[-*•])(?:\s+|$)", "", reply.text)
    sentences = list(dict.fromkeys(split_sentences(lines)))
    if reply.outcome == "cut-off" and sentences and not sentences[-1].endswith("."):
        sentences = sentences[:-1] or [sentences[0] + "…"]
    return " ".join(sentences)
