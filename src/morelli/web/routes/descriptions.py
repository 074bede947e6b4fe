"""The page of all texts: their counts, drafting those that are missing, and their spreadsheet."""

from pathlib import Path, PureWindowsPath
from shutil import copyfileobj
from tempfile import TemporaryDirectory
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Form, Query, Request, Response, UploadFile
from pydantic import Field

import morelli
from morelli.collection import Collection
from morelli.collection.texts import TextFilter
from morelli.errors import InputError
from morelli.ingest import Skipped
from morelli.knowledge.search import Sifting, find_records
from morelli.web.bodies import RequestBody, examples
from morelli.web.jobs import Job
from morelli.web.paths import without_paths
from morelli.web.rendering import download, page
from morelli.web.routes.activities import Activity, as_activity
from morelli.web.routes.texts import AuthorName
from morelli.web.state import AppState, State

router = APIRouter()
SHEET_TYPES = {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "csv": "text/csv",
}


class DescriptionBody(RequestBody):
    """The works to describe. With none of these, all."""

    model_config = examples({"items": ["example-1"]})

    items: list[str] = Field(default=[], max_length=500, description="Their ids.")
    q: str = Field(default="", max_length=2000, description="Words that their records have.")
    where: list[str] = Field(default=[], description="Filters, as at `/api/items`.")


@router.post("/api/descriptions", status_code=202)
def start_describing(state: State, body: DescriptionBody) -> Activity:
    """Start to draft the missing alt texts and long descriptions, to follow at `/api/activities`.

    Each is stored as it comes, so one that was cancelled goes on when it is asked for again. The
    `result` has the number `drafted`, and why any were `skipped`. Gives 400 for an unknown item, or
    while others are being described without `items`.
    """
    collection, request = state.collection, body.model_dump()
    chosen, latest = _chosen(collection, body), _latest(state)
    # Each would hold one of the few turns at the model for hours.
    if not body.items and latest and latest.is_live and latest.request != request:
        raise InputError("Other works are being described. Wait for that, or cancel it.")

    def work(job: Job) -> dict[str, Any]:
        drafted, skipped = 0, []
        for result in morelli.describe(collection, chosen, model=state.model()):
            job.go_on()
            if not state.jobs.is_current(job):  # no page can follow or cancel it any more
                break
            if isinstance(result, Skipped):
                reason = without_paths(result.reason, collection)
                skipped.append({"source": result.source, "reason": reason})
            else:
                drafted += len(result.texts)
        return {"drafted": drafted, "skipped": skipped}

    return as_activity(state.jobs.start(Job("description", request, body.items), work))


@router.get("/api/texts.{kind}", response_class=Response)
def texts_sheet(state: State, kind: Literal["xlsx", "csv"]) -> Response:
    """All texts with their status and author, as a spreadsheet that the Texts page takes back."""
    with TemporaryDirectory() as folder:
        morelli.export_texts(state.collection, file := Path(folder, f"texts.{kind}"))
        return download(file.read_bytes(), file.name, SHEET_TYPES[kind])


@router.get("/texts")
def texts_page(
    request: Request,
    state: State,
    q: Annotated[str, Query(max_length=2000)] = "",
    where: Annotated[list[str] | None, Query()] = None,
) -> Response:
    return _page(request, state, DescriptionBody(q=q, where=where or []))


@router.post("/texts")
def take_sheet_back(
    request: Request, state: State, sheet: UploadFile, author: Annotated[AuthorName, Form()]
) -> Response:
    name = PureWindowsPath(sheet.filename or "texts.csv")
    with TemporaryDirectory() as folder:
        file = Path(folder, "sheet" + (name.suffix if name.suffix in (".xlsx", ".tsv") else ".csv"))
        with file.open("wb") as written:
            copyfileobj(sheet.file, written)
        try:
            told = {"report": morelli.import_texts(state.collection, file, by=author)}
        except InputError as error:
            said = without_paths(str(error), state.collection).replace(file.name, name.name)
            return _page(request, state, DescriptionBody(), status=400, trouble=said)
    return _page(request, state, DescriptionBody(), **told)


def _page(request: Request, state: AppState, asked: DescriptionBody, **told: Any) -> Response:
    collection, latest = state.collection, _latest(state)
    chosen = _chosen(collection, asked)
    described = {name: one for name, one in collection.domain.styles.items() if one.is_only_seen}
    due = {picture for style in described for picture in collection.texts.due(style)}
    among = set(chosen or ())
    return page(
        request,
        "texts.html",
        fresh=True,
        styles=described | collection.domain.styles,
        described=described,
        counts=collection.texts.counts(),
        waiting=collection.texts.count(TextFilter(only="waiting")),
        asked=asked,
        chosen=chosen,
        due=sum(chosen is None or item_id in among for item_id, _ in due),
        describing=latest if latest and latest.status != "cancelled" else None,
        **told,
    )


def _chosen(collection: Collection, body: DescriptionBody) -> list[str] | None:
    """As the collection's page finds them, without those that have no picture."""
    if not (body.q.strip() or body.where):
        return body.items or None
    sifting = Sifting(collection, [*body.where, "picture!="], None)
    hits = find_records(collection, body.q.strip(), sifting, start=0, k=None)
    found = [hit.item for hit in hits if hit.exact and hit.item]
    return [item_id for item_id in found if not body.items or item_id in body.items]


def _latest(state: AppState) -> Job | None:
    return next((job for job in state.jobs.current("description") if not job.items), None)
