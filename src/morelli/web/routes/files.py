"""The routes of taking back: undo and redo, removing, and making private or public."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Body, HTTPException, Request, Response

import morelli
from morelli.collection import Collection, Document
from morelli.collection.answers import counted
from morelli.collection.privacy import is_private
from morelli.collection.provenance import Withdrawn
from morelli.curation.removal import RemoveReport
from morelli.curation.undo import UndoReport
from morelli.errors import InputError
from morelli.ingest import Reading
from morelli.web.originals import OriginalFile, tables_and_documents
from morelli.web.paths import shown_changes, shown_report
from morelli.web.rendering import page
from morelli.web.state import AppState, State

router = APIRouter(responses={409: {"description": "Files are being added just now."}})
OUT_OF_TURN: dict[int | str, dict[str, Any]] = {
    409: {"description": "That addition is not next in turn, or files are being added."}
}
_Number = Annotated[
    int | None, Body(description="Only this one. Null for the next in turn.", examples=[None])
]
_DryRun = Annotated[bool, Body(description="Say what would change, and change nothing.")]


@router.get("/api/files")
def files(state: State) -> list[OriginalFile]:
    """The tables and documents that the collection was made from.

    An upload `replaces` one by its `key`. A picture's key is among its item's `views`.
    """
    return tables_and_documents(state.collection)


@router.post("/api/undo", responses=OUT_OF_TURN)
def undo(state: State, addition: _Number = None, dry_run: _DryRun = False) -> UndoReport:
    """Take back the latest addition. What was made private stays so, and people's labels stay.

    With the `addition` of an upload or of a dry run, the request may safely be repeated.
    """
    return _turned(state, addition, is_undo=True, dry_run=dry_run)


@router.post("/api/redo", responses=OUT_OF_TURN)
def redo(state: State, addition: _Number = None, dry_run: _DryRun = False) -> UndoReport:
    """Bring back the addition that was undone last. That is possible until the next addition."""
    return _turned(state, addition, is_undo=False, dry_run=dry_run)


@router.delete("/api/items/{item_id:path}")
def remove_item(state: State, item_id: str) -> RemoveReport:
    """Remove an item, with its labels and the kept answers that quote it. No undo restores it."""
    with state.uploads.changing():
        if item_id not in state.collection.items:
            raise HTTPException(404, f"There is no item {item_id!r}.")
        return morelli.remove(state.collection, item_id)


@router.delete("/api/documents/{name:path}")
def remove_document(state: State, name: str) -> RemoveReport:
    """Remove a document, with the kept answers that quote it. No undo restores it."""
    with state.uploads.changing():
        document = _document(state.collection, name)
        # `remove` takes a name for an item's id before a document's.
        is_an_id = name in state.collection.items
        return morelli.remove(state.collection, document.path if is_an_id else name)


@router.post("/api/private")
def make_private(
    state: State,
    columns: Annotated[list[str], Body(default_factory=list, examples=[["example price"]])],
    documents: Annotated[list[str], Body(default_factory=list, examples=[[]])],
) -> dict[str, Any]:
    """Keep stored columns and documents from every model, search and page.

    The reply is an `AddReport`, whose `forgotten` counts the answers and runs that are withheld.
    """
    collection = state.collection
    with state.uploads.changing():
        paths = [_document(collection, name).path for name in documents]
        if not (columns or paths):
            raise InputError("Choose a column or a document.")
        report = morelli.add(collection.path, private=[*columns, *paths], embed=False)
    return shown_report(report, collection).to_dict()


@router.post("/api/public")
def make_public(
    state: State, columns: Annotated[list[str], Body(embed=True, examples=[["example price"]])]
) -> dict[str, Any]:
    """Let models, searches and pages have private columns again. The reply is an `AddReport`."""
    with state.uploads.changing():
        if not columns:
            raise InputError("Choose a column.")
        report = morelli.add(state.collection.path, public=columns, embed=False)
    return shown_report(report, state.collection).to_dict()


@router.get("/files")
def files_page(request: Request, state: State) -> Response:
    collection = state.collection
    additions = {"undo": collection.history.latest(), "redo": collection.history.latest_undone()}
    turns = {
        step: replace(addition, sources=_names(addition.sources, collection))
        for step, addition in additions.items()
        if addition
    }
    return page(
        request,
        "files.html",
        fresh=True,
        files=files(state),
        turns=turns,
        columns=_columns(collection),
        unfinished=state.uploads.unfinished(),
    )


@router.get("/undo")
@router.get("/redo")
def turning_page(request: Request, state: State, addition: int) -> Response:
    is_undo = request.url.path.endswith("/undo")
    report = _turned(state, addition, is_undo=is_undo, dry_run=True)
    return page(request, "undo.html", fresh=True, report=report, is_undo=is_undo)


@router.get("/public")
def publishing_page(request: Request, state: State, column: str) -> Response:
    """It names every column that goes with this one, such as those nested in it."""
    changes = morelli.add(state.collection.path, public=[column], dry_run=True).changes
    opened = sorted({name for change in changes for name in change.values})
    return page(request, "public.html", column=column, opened=opened, items=len(changes))


@router.get("/remove")
def removal_page(request: Request, state: State, item: str = "", document: str = "") -> Response:
    collection = state.collection
    withdrawn = Withdrawn(items={item}) if item else Withdrawn(documents={document})
    kinds = collection.answers.kinds(collection.answers.drawing_on(withdrawn))
    lost = [counted(kind, number) for kind, number in kinds.items()]
    if item:
        return page(request, "remove.html", item=collection.items[item], lost=lost)
    return page(request, "remove.html", document=_document(collection, document), lost=lost)


def _turned(state: AppState, number: int | None, *, is_undo: bool, dry_run: bool) -> UndoReport:
    collection, history = state.collection, state.collection.history
    with state.uploads.changing():
        if number is not None:
            named = history.get(number)
            is_next = named == (history.latest() if is_undo else history.latest_undone())
            if not (named and (is_next or named.is_undone == is_undo)):
                raise HTTPException(409, "That addition is no longer next in turn. See Files.")
        turn = morelli.undo if is_undo else morelli.redo
        report = turn(collection, addition=number, dry_run=dry_run)
        turned = None if dry_run else history.get(report.addition)
        for upload in (upload for upload in state.uploads.all() if upload.made(turned)):
            upload.undone = is_undo
    sources, changes = _names(report.sources, collection), shown_changes(report.changes, collection)
    return replace(report, sources=sources, changes=changes)


def _columns(collection: Collection) -> dict[str, bool]:
    """Those of every table but its ids and pictures, with whether each is private."""
    reading = Reading().within(collection)
    columns = {
        name: reading.is_private(name)
        for layout in reading.layouts
        for name in layout.header
        if name not in (layout.columns.get("id"), layout.columns.get("image"))
    }
    gone = (name for name in reading.private if not any(is_private(c, (name,)) for c in columns))
    return columns | dict.fromkeys(gone, True)


def _document(collection: Collection, name: str) -> Document:
    document = collection.documents.get(name)
    if document is None:
        raise HTTPException(404, f"There is no document {name!r}.")
    return document


def _names(sources: list[str], collection: Collection) -> list[str]:
    uploads = collection.path.resolve() / "uploads"
    names = [path.name for path in map(Path, sources) if path.parent != uploads]
    return names if names or not sources else ["Uploaded files"]
