"""The labels that a run of classify gave: listed, pictured and downloaded."""

import math
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import FileResponse

from morelli.errors import InputError
from morelli.web.rendering import download, page, picture_reply
from morelli.web.routes.items import Count, Start
from morelli.web.runs.results import CatalogueFormat, ResultFilter, ResultPage
from morelli.web.state import State

router = APIRouter()
PAGE = 60
WantedResults = Annotated[ResultFilter, Depends()]
NO_RESULTS: dict[int | str, dict[str, Any]] = {
    404: {"description": "There is no such run, or it has given no labels."}
}


@router.get("/api/runs/{number}/results", responses=NO_RESULTS)
def results(
    state: State, number: int, wanted: WantedResults, start: Start = 0, size: Count = 60
) -> ResultPage:
    """The labels that a run of classify gave, doubtful ones first, with the reasons.

    `label` keeps one class, `show` one kind of result, and `q` the ids that hold it.
    """
    return state.results.page(number, wanted, start, size)


@router.get("/api/runs/{number}/catalogue", responses=NO_RESULTS, response_class=Response)
def catalogue(
    state: State,
    number: int,
    wanted: WantedResults,
    suffix: Annotated[CatalogueFormat, Query(alias="format")] = "csv",
    galaxies: Annotated[bool, Query(description="One row for each galaxy.")] = False,
) -> Response:
    """Download a run's labels beside the table's own columns. Filters are as for its results.

    If the run has gaps, the file's name holds `.partial`.
    """
    data = state.results.catalogue(number, wanted, suffix, galaxies=galaxies)
    stem = f"run-{number}" if wanted == ResultFilter() else f"run-{number}-filtered"
    name = state.runs[number].file_name(f"{stem}.galaxies" if galaxies else stem, suffix)
    return download(data, name, "application/octet-stream")


@router.get("/runs/{number:int}")
def results_page(
    request: Request,
    state: State,
    number: int,
    wanted: WantedResults,
    at: Annotated[int, Query(alias="page", ge=1, le=10**9)] = 1,
) -> Response:
    found = state.results.page(number, wanted, (at - 1) * PAGE, PAGE)
    filters = wanted.model_dump(exclude_defaults=True)
    return page(
        request,
        "run_results.html",
        run=state.runs[number],
        found=found,
        rows=[(row, state.results.judged_item(row)) for row in found.rows],
        wanted=wanted,
        filters=filters,
        address=lambda **changes: f"/runs/{number}?{urlencode(filters | changes)}",
        at=at,
        pages=math.ceil(found.total / PAGE),
    )


@router.get("/runs/{number:int}/images/{rank:int}")
def reasons_page(request: Request, state: State, number: int, rank: int) -> Response:
    row = state.results.row(number, rank)
    return page(
        request,
        "run_reasons.html",
        run=state.runs[number],
        row=row,
        item=state.results.judged_item(row),
        examples=list(filter(None, map(state.collection.items.get, row.prediction.examples))),
        has_figure=state.results.figure(row) is not None,
    )


@router.get("/runs/{number:int}/images/{rank:int}/picture")
def picture(state: State, number: int, rank: int) -> Response:
    copy = state.results.picture(state.results.row(number, rank))
    return picture_reply(copy, state.collection, size="small", caching="private, max-age=600")


@router.get("/runs/{number:int}/images/{rank:int}/figure")
def figure(state: State, number: int, rank: int) -> Response:
    file = state.results.figure(state.results.row(number, rank))
    if not file:
        raise InputError("Only the most doubtful images have a figure.")
    return FileResponse(file)
