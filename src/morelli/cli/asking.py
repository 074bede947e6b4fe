"""`ask` and `explain`."""

from __future__ import annotations

import json as json_module
from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import morelli
from morelli.cli.answers import print_answer, streaming
from morelli.cli.options import Exact, Folder, ImageSize, Json, ModelName, Strict, opened
from morelli.cli.output import emit, finish
from morelli.errors import InputError, UsageError

if TYPE_CHECKING:
    from morelli.answering import Answer, Plan
    from morelli.ingest import Skipped

Mode = Annotated[str, typer.Option(help="verified, a-mar, text-planner, static or no-retrieval.")]
Planner = Annotated[str | None, typer.Option(help="guided, multimodal, text or none.")]
Retrieval = Annotated[str | None, typer.Option(help="sentences, rerank, dense or none.")]
Writer = Annotated[str | None, typer.Option(help="quotes or free.")]
Words = Annotated[int, typer.Option(help="Longest answer.")]
EvidenceWords = Annotated[int, typer.Option(help="Most words of evidence to retrieve.")]
Job = tuple[Any, Callable[..., "Answer"]]  # the id to print, and the call


def ask(
    folder: Folder,
    subject: Annotated[str | None, typer.Argument(metavar="[ID_OR_IMAGE]")] = None,
    question: Annotated[str | None, typer.Argument()] = None,
    questions: Annotated[Path | None, typer.Option(help="A file in ArtCoT-QA's layout.")] = None,
    mode: Mode = "verified",
    planner: Planner = None,
    retrieval: Retrieval = None,
    writer: Writer = None,
    plan: Annotated[
        Path | None, typer.Option(help="Follow this plan, such as an edited --json answer.")
    ] = None,
    words: Words = 120,
    evidence_words: EvidenceWords = 1500,
    model: ModelName = None,
    image_size: ImageSize = None,
    exact: Exact = False,
    strict: Strict = False,
    json: Json = False,
) -> None:
    """Answer a question about an item or an image, with every claim traced."""
    from morelli.answering.questions import read_questions
    from morelli.answering.settings import choose
    from morelli.answering.subject import find_subject

    if (subject or question or plan) if questions else (subject is None or question is None):
        raise UsageError("Give an id or image and a question, or else only --questions FILE.")
    choose(mode, planner, retrieval, writer)
    with opened(folder) as collection:
        asked, skipped = read_questions(questions, collection) if questions else ([], [])
        if subject is not None:
            find_subject(collection, subject)  # a wrong id is told before any model is fetched
        call = partial(
            morelli.ask,
            collection,
            plan=_read_plan(plan) if plan else None,
            model=morelli.Model(model, exact=exact),
            mode=mode,
            planner=planner,
            retrieval=retrieval,
            writer=writer,
            words=words,
            evidence_words=evidence_words,
            image_size=image_size,
        )
        if subject is not None and question is not None:
            _print(_streamed(partial(call, subject, question)), None, json)
            return
        jobs = [(a.id, partial(call, a.subject, a.question, metadata=a.metadata)) for a in asked]
        _run_all(jobs, skipped, json, strict)


def explain(
    folder: Folder,
    subjects: Annotated[list[str], typer.Argument(metavar="ID_OR_IMAGE...")],
    words: Words = 120,
    mode: Mode = "verified",
    planner: Planner = None,
    retrieval: Retrieval = None,
    writer: Writer = None,
    evidence_words: EvidenceWords = 1500,
    model: ModelName = None,
    image_size: ImageSize = None,
    exact: Exact = False,
    strict: Strict = False,
    json: Json = False,
) -> None:
    """Explain the content, form and context of one or more works."""
    with opened(folder) as collection:
        call = partial(
            morelli.explain,
            collection,
            words=words,
            mode=mode,
            planner=planner,
            retrieval=retrieval,
            writer=writer,
            evidence_words=evidence_words,
            model=morelli.Model(model, exact=exact),
            image_size=image_size,
        )
        if len(subjects) == 1:
            _print(_streamed(partial(call, subjects[0])), subjects[0], json)
        else:
            _run_all([(subject, partial(call, subject)) for subject in subjects], [], json, strict)


def _run_all(jobs: Sequence[Job], skipped: list[Skipped], json: bool, strict: bool) -> None:
    """Each answer is printed as it comes, and one bad input does not end the run."""
    from morelli.batch import track
    from morelli.ingest import Skipped

    done = 0
    for name, call in track(jobs, "Answering", len(jobs)):
        try:
            _print(call(), name, json)
            done += 1
        except InputError as error:
            skipped.append(Skipped(str(name), str(error)))
    finish(skipped, done=done, strict=strict)


def _streamed(call: Callable[..., Answer]) -> Answer:
    with streaming() as on_text:
        return call(on_text=on_text)


def _print(answer: Answer, name: object, json: bool) -> None:
    if json:
        emit(({} if name is None else {"id": name}) | answer.to_dict())
    else:
        print_answer(answer)


def _read_plan(file: Path) -> Plan:
    from morelli.ingest import read_text

    text = read_text(file)
    try:
        return morelli.Plan.parse(json_module.loads(text))
    except (ValueError, InputError) as error:
        raise InputError(f"{file}: {error}") from error
