"""The routes of adding: files are sent, previewed and added."""

from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Any

from fastapi import APIRouter, Body, File, Form, Query, Request, Response, UploadFile
from fastapi.routing import APIRoute

from morelli.collection.privacy import is_private
from morelli.curation.add.report import AddReport
from morelli.curation.erasure.uploads import TAKEN
from morelli.domains import BUILT_IN
from morelli.errors import InputError
from morelli.images import is_image
from morelli.ingest import Loader, Reading
from morelli.options.sources import FIELDS
from morelli.web.jobs import Job, JobProgress
from morelli.web.originals import earlier_version, original, tables_and_documents
from morelli.web.rendering import page, picture_reply
from morelli.web.state import AppState, State
from morelli.web.uploads.files import OnClash, Receipt, names_in
from morelli.web.uploads.store import Upload, UploadChoices, UploadStatus

TAKEN_OUT = (
    "Files that held something which has since been removed or made private were taken out of "
    "this upload. Send them again if you need them."
)
MOST_FILES = 100_000  # in one request
Files = Annotated[
    list[UploadFile],
    File(description="Images, tables and documents. A name may have folders: `red/1.png`."),
]
SEALED: dict[int | str, dict[str, Any]] = {409: {"description": "It has been added already."}}


class _ManyFiles(APIRoute):
    """FastAPI would read the form itself, and stop at 1,000 files."""

    def get_route_handler(self) -> Callable[[Request], Coroutine[Any, Any, Response]]:
        usual: Callable[[Request], Awaitable[Response]] = super().get_route_handler()

        async def handler(request: Request) -> Response:
            if request.headers.get("content-type", "").startswith("multipart/"):
                await request.form(max_files=MOST_FILES)
            return await usual(request)

        return handler


router = APIRouter(route_class=_ManyFiles)


@dataclass(frozen=True)
class UploadState:
    """An upload. `report` is the preview while it is `ready`, and what happened once `done`."""

    id: int
    status: UploadStatus
    revision: int
    files: int
    choices: UploadChoices
    progress: JobProgress
    report: AddReport | None
    warnings: list[str]
    error: str | None
    addition: int | None  # for `POST /api/undo`, while this is the latest


@router.post("/api/items")
def add(
    state: State,
    files: Files,
    private: Annotated[
        list[str] | None,
        Form(description="A column to keep private.", examples=[["example price"]]),
    ] = None,
) -> dict[str, Any]:
    """Add images, tables and documents in one request, with no preview.

    The reply is an `AddReport`. Send a table together with the pictures that it names.
    """
    return state.uploads.add_at_once(files, UploadChoices(private=private or [])).to_dict()


@router.post("/api/uploads", status_code=201)
def begin_upload(state: State, choices: UploadChoices) -> UploadState:
    """Begin an upload. Then send its files, preview it and add it."""
    return _described(state, state.uploads.begin(choices))


@router.post("/api/uploads/{number}/files", responses=SEALED)
def send_files(
    state: State,
    number: int,
    files: Files,
    on_clash: Annotated[
        OnClash, Query(description="Where the upload has a different file of the name.")
    ] = "leave",
) -> Receipt:
    """Send more files. A request may safely be repeated."""
    return state.uploads.receive(state.uploads[number], files, on_clash)


@router.delete("/api/uploads/{number}/files", responses=SEALED)
def leave_out_file(state: State, number: int, name: str) -> UploadState:
    """Take a file out of an upload."""
    state.uploads.leave_out(state.uploads[number], name)
    return upload(state, number)


@router.put("/api/uploads/{number}/choices", responses=SEALED)
def choose(state: State, number: int, choices: UploadChoices) -> UploadState:
    """Say how the files are to be read, in place of all earlier choices."""
    return _described(state, state.uploads.choose(state.uploads[number], choices))


@router.post("/api/uploads/{number}/preview", status_code=202, responses=SEALED)
def preview(state: State, number: int) -> UploadState:
    """Work out what adding would change. The status becomes `ready`, or `refused`."""
    return _described(state, state.uploads.preview(state.uploads[number]))


@router.post(
    "/api/uploads/{number}/add",
    status_code=202,
    responses={409: {"description": "The files, choices or collection changed after the preview."}},
)
def add_upload(
    state: State,
    number: int,
    revision: Annotated[
        int | None,
        Body(embed=True, description="Of the preview that was seen, if any.", examples=[None]),
    ] = None,
) -> UploadState:
    """Add the files, once however often this is sent. The status becomes `done`, or `failed`."""
    return _described(state, state.uploads.add(state.uploads[number], revision))


@router.get("/api/uploads/{number}")
def upload(state: State, number: int) -> UploadState:
    """An upload's status, progress and report. Ask again while it is `previewing` or `adding`."""
    return _described(state, state.uploads[number])


@router.delete(
    "/api/uploads/{number}",
    status_code=204,
    responses={409: {"description": "It is being added just now."}},
)
def discard(state: State, number: int) -> None:
    """Discard an upload. What has been added stays."""
    state.uploads.discard(state.uploads[number])


@router.get("/add")
def add_page(
    request: Request, state: State, replaces: str | None = None, for_item: str | None = None
) -> Response:
    choices = UploadChoices(replaces=replaces, for_item=for_item)
    return _page(
        request,
        state,
        choices,
        unfinished=[] if replaces or for_item else state.uploads.unfinished(),
    )


@router.get("/add/{number:int}")
def upload_page(request: Request, state: State, number: int) -> Response:
    found = state.uploads[number]
    shown = _described(state, found)
    headers = {name for t in (shown.report.tables if shown.report else ()) for name in t.header}
    reading, ticked = Reading().within(state.collection), tuple(found.choices.private)
    is_open = shown.status == "ready" and not found.choices.replaces
    return _page(
        request,
        state,
        found.choices,
        upload=shown,
        undone=found.undone,
        names=names_in(found.folder),
        fields=FIELDS,
        stored=[] if shown.status == "adding" else tables_and_documents(state.collection),
        always_private=set(filter(reading.is_private, headers)),
        like_private={name for name in headers - set(ticked) if is_private(name, ticked)},
        earlier=found.job and is_open and earlier_version(state.collection, found.job.result),
    )


@router.get("/add/{number:int}/picture")
def uploaded_picture(state: State, number: int, name: str) -> Response:
    """For a preview: a small picture of a file that is not yet in the collection."""
    folder = state.uploads[number].folder
    file = (folder / name).resolve() if name.isprintable() else None
    if not (file and file.is_relative_to(folder) and is_image(file)):
        raise InputError("There is no such picture.")
    with Loader(Reading().within(state.collection)) as loader:
        _, copy = loader.view("image", file, None)
    assert copy
    return picture_reply(copy, state.collection, size="small", caching="no-store")


def _page(request: Request, state: AppState, choices: UploadChoices, **values: Any) -> Response:
    collection, replaced, item_id = state.collection, None, choices.for_item
    shown = values.get("upload")
    if choices.replaces and not (shown and shown.status in ("adding", "done", "failed")):
        with suppress(InputError):  # the preview says that it is gone
            replaced, _, item_id = original(collection, choices.replaces)
    domain = collection.setting("domain")
    is_empty = state.uploads.is_field_open()
    return page(
        request,
        "add.html",
        fresh=True,
        choices=choices,
        replaced=replaced,
        receiver=collection.items.get(item_id) if item_id else None,
        own_domain=collection.domain.name,
        is_empty=is_empty,
        asks_domain=is_empty and domain in (None, *BUILT_IN),
        domain=choices.domain or domain,
        **values,
    )


def _described(state: AppState, upload: Upload) -> UploadState:
    status, job = upload.status, upload.job or Job("preview", {})
    report, error, warnings = job.result, job.error, [] if job.is_live else job.warnings
    if not (job.is_live or state.uploads.is_current(upload)):  # then it may quote a private cell
        counts = report and AddReport(report.added, report.updated, report.unchanged)
        report, warnings = counts if status == "done" else None, []
        error = "Adding did not finish." if status == "failed" else None
        status = status if upload.is_sealed else "open"
    if not upload.is_sealed or status == "failed":
        warnings = [*warnings, TAKEN_OUT] if (upload.folder / TAKEN).exists() else warnings
    latest = state.collection.history.latest()
    return UploadState(
        upload.id,
        status=status,
        revision=upload.revision,
        files=upload.files or len(names_in(upload.folder)),
        choices=upload.choices,
        progress=job.progress,
        report=report and replace(report, ids=[]),
        warnings=warnings,
        error=error,
        addition=latest.id if latest and upload.made(latest) else None,
    )
