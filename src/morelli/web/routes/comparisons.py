"""Works side by side."""

from dataclasses import replace
from typing import Annotated, Any

from fastapi import APIRouter, Query, Request, Response
from pydantic import Field

import morelli
from morelli.collection import Collection, Item
from morelli.comparisons.comparison import WorkComparison
from morelli.comparisons.method import MOST_WORKS
from morelli.errors import InputError
from morelli.estimator.look_alikes import look_alikes
from morelli.limits import QUESTION_LENGTH
from morelli.web.bodies import RequestBody, examples
from morelli.web.jobs import Job
from morelli.web.paths import each_without_paths
from morelli.web.rendering import download, page
from morelli.web.routes.activities import Activity, about, as_activity
from morelli.web.state import State

router = APIRouter()
OFFERED = 18  # works to choose from


class ComparisonBody(RequestBody):
    """Works to compare."""

    model_config = examples({"items": ["example-1", "example-2"], "question": "Which is older?"})

    items: list[str] = Field(min_length=2, max_length=MOST_WORKS, description="Their ids.")
    question: str = Field(default="", description="Empty for what they share and how they differ.")


@router.post("/api/comparisons", status_code=202)
def start_comparison(state: State, body: ComparisonBody) -> Activity:
    """Start a comparison, to follow or cancel at `/api/activities/{key}`.

    The `result` has the statements under `records`, `descriptions`, `pictures`, `answers` and
    `prose`, and the `evidence` that they cite. Gives 400 for an unknown or repeated item.
    """
    question = " ".join(body.question.split())
    QUESTION_LENGTH.check(len(question), "The question")
    if len(set(body.items)) < len(body.items):
        raise InputError("A work is given twice. Compare different works.")

    def work(job: Job) -> dict[str, Any]:
        collection = state.collection
        made = morelli.compare(collection, body.items, question or None, model=state.model())
        made = job.product = replace(made, notes=each_without_paths(made.notes, collection))
        return made.to_dict()

    request = {"items": body.items, "question": question}
    return as_activity(state.jobs.start(Job("comparison", request, body.items), work))


@router.get("/api/activities/{key}/comparison.md", response_class=Response)
def comparison_file(state: State, key: str) -> Response:
    """A finished comparison with its sources, as Markdown. Gives 404 until it is done."""
    made = state.jobs[key].product
    if not isinstance(made, WorkComparison):
        raise InputError("This is not a finished comparison.")
    return download(made.markdown(), "comparison.md", "text/markdown")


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
    is_choosing = len(works) < 2 or (q is not None and len(works) < MOST_WORKS)
    return page(
        request,
        "compare.html",
        fresh=True,
        works=works,
        has_room=len(works) < MOST_WORKS,
        offered=_offered(state.collection, ids, q or "") if is_choosing else None,
        comparing=next((a for a in own[:1] if a.status != "done"), None),
        comparisons=[(a.id, a.product) for a in own if a.status == "done"],
    )


def _offered(collection: Collection, chosen: list[str], words: str) -> list[Item]:
    if words.strip():
        hits = morelli.search(collection, words, k=OFFERED + len(chosen))
        ids = dict.fromkeys([words.strip(), *(hit.item for hit in hits if hit.item)])
        found = list(filter(None, map(collection.items.get, ids)))
    else:
        found = [other for other, _ in look_alikes(collection, chosen[0])]
    return [other for other in found if other.id not in chosen][:OFFERED]
