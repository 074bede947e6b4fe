"""`add`, `info`, `show`, `remove` and `search`."""

import io
import textwrap
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

import morelli
from morelli.cli.options import Folder, Json, Maps, Strict, columns, opened
from morelli.cli.output import count, emit, finish, paragraphs, say, table
from morelli.collection import Collection
from morelli.errors import InputError, UsageError
from morelli.files import check_suffix, write_atomically

WARNINGS_LISTED = 10


def add(
    folder: Folder,
    sources: Annotated[list[Path], typer.Argument(help="Images, tables, documents or folders.")],
    domain: Annotated[
        str | None, typer.Option(metavar="NAME|FILE", help="art, radio, general or a TOML file.")
    ] = None,
    kind: Annotated[
        str | None, typer.Option("--as", metavar="items|documents", help="Add only these.")
    ] = None,
    maps: Maps = None,
    image_encoder: Annotated[str | None, typer.Option(help="Use this one from now on.")] = None,
    text_encoder: Annotated[str | None, typer.Option(help="Use this one from now on.")] = None,
    embed: Annotated[bool, typer.Option(help="Compute vectors now, not on first use.")] = True,
    strict: Strict = False,
    json: Json = False,
) -> None:
    """Add files to a collection, which is made if it is new."""
    mapping = columns(maps)
    with _undone_if_nothing_loads(folder, domain) as collection:
        report = morelli.add(
            collection,
            *sources,
            kind=kind,
            columns=mapping,
            embed=embed,
            image_encoder=image_encoder,
            text_encoder=text_encoder,
        )
        for entry in report.without_image[:WARNINGS_LISTED]:
            say(f"Warning: loaded without its image: {entry.source}: {entry.reason}", aside=True)
        if (more := len(report.without_image) - WARNINGS_LISTED) > 0:
            say(f"Warning: and {more:,} more without an image; --json lists all.", aside=True)
        if json:
            emit(asdict(report))
        elif report.items or report.documents:
            say(
                f"{count(report.items, 'item')} and {count(report.documents, 'document')}: "
                f"{report.added:,} added, {report.updated:,} updated, "
                f"{report.unchanged:,} unchanged, {len(report.skipped):,} skipped."
            )
        finish(report.skipped, done=report.items + report.documents, strict=strict)
    if strict and report.without_image:
        raise typer.Exit(1)


def info(folder: Folder, json: Json = False) -> None:
    """Count what a collection holds."""
    with opened(folder) as collection:
        summary = asdict(collection.info())
    if json:
        emit(summary)
        return
    summary["classes"] = ", ".join(f"{c} ({n})" for c, n in summary["classes"].items()) or "none"
    table(list(summary.items()))


def show(
    folder: Folder,
    item_id: Annotated[str, typer.Argument(metavar="ID")],
    image: Annotated[
        Path | None, typer.Option(metavar="OUT.png", help="Save the image as the models get it.")
    ] = None,
    view: Annotated[str | None, typer.Option(help="Save this view, not the first.")] = None,
    json: Json = False,
) -> None:
    """Print an item's record."""
    with opened(folder) as collection:
        item = collection.items[item_id]
        documents = sorted(d for d, ids in collection.documents.links().items() if item.id in ids)
        if image:
            _save_image(collection, item_id, view, image)
    if json:
        emit(asdict(item) | {"documents": documents})
        return
    rows = [("id", item.id), ("label", item.label), *item.metadata.items()]
    rows += [(view.name, view.path) for view in item.views] + [("document", d) for d in documents]
    table([(name, " ".join(value.split())) for name, value in rows if value])
    paragraphs(item.description or "")


def remove(
    folder: Folder,
    names: Annotated[list[str], typer.Argument(metavar="ID_OR_DOCUMENT...")],
    json: Json = False,
) -> None:
    """Remove items and documents from a collection. Their files stay."""
    with opened(folder) as collection:
        report = morelli.remove(collection, *names)
    if json:
        emit(asdict(report))
    else:
        items, documents = len(report.items), len(report.documents)
        say(f"Removed {count(items, 'item')} and {count(documents, 'document')}.")


def search(
    folder: Folder,
    text: Annotated[str | None, typer.Argument(help="Words to look for.")] = None,
    image: Annotated[Path | None, typer.Option(help="Find the items that look like it.")] = None,
    queries: Annotated[Path | None, typer.Option(help="A file with one query a line.")] = None,
    k: Annotated[int, typer.Option("-k", help="Hits for each query.")] = 10,
    images: Annotated[
        bool, typer.Option("--images", help="Match the words against what the images show.")
    ] = False,
    json: Json = False,
) -> None:
    """Search records, documents and images."""
    from morelli.batch import track
    from morelli.ingest import read_text

    if [text, image, queries].count(None) != 2:
        raise UsageError("Give one of TEXT, --image and --queries.")
    texts = [text]
    if queries:
        texts = [line.strip() for line in read_text(queries).split("\n") if line.strip()]
        if not texts:
            raise InputError(f"{queries}: holds no queries.")
    with opened(folder) as collection:
        for query in track(texts, "Searching", len(texts)):
            hits = morelli.search(collection, query, image=image, k=k, images=images)
            if json:
                emit({"query": query or str(image), "hits": list(map(asdict, hits))})
                continue
            if queries:
                say(f"\n{query}")
            for hit in hits:
                place = f"item {hit.item}" if hit.item else hit.source
                say(f"{hit.score:.2f}  {place}{f', page {hit.page}' if hit.page else ''}")
                if hit.text:
                    say(textwrap.indent(textwrap.fill(hit.text, 94, max_lines=3), " " * 6))
            if not hits:
                say("Nothing found.", aside=True)


def _save_image(collection: Collection, item_id: str, view: str | None, file: Path) -> None:
    formats = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
    check_suffix(file, tuple(formats))
    if str(file.resolve()) in (v.path for v in collection.items[item_id].views):
        raise InputError(f"{file} is the item's original, which is never changed.")
    buffer = io.BytesIO()
    collection.image(item_id, view).save(buffer, formats[file.suffix.lower()])
    write_atomically(file, buffer.getvalue())


@contextmanager
def _undone_if_nothing_loads(folder: Path, domain: str | None) -> Iterator[Collection]:
    """A failed `add` leaves no empty collection behind, and no change of domain."""
    had_folder, was_collection = folder.exists(), Collection.exists(folder)
    earlier = None
    if was_collection:
        with Collection(folder) as collection:
            earlier = collection.setting("domain") or "general"
    with Collection(folder, domain) as collection:
        revision = collection.database.revision()
        try:
            yield collection
        except Exception:
            if collection.database.revision() != revision:
                raise
            if earlier is None:
                collection.close()
                collection.database.path.unlink()
                with suppress(OSError):
                    if not had_folder:
                        folder.rmdir()
            elif domain:
                collection.set("domain", earlier)
            raise
