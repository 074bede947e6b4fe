"""The routes of questions about the whole collection."""

import json
import math
from dataclasses import dataclass, replace
from functools import partial
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

import morelli
from morelli.answering.querying import CollectionAnswer, CollectionQuery
from morelli.collection.query import COMPARING, RESULTS, TESTS
from morelli.collection.query.filters import read_filters
from morelli.collection.query.offers import offered_fields
from morelli.collection.query.resolution import Resolution
from morelli.collection.query.table import QueryTable
from morelli.errors import InputError, UsageError
from morelli.limits import QUESTION_LENGTH
from morelli.questions import read_question
from morelli.web.bodies import RequestBody, examples
from morelli.web.jobs import Job, JobProgress, JobStatus
from morelli.web.paths import each_without_paths, without_paths
from morelli.web.rendering import page
from morelli.web.routes.search import PAGE
from morelli.web.state import AppState, State

router = APIRouter()


class InquiryBody(RequestBody):
    """A question about the whole collection, or a query to run in its place."""

    model_config = examples({"question": "How many works are by Jan Steen?"})

    question: str = ""
    query: CollectionQuery | None = Field(default=None, description="Such as an answer's, edited.")
    where: list[str] = Field(default=[], description="Filters that narrow it, as for the items.")


@dataclass(frozen=True)
class InquiryState:
    """Once `done`, the `answer` has `answer`, `query`, `items`, `number`, `groups`, `left_out`."""

    id: str
    status: JobStatus
    progress: JobProgress
    answer: dict[str, Any] | None
    error: str | None


@router.post("/api/inquiries", status_code=202)
def inquire(state: State, body: InquiryBody) -> InquiryState:
    """Ask about the whole collection: to count, list, sort or group, or what pictures show.

    The same question gives the same inquiry, until the collection changes.
    """
    if body.query is None and not body.question.strip():
        raise InputError("The question is empty.")
    QUESTION_LENGTH.check(len(body.question), "The question")
    table = QueryTable.of(state.collection)
    # These refuse a wrong name or date at once.
    Resolution(table).query(body.query or CollectionQuery())
    Resolution(table).conditions(read_filters(table, body.where))
    new = Job("inquiry", _request(body.question, body.query, body.where), queue="queries")
    job = _known(state, new.request) or state.jobs.start(new, partial(_answer, state, body))
    return _described(job)


@router.get("/api/inquiries/{key}")
def inquiry(state: State, key: str) -> InquiryState:
    """An inquiry's progress and answer. Ask again while it is `waiting` or `running`."""
    job = state.jobs[key]
    if job.kind != "inquiry" or (job.result and not state.jobs.is_current(job)):
        raise InputError("That answer is out of date. Ask again.")
    return _described(job)


@router.delete("/api/inquiries/{key}")
def stop_inquiry(state: State, key: str) -> InquiryState:
    """Stop an inquiry. The pictures that were looked at need not be looked at again."""
    state.jobs.cancel(state.jobs[inquiry(state, key).id])
    return inquiry(state, key)


@router.get("/ask")
def inquiry_page(
    request: Request,
    state: State,
    *,
    q: Annotated[str, Query(max_length=2000)] = "",
    query: str = "",
    where: Annotated[list[str] | None, Query()] = None,
    number: Annotated[int, Query(alias="page", ge=1, le=10**9)] = 1,
) -> Response:
    """Its script asks, since a link from another site must not set a model to work."""
    try:
        given = CollectionQuery.parse(json.loads(query)) if query else None
    except (ValueError, RecursionError) as error:
        raise UsageError("The query in this address is damaged. Ask again.") from error
    table, asked = QueryTable.of(state.collection), _request(q, given, where or [])
    found = _known(state, asked)
    answer = found.result if found else None
    near = [out.near for out in answer.left_out if out.near] if answer else []
    ids = answer.items if answer else ()
    return page(
        request,
        "inquiry.html",
        asked=asked,
        filters=dict(zip(asked["where"], read_filters(table, where), strict=True)),
        inquiry=found,
        answer=answer,
        edited=(answer and answer.query) or given or CollectionQuery(),
        items=state.collection.items.in_order(ids[(number - 1) * PAGE : number * PAGE]),
        loosened=near and answer and answer.query and answer.query.loosened(near).to_dict(),
        tests=TESTS,
        comparing=COMPARING,
        number=number,
        pages=math.ceil(len(ids) / PAGE),
        fields=offered_fields(table),
        results=RESULTS,
    )


def _request(question: str, query: CollectionQuery | None, where: list[str]) -> dict[str, Any]:
    return {"question": question.strip(), "query": query and query.to_dict(), "where": where}


def _known(state: AppState, request: dict[str, Any]) -> Job | None:
    """So a page that is reloaded finds its question answered, or under way."""
    sound = (job for job in state.jobs.current("inquiry") if job.is_live or job.result)
    return next((job for job in sound if job.request == request), None)


def _answer(state: AppState, body: InquiryBody, job: Job) -> CollectionAnswer:
    collection, model = state.collection, None
    if _needs_model(state, body.question, body.query):
        state.jobs.take_turn(job, "model")
        model = state.model()
    state.jobs.pin(job)
    answer = morelli.ask_collection(
        collection,
        body.question or None,
        query=body.query,
        where=body.where,
        model=model,
        on_text=lambda _: job.report("Reading"),
    )
    text = without_paths(answer.answer, collection) if answer.abstained else answer.answer
    return replace(answer, answer=text, notes=each_without_paths(answer.notes, collection))


def _needs_model(state: AppState, question: str, query: CollectionQuery | None) -> bool:
    """A count should not wait for a small VLM to load, which would have no part in it."""
    if query is None:
        if state.may_be_strong:
            return True
        reading = read_question(state.collection, question)
        if reading.query is None or reading.doubts:
            return False
        query = reading.query
    return query.looks_at_pictures


def _described(job: Job) -> InquiryState:
    status = job.status  # first, since the answer is set before it
    return InquiryState(
        job.id, status, job.progress, job.result and job.result.to_dict(), job.error
    )
