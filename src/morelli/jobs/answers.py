"""`ask` and `explain` for many subjects: resumable, side by side for hosted models, or on Ray."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from morelli.answering import Answer
from morelli.answering.job import Approach, Job
from morelli.answering.questions import Asked, read_questions
from morelli.answering.subject import Subject, find_subject
from morelli.batch import Failure, Ray, Work, Worker, track
from morelli.batch.journal import Journal, Piece
from morelli.collection import Collection
from morelli.collection.snapshot import Snapshot, packed, unpacked
from morelli.errors import InputError
from morelli.ingest import Skipped
from morelli.jobs.embedding import embed
from morelli.knowledge.derive import refresh_graph


@dataclass(frozen=True)
class Answered:
    id: str | int
    answer: Answer
    seconds: float  # that it took when it was worked out


def ask_all(
    collection: Collection, questions: str | Path, *, ray: Ray = None, **options: Any
) -> Iterator[Answered | Skipped]:
    """Answer a file of questions in ArtCoT-QA's layout. Run again, it does only what is left.

    `options` are those of `ask`. Each answer comes as it is ready, in the order of the file.
    """
    asked, skipped = read_questions(Path(questions), collection)
    yield from skipped
    yield from answer_all(collection, asked, Approach.of(**options), ray)


def explain_all(
    collection: Collection, subjects: Sequence[str | Path], *, ray: Ray = None, **options: Any
) -> Iterator[Answered | Skipped]:
    """As `ask_all`, with an explanation of each item or image."""
    asked = [Asked(str(subject), subject, None) for subject in subjects]
    return answer_all(collection, asked, Approach.of(**options), ray)


def answer_all(
    collection: Collection, asked: Sequence[Asked], approach: Approach, ray: Ray = None
) -> Iterator[Answered | Skipped]:
    refresh_graph(collection)
    settings = approach.describe() | {"collection": collection.content()}
    journal = Journal(collection, "ask", settings, approach.models)

    def pieces() -> Iterator[Piece[Asked | Skipped]]:
        for row in asked:
            try:
                subject = find_subject(collection, row.subject, row.metadata, approach.image_size)
            except InputError as error:
                yield Piece(Skipped(str(row.id), str(error)))
                continue
            basis = asdict(subject.item) | {"origins": None}, row.question, row.withheld
            image = subject.copy.digest if subject.copy else ""
            yield Piece(row, str(row.id), image, basis, (subject, row.question, row.withheld))

    def portable() -> partial[Work]:
        embed(collection, ray)
        return partial(_elsewhere, packed(collection, words=True), approach)

    worker = Worker(partial(_answer, collection, approach), portable, journal.threads)
    results = journal.results(pieces(), worker, ray=ray, lasting=lambda value: value["lasting"])
    for piece, value in track(results, "Answering", len(asked)):
        if isinstance(piece.about, Skipped):
            yield piece.about
        elif isinstance(value, Failure):
            yield Skipped(piece.name, value.reason)
        else:
            yield Answered(piece.about.id, Answer.from_dict(value["answer"]), value["seconds"])


def _answer(
    collection: Collection,
    approach: Approach,
    payloads: list[tuple[Subject, str | None, tuple[str, ...]]],
) -> list[dict[str, Any]]:
    values = []
    for subject, question, withheld in payloads:
        job = Job(collection, approach, subject, question, withheld=withheld)
        answer = job.run()
        values.append({"answer": answer.to_dict(), "seconds": job.seconds, "lasting": job.lasting})
    return values


def _elsewhere(snapshot: Snapshot, approach: Approach) -> Work:
    return partial(_answer, unpacked(snapshot), approach)
