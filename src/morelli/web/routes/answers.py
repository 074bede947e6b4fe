"""Questions about a work, and the answers that are kept with it."""

import json
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict, replace
from typing import Any, Literal

from fastapi import APIRouter, HTTPException, Request, Response
from fastapi.encoders import jsonable_encoder
from fastapi.responses import JSONResponse, StreamingResponse
from pydantic import Field

import morelli
from morelli.answering import Answer, Plan
from morelli.answering.options import choose
from morelli.answering.planning.plan import EVIDENCE_TYPES
from morelli.answering.results import MARKER
from morelli.collection.answers import KeptAnswer
from morelli.errors import InputError
from morelli.images.regions import Region
from morelli.knowledge.graph.neighbourhoods import surroundings
from morelli.limits import QUESTION_LENGTH
from morelli.report import answer_as_html
from morelli.web.bodies import RequestBody, examples
from morelli.web.jobs import Job
from morelli.web.paths import each_without_paths
from morelli.web.rendering import download, page
from morelli.web.routes.activities import Activity, as_activity, listeners
from morelli.web.state import AppState, State

router = APIRouter()
LONGEST_PLAN = 12  # steps


class StepBody(RequestBody):
    """One step of a plan to follow."""

    goal: str = Field(max_length=1000, description="What the step is to find out.")
    evidence: str = Field(description=f"One of {', '.join(EVIDENCE_TYPES)}.")


class QuestionBody(RequestBody):
    """A question about an item."""

    model_config = examples(
        {"item": "example-1", "question": "What is this?", "region": [0.3, 0.7, 0.4, 0.3]},
    )

    item: str = Field(description="The item's id.")
    question: str = Field(default="", description="Empty for an explanation.")
    plan: list[StepBody] | None = Field(
        default=None, max_length=LONGEST_PLAN, description="Steps that take the planner's place."
    )
    mode: str = Field(default="verified", description="A preset of planner, retrieval and writer.")
    region: tuple[float, float, float, float] | None = Field(
        default=None,
        description="X, Y, W and H of the part that is asked about, from the top left: in pixels, "
        "or in fractions if no number is above 1.",
    )
    after: int | None = Field(default=None, description="The kept answer that this follows up.")
    stream: bool = Field(default=False, description="Give a JSON line for each event.")
    wait: bool = Field(default=True, description="False gives an activity at once, with 202.")


@router.post("/api/ask", response_model=None, responses={202: {"model": Activity}})
def ask(state: State, body: QuestionBody) -> dict[str, Any] | Response:
    """Answer, and keep the answer. Events are `plan`, `text`, `step`, `answer`, `error`.

    Without `wait`, follow or cancel it at `/api/activities/{key}`. Its `result` has the `answer`,
    and the `id` under which that is kept. Gives 400 for an unknown item or a faulty plan or region,
    and 503 if the model fails.
    """
    job = _begin(state, body)
    if not body.wait:
        return JSONResponse(jsonable_encoder(as_activity(job)), 202)
    if body.stream:
        lines = (json.dumps(event, default=asdict) + "\n" for event in _events(state, job))
        return StreamingResponse(lines, media_type="application/x-ndjson")
    state.jobs.wait(job)
    if not job.result:
        raise HTTPException(503, job.error)
    return {"id": job.result["id"], **job.result["answer"]}


@router.get("/api/answers/{number}")
def answer(state: State, number: int) -> KeptAnswer:
    """A kept answer. It has a `region` and an `after` if its question had them.

    One that drew on what is now private has `withheld`, and only a notice.
    """
    if not 0 < number < 2**63 or not (kept := state.collection.answers.get(number)):
        raise InputError(f"There is no answer {number}.")
    return kept


def _begin(state: AppState, body: QuestionBody) -> Job:
    """What can be refused is refused at once, and not after a model has loaded."""
    choose(body.mode)
    QUESTION_LENGTH.check(len(body.question), "The question")
    plan = Plan.parse([step.model_dump() for step in body.plan]) if body.plan else None
    after = None if body.after is None else Answer.from_dict(answer(state, body.after).answer)
    if body.region:
        Region.parse(body.region)
    collection, item = state.collection, body.item

    def work(job: Job) -> dict[str, Any]:
        options = {"mode": body.mode, "model": state.model(), **listeners(job)}
        job.report("Planning")
        if body.question.strip():
            options |= {"plan": plan, "region": body.region, "after": after}
            given = morelli.ask(collection, item, body.question, **options)
            setting = body.model_dump(include={"region", "after"}, exclude_none=True)
        else:
            given, setting = morelli.explain(collection, item, **options), {}
        data = replace(given, notes=each_without_paths(given.notes, collection)).to_dict() | setting
        with collection.database.transaction():
            state.jobs.commit(job)
            return {"id": collection.answers.keep(item, data), "answer": data}

    request = body.model_dump(exclude={"stream", "wait"})
    return state.jobs.start(Job("answer", request, [item]), work)


def _events(state: AppState, job: Job) -> Iterator[dict[str, Any]]:
    given, has_ended = 0, False
    while not has_ended:
        has_ended = state.jobs.wait(job, seconds=0.05)
        for name, value in job.events[given:]:
            given += 1
            yield {"event": name, name: list(value) if name == "plan" else value}
    yield (
        {"event": "answer", **job.result} if job.result else {"event": "error", "detail": job.error}
    )


@router.get("/answers/{number:int}")
def answer_page(request: Request, state: State, number: int) -> Response:
    kept = answer(state, number)
    given, item = Answer.from_dict(kept.answer), state.collection.items[kept.item]
    return page(request, "answer.html", kept=kept, answer=given, item=item)


@router.get("/answers/{number:int}/export.{kind}")
def export(state: State, number: int, kind: Literal["md", "html"]) -> Response:
    collection, kept = state.collection, answer(state, number)
    given, setting = Answer.from_dict(kept.answer), _setting(state, kept)
    if kind == "md":
        layout = given.layout()
        text = replace(layout, lead=[*setting, *layout.lead]).markdown()
        return download(text, f"answer-{number}.md", "text/markdown")
    part = None
    if kept.answer.get("region") and collection.items[kept.item].views:
        with suppress(InputError):  # the picture has been replaced by a smaller one
            part = Region.parse(kept.answer["region"]).cut(collection.image(kept.item))
    return download(answer_as_html(given, setting, part), f"answer-{number}.html", "text/html")


def _setting(state: AppState, kept: KeptAnswer) -> list[str]:
    """What its question cannot be understood without: those before it, and each one's region."""
    lines: list[str] = []
    while True:
        if region := kept.answer.get("region"):
            lines.insert(0, f"About the region {Region.parse(region).in_words()}:")
        if not (after := kept.answer.get("after")):
            return lines
        kept = answer(state, after)
        said = MARKER.sub("", kept.answer["answer"])  # its sources have other numbers here
        lines[:0] = [f"Asked earlier: {kept.answer['question']}", f"Answered then: {said}"]


@router.get("/answers/{number:int}/sources/{evidence}")
def source_page(
    request: Request, state: State, number: int, evidence: str, step: int | None = None
) -> Response:
    kept = answer(state, number)
    given = Answer.from_dict(kept.answer)
    piece = next((e for e in given.evidence if e.id == evidence), None)
    if not piece:
        raise InputError(f"Answer {number} has no evidence {evidence}.")
    steps = (one for n, one in enumerate(given.steps) if step in (None, n))
    cited = (c for one in steps for c in one.citations if c.evidence == evidence)
    return page(
        request,
        "source.html",
        piece=piece,
        item=state.collection.items[kept.item],
        region=kept.answer.get("region"),
        passages=surroundings(state.collection, piece.source, piece.text) or [piece],
        quotes=[citation.quote for citation in cited if citation.quote],
    )
