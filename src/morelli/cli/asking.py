"""`ask` and `explain`."""

import json as json_module
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Annotated, Any

import typer

import morelli
from morelli.cli.answers import print_answer, streaming
from morelli.cli.groups import Options, services, spending, spread, state_cost
from morelli.cli.options import (
    Exact,
    Folder,
    ImageSize,
    Json,
    ModelName,
    RayOption,
    Strict,
    check_output,
    opened,
)
from morelli.cli.output import emit, finish
from morelli.errors import InputError, UsageError
from morelli.files import write_atomically

Show = Callable[[Any, object], None]
Out = Annotated[Path | None, typer.Option(help="Also write the answers, with sources, to a .md.")]


@contextmanager
def answer_options(
    mode: Annotated[
        str, typer.Option(help="verified, a-mar, text-planner, static or no-retrieval.")
    ] = "verified",
    planner: Annotated[str | None, typer.Option(help="guided, multimodal, text or none.")] = None,
    retrieval: Annotated[str | None, typer.Option(help="sentences, rerank, dense or none.")] = None,
    writer: Annotated[str | None, typer.Option(help="prose, quotes or free.")] = None,
    words: Annotated[int, typer.Option(help="Longest answer.")] = 120,
    evidence_words: Annotated[int, typer.Option(help="Most words of evidence to retrieve.")] = 1500,
    model: ModelName = None,
    planner_model: Annotated[str | None, typer.Option(help="In place of --model.")] = None,
    reranker_model: Annotated[str | None, typer.Option(help="In place of --model.")] = None,
    writer_model: Annotated[str | None, typer.Option(help="In place of --model.")] = None,
    text_model: Annotated[
        str | None, typer.Option(help="Reads and words the answers, for a small --model.")
    ] = None,
    image_size: ImageSize = None,
    exact: Exact = False,
) -> Iterator[Options]:
    yield dict(locals())


@spread(options=answer_options, service=services, budget=spending)
def ask(
    options: Options,
    budget: Any,
    folder: Folder,
    subject: Annotated[str | None, typer.Argument(metavar="[ID_OR_IMAGE]")] = None,
    question: Annotated[str | None, typer.Argument()] = None,
    questions: Annotated[Path | None, typer.Option(help="A file in ArtCoT-QA's layout.")] = None,
    plan: Annotated[
        Path | None, typer.Option(help="Follow this plan, such as an edited --json answer.")
    ] = None,
    region: Annotated[
        str | None,
        typer.Option(metavar="X,Y,W,H", help="Ask about this part, in pixels or in fractions."),
    ] = None,
    then: Annotated[
        list[str] | None, typer.Option(metavar="QUESTION", help="A follow-up. May be repeated.")
    ] = None,
    after: Annotated[
        Path | None, typer.Option(help="Follow up the last answer in this --json output.")
    ] = None,
    out: Out = None,
    ray: RayOption = None,
    strict: Strict = False,
    json: Json = False,
) -> None:
    """Answer a question about an item or an image, with every claim traced."""
    for_one = subject or question or plan or region or then or after
    if for_one if questions else (subject is None or question is None):
        raise UsageError("Give an id or image and a question, or else only --questions FILE.")
    if ray and not questions:
        raise UsageError("--ray is for many questions. Give them with --questions FILE.")
    with opened(folder) as collection, _writing(collection, out, json) as show:
        if questions:
            answers = morelli.ask_all(collection, questions, ray=ray, **options)
            _print_all(results=answers, show=show, budget=budget, json=json, strict=strict)
        elif subject is not None and question is not None:
            given = _read_plan(plan) if plan else None
            latest = _read_answer(after) if after else None
            for text in (question, *(then or ())):
                call = partial(morelli.ask, collection, subject, text, region=region, **options)
                latest = _print_one(
                    call=partial(call, plan=given, after=latest),
                    name=None,
                    show=show,
                    budget=budget,
                    json=json,
                )
                given = None


@spread(options=answer_options, service=services, budget=spending)
def explain(
    options: Options,
    budget: Any,
    folder: Folder,
    subjects: Annotated[list[str], typer.Argument(metavar="ID_OR_IMAGE...")],
    out: Out = None,
    ray: RayOption = None,
    strict: Strict = False,
    json: Json = False,
) -> None:
    """Explain the content, form and context of one or more works."""
    with opened(folder) as collection, _writing(collection, out, json) as show:
        if len(subjects) == 1 and not ray:
            call = partial(morelli.explain, collection, subjects[0], **options)
            _print_one(call, name=subjects[0], show=show, budget=budget, json=json)
        else:
            answers = morelli.explain_all(collection, subjects, ray=ray, **options)
            _print_all(results=answers, show=show, budget=budget, json=json, strict=strict)


def _print_one(
    call: Callable[..., Any], name: str | None, show: Show, budget: Any, json: bool
) -> Any:
    with streaming() as on_text:
        answer = call(on_text=on_text)
    if budget.dry:
        state_cost(budget, json)
    else:
        show(answer, name)
    return answer


def _print_all(results: Iterable[Any], show: Show, budget: Any, json: bool, strict: bool) -> None:
    """Each answer is printed as it comes, and one bad input does not end the run."""
    from morelli.ingest import Skipped

    done, skipped = 0, []
    for result in results:
        if isinstance(result, Skipped):
            skipped.append(result)
            continue
        done += 1
        if not budget.dry:
            show(result.answer, result.id)
    if budget.dry:
        state_cost(budget, json)
    finish(skipped, done=done, strict=strict)


@contextmanager
def _writing(collection: Any, out: Path | None, json: bool) -> Iterator[Show]:
    """The file gets the answers that there are, even if the run stops early."""
    check_output(out, (".md",), None)
    collection.protect(out)
    pages = []

    def show(answer: Any, name: object) -> None:
        pages.append(answer.markdown())
        if json:
            emit(({} if name is None else {"id": name}) | answer.to_dict())
        else:
            print_answer(answer)

    try:
        yield show
    finally:
        if out and pages:
            write_atomically(out, "\n".join(pages).encode())


def _read_plan(file: Path) -> Any:
    from morelli.text.decoding import read_text

    text = read_text(file)
    try:
        return morelli.Plan.parse(json_module.loads(text))
    except (ValueError, InputError) as error:
        raise InputError(f"{file}: {error}") from error


def _read_answer(file: Path) -> Any:
    from morelli.answering.questions import question_rows

    try:
        return morelli.Answer.from_dict(question_rows(file)[-1])
    except (ValueError, IndexError) as error:
        raise InputError(
            f"{file} does not end with an answer from `morelli ask --json`."
        ) from error
