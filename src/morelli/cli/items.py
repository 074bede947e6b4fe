"""`info`, `show`, `link` and `remove`."""

from __future__ import annotations

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import morelli
from morelli.cli.options import Folder, Json, opened
from morelli.cli.output import count, emit, paragraphs, say, table
from morelli.errors import UsageError
from morelli.files import check_suffix, write_atomically
from morelli.images import file_bytes

if TYPE_CHECKING:
    from morelli.collection import Collection, DocumentLink, Item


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
    private: Annotated[
        bool, typer.Option("--private", help="Show private fields and withheld answers too.")
    ] = False,
    json: Json = False,
) -> None:
    """Print an item's record, its texts, and the documents that speak of it."""
    from morelli.curation.merge import givers_of

    with opened(folder) as collection:
        item = collection.items[item_id]
        links, names = collection.links.of_item(item.id), collection.links.names_of(item.id)
        withheld = collection.answers.withheld(item.id) if private else []
        texts = collection.texts.among([item.id])
        given = givers_of(collection, item)
        if image:
            _save_image(collection, item_id, view, image)
    if json:
        record = asdict(item)
        del record["private"], record["origins"]
        record["documents"] = sorted(one.document.source for one in links)
        record["given_by"] = {name: list(map(asdict, own)) for name, own in given.items()}
        record |= {"links": [one.to_dict() for one in links], "other_names": names}
        record["texts"] = [text.to_dict() for text in texts]
        if private:
            record |= {"private": item.private, "withheld_answers": list(map(asdict, withheld))}
        emit(record)
        return
    rows = [("id", item.id), ("label", item.label), *item.metadata.items()]
    rows += _understood(item)
    rows += [(f"{name} (private)", value) for name, value in item.private.items() if private]
    rows += [(view.name, view.path) for view in item.views] + [("(other names)", "; ".join(names))]
    by_giver: dict[str, list[str]] = {}
    for name, giver in ((name, giver) for name, own in given.items() for giver in own):
        by_giver.setdefault(str(giver), []).append(name)
    if len(by_giver) > 1:
        rows += [(f"(from {giver})", ", ".join(own)) for giver, own in by_giver.items()]
    table([(name, " ".join(value.split())) for name, value in rows if value])
    paragraphs(item.description or "")
    for text in texts:
        say()
        say(f"{text.view} {text.style} text ({text.shown_status}, by {text.author}):".strip())
        paragraphs(text.text)
    for kept in withheld:
        say()
        say(f"Withheld {kept.kind} {kept.id}: {kept.answer.get('question') or ''}".strip())
        paragraphs(kept.answer.get("answer") or kept.answer.get("text") or "")
    if links:
        say()
        _print_links(links)


def link(
    folder: Folder,
    item_id: Annotated[str, typer.Argument(metavar="ID")],
    documents: Annotated[list[str], typer.Argument(metavar="DOCUMENT...")],
    unlink: Annotated[bool, typer.Option("--remove", help="They do not speak of it.")] = False,
    forget: Annotated[bool, typer.Option("--forget", help="Take a correction back.")] = False,
    json: Json = False,
) -> None:
    """Say that documents speak of an item, or that they do not. No later `add` changes that."""
    if unlink and forget:
        raise UsageError("Give either --remove or --forget.")
    with opened(folder) as collection:
        links = morelli.link(collection, item_id, *documents, linked=None if forget else not unlink)
    if json:
        emit({"id": item_id, "links": [one.to_dict() for one in links]})
    elif links:
        _print_links(links)
    else:
        say(f"No document is linked to {item_id}.")


def remove(
    folder: Folder,
    names: Annotated[list[str] | None, typer.Argument(metavar="ID_OR_DOCUMENT...")] = None,
    history: Annotated[
        bool, typer.Option("--history", help="Erase the earlier values that `undo` keeps.")
    ] = False,
    json: Json = False,
) -> None:
    """Remove items and documents from a collection. Their files stay."""
    from morelli.collection.answers import counted

    if not (names or history):
        raise UsageError("Name the items or documents to remove, or give --history.")
    with opened(folder) as collection:
        report = morelli.remove(collection, *names or (), history=history)
    if json:
        emit(asdict(report))
    else:
        items, documents = len(report.items), len(report.documents)
        say(f"Removed {count(items, 'item')} and {count(documents, 'document')}.")
        if history:
            say(f"Erased what {count(report.additions, 'add')} had replaced. No undo is left.")
        for kinds in ("answers", "texts", "comparisons", "tours", "checks"):
            if number := getattr(report, kinds):
                say(f"Deleted {counted(kinds, number)} that drew on them.")


def _print_links(links: list[DocumentLink]) -> None:
    rows = [(one.document.source, one.document.date or "undated", one.reason) for one in links]
    table([("document", "date", "why it is linked"), *rows])


def _understood(item: Item) -> list[tuple[str, str | None]]:
    """What was read out of the record's own words."""
    years, makers = item.fields.years, "; ".join(map(str, item.fields.makers))
    position = item.position and "{:.6f} {:+.6f}".format(*item.position)
    return [("(makers)", makers), ("(years)", str(years or "")), ("(ICRS)", position)]


def _save_image(collection: Collection, item_id: str, view: str | None, file: Path) -> None:
    formats = {".png": "PNG", ".jpg": "JPEG", ".jpeg": "JPEG"}
    check_suffix(file, tuple(formats))
    collection.protect(file)
    write_atomically(
        file, file_bytes(collection.image(item_id, view), formats[file.suffix.lower()])
    )
