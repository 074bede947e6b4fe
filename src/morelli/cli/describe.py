"""`describe`."""

from dataclasses import asdict
from itertools import chain
from typing import Annotated

import typer

import morelli
from morelli.cli.answers import to_print
from morelli.cli.flags import Options, flags, spending, spread, state_cost
from morelli.cli.options import Folder, Json, RayOption, Strict, Where, is_dry, opened
from morelli.cli.output import count, emit, paragraphs, say
from morelli.options.answers import AnswerOptions


@spread(options=flags(AnswerOptions, "model", "image_size"), budget=spending)
def describe(
    options: Options,
    folder: Folder,
    items: Annotated[list[str] | None, typer.Argument(metavar="[ID...]")] = None,
    where: Where = None,
    again: Annotated[
        bool, typer.Option("--again", help="Also redo the drafts of another model or house style.")
    ] = False,
    limit: Annotated[int | None, typer.Option(help="Stop after this many pictures.")] = None,
    ray: RayOption = None,
    strict: Strict = False,
    json: Json = False,
) -> None:
    """Draft an alt text and a long description for each picture that has none, and store them."""
    with opened(folder) as collection:
        results = morelli.describe(
            collection, items or None, where=where, again=again, limit=limit, ray=ray, **options
        )
        if (first := next(results, None)) is None:
            others = "" if again else " --again redoes the drafts of another model or house style."
            say(f"No picture is waiting for a text.{others}", aside=True)
            return
        if is_dry():
            list(results)
            state_cost(json)
            return
        done = 0
        for described in to_print(chain([first], results), json, strict):
            done += 1
            if json:
                emit(asdict(described))
                continue
            title = collection.items[described.item].title
            say(", ".join(filter(None, (described.item, title, described.view))))
            for style, text in described.texts.items():
                paragraphs(f"{collection.domain.styles[style].title} (draft): {text.text}")
            for doubt in dict.fromkeys(d for text in described.texts.values() for d in text.doubts):
                paragraphs(f"To check: {doubt}")
            say()
        review = "Review them in `morelli serve`, or in a spreadsheet with `morelli texts`."
        say(f"Drafts for {count(done, 'picture')}. {review}", aside=True)
