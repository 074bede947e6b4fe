"""Works side by side: the comparisons and tours that the collection keeps."""

from dataclasses import replace
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field, TypeAdapter

import morelli
from morelli.collection import Collection, Item
from morelli.collection.answers import KeptAnswer, KeptKind
from morelli.collection.seen import as_seen, has_changed
from morelli.comparisons.comparison import WorkComparison
from morelli.comparisons.method import MOST_WORKS
from morelli.errors import InputError
from morelli.estimator.look_alikes import look_alikes
from morelli.limits import QUESTION_LENGTH
from morelli.text.sentences import listed
from morelli.tours.itinerary import Tour
from morelli.web.bodies import RequestBody, examples
from morelli.web.jobs import Job
from morelli.web.paths import each_without_paths
from morelli.web.rendering import download, page
from morelli.web.routes.activities import Activity, about, as_activity
from morelli.web.state import AppState, State

router = APIRouter()
OFFERED = 18  # works to choose from
_COMPARISON, _TOUR = TypeAdapter(WorkComparison), TypeAdapter(Tour)


class ComparisonBody(RequestBody):
    """Works to compare."""

    model_config = examples({"items": ["example-1", "example-2"], "question": "Which is older?"})

    items: list[str] = Field(min_length=2, max_length=MOST_WORKS, description="Their ids.")
    question: str = Field(default="", description="Empty for what they share and how they differ.")


@router.post("/api/comparisons", status_code=202)
def start_comparison(state: State, body: ComparisonBody) -> Activity:
    """Start a comparison, to follow or cancel at `/api/activities/{key}`.

    The `result` has the statements under `records`, `descriptions`, `pictures`, `answers` and
    `prose`, the `evidence` that they cite, and the `id` under which it is kept. Gives 400 for an
    unknown or repeated item.
    """
    question = " ".join(body.question.split())
    QUESTION_LENGTH.check(len(question), "The question")
    if len(set(body.items)) < len(body.items):
        raise InputError("A work is given twice. Compare different works.")

    def work(job: Job) -> dict[str, Any]:
        collection = state.collection
        seen = as_seen(collection, body.items)
        made = morelli.compare(collection, body.items, question or None, model=state.model())
        made = job.product = replace(made, notes=each_without_paths(made.notes, collection))
        with collection.database.transaction():
            state.jobs.commit(job)
            data = made.to_dict()
            number = collection.answers.keep(body.items[0], data | seen, "comparison", body.items)
        return {"id": number, **data}

    request = {"items": body.items, "question": question}
    return as_activity(state.jobs.start(Job("comparison", request, body.items), work))


@router.get("/api/activities/{key}/comparison.md", response_class=Response)
def comparison_file(state: State, key: str) -> Response:
    """A finished comparison with its sources, as Markdown. Gives 404 until it is done."""
    made = state.jobs[key].product
    if not isinstance(made, WorkComparison):
        raise InputError("This is not a finished comparison.")
    return download(made.markdown(), "comparison.md", "text/markdown")


@router.get("/comparisons/{number:int}.md")
def kept_comparison_file(state: State, number: int) -> Response:
    made = _COMPARISON.validate_python(_kept(state, number, "comparison").answer)
    return download(made.markdown(), f"comparison-{number}.md", "text/markdown")


@router.get("/tours/{number:int}")
def tour_page(request: Request, state: State, number: int) -> Response:
    kept = _kept(state, number, "tour")
    tour = _TOUR.validate_python(kept.answer)
    works = state.collection.items.in_order([kept.works[stop.work.item] for stop in tour.stops])
    return page(request, "tour.html", layout=tour.layout(), works=works)


@router.get("/compare")
def compare(
    request: Request,
    state: State,
    item: Annotated[list[str], Query(max_length=MOST_WORKS)],
    q: Annotated[str | None, Query(max_length=2000)] = None,
) -> Response:
    """Opening it starts nothing, since a link from anywhere must not spend on a model."""
    ids = list(dict.fromkeys(item))
    works = [state.collection.items[item_id] for item_id in ids]
    known = about(state, ids[0], "comparison")
    own = [a for a in known if list(a.items) == ids and a.status != "cancelled"]
    kept = state.collection.answers.about(ids[0], "comparison")
    is_choosing = len(works) < 2 or (q is not None and len(works) < MOST_WORKS)
    return page(
        request,
        "compare.html",
        fresh=True,
        works=works,
        has_room=len(works) < MOST_WORKS,
        offered=_offered(state.collection, ids, q or "") if is_choosing else None,
        comparing=next((a for a in own[:1] if a.status != "done"), None),
        comparisons=[
            (one, _shown(one), has_changed(state.collection, one))
            for one in kept
            if set(one.works.values()) == set(ids)
        ],
    )


def kept_with(collection: Collection, item_id: str) -> dict[str, str]:
    """The address and title of each comparison and tour that has the item."""
    titles = {}
    for kept in collection.answers.about(item_id, "comparison"):
        others = collection.items.in_order(sorted(set(kept.works.values()) - {item_id}))
        address = "/compare?" + urlencode({"item": [item_id, *(o.id for o in others)]}, doseq=True)
        titles[address] = f"Compared with {listed([other.title or other.id for other in others])}"
    for kept in collection.answers.about(item_id, "tour"):
        if not kept.answer.get("withheld"):
            titles[f"/tours/{kept.id}"] = _TOUR.validate_python(kept.answer).layout().title
    return titles


def _shown(kept: KeptAnswer) -> WorkComparison | None:
    return None if kept.answer.get("withheld") else _COMPARISON.validate_python(kept.answer)


def _kept(state: AppState, number: int, kind: KeptKind) -> KeptAnswer:
    if not 0 < number < 2**63 or not (kept := state.collection.answers.get(number, kind)):
        raise InputError(f"There is no {kind} {number}.")
    if kept.answer.get("withheld"):
        raise InputError(kept.answer["answer"])
    return kept


def _offered(collection: Collection, chosen: list[str], words: str) -> list[Item]:
    if words.strip():
        hits = morelli.search(collection, words, k=OFFERED + len(chosen))
        ids = dict.fromkeys([words.strip(), *(hit.item for hit in hits if hit.item)])
        found = list(filter(None, map(collection.items.get, ids)))
    else:
        found = [other for other, _ in look_alikes(collection, chosen[0])]
    return [other for other in found if other.id not in chosen][:OFFERED]
