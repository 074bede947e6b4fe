"""`search`."""

import textwrap
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import morelli
from morelli.cli.flags import hardware, spread
from morelli.cli.options import Folder, Json, Where, opened
from morelli.cli.output import count, emit, say, some
from morelli.errors import InputError, UsageError

if TYPE_CHECKING:
    from morelli.knowledge.hits import Hits


@spread(device=hardware)
def search(
    folder: Folder,
    text: Annotated[str | None, typer.Argument(help="Words to look for.")] = None,
    image: Annotated[
        list[Path] | None, typer.Option(help="Find the items that look like it; repeats.")
    ] = None,
    like: Annotated[
        list[str] | None,
        typer.Option(metavar="EXAMPLE", help="Find more like this item, tag or file; repeats."),
    ] = None,
    tuned: Annotated[
        bool, typer.Option(help="Go by a tuned model's likeness, where there is one.")
    ] = True,
    queries: Annotated[Path | None, typer.Option(help="A file with one query a line.")] = None,
    k: Annotated[
        int | None,
        typer.Option("-k", help="Most hits for each query. Else all exact matches, and ten more."),
    ] = None,
    images: Annotated[
        bool, typer.Option("--images", help="Match the words against what the images show.")
    ] = False,
    where: Where = None,
    sort: Annotated[
        str | None,
        typer.Option(metavar="FIELD", help="date, title, maker or a column. -date reverses."),
    ] = None,
    start: Annotated[int, typer.Option(help="Pass over this many hits.")] = 0,
    json: Json = False,
) -> None:
    """Search records, documents and images."""
    from morelli.batch import track
    from morelli.text.decoding import read_text

    examples = ", ".join(map(str, [*(image or ()), *(like or ())])) or None
    given = 3 - [text, examples, queries].count(None)
    if given > 1 or not (given or where or sort):
        raise UsageError("Give one of TEXT, --image or --like, and --queries, or just --where.")
    texts = [text]
    if queries:
        texts = [line.strip() for line in read_text(queries).split("\n") if line.strip()]
        if not texts:
            raise InputError(f"{queries}: holds no queries.")
    page: dict[str, Any] = {"where": where, "sort": sort, "start": start, "k": k}
    with opened(folder) as collection:
        for query in track(texts, "Searching", len(texts)):
            hits = morelli.search(
                collection,
                query,
                image=image or None,
                like=like or None,
                tuned=tuned,
                images=images,
                **page,
            )
            if json:
                found: dict[str, Any] = {"hits": list(map(asdict, hits)), "total": hits.total}
                said = {"left_out": list(map(asdict, hits.left_out)), "notes": list(hits.notes)}
                found |= {"likeness": hits.likeness} if examples else {}
                emit(
                    {
                        "query": query or examples or "",
                        **found,
                        **(said if where or hits.notes else {}),
                    }
                )
                continue
            if queries:
                say(f"\n{query}")
            _print(hits)
            if summary := _summary(hits, start):
                say(summary, aside=True)
            for note in hits.notes:
                say(note, aside=True)
            for out in hits.left_out:
                way = f" To include them, write {out.near}~=." if out.near else ""
                say(f"Left out, with {out.reason}: {some(out.items)}.{way}", aside=True)


def _print(hits: "Hits") -> None:
    for hit in hits:
        place = f"item {hit.item}" if hit.item else hit.source
        page = f", page {hit.page}" if hit.page else ""
        is_unsaid = hit.qualifier and hit.qualifier not in hit.matched
        reasons = "; ".join(filter(None, (hit.matched, hit.qualifier if is_unsaid else None)))
        say(f"{hit.score:.2f}  {place}{page}" + (f"  [{reasons}]" if reasons else ""))
        if hit.text:
            say(textwrap.indent(textwrap.fill(hit.text, 94, max_lines=3), " " * 6))


def _summary(hits: "Hits", start: int) -> str:
    if not hits.total:
        if not hits:
            return "Nothing more found." if start else "Nothing found."
        return "" if hits[0].matched == "image" else "No record matches exactly."
    shown = sum(hit.exact for hit in hits)
    summary = f"{count(hits.total, 'work')} {'matches' if hits.total == 1 else 'match'} exactly."
    if 0 < shown < hits.total:
        summary += f" These are {start + 1:,} to {start + shown:,}."
    if start + shown < hits.total:
        summary += f" --start {start + shown} gives the next."
    return summary
