"""The labels that a run of classify gave: listed, pictured and downloaded."""

import math
from bisect import bisect_left, bisect_right
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Depends, Query, Request, Response
from fastapi.responses import FileResponse
from pydantic import Field

from morelli.errors import InputError
from morelli.web.bodies import RequestBody, examples
from morelli.web.rendering import download, page, picture_reply
from morelli.web.routes.items import Count, Start
from morelli.web.runs.results import CatalogueFormat, ResultFilter, ResultPage, ResultRow
from morelli.web.runs.work import FAULTS
from morelli.web.state import State

router = APIRouter()
PAGE = 60
WantedResults = Annotated[ResultFilter, Depends()]
NO_RESULTS: dict[int | str, dict[str, Any]] = {
    404: {"description": "There is no such run, or it has given no labels."}
}


class CorrectionBody(RequestBody):
    """A person's class for a source that was sent with a run."""

    model_config = examples({"rank": 0, "label": "example sea"})

    rank: int = Field(description="As the run's results give it.")
    label: str | None = Field(max_length=200, description="Null takes it back.")


@router.post("/api/runs/{number}/labels")
def correct(state: State, number: int, body: CorrectionBody) -> ResultRow:
    """Correct a class in a run on files, for its catalogue. An item's goes to `/api/labels`."""
    return state.results.correct(number, body.rank, body.label)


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
    """Download the finished catalogue, with your own columns. Filters are as for the results.

    `label` is the final class, `labelled_by` says whether a person, a table or the model gave it,
    and `predicted` is the model's. After a run on the collection, every item has a row.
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
        faults=FAULTS,
        wanted=wanted,
        filters=filters,
        address=lambda **changes: f"/runs/{number}?{urlencode(filters | changes)}",
        at=at,
        pages=math.ceil(found.total / PAGE),
    )


@router.get("/runs/{number:int}/images/{rank:int}")
def reasons_page(
    request: Request, state: State, number: int, rank: int, wanted: WantedResults
) -> Response:
    row, ranks = state.results.row(number, rank), state.results.ranks(number, wanted)
    return page(
        request,
        "run_reasons.html",
        run=state.runs[number],
        row=row,
        faults=FAULTS,
        filters=wanted.model_dump(exclude_defaults=True),
        # Once it is corrected, it may itself no longer pass the filter.
        earlier=ranks[: bisect_left(ranks, rank)],
        later=ranks[bisect_right(ranks, rank) :],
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
