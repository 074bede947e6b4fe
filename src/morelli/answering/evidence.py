"""Evidence, and the pool that every step of an answer shares."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from morelli.answering.subject import Subject
from morelli.collection import Collection, Passage
from morelli.domains import Domain
from morelli.knowledge.names import name_key
from morelli.knowledge.records import record_lines
from morelli.knowledge.search import similar_items
from morelli.knowledge.vectors import SAME_IMAGE, image_encoder_of, image_vectors

Kind = Literal["image", "metadata", "description", "passage", "entity", "example"]
EXAMPLES = 3


@dataclass(frozen=True, order=True)
class Setting:
    """Where a piece stands in its source. Pieces sort into the source's own order."""

    passage: int = 0
    block: int = 0
    index: int = 0
    sentences: tuple[str, ...] = ()  # for a single sentence, those of its block


@dataclass(frozen=True)
class Evidence:
    kind: Kind
    source: str
    text: str
    page: int | None = None
    context: str = ""  # the document's title and heading, or whose record this is
    about: Literal["this", "another", "general"] = "general"  # which work it speaks of
    scores: dict[str, float] = field(default_factory=dict)
    id: str = ""
    setting: Setting = field(default=Setting(), repr=False)

    @property
    def title(self) -> str:
        """Of the document or the work that it comes from; none for the subject's own record."""
        if self.about == "this" and self.kind == "description":
            return ""
        return (
            self.context.partition(". " if self.kind == "description" else ": ")[0] or self.source
        )

    @property
    def place(self) -> str:
        return f"{self.source}, page {self.page}" if self.page else self.source


def own_evidence(subject: Subject) -> Iterator[Evidence]:
    """The image and the record."""
    item = subject.item
    if subject.picture:
        file = Path(item.views[0].path).name if item.views else item.source
        yield Evidence("image", file, f"The image of {subject.name}", about="this")
    if lines := record_lines(item):
        yield Evidence("metadata", item.source, "\n".join(lines), about="this")
    if item.description:
        yield Evidence("description", item.source, item.description, about="this")


def class_evidence(domain: Domain, subject: Subject, question: str) -> Iterator[Evidence]:
    """What the domain says of the subject's class, and of any class that the question names."""
    for name, description in domain.classes.items():
        own = subject.item.label and domain.describe(subject.item.label) == description
        if own or f" {name_key(name)} " in f" {name_key(question)} ":
            text = f"A {domain.subject} of class {name} is {description}."
            yield Evidence("entity", f"the {domain.name} domain", text, context=f"{name} (class)")


def from_passage(
    passage: Passage, subject: Subject, links: dict[str, set[str]], text: str | None = None
) -> Evidence:
    """A passage, or the part of it that `text` is."""
    items = {passage.item} if passage.item else links.get(passage.source, set())
    mine = subject.stored and subject.item.id in items
    return Evidence(
        "description" if passage.item else "passage",
        f"{passage.source}, item {passage.item}" if passage.item else passage.source,
        text or passage.text,
        passage.page,
        passage.context,
        "this" if mine else "another" if items else "general",
        setting=Setting(passage.id),
    )


def example_evidence(collection: Collection, subject: Subject) -> list[Evidence]:
    """The labelled items that look most like the subject, which is never its own example."""
    if not subject.copy or not any(item.label and item.views for item in collection.items):
        return []
    vector = image_vectors(collection, image_encoder_of(collection), [subject.copy])[0]
    nearest = [(i, s) for i, s in similar_items(collection, vector) if i.label and s < SAME_IMAGE]
    return [
        Evidence(
            "example",
            f"{item.source}, item {item.id}",
            f"{item.title or item.id} is labelled {item.label}",
            context=item.title or item.id,
            about="another",
            scores={"similarity": round(similarity, 3)},
        )
        for item, similarity in nearest[:EXAMPLES]
    ]


def within(evidence: Iterable[Evidence], words: int) -> list[Evidence]:
    """The first pieces that fit a budget of words; always at least one."""
    kept: list[Evidence] = []
    for piece in evidence:
        words -= len(piece.text.split())
        if words < 0 and kept:
            break
        kept.append(piece)
    return kept


def numbered(evidence: Iterable[Evidence]) -> list[Evidence]:
    return [replace(piece, id=f"E{n}") for n, piece in enumerate(evidence, start=1)]
