"""Evidence, and the pool that every step of an answer shares."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from itertools import accumulate
from pathlib import Path
from typing import Any, Literal, Protocol, SupportsFloat, TypeVar

from morelli.answering.checking.wording import plain_words
from morelli.answering.subject import Subject
from morelli.collection import Collection, Page, Passage
from morelli.domains import Domain
from morelli.knowledge.vectors import (
    SAME_IMAGE,
    image_encoder_of,
    image_vectors,
    stored_image_vectors,
)
from morelli.text.names import name_key
from morelli.text.sentences import split_sentences

EvidenceKind = Literal["image", "metadata", "description", "passage", "entity", "example", "query"]
Basis = Literal[
    "image", "record", "source", "examples", "inference", "general knowledge", "absence", "author"
]
EXAMPLES = 3
RUN = 8  # words


class _HasText(Protocol):
    @property
    def text(self) -> str: ...


_Text = TypeVar("_Text", bound=_HasText)


@dataclass(frozen=True, order=True)
class SourcePosition:
    """Where a piece stands in its source. Pieces sort into the source's own order."""

    passage: int = 0
    number: int = 0  # of the sentence in its passage
    sentence: str = ""  # for a single sentence, its text without any antecedent


@dataclass(frozen=True)
class Evidence:
    """Something that an answer can cite: a record, a passage, the picture or an example."""

    kind: EvidenceKind
    source: str
    text: str
    page: Page = None
    context: str = ""  # the document's title and heading, or whose record this is
    about: Literal["this", "another", "general"] = "general"  # which work it speaks of
    scores: dict[str, float] = field(default_factory=dict)
    id: str = ""
    reference: str = ""  # a document's author, title and year
    label: str | None = None  # of a similar item
    position: SourcePosition = field(default=SourcePosition(), repr=False)
    date: str = ""  # of a document: 1967, 1967-03 or 1967-03-14
    works: tuple[str, ...] = ()  # the ids of those that a paragraph of a file speaks of

    @property
    def sentence(self) -> str:
        """The text, without the antecedent that a sentence may have in front."""
        return self.position.sentence or self.text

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
        """Where to look it up."""
        tells_more = self.reference not in ("", Path(self.source).stem.replace("_", " "))
        name = f"{self.reference}, {self.source}" if tells_more else self.source
        return f"{name}, page {self.page}" if self.page else name

    def scored(self, **scores: SupportsFloat) -> "Evidence":
        return replace(self, scores={name: round(float(s), 3) for name, s in scores.items()})


def as_json(result: Any) -> dict[str, Any]:
    """Any dataclass that holds evidence, whose positions serve only to sort it."""
    return asdict(result, dict_factory=lambda pairs: {k: v for k, v in pairs if k != "position"})


class EvidencePool:
    """The numbered evidence of one answer. It grows when a step has to search again."""

    def __init__(self, evidence: Iterable[Evidence]) -> None:
        self.pieces = numbered(evidence)

    def own(self, kind: EvidenceKind) -> Evidence | None:
        """The subject's own evidence of one kind."""
        return next((e for e in self.pieces if e.kind == kind and e.about == "this"), None)

    def holding(self, sentence: Evidence) -> Evidence:
        """The sentence under the id of the piece that holds it, which is added if there is none."""
        for piece in self.pieces:
            is_same_place = (piece.source, piece.page) == (sentence.source, sentence.page)
            if is_same_place and piece.kind == sentence.kind and sentence.text in piece.text:
                return replace(sentence, id=piece.id)
        self.pieces.append(replace(sentence, id=f"E{len(self.pieces) + 1}"))
        return self.pieces[-1]


def basis_of(evidence: Evidence) -> Basis:
    if evidence.kind in ("metadata", "description") and evidence.about == "this":
        return "record"
    others: dict[str, Basis] = {"image": "image", "example": "examples", "query": "record"}
    return others.get(evidence.kind, "source")


def own_evidence(subject: Subject) -> Iterator[Evidence]:
    """The image and the record."""
    item = subject.item
    if subject.picture:
        paths = (view.path for view in item.views if subject.view in ("", view.name))
        file = Path(next(paths)).name if item.views else item.source
        part = f", region {subject.region}" if subject.region else ""
        yield Evidence("image", file, f"The image of {subject.name}{part}", about="this")
    if lines := [field.line for field in subject.record.fields]:
        yield Evidence("metadata", item.source, "\n".join(lines), about="this")
    if item.description:
        yield Evidence("description", item.source, item.description, about="this")


def class_evidence(domain: Domain, subject: Subject, question: str) -> Iterator[Evidence]:
    """What the domain says of the subject's class, and of any class that the question names."""
    for name, description in domain.classes.items():
        own = subject.item.label and domain.describe(subject.item.label) == description
        if own or f" {name_key(name)} " in f" {name_key(question)} ":
            text = f"A {domain.subject} of class {name} is {description}."
            source, context = f"the {domain.name} domain", f"{name} (class)"
            yield Evidence("entity", source, text, context=context)


def from_passage(passage: Passage, subject: Subject, text: str | None = None) -> Evidence:
    """A passage, or the part of it that `text` is."""
    mine = subject.stored and subject.item.id in (passage.item, *passage.works)
    return Evidence(
        kind="description" if passage.item else "passage",
        source=f"{passage.source}, item {passage.item}" if passage.item else passage.source,
        text=text or passage.text,
        page=passage.page,
        context=passage.context,
        about="this" if mine else "another" if passage.item or passage.is_particular else "general",
        reference=passage.reference,
        date=passage.date,
        position=SourcePosition(passage.id),
    )


def example_evidence(collection: Collection, subject: Subject) -> list[Evidence]:
    """The labelled items that look most like the subject, which is never its own example."""
    known = [item for item in collection.items if item.label and item.views]
    if not subject.copy or not known:
        return []
    encoder = image_encoder_of(collection)
    vectors = stored_image_vectors(collection, encoder, [item.views[0].copy for item in known])
    cosines = (vectors @ image_vectors(collection, encoder, [subject.copy])[0]).tolist()
    ranked = sorted(zip(known, cosines, strict=True), key=lambda pair: -pair[1])
    nearest = [(item, cosine) for item, cosine in ranked if cosine < SAME_IMAGE]
    return [
        Evidence(
            "example",
            f"{item.source}, item {item.id}",
            f"{item.title or item.id} is labelled {item.label}",
            context=item.title or item.id,
            about="another",
            label=item.label,
            scores={"similarity": round(similarity, 3)},
        )
        for item, similarity in nearest[:EXAMPLES]
    ]


def without(evidence: Iterable[Evidence], withheld: Iterable[str]) -> list[Evidence]:
    """All but what repeats one of the `withheld` sentences, or eight words running of one."""
    sentences = (plain_words(text).split() for whole in withheld for text in split_sentences(whole))
    runs = {
        f" {' '.join(words[start : start + RUN])} "
        for words in sentences
        for start in range(max(1, len(words) - RUN + 1))
        if len(words) >= RUN // 2
    }

    def repeats(piece: Evidence) -> bool:
        text = plain_words(piece.text)
        return any(run in text for run in runs)

    return [piece for piece in evidence if not (runs and repeats(piece))]


def within(pieces: Sequence[_Text], words: int) -> list[_Text]:
    """The first pieces or sentences that fit a budget of words; always at least one."""
    totals = accumulate(len(piece.text.split()) for piece in pieces)
    return list(pieces[: max(1, sum(total <= words for total in totals))])


def numbered(evidence: Iterable[Evidence]) -> list[Evidence]:
    return [replace(piece, id=f"E{n}") for n, piece in enumerate(evidence, start=1)]
