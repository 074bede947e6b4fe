"""The items: listed, counted, and each with its page."""

from dataclasses import asdict
from itertools import islice
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query, Request, Response

from morelli.answering import Answer
from morelli.collection import Info, Item
from morelli.collection.query import Condition
from morelli.collection.query.offers import offered_values
from morelli.collection.query.table import QueryTable
from morelli.curation.merge import givers_of
from morelli.errors import InputError, UsageError
from morelli.estimator.look_alikes import PictureSpace, look_alikes
from morelli.knowledge.graph.mentions import work_key
from morelli.knowledge.records import readable
from morelli.knowledge.search import Sifting, find_records
from morelli.web.originals import file_key
from morelli.web.rendering import page, picture_address, picture_reply
from morelli.web.routes.activities import about
from morelli.web.routes.answers import LONGEST_PLAN
from morelli.web.routes.comparisons import kept_with
from morelli.web.state import AppState, State

router = APIRouter()
OFFERED = 2000  # names of documents to choose from. Any other can be typed
Count = Annotated[int, Query(ge=1, le=500, description="How many to give.")]
Start = Annotated[int, Query(ge=0, le=10**12, description="How many to pass over.")]
Filters = Annotated[
    list[str] | None,
    Query(description="Such as `maker=Monet|Manet` or `date=1880..1889`. It repeats; all hold."),
]
Sorting = Annotated[str | None, Query(description="A field or column. `-date` is the reverse.")]


@router.get("/api/collection")
def collection(state: State) -> Info:
    """Count what the collection holds."""
    return state.collection.info()


@router.get("/api/items")
def items(
    state: State,
    request: Request,
    where: Filters = None,
    sort: Sorting = None,
    imaged: bool | None = None,
    start: Start = 0,
    size: Count = 60,
) -> dict[str, Any]:
    """List the items that pass the filters, by id.

    The reply has the `total`, and `items` with `id`, `title`, `label`, `description`, `metadata`,
    `fields` and `views`. A view's `address` gives its picture. `left_out` counts the items that
    nearly pass, by reason, and `notes` says where a value is no item's.
    """
    # To pass over one of these would give every item, as if it had matched.
    for name in request.query_params.keys() & {"label", "field", "value"}:
        raise UsageError(f"There is no filter `{name}`. Write where=label=A or where=COLUMN=VALUE.")
    pictured = [] if imaged is None else [Condition("picture", "known", negated=not imaged)]
    sifting = Sifting(state.collection, [*(where or ()), *pictured], sort)
    hits = find_records(state.collection, "", sifting, start=start, k=size)
    found = state.collection.items.in_order([hit.item for hit in hits if hit.item])
    return {
        "total": hits.total,
        "items": [public_item(state, item) for item in found],
        "left_out": {out.reason: len(out.items) for out in hits.left_out},
        "notes": hits.notes,
    }


@router.get("/api/values")
def values(
    state: State, field: str, q: Annotated[str, Query(max_length=200)] = "", size: Count = 200
) -> dict[str, int]:
    """The commonest values of a field or a public column that hold `q`, with their counts."""
    return offered_values(QueryTable.of(state.collection), field, q, size)


@router.get("/api/items/{item_id:path}")
def item(state: State, item_id: str) -> dict[str, Any]:
    """An item's record, the ids of similar items and the numbers of its kept answers."""
    record = public_item(state, state.collection.items[item_id])
    similar = [other.id for other, _ in look_alikes(state.collection, item_id)]
    return record | {
        "similar": similar,
        "answers": [k.id for k in state.collection.answers.about(item_id)],
    }


@router.get("/items/{item_id:path}")
def item_page(request: Request, state: State, item_id: str, view: str | None = None) -> Response:
    collection = state.collection
    found = collection.items[item_id]
    # Before the answers and tags are read, so that what ends in between is not missed.
    answering = about(state, item_id, "answer")
    tagging = about(state, item_id, "tags")
    describing = about(state, item_id, "description")
    return page(
        request,
        "item.html",
        fresh=True,
        item=found,
        view=next((v for v in found.views if view in (None, v.name)), None),
        record=readable(found),
        givers=givers_of(collection, found),
        tables=collection.tables.of_item(item_id),
        has_classes=bool(collection.domain.classes or collection.items.classes()),
        confirmed=item_id in collection.corrections.item_ids(),
        answers=[
            (kept, Answer.from_dict(kept.answer)) for kept in collection.answers.about(item_id)
        ],
        answering=next((a for a in answering[:1] if a.status not in ("done", "cancelled")), None),
        tagging=next((a for a in tagging[:1] if a.status not in ("done", "cancelled")), None),
        describing=next((a for a in describing[:1] if a.status not in ("done", "cancelled")), None),
        item_texts=collection.texts.among([item_id]),
        styles=collection.domain.styles,
        kept=kept_with(collection, item_id),
        tags=collection.tags.of(item_id),
        links=collection.links.of_item(item_id),
        other_names=collection.links.names_of(item_id),
        unlinked=collection.links.unlinked_from(item_id),
        documents=[document.source for document in islice(collection.documents, OFFERED)],
        longest_plan=LONGEST_PLAN,
        linked=collection.passages.of_item(item_id) and work_key(item_id),
    )


@router.get("/similar/{item_id:path}")
def similar_page(request: Request, state: State, item_id: str) -> Response:
    """A page of its own, which the item's page draws in, since vectors may have to be computed."""
    found = [other for other, _ in look_alikes(state.collection, item_id)]
    item, space = state.collection.items[item_id], PictureSpace.of(state.collection)
    return page(request, "similar.html", item=item, items=found, space=space)


@router.get("/pictures/{copy}")
def picture(state: State, copy: str, size: Literal["small", "full"] = "full") -> Response:
    if not state.collection.items.shows(copy):
        raise InputError("There is no such picture.")
    lasting = "private, max-age=31536000, immutable"
    collection = state.collection
    return picture_reply(collection.copies[copy], collection, size=size, caching=lasting)


def public_item(state: AppState, item: Item) -> dict[str, Any]:
    scaling = state.collection.domain.fits
    views = [
        {
            "name": view.name,
            "address": picture_address(view, scaling),
            "key": file_key(item.path_of(view), item.id),
        }
        for view in item.views
    ]
    record = {k: v for k, v in asdict(item).items() if k not in ("private", "source", "origins")}
    return record | {"title": item.title, "views": views}
