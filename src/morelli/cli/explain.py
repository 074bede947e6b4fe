"""`explain`."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

import morelli
from morelli.cli.answers import answer_options, print_one, to_print, writing
from morelli.cli.flags import Options, spending, spread
from morelli.cli.options import Folder, Json, RayOption, Strict, opened
from morelli.errors import UsageError


@spread(options=answer_options, budget=spending)
def explain(
    options: Options,
    folder: Folder,
    subjects: Annotated[list[str] | None, typer.Argument(metavar="[ID_OR_IMAGE...]")] = None,
    every: Annotated[bool, typer.Option("--all", help="Every item of the collection.")] = False,
    style: Annotated[
        str | None,
        typer.Option(help="Write a text of this genre: label, children, audio, alt, long."),
    ] = None,
    redraft: Annotated[
        bool, typer.Option("--redraft", help="Draft it even beside a person's or approved text.")
    ] = False,
    out: Annotated[
        Path | None,
        typer.Option(
            help="Also write the texts to a .md; with --style, .docx, .html, .xlsx or .csv."
        ),
    ] = None,
    ray: RayOption = None,
    strict: Strict = False,
    json: Json = False,
) -> None:
    """Explain the content, form and context of one or more works, or write their labels."""
    if bool(subjects) == every:
        raise UsageError("Give one or more ids or images, or else --all.")
    if style is None and out and out.suffix.lower() in (".docx", ".html", ".xlsx", ".csv", ".tsv"):
        raise UsageError(f"Cannot write {out} without --style. Give one, or a name ending in .md.")
    as_labels, options = style is not None, options | {"style": style, "redraft": redraft}
    with opened(folder) as collection, writing(collection, out, json, as_labels=as_labels) as show:
        if subjects and len(subjects) == 1 and not ray:
            call = partial(morelli.explain, collection, subjects[0], **options)
            print_one(call, name=subjects[0], show=show, json=json)
        else:
            chosen = None if every else subjects
            answers = morelli.explain_all(collection, chosen, ray=ray, **options)
            for result in to_print(answers, json, strict):
                show(result.answer, result.id)
