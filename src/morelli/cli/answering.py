"""What `ask` and `explain` share: their options, and how answers are printed and kept."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Annotated, Any

import typer

from morelli.cli.answers import print_answer, streaming
from morelli.cli.groups import Options, state_cost
from morelli.cli.options import (
    Exact,
    ImageSize,
    ModelName,
    check_output,
)
from morelli.cli.output import emit, finish
from morelli.cli.querying import print_collection_answer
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
    words: Annotated[
        int | None, typer.Option(help="Longest answer. Default: 120, or the style's own length.")
    ] = None,
    evidence_words: Annotated[
        int | None,
        typer.Option(help="Most words to retrieve. Default: 1500, or 2500 in each round."),
    ] = None,
    sources_only: Annotated[
        bool,
        typer.Option("--sources-only", help="Leave out what is seen, inferred or generally known."),
    ] = False,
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
    options = dict(locals())
    for name in ("words", "evidence_words"):
        if options[name] is None:
            del options[name]
    yield options


def print_one(
    call: Callable[..., Any], name: str | None, show: Show, budget: Any, json: bool
) -> Any:
    with streaming() as on_text:
        answer = call(on_text=on_text)
    if budget.dry:
        state_cost(budget, json)
    else:
        show(answer, name)
    return answer


def print_all(results: Iterable[Any], show: Show, budget: Any, json: bool, strict: bool) -> None:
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


def print_or_emit(answer: Any, name: object, json: bool) -> None:
    if json:
        emit(({} if name is None else {"id": name}) | answer.to_dict())
    else:
        print_answer(answer)


@contextmanager
def writing(collection: Any, out: Path | None, json: bool) -> Iterator[Show]:
    """The file gets the answers that there are, even if the run stops early."""
    check_output(out, (".md",), None)
    collection.protect(out)
    pages = []

    def show(answer: Any, name: object) -> None:
        pages.append(answer.markdown())
        if hasattr(answer, "query") and not json:
            print_collection_answer(answer, collection)
        else:
            print_or_emit(answer, name, json)

    try:
        yield show
    finally:
        if out and pages:
            write_atomically(out, "\n".join(pages).encode())
