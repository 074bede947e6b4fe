"""`check`: a user's own draft, or a file of claims, against the record, sources and picture."""

import os
from collections.abc import Iterator, Mapping
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from morelli.answering.checking.claims import ClaimCheck, ClaimChecker, ClaimVerdict
from morelli.answering.checking.picture import PictureCheck
from morelli.answering.checking.statements import Statement, StatementChecker, support_of
from morelli.answering.evidence import Basis, Evidence, numbered, own_evidence
from morelli.answering.questions import question_rows
from morelli.answering.results import Citation, Support
from morelli.answering.retrieval.passages import passages_near
from morelli.answering.subject import Subject, find_subject
from morelli.batch import track
from morelli.collection import Collection, Item
from morelli.errors import CallError, InputError
from morelli.ingest import Credit, Skipped, read_document
from morelli.ingest.documents import is_document
from morelli.ingest.documents.passages import unwrapped
from morelli.knowledge.index import Index
from morelli.limits import CLAIM_LENGTH
from morelli.models import Model, as_model
from morelli.text.sentences import split_sentences

PASSAGES = 5  # in which a claim's quotes are looked for


@dataclass(frozen=True)
class CheckedClaim:
    """One sentence of a draft, or one line of a file of claims, with its verdict."""

    id: str | int  # as given in a file of claims, or the sentence's number in a draft
    claim: str
    accepted: bool
    verdict: ClaimVerdict
    support: Support
    basis: Basis
    citations: tuple[Citation, ...]  # what bears it out, contradicts it, or comes nearest
    evidence: tuple[Evidence, ...]  # the pieces that are cited
    problem: str | None = None

    def to_dict(self) -> dict[str, Any]:
        return asdict(self) | {"evidence": [piece.to_dict() for piece in self.evidence]}


def check(
    collection: Collection,
    subject: str | Path,
    text: str,
    *,
    evidence: str | None = None,
    metadata: Mapping[str, str] | None = None,
    model: Model | str | None = None,
    image_size: int | None = None,
) -> list[CheckedClaim]:
    """Fact-check a draft about an item or an image, sentence by sentence.

    With `evidence`, each sentence is judged on that text alone. Otherwise it is looked for in the
    record, the description and the sources, and put to `model` if it is about the picture.
    """
    sentences = [sentence for line in unwrapped(text) for sentence in split_sentences(line)]
    if not sentences:
        raise InputError("The text is empty.")
    for number, sentence in enumerate(sentences, start=1):
        CLAIM_LENGTH.check(len(sentence), f"Sentence {number}")
    about = find_subject(collection, subject, metadata, image_size)
    checker = _DraftChecker(collection, model)
    numbers = track(range(len(sentences)), "Checking", len(sentences))
    return [checker.claim(n + 1, sentences[n], about, evidence) for n in numbers]


def check_all(
    collection: Collection,
    claims: str | Path,
    *,
    model: Model | str | None = None,
    image_size: int | None = None,
) -> Iterator[CheckedClaim | Skipped]:
    """Check each line of a file, which has `id`, `painting_id`, `claim` and perhaps `evidence`."""
    rows, checker = question_rows(Path(claims)), _DraftChecker(collection, model)
    for number, row in enumerate(track(rows, "Checking", len(rows)), start=1):
        try:
            yield checker.row(number, row, image_size)
        except (InputError, CallError) as error:
            yield Skipped(f"{claims}, claim {number}", str(error))


def text_or_file(given: str) -> str:
    """The text of the document that `given` names, or else `given` itself."""
    path = Path(given)
    if not (os.path.isfile(given) or is_document(path)):  # noqa: PTH113  (a long text is no path)
        return given
    _, passages = read_document(Credit(path))
    return "\n".join(passage.text for passage in passages)


@dataclass
class _DraftChecker:
    collection: Collection
    model: Model | str | None

    def row(self, number: int, row: Any, image_size: int | None) -> CheckedClaim:
        claim = row.get("claim") if isinstance(row, dict) else None
        if not isinstance(claim, str) or not claim.strip():
            raise InputError("it has no `claim`.")
        CLAIM_LENGTH.check(len(claim), "its `claim`")
        given, item_id = row.get("evidence"), row.get("painting_id")
        if not isinstance(given, str | None):
            raise InputError("its `evidence` is not a text.")
        if item_id not in (None, "") and str(item_id) not in self.collection.items:
            raise InputError(f"no item has the `painting_id` {str(item_id)!r}.")
        item = Item("") if item_id in (None, "") else str(item_id)
        subject = find_subject(self.collection, item, image_size=image_size)
        return self.claim(row.get("id", number), claim, subject, given)

    def claim(
        self, name: str | int, text: str, subject: Subject, given: str | None
    ) -> CheckedClaim:
        claims = ClaimChecker(self.collection, subject)
        if given:
            evidence = numbered([Evidence("passage", "the given evidence", given, about="this")])
            found = claims.check(text, evidence)
        else:
            near = passages_near(Index.of(self.collection), subject, text, PASSAGES)
            evidence = numbered([*own_evidence(subject), *near])
            found = self._on_everything(text, claims, evidence)
        cited = {citation.evidence for citation in found.citations}
        return CheckedClaim(
            id=name,
            claim=text,
            accepted=found.passed,
            verdict=found.verdict,
            support=support_of(found),
            basis=found.basis,
            citations=found.citations,
            evidence=tuple(replace(piece, scores={}) for piece in evidence if piece.id in cited),
            problem=found.problem,
        )

    def _on_everything(self, text: str, claims: ClaimChecker, pool: list[Evidence]) -> ClaimCheck:
        picture, shown = None, claims.subject.picture
        if shown:
            self.model = as_model(self.model)
            looker = self.model.caching(*self.collection.model_caches(words=True))
            picture = PictureCheck(looker, shown)
        found = StatementChecker(claims, pool, picture).check(Statement(text, cited=()))
        for fault in picture.model.faults if picture else ():
            if fault.outcome == "failed":
                raise CallError(fault.text)
        return found
