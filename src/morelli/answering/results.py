"""What `ask` and `explain` give back."""

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Literal

from pydantic import TypeAdapter

from morelli.answering.evidence import Basis, Evidence, EvidencePool, as_json
from morelli.answering.planning.plan import EVIDENCE_WORDS, PlanStep
from morelli.layout import LaidOut, ResultLayout, ResultLine
from morelli.text.sentences import without_footnotes

Support = Literal["verified", "unsupported", "unchecked"]
OnStage = Callable[[str, Any], None]
MARKER = re.compile(r"(?:(?<!\s)\s+)?[\[(](E?\d{1,3}(?:\s*,\s*E?\d{1,3})*)[\])]")
NO_TEXT = "The model gave no answer."
MARKS = {"verified": "✓", "unchecked": "?", "unsupported": "✗"}
BASES = {
    "image": "what the model sees",
    "record": "from the record",
    "source": "from a source",
    "examples": "from similar items",
    "inference": "the model's own inference",
    "general knowledge": "the model's own knowledge",
    "absence": "not found in the sources",
    "author": "a person's own words",
}
# What follows a sentence of an answer that no quote verifies.
_DOUBTS = {"image": "seen", "inference": "inferred", "general knowledge": "general knowledge"}
_MARKS = re.compile(
    rf" ?\[(?:E\d+(?:, ?E\d+)*|unsupported|unchecked|{'|'.join(_DOUBTS.values())})\]"
)


@dataclass(frozen=True)
class Citation:
    """The id of a piece of evidence, and any words of it that bear a step out."""

    evidence: str  # an id in the answer's evidence
    quote: str | None = None  # stands in that evidence word for word


@dataclass(frozen=True)
class Step:
    """One statement of an answer, and how well it is supported."""

    text: str
    support: Support
    basis: Basis
    citations: tuple[Citation, ...] = ()
    goal: str | None = None  # of the plan's step that this one carries out
    problems: tuple[str, ...] = ()  # why it is unsupported

    @property
    def ids(self) -> str:
        """Of the evidence that it cites, such as "E1, E4"."""
        return ", ".join(dict.fromkeys(citation.evidence for citation in self.citations))

    def line(self) -> ResultLine:
        """With its basis, and those of its quotes that it does not itself hold."""
        status = f"{BASES[self.basis]}, {self.support}" + (f": {self.ids}" if self.ids else "")
        if self.support == "unsupported":
            status = "unsupported: " + "; ".join(self.problems)
        quotes = ((c.evidence, without_footnotes(c.quote or "")) for c in self.citations)
        shown = [f"{name}: “{quote}”" for name, quote in quotes if quote not in self.text]
        return ResultLine(f"{self.text} [{status}]", MARKS[self.support], shown)


def marked(step: Step) -> str:
    """A step as a sentence of the answer, with what it cites, and its basis if that is no quote."""
    if step.support == "unsupported":
        return f"{step.text} [unsupported]"
    marks = step.ids, _DOUBTS.get(step.basis)
    return step.text + "".join(f" [{mark}]" for mark in marks if mark)


def seen_step(pool: EvidencePool, text: str, goal: str) -> Step:
    """What a model says of the picture, which nothing verifies."""
    image = pool.own("image")
    assert image is not None
    return Step(text, "unchecked", "image", (Citation(image.id),), goal)


def cited_ids(text: str) -> list[str]:
    """Those in a text's citation marks."""
    return [f"E{n}" for mark in MARKER.findall(text) for n in re.findall(r"\d+", mark)]


def without_marks(text: str) -> str:
    return _MARKS.sub("", text)


@dataclass(frozen=True)
class Tombstone:
    """What stands above a label's text, in the record's own words."""

    maker: str | None = None  # with any qualifier, nationality and life dates
    title: str | None = None
    date: str | None = None
    medium: str | None = None
    dimensions: str | None = None
    credit: str | None = None
    accession: str | None = None

    @property
    def details(self) -> list[str]:
        """The lines below the title."""
        rows = (self.medium, self.dimensions), (self.credit, self.accession)
        return [", ".join(filter(None, row)) for row in rows if any(row)]

    @property
    def lines(self) -> list[str]:
        titled = ", ".join(filter(None, (self.title, self.date)))
        return list(filter(None, (self.maker, titled, *self.details)))


@dataclass(frozen=True)
class Answer(LaidOut):
    """The answer's text, with the plan, the evidence and the steps behind it."""

    subject: str
    question: str
    answer: str
    abstained: bool
    intent: str = ""
    plan: tuple[PlanStep, ...] = ()
    evidence: tuple[Evidence, ...] = ()
    steps: tuple[Step, ...] = ()
    unsupported: tuple[str, ...] = ()  # sentences of `answer` that no evidence bears out
    settings: dict[str, str] = field(default_factory=dict)  # model, planner, retrieval and writer
    notes: tuple[str, ...] = ()  # fallbacks that were taken, and what a check changed
    item: str | None = None  # the id of the item that it is about, if the collection holds it
    style: str | None = None  # of `explain`; then `steps` are the sentences of `answer`, in order
    tombstone: Tombstone | None = None  # with a style
    status: str | None = None  # with a style: "draft" until a person has made it "approved"
    author: str | None = None  # with a style: the name of a model or of a person
    version: int | None = None  # under which the collection keeps the text, if it does

    @property
    def cited(self) -> list[Evidence]:
        ids = {citation.evidence for step in self.steps for citation in step.citations}
        return [evidence for evidence in self.evidence if evidence.id in ids]

    def to_dict(self) -> dict[str, Any]:
        """The JSON of `ask --json`."""
        return as_json(self)

    @staticmethod
    def from_dict(data: dict[str, Any]) -> "Answer":
        return _answer().validate_python(data)

    def layout(self) -> ResultLayout:
        notes = (ResultLine(f"Note: {note}") for note in self.notes)
        said = [*answer_lines(self.answer, self.unsupported), *notes]
        plan = [
            ResultLine(f"{s.goal} [{EVIDENCE_WORDS.get(s.evidence, s.evidence)}]", f"{n}.")
            for n, s in enumerate(self.plan, start=1)
        ]
        parts = [
            ("No answer" if self.abstained else "Answer", said),
            ("Plan", plan),
            ("Steps", [step.line() for step in self.steps]),
            ("Sources", [source_line(piece) for piece in self.cited]),
        ]
        stone = self.tombstone.lines if self.tombstone else []
        mark = filter(None, [draft_mark(self.status, self.author)])
        return ResultLayout(self.subject, parts, lead=[*stone, self.question, *mark])

    def __str__(self) -> str:
        return self.answer


def draft_mark(status: str | None, author: str | None) -> str | None:
    """What stands beside a text that is not approved, wherever it is shown."""
    if status in (None, "approved"):
        return None
    by = f" by {author}" if author else ""
    return f"Draft{by}, {'rejected' if status == 'rejected' else 'not yet approved'}."


def answer_lines(text: str, unsupported: Iterable[str]) -> list[ResultLine]:
    doubts = (ResultLine(f"Unsupported: {one}", MARKS["unsupported"]) for one in unsupported)
    return [ResultLine(text), *doubts]


def source_line(piece: Evidence) -> ResultLine:
    where = piece.context if piece.kind == "passage" else piece.kind.replace("metadata", "record")
    return ResultLine(f"{piece.place} ({where})" if where else piece.place, piece.id)


@cache
def _answer() -> TypeAdapter[Answer]:
    return TypeAdapter(Answer)
