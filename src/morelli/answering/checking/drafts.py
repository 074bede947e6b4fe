"""`check`: a user's own draft, or a file of claims, against the record, sources and picture."""

import itertools
import os
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, Self

from morelli.answering.checking.claims import ClaimCheck, ClaimChecker, ClaimVerdict, VerdictWeights
from morelli.answering.checking.grounds import who_is_meant
from morelli.answering.checking.picture import PictureCheck, check_calls
from morelli.answering.checking.statements import (
    NO_CLAIM,
    Statement,
    StatementChecker,
    chance_of_no_claim,
    support_of,
)
from morelli.answering.checking.unplaced import unplaced_paragraphs
from morelli.answering.evidence import Basis, Evidence, as_json, numbered, own_evidence
from morelli.answering.grammar import points_back
from morelli.answering.questions import question_rows
from morelli.answering.research.drafts import MOST_SENTENCES, judge_draft
from morelli.answering.results import Citation, Support, without_marks
from morelli.answering.retrieval.passages import passages_near
from morelli.answering.subject import Subject, find_subject
from morelli.batch import Failure, Worker, batches, track
from morelli.batch.mapping import mapped
from morelli.collection import Collection, Item
from morelli.errors import InputError
from morelli.ingest import Credit, Skipped, read_document
from morelli.ingest.documents import is_document
from morelli.ingest.documents.passages import unwrapped
from morelli.knowledge.index import Index
from morelli.layout import ResultLayout, ResultLine
from morelli.limits import CLAIM_LENGTH
from morelli.models import Model, as_model
from morelli.models.model import strong_model
from morelli.text.sentences import split_sentences, without_footnotes

PASSAGES = 8  # on the work, and as many of all, in which a claim's quotes are looked for
_MARKS = {"borne out": "✓", "contradicted": "✗", "not found": "?", "no claim": "·"}


@dataclass(frozen=True)
class DraftSentence:
    """What is to be checked: a sentence, the work that it is about, and the text before it."""

    id: str | int
    text: str
    subject: Subject
    context: str = ""
    given: str | None = None  # the only evidence to judge it on, if the user gave any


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
    at_fault: tuple[str, ...] = ()  # the words of `claim` that are not borne out

    @classmethod
    def of(cls, sentence: DraftSentence, found: ClaimCheck, evidence: Sequence[Evidence]) -> Self:
        """From any judge's verdict, and the numbered evidence that it was given."""
        cited = {citation.evidence for citation in found.citations}
        return cls(
            id=sentence.id,
            claim=sentence.text,
            accepted=found.passed or found.verdict == "no claim",
            verdict=found.verdict,
            support=support_of(found),
            basis=found.basis,
            citations=found.citations,
            evidence=tuple(replace(piece, scores={}) for piece in evidence if piece.id in cited),
            problem=found.problem,
            at_fault=found.at_fault,
        )

    def line(self) -> ResultLine:
        reason = self.problem or ("by what the model sees" if self.basis == "image" else None)
        remarks = [self.verdict.capitalize() + (f": {reason}" if reason else "")]
        if self.at_fault:
            remarks.append("At fault: " + ", ".join(f"“{words}”" for words in self.at_fault))
        places = {piece.id: piece.place for piece in self.evidence}
        remarks += [
            f"{c.evidence}: “{without_footnotes(c.quote)}” ({places[c.evidence]})"
            for c in self.citations
            if c.quote
        ]
        return ResultLine(self.claim, _MARKS[self.verdict], remarks)

    def to_dict(self) -> dict[str, Any]:
        return as_json(self)

    def _repr_html_(self) -> str:
        return ResultLayout("", [("", [self.line()])]).html()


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
    record, the description and the sources, and put to `model` if it is about the picture. A
    strong `model` judges all the sentences itself.
    """
    texts = [sentence for line in unwrapped(text) for sentence in split_sentences(line)]
    if not texts:
        raise InputError("The text is empty.")
    for number, sentence in enumerate(texts, start=1):
        CLAIM_LENGTH.check(len(sentence), f"Sentence {number}")
    about = find_subject(collection, subject, metadata, image_size)
    bare = [without_marks(sentence) or sentence for sentence in texts]  # a draft may have ours
    sentences = [
        DraftSentence(n + 1, sentence, about, context=" ".join(bare[:n]), given=evidence)
        for n, sentence in enumerate(bare)
    ]
    judge = _judge_for(collection, model)
    groups = _together(track(sentences, "Checking", len(sentences)), judge.at_once)
    claims = [claim for group in groups for claim in judge.check(group)]
    return [replace(claim, claim=text) for claim, text in zip(claims, texts, strict=True)]


def check_all(
    collection: Collection,
    claims: str | Path,
    *,
    model: Model | str | None = None,
    image_size: int | None = None,
) -> Iterator[CheckedClaim | Skipped]:
    """Check each line of a file, which has `id`, `painting_id` and `claim`.

    A line may also have the text before the claim as `context`, and the `evidence` to judge it on.
    """
    rows, judge = question_rows(Path(claims)), _judge_for(collection, model)

    def read() -> Iterator[DraftSentence | Skipped]:
        for number, row in enumerate(track(rows, "Checking", len(rows)), start=1):
            try:
                yield sentence_in(collection, row, number, image_size)
            except InputError as error:
                yield Skipped(f"{claims}, claim {number}", str(error))

    def calls() -> Iterator[tuple[list[Any], list[Any]]]:
        for is_skipped, run in itertools.groupby(read(), lambda row: isinstance(row, Skipped)):
            if is_skipped:
                yield list(run), []
            else:
                sentences = (row for row in run if isinstance(row, DraftSentence))
                yield from ((group, [group]) for group in _together(sentences, judge.at_once))

    worker = Worker(lambda groups: list(map(judge.check, groups)), threads=judge.threads)
    for group, results in mapped(worker, calls()):
        if results and isinstance(results[0], Failure):
            yield from (Skipped(f"{claims}, claim {one.id}", results[0].reason) for one in group)
        else:
            yield from results[0] if results else group


def evidence_for(collection: Collection, sentence: DraftSentence) -> list[Evidence]:
    """The numbered evidence on which a sentence is judged by the local models."""
    if sentence.given:
        return numbered([Evidence("passage", "the given evidence", sentence.given, about="this")])
    query = sentence.text
    if points_back(query):
        query += f" {who_is_meant(sentence.subject, sentence.context)}"
    near = passages_near(Index.of(collection), sentence.subject, query, PASSAGES)
    unplaced = unplaced_paragraphs(collection, sentence.subject, sentence.text)
    return numbered([*own_evidence(sentence.subject), *unplaced, *near])


def text_or_file(given: str) -> str:
    """The text of the document that `given` names, or else `given` itself."""
    path = Path(given)
    if not (os.path.isfile(given) or is_document(path)):  # noqa: PTH113  (a long text is no path)
        return given
    _, passages = read_document(Credit(path))
    return "\n".join(passage.text for passage in passages)


@dataclass(frozen=True)
class _Judge:
    check: Callable[[list[DraftSentence]], list[CheckedClaim]]
    at_once: int = 1  # sentences in one call
    threads: int = 1


def _judge_for(collection: Collection, model: Model | str | None) -> _Judge:
    if strong := strong_model(model):
        return _Judge(
            partial(_judged, collection, strong), MOST_SENTENCES, strong.capabilities.concurrency
        )
    local = LocalJudge(collection, model)
    return _Judge(lambda group: list(map(local.checked, group)))


def _together(sentences: Iterable[DraftSentence], most: int) -> Iterator[list[DraftSentence]]:
    """Neighbours that are about one work and have the same evidence go into one call."""
    for _, run in itertools.groupby(sentences, lambda one: (one.subject.item.id, one.given)):
        yield from batches(run, most)


def _judged(collection: Collection, model: Model, group: list[DraftSentence]) -> list[CheckedClaim]:
    texts = [(sentence.text, sentence.context) for sentence in group]
    checks, evidence = judge_draft(collection, model, group[0].subject, texts, given=group[0].given)
    return [CheckedClaim.of(one, found, evidence) for one, found in zip(group, checks, strict=True)]


def sentence_in(
    collection: Collection, row: Any, number: int, image_size: int | None
) -> DraftSentence:
    claim = row.get("claim") if isinstance(row, dict) else None
    if not isinstance(claim, str) or not claim.strip():
        raise InputError("it has no `claim`.")
    CLAIM_LENGTH.check(len(claim), "its `claim`")
    for key in ("evidence", "context"):
        if not isinstance(row.get(key), str | None):
            raise InputError(f"its `{key}` is not a text.")
    item_id = row.get("painting_id")
    if item_id not in (None, "") and str(item_id) not in collection.items:
        raise InputError(f"no item has the `painting_id` {str(item_id)!r}.")
    item = Item("") if item_id in (None, "") else str(item_id)
    return DraftSentence(
        id=row.get("id", number),
        text=claim,
        subject=find_subject(collection, item, image_size=image_size),
        context=row.get("context") or "",
        given=row.get("evidence"),
    )


@dataclass
class LocalJudge:
    """Checks a draft's sentences one at a time. The VLM is loaded when a work has a picture."""

    collection: Collection
    model: Model | str | None
    weights: VerdictWeights | None = None  # in place of the fitted ones
    pinpoints: bool = True

    def checked(self, sentence: DraftSentence) -> CheckedClaim:
        if chance_of_no_claim(self.collection, sentence.subject, sentence.text) >= NO_CLAIM:
            return CheckedClaim.of(sentence, ClaimCheck("no claim"), ())
        evidence = evidence_for(self.collection, sentence)
        claims = ClaimChecker(self.collection, sentence.subject, self.weights, self.pinpoints)
        picture, shown = None, None if sentence.given else sentence.subject.picture
        if shown:
            self.model = as_model(self.model)
            looker = self.model.caching(*self.collection.model_caches(words=True))
            picture = PictureCheck(looker, shown)
        statement = Statement(sentence.text, cited=(), context=sentence.context)
        found = StatementChecker(claims, evidence, picture).check(statement)
        if picture:
            check_calls(picture.model)
        return CheckedClaim.of(sentence, found, evidence)
