"""Answers in the terminal and in a file, and the options of the commands that give them."""

from __future__ import annotations

import json as json_module
import os
import shlex
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import morelli
from morelli.cli.flags import flags, state_cost
from morelli.cli.options import check_output, is_dry
from morelli.cli.output import console, emit, finish, paragraphs, printable, say, some, table
from morelli.errors import InputError
from morelli.files import write_atomically
from morelli.options.answers import AnswerOptions

if TYPE_CHECKING:
    from rich.text import Text

    from morelli.answering import Answer, CheckedClaim
    from morelli.layout import ResultLayout

STYLES = {"title": "bold", "lead": "italic", "heading": "bold cyan", "line": "", "remark": "dim"}
MARK_STYLES = {"✓": "green", "✗": "red", "?": "yellow"}
STREAMED_CHARACTERS = 400
ROWS = 50  # of a table of items
Show = Callable[[Any, object], None]
Out = Annotated[Path | None, typer.Option(help="Also write the answers, with sources, to a .md.")]


answer_options = flags(AnswerOptions)


def print_layout(layout: ResultLayout) -> None:
    out = console()
    for kind, margin, row in layout.rows(out.width):
        mark = margin, MARK_STYLES.get(margin.strip(), "")
        out.print(_text(mark, (row, STYLES[kind])), soft_wrap=True)


def print_answer(answer: Answer) -> None:
    if answer.style:
        from morelli.report.label_files import LabelText

        print_layout(LabelText.of(answer).layout())
    else:
        print_layout(answer.layout())
    say()


def print_claim(claim: CheckedClaim) -> None:
    from morelli.layout import ResultLayout

    print_layout(ResultLayout("", [("", [claim.line()])]))


@contextmanager
def streaming() -> Iterator[Callable[[str], None] | None]:
    """Shows what the model is writing on standard error, if that is a terminal, then clears it."""
    if not sys.stderr.isatty():
        yield None
        return
    from rich.console import Console
    from rich.live import Live

    terminal, written = Console(stderr=True), ""

    def on_text(piece: str) -> None:
        nonlocal written
        written = (written + piece)[-STREAMED_CHARACTERS:]
        live.update(_text((written, "dim")))

    with Live(_text(("Working…", "dim")), console=terminal, transient=True) as live:
        yield on_text


def _text(*parts: tuple[str, str]) -> Text:
    from rich.text import Text

    return Text.assemble(*((printable(text), style) for text, style in parts))


def print_one(call: Callable[..., Any], name: str | None, show: Show, json: bool) -> Any:
    with streaming() as on_text:
        answer = call(on_text=on_text)
    if is_dry():
        state_cost(json)
    else:
        show(answer, name)
    return answer


def to_print(results: Iterable[Any], json: bool, strict: bool) -> Iterator[Any]:
    """Each result as it comes. One bad input does not end the run."""
    from morelli.ingest import Skipped

    done, skipped = 0, []
    for result in results:
        if isinstance(result, Skipped):
            skipped.append(result)
            continue
        done += 1
        if not is_dry():
            yield result
    state_cost(json)
    finish(skipped, done=done, strict=strict)


@contextmanager
def writing(
    collection: Any, out: Path | None, json: bool, *, as_labels: bool = False
) -> Iterator[Show]:
    """The file gets the answers that there are, even if the run stops early."""
    if as_labels:
        from morelli.curation.texts.sheet import SHEET_FORMATS, write_sheet
        from morelli.report.label_files import LABEL_FORMATS, write_labels

    check_output(out, (*LABEL_FORMATS, *SHEET_FORMATS) if as_labels else (".md",), None)
    collection.protect(out)
    kept: list[Any] = []
    is_sheet = as_labels and out is not None and out.suffix.lower() in SHEET_FORMATS

    def show(answer: Any, name: object) -> None:
        if is_sheet:
            kept.append(_row(answer, collection))
        elif out:
            kept.append(_label(answer, collection, out) if as_labels else answer.markdown())
        if json:
            emit(({} if name is None else {"id": name}) | answer.to_dict())
        elif hasattr(answer, "query"):
            print_collection_answer(answer, collection)
        else:
            print_answer(answer)

    try:
        yield show
    finally:
        if out and kept and is_sheet:
            write_sheet(out, kept)
        elif out and kept and as_labels:
            write_labels(kept, out)
        elif out and kept:
            write_atomically(out, "\n".join(kept).encode())


def _label(answer: Any, collection: Any, out: Path) -> Any:
    """Only a page shows the work's picture."""
    from morelli.report.label_files import THUMBNAIL, LabelText

    if out.suffix.lower() != ".html" or not (answer.item and collection.items[answer.item].views):
        return LabelText.of(answer)
    picture, alt = collection.image(answer.item).copy(), collection.texts.get(answer.item, "alt")
    picture.thumbnail((THUMBNAIL, THUMBNAIL))
    return LabelText.of(answer, picture, alt.text if alt and alt.is_reviewed else None)


def _row(answer: Any, collection: Any) -> dict[str, str]:
    """As `morelli texts` writes it, so that the sheet can be taken back."""
    from morelli.curation.texts.sheet import row_of

    if answer.version and (text := collection.texts.version(answer.version)):
        return row_of(text, collection.items[text.item].title)
    return {
        "id": answer.item or answer.subject,
        "style": answer.style,
        "text": answer.answer,
        "status": answer.status,
        "author": answer.author,
        "doubts": " ".join(answer.notes),
    }


def print_collection_answer(answer: Any, collection: Any) -> None:
    from morelli.answering.querying.answers import NAMED, caption

    if answer.steps:
        print_layout(morelli.Answer.layout(answer))  # the items follow in a table
    else:
        if answer.question != str(answer.query):
            say(answer.question)
        paragraphs(answer.answer)
    if answer.query is None:
        return
    seen = {sighting.item: sighting.region for sighting in answer.sightings}
    rows: list[tuple[str, ...]] = [
        (name, f"{number:,}") for name, number in answer.groups.items()
    ] or [
        (name, caption(collection.items[name]), _region(seen.get(name)))
        for name in answer.items[: ROWS + 1]
    ]
    is_said = len(rows) <= NAMED and answer.query.result in ("list", "first", "last")
    if rows and (seen or not (is_said or answer.query.parts)):
        say()
        table(rows[:ROWS])
    if rows[ROWS:]:
        say("and more; --json lists all.")
    say()
    for left in answer.left_out:
        way = (
            f' To include them, add "loose": true to the test of {left.near}.' if left.near else ""
        )
        say(f"With {left.reason}: {some(left.items)}.{way}")
    for note in () if answer.steps else answer.notes:
        say(f"Note: {note}")
    if answer.steps or answer.abstained:
        say(f"Query: {answer.query}")
    say(_as_option(answer.query))


def read_query(given: str) -> Any:
    """From JSON, or from a file that holds a query or an answer."""
    from morelli.answering.querying import CollectionQuery
    from morelli.text.decoding import read_text

    is_file = os.path.isfile(given)  # noqa: PTH113 - a long text is no path
    try:
        return CollectionQuery.parse(
            json_module.loads(read_text(Path(given)) if is_file else given)
        )
    except (ValueError, RecursionError) as error:
        raise InputError(f"--query is neither JSON nor a file of it ({error}).") from error


def _as_option(query: Any) -> str:
    return (
        f"To edit it: --query {shlex.quote(json_module.dumps(query.to_dict(), ensure_ascii=False))}"
    )


def _region(region: tuple[float, ...] | None) -> str:
    return "" if region is None else f"region {','.join(f'{number:g}' for number in region)}"
