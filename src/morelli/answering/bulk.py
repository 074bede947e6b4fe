"""Answers for many subjects: resumable, side by side for hosted models, or on Ray."""

import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass
from functools import partial
from pathlib import Path
from typing import Any

from morelli.answering.collection_questions import ask_collection, for_collection, strong_reader
from morelli.answering.options import AskOptions, announce_local_models
from morelli.answering.pipeline import answer_task
from morelli.answering.questions import Asked, AskedOfAll, read_batch
from morelli.answering.results import Answer
from morelli.answering.subject import Subject, find_subject
from morelli.answering.task import AnswerTask
from morelli.batch import Failure, Ray, Work, Worker, track
from morelli.batch.journal import JobInputs, Journal, Piece
from morelli.batch.mapping import mapped
from morelli.collection import Collection
from morelli.collection.snapshot import Snapshot, packed, unpacked
from morelli.errors import InputError
from morelli.hashing import digest
from morelli.ingest import Skipped
from morelli.knowledge.graph.derivation import graph_of
from morelli.knowledge.vectors import embed
from morelli.options import takes
from morelli.options.answers import AnswerOptions

METHOD = 5  # raise when a change alters answers, so that a run does not resume with stale ones
Answering = Callable[[AnswerTask], Answer]


@dataclass(frozen=True)
class Answered:
    """One answer of a batch, under its question's id."""

    id: str | int
    answer: Answer
    seconds: float  # that it took when it was worked out


@takes(AnswerOptions)
def ask_all(
    collection: Collection,
    questions: str | Path,
    *,
    ray: Ray = None,
    **options: Any,
) -> Iterator[Answered | Skipped]:
    """Answer a file of questions in ArtCoT-QA's layout. Run again, it does only what is left.

    `options` are those of `ask`. Each answer comes as it is ready, in the order of the file.
    A question with no `painting_id` or `image_path` is about the whole collection.
    """
    asked, skipped = read_batch(Path(questions), collection)
    yield from skipped
    of_one = [row for row in asked if isinstance(row, Asked)]
    if of_one:
        announce_local_models(collection.domain, options)
    answers = answer_all(collection, of_one, AskOptions.of(**options), ray) if of_one else iter(())
    others = _of_all(collection, [row for row in asked if isinstance(row, AskedOfAll)], options)
    for row in asked:
        yield next(answers if isinstance(row, Asked) else others)
    yield from answers  # none are left, but the run is then recorded as done


def _of_all(
    collection: Collection, asked: Sequence[AskedOfAll], options: dict[str, Any]
) -> Iterator[Answered | Skipped]:
    """These are kept in no journal. A model's replies are cached, so a second run is free."""
    chosen = for_collection(options)
    strong = strong_reader(AnswerOptions(**chosen))

    def answer(rows: list[AskedOfAll]) -> list[Answered]:
        (row,), start = rows, time.monotonic()
        found = ask_collection(collection, row.question, **chosen)
        return [Answered(row.id, found, time.monotonic() - start)]

    worker = Worker(answer, threads=strong.capabilities.concurrency if strong else 1)
    for row, (result,) in mapped(worker, ((row, [row]) for row in asked)):
        yield Skipped(str(row.id), result.reason) if isinstance(result, Failure) else result


def answer_all(
    collection: Collection,
    asked: Sequence[Asked],
    options: AskOptions,
    ray: Ray = None,
    *,
    method: Answering = answer_task,
    variant: Mapping[str, Any] | None = None,
) -> Iterator[Answered | Skipped]:
    """`variant` is what sets the answers of another `method` apart."""
    graph_of(collection)  # now, since a graph that is derived again changes `content`
    settings = options.describe() | {"collection": collection.content(), "method": METHOD}
    settings |= variant or {}
    models = options.models_for(questions=any(row.question for row in asked))
    inputs = JobInputs(digest([(str(row.id), row.question) for row in asked]))
    journal = Journal(collection, "ask", settings, models, inputs)

    def pieces() -> Iterator[Piece[Asked | Skipped]]:
        for row in asked:
            try:
                subject = find_subject(collection, row.subject, row.metadata, options.image_size)
            except InputError as error:
                yield Piece(Skipped(str(row.id), str(error)))
                continue
            basis = asdict(subject.item) | {"origins": None}, row.question, row.withheld
            image = subject.copy.digest if subject.copy else ""
            yield Piece(
                about=row,
                name=str(row.id),
                image=image,
                basis=basis,
                payload=(subject, row.question, row.withheld),
            )

    def portable() -> partial[Work]:
        embed(collection, ray)
        return partial(_elsewhere, packed(collection, words=True), options, method)

    work = partial(_answer, collection, options, method)
    replies, _ = collection.model_caches(words=True)
    worker = Worker(work, portable, journal.threads, replies=replies)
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
    options: AskOptions,
    method: Answering,
    payloads: list[tuple[Subject, str | None, tuple[str, ...]]],
) -> list[dict[str, Any]]:
    values = []
    for subject, question, withheld in payloads:
        task = AnswerTask(collection, options, subject, question, withheld=withheld)
        start, answer = time.monotonic(), method(task).to_dict()
        values.append(
            {"answer": answer, "seconds": time.monotonic() - start, "lasting": task.lasting}
        )
    return values


def _elsewhere(snapshot: Snapshot, options: AskOptions, method: Answering) -> Work:
    return partial(_answer, unpacked(snapshot), options, method)
