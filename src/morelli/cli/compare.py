"""`compare` and `tour`."""

from __future__ import annotations

import os
from collections.abc import Callable
from contextlib import suppress
from json import dumps, loads
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import morelli
from morelli.cli.answers import answer_options, print_layout
from morelli.cli.flags import Options, end_if_dry, flags, spending, spread
from morelli.cli.options import Folder, Json, check_output, opened
from morelli.cli.output import emit
from morelli.errors import CollectionError
from morelli.files import write_atomically
from morelli.options.answers import AnswerOptions

if TYPE_CHECKING:
    from morelli.collection import Collection
    from morelli.collection.answers import KeptKind

MarkdownFile = Annotated[Path | None, typer.Option(help="Also write it, with sources, to a .md.")]


@spread(options=answer_options, budget=spending)
def compare(
    options: Options,
    folder: Folder,
    subjects: Annotated[list[str], typer.Argument(metavar="ID ID...")],
    question: Annotated[str | None, typer.Option(help="Answer this for the works.")] = None,
    out: MarkdownFile = None,
    json: Json = False,
) -> None:
    """Compare two or more works, with each claim cited to its own work."""
    check_output(out, (".md",), None)
    with opened(folder) as collection:
        collection.protect(out)
        keep = _keeper(collection)
        result = morelli.compare(collection, subjects, question, **options)
        _show(result, out=out, json=json)
        if not any(map(os.path.isfile, subjects)):  # a picture from outside is no item
            keep(result, "comparison", [work.item for work in result.works])


@spread(options=flags(AnswerOptions, "model", "image_size", "exact"), budget=spending)
def tour(
    options: Options,
    folder: Folder,
    theme: Annotated[str, typer.Argument(help="Words to search for, such as 'the sea'.")] = "",
    works: Annotated[
        list[str] | None,
        typer.Option("--work", metavar="ID", help="A stop of your own choice. Repeatable."),
    ] = None,
    where: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=VALUE", help="Only such works, as for `search`. Repeatable."),
    ] = None,
    images: Annotated[
        bool, typer.Option("--images", help="Look for the theme in the pictures.")
    ] = False,
    stops: Annotated[int, typer.Option(help="The most works to take.")] = 6,
    order: Annotated[
        str | None,
        typer.Option(
            metavar="date|COLUMN", help="Default: by a gallery or room column, or else by date."
        ),
    ] = None,
    out: MarkdownFile = None,
    json: Json = False,
) -> None:
    """Put your own works, or those that a search finds, in order for a tour."""
    check_output(out, (".md",), None)
    with opened(folder) as collection:
        collection.protect(out)
        keep = _keeper(collection)
        result = morelli.tour(
            collection,
            theme,
            works=works,
            where=where,
            images=images,
            stops=stops,
            order=order,
            **options,
        )
        _show(result, out=out, json=json)
        keep(result, "tour", [stop.work.item for stop in result.stops])


def _keeper(collection: Collection) -> Callable[[Any, KeptKind, list[str]], None]:
    """A result is kept once, and not if something was removed or made private meanwhile."""
    from morelli.collection.seen import as_seen
    from morelli.curation.erasure.traces import erasure_mark

    mark = erasure_mark(collection)

    def keep(result: Any, kind: KeptKind, ids: list[str]) -> None:
        data = loads(dumps(result.to_dict() | as_seen(collection, ids)))
        with suppress(CollectionError), collection.database.transaction():  # it may be read-only
            is_sound = ids and mark == erasure_mark(collection)
            if is_sound and all(k.answer != data for k in collection.answers.about(ids[0], kind)):
                collection.answers.keep(ids[0], data, kind, ids)

    return keep


def _show(result: Any, *, out: Path | None, json: bool) -> None:
    end_if_dry(json)
    if json:
        emit(result.to_dict())
    else:
        print_layout(result.layout())
    if out:
        write_atomically(out, result.markdown().encode())
