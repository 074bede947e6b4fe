"""What a file of labels holds, whoever wrote the sentences."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from PIL.Image import Image

from morelli.answering import Answer, CheckedClaim
from morelli.answering.evidence import Evidence
from morelli.answering.results import MARKS, Citation, Support, Tombstone, draft_mark, without_marks
from morelli.layout import LaidOut, ResultLayout, ResultLine
from morelli.text.markup import italic_runs, without_italics
from morelli.text.sentences import without_footnotes

_KINDS = {"metadata": "The record", "description": "The description"}
_REMARKS = {
    "inference": ("The model's own inference. Judge it yourself.",),
    "author": ("A person's own words.",),
}
_ESCAPED_ITALICS = re.compile(r"\\<(?:i|em)\\>([^<>\n]+)\\</(?:i|em)\\>")


@dataclass(frozen=True)
class LabelSentence:
    """One sentence, with its check."""

    text: str
    support: Support
    sources: tuple[str, ...]  # each names a place, with any words there that differ from `text`
    problem: str | None = None
    at_fault: tuple[str, ...] = ()  # the words of `text` that are not borne out
    is_claim: bool = True  # and not an opinion, an invitation or a question

    @property
    def remarks(self) -> tuple[str, ...]:
        """What is printed beneath it among the sources."""
        if not self.is_claim:
            return ("No claim: it states nothing that a source could settle.",)
        if self.support != "unsupported":
            return self.sources
        reason = f"Not borne out: {self.problem or 'no source says this'}."
        if self.at_fault:
            reason += " At fault: " + ", ".join(f"“{words}”" for words in self.at_fault) + "."
        return (reason,)


@dataclass(frozen=True)
class LabelText(LaidOut):
    """A tombstone, sentences with their checks and sources, and notes for whoever edits it."""

    name: str  # of the work
    genre: str  # such as "Wall label"
    tombstone: Tombstone
    sentences: tuple[LabelSentence, ...]
    notes: tuple[str, ...] = ()
    item: str | None = None
    picture: Image | None = None  # which the page shows beside the sources
    alt: str | None = None  # the text that stands for that picture
    marked: str | None = None  # the text as it was written, with its paragraphs and any marks
    status: str | None = None  # anything but "approved" is marked as a draft
    author: str | None = None

    @property
    def text(self) -> str:
        plain = " ".join(sentence.text for sentence in self.sentences)
        return plain if self.marked is None else self.marked

    @property
    def paragraphs(self) -> list[list[tuple[str, bool]]]:
        """The parts of each, with whether they are in italics."""
        return [italic_runs(line) for line in self.text.splitlines() if line.strip()]

    @property
    def draft_mark(self) -> str | None:
        return draft_mark(self.status, self.author) if self.text else None

    @property
    def sources(self) -> list[ResultLine]:
        return [
            ResultLine(without_italics(s.text), MARKS[s.support], s.remarks) for s in self.sentences
        ]

    def markdown(self) -> str:
        return _ESCAPED_ITALICS.sub(r"*\1*", super().markdown())

    def layout(self) -> ResultLayout:
        lines = [*self.text.splitlines(), self.draft_mark or ""]
        parts = [
            (self.genre, [ResultLine(line) for line in lines if line.strip()]),
            ("Sources", self.sources),
            ("", [ResultLine(f"Note: {note}") for note in self.notes]),
        ]
        return ResultLayout(self.heading, parts, lead=self.tombstone.lines)

    @property
    def heading(self) -> str:
        """Tells apart works of one title."""
        return (
            f"{self.name} (item {self.item})" if self.item not in (None, self.name) else self.name
        )

    @classmethod
    def of(
        cls, answer: Answer, picture: Image | None = None, alt: str | None = None
    ) -> "LabelText":
        """From what `explain` gives with a style. An alt text is its picture's own `alt`."""
        if answer.style is None:
            raise ValueError("This answer has no style. Give `explain` one, such as 'label'.")
        sentences = (
            LabelSentence(
                s.text,
                s.support,
                (*_REMARKS.get(s.basis, ()), *_sources(s.text, s.citations, answer.evidence)),
            )
            for s in answer.steps
        )
        alt = answer.answer if answer.style == "alt" else alt
        return cls(
            name=answer.subject,
            genre=answer.question,
            tombstone=answer.tombstone or Tombstone(),
            marked=answer.answer,
            sentences=tuple(sentences),
            notes=answer.notes,
            item=answer.item,
            picture=picture,
            alt=without_italics(without_marks(alt)) if alt else None,
            status=answer.status,
            author=answer.author,
        )

    @classmethod
    def checked(
        cls,
        tombstone: Tombstone,
        claims: Iterable[CheckedClaim],
        *,
        genre: str = "Wall label",
        text: str | None = None,
    ) -> "LabelText":
        """From what `check` gives for a person's own text. Their every sentence is kept.

        With the `text` itself, so are its paragraphs.
        """
        sentences = tuple(
            LabelSentence(
                text=claim.claim,
                support=claim.support,
                sources=_sources(claim.claim, claim.citations, claim.evidence),
                problem=claim.problem,
                at_fault=claim.at_fault,
                is_claim=claim.verdict != "no claim",
            )
            for claim in claims
        )
        return cls(tombstone.title or "Untitled", genre, tombstone, sentences, marked=text)


def _sources(
    sentence: str, citations: Sequence[Citation], evidence: Sequence[Evidence]
) -> tuple[str, ...]:
    pieces = {piece.id: piece for piece in evidence}
    quotes: dict[str, list[str]] = {}
    for citation in citations:
        piece = pieces[citation.evidence]
        if piece.kind == "image":
            place = f"The picture ({piece.source}), as the model sees it. Compare it yourself"
        else:
            place = f"{_KINDS[piece.kind]} ({piece.place})" if piece.kind in _KINDS else piece.place
        quotes.setdefault(place, []).extend(filter(None, [without_footnotes(citation.quote or "")]))

    def line(place: str, said: list[str]) -> str:
        if not said:
            return f"{place}."
        if any(sentence in quote for quote in said):
            return f"{place}, word for word."
        return f"{place}: " + "; ".join(f"“{quote}”" for quote in said)

    return tuple(line(place, said) for place, said in quotes.items())
