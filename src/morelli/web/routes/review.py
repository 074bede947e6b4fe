"""Review: its page, and the JSON routes of class labels."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, HTTPException, Request, Response
from pydantic import Field

from morelli.curation.corrections import class_for, rename_class
from morelli.estimator.review import Doubt
from morelli.web.bodies import RequestBody, examples
from morelli.web.rendering import page
from morelli.web.routes.items import public_item
from morelli.web.runs.results import ResultRow
from morelli.web.state import State

router = APIRouter()
RECENT = 12  # labelled items, shown for a second look


@dataclass(frozen=True)
class LabelStanding:
    """An item's class label, and beside it what a model has said."""

    item: str
    label: str | None
    by_person: Annotated[bool, Field(description="If so, it can be undone.")]
    prediction: Annotated[ResultRow | None, Field(description="By the latest run of classify.")]


class LabelBody(RequestBody):
    """A person's label for an item."""

    model_config = examples({"item": "example-1", "label": "example sea", "seen": None})

    item: str = Field(description="The item's id.")
    label: str | None = Field(max_length=200, description="Null undoes the latest.")
    seen: str | None = Field(
        default=None,
        description="The label that you saw it have, or null for none. If it has another by now, "
        "nothing is changed. Leave this out to overwrite any.",
    )


class RenameBody(RequestBody):
    """Another name for a class."""

    model_config = examples({"old": "example land", "new": "example landscape"})

    old: str
    new: str = Field(max_length=200)
    merge: bool = Field(default=False, description="If `new` is a class already, make them one.")


@router.get("/classes")
def classes_page(request: Request, state: State) -> Response:
    return page(request, "classes.html", classes=state.collection.items.classes())


@router.get("/api/classes")
def classes(state: State, label: str | None = None) -> dict[str, Any]:
    """The `classes`, each with its number of items. `meant` is how a `label` would be spelt."""
    counts = dict.fromkeys(state.reviewing.keys(), 0) | state.collection.items.classes()
    return {"classes": counts, "meant": label and class_for(state.collection, label)}


@router.post("/api/classes/rename", responses={409: {"description": "It would merge two."}})
def rename(state: State, body: RenameBody) -> dict[str, Any]:
    """Rename a class, or merge it into another, which cannot be undone. Gives the `classes`."""
    collection = state.collection
    with collection.database.transaction():
        before = collection.items.classes()
        count = rename_class(collection, body.old, body.new)
        after = collection.items.classes()
        if len(after) < len(before) and not body.merge:
            target = next(name for name in after if after[name] > before[name])
            merging = f"“{body.old}” ({count:,} labelled) would be merged into “{target}”"
            raise HTTPException(409, f"{merging}. That cannot be undone.")
    return classes(state)


@router.get("/review")
def review_page(request: Request, state: State) -> Response:
    items, corrections = state.collection.items, state.collection.corrections
    doubts = state.reviewing.doubts()
    rows = [(d, items[d.id], list(filter(None, map(items.get, d.examples)))) for d in doubts]
    return page(
        request,
        "review.html",
        # A fit takes a while, in which another tab may have labelled one.
        rows=[row for row in rows if row[0].label == row[1].label],
        keys=state.reviewing.keys(),
        verdict=state.reviewing.verdict,
        can_suggest=state.reviewing.can_suggest(),
        done=len(corrections.item_ids()),
        recent=list(filter(None, map(items.get, corrections.recent(RECENT)))),
    )


@router.get("/api/review")
def review(state: State) -> list[Doubt]:
    """Likely label mistakes, then the images that are most worth labelling.

    `suggested` is empty until two classes have two labels each.
    """
    return state.reviewing.doubts()


@router.get("/api/review/keys")
def class_keys(state: State) -> dict[str, int]:
    """The number that chooses each class in Review, such as `{"FR-I": 1, "FR-II": 2}`."""
    return state.reviewing.keys()


@router.get("/api/review/items/{item_id:path}", responses={404: {"description": "No such item."}})
def label_standing(state: State, item_id: str) -> LabelStanding:
    """An item's class label, whether a person gave it, and the latest prediction by a model."""
    item = state.collection.items[item_id]
    by_person = state.collection.corrections.latest(item.id) is not None
    return LabelStanding(item.id, item.label, by_person, state.results.of_item(item))


@router.post(
    "/api/labels",
    responses={
        400: {"description": "No such item, an empty label, or nothing to undo."},
        409: {"description": "The item's label is no longer the one in `seen`."},
    },
)
def label(state: State, body: LabelBody) -> dict[str, Any]:
    """Store a person's class label, or undo it.

    It gives the item as it now is, with the classes' `keys`, and `can_suggest`: whether there are
    labels enough for Review to suggest others.
    """
    checks = "seen" in body.model_fields_set
    item = state.reviewing.label(body.item, body.label, seen=body.seen, checks=checks)
    classes = {"keys": state.reviewing.keys(), "can_suggest": state.reviewing.can_suggest()}
    return public_item(state, item) | classes
