"""An answer as a page shows it: once, with numbered sources, and each doubt where it arises."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from morelli.answering import Answer
from morelli.answering.evidence import Evidence
from morelli.answering.results import Step, cited_ids, without_marks

_CITATION = re.compile(r" ?\[(E\d+(?:, ?E\d+)*)\]")
_QUOTED = ("record", "source", "absence")  # the bases that need no remark, once verified
_OWN = {"image": "The picture", "metadata": "The record", "description": "The description"}


@dataclass(frozen=True)
class AnswerText:
    """`text` is the answer's own, or the part of it that the page does not give otherwise."""

    answer: Answer
    text: str

    @cached_property
    def numbers(self) -> dict[str, int]:
        """By the evidence's id, in the order of citing."""
        known = {piece.id for piece in self.answer.evidence}
        ids = dict.fromkeys([*cited_ids(self.text), *(piece.id for piece in self.answer.cited)])
        return {name: n for n, name in enumerate((name for name in ids if name in known), start=1)}

    @property
    def sources(self) -> list[Evidence]:
        pieces = {piece.id: piece for piece in self.answer.evidence}
        return [pieces[name] for name in self.numbers]

    @property
    def unsaid(self) -> list[Step]:
        """The steps that the text does not already hold."""
        return [step for step in self.answer.steps if not self._holds(step)]

    def stretches(self) -> Iterator[tuple[str, Step | None]]:
        """The text in parts, each with its step where no quote bears that out."""
        doubted = {
            step.text: step
            for step in self.answer.steps
            if step.text and (step.support != "verified" or step.basis not in _QUOTED)
        }
        for sentence in self.answer.unsupported:
            doubted.setdefault(sentence, Step(sentence, "unsupported", "source"))
        if self.answer.abstained:  # that nothing was found is no statement to doubt
            doubted = {text: step for text, step in doubted.items() if text != self.text}
        return (
            (part, doubted[part] if is_one else None)
            for part, is_one in pieces(self.text, [*doubted])
        )

    @property
    def unplaced(self) -> list[str]:
        """Unsupported sentences that cannot be marked in the text."""
        return [without_marks(one) for one in self.answer.unsupported if one not in self.text]

    def renumbered(self, remark: str) -> str:
        """A checker's remark, which names evidence by its id."""
        known = {piece.id: source_name(piece) for piece in self.answer.evidence}
        return re.sub(r"\bE\d+\b", lambda m: f"“{known[m[0]]}”" if m[0] in known else m[0], remark)

    def _holds(self, step: Step) -> bool:
        return without_marks(step.text) in without_marks(self.text)


def source_name(piece: Evidence) -> str:
    if piece.about == "this" and piece.kind in _OWN:
        return _OWN[piece.kind]
    if piece.kind in ("description", "example") and piece.context:
        return f"The record of {piece.context.partition('. ')[0]}"
    return "A query of the collection" if piece.kind == "query" else piece.place


def source_text(piece: Evidence) -> str:
    """Of a query's result, only the query: the rest was listed for the model, by id."""
    return piece.text.partition("\n")[0] if piece.kind == "query" else piece.text


def pieces(text: str, quotes: Sequence[str]) -> Iterator[tuple[str, bool]]:
    """The text in parts, each with whether it is one of the quotes."""
    pattern = "|".join(map(re.escape, sorted(filter(None, quotes), key=len, reverse=True)))
    parts = re.split(f"({pattern})", text) if pattern else [text]
    return ((part, bool(n % 2)) for n, part in enumerate(parts))


def marks(text: str) -> Iterator[tuple[str, list[str]]]:
    """An answer in parts, each with the ids of the evidence that is cited after it."""
    parts = _CITATION.split(text)
    cited = [re.findall(r"E\d+", ids) for ids in parts[1::2]]
    return zip(map(without_marks, parts[::2]), [*cited, []], strict=True)
