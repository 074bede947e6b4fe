"""The graph's routes and pages. Every relation and passage can be reached, a page at a time."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Query, Request, Response

from morelli.collection import Entity
from morelli.knowledge.graph.neighbourhoods import (
    Neighbourhood,
    find_entities,
    neighbourhood,
    works_of,
)
from morelli.web.rendering import page
from morelli.web.routes.items import Count, Start
from morelli.web.state import State

router = APIRouter()
NAMES_SHOWN, LINKS_SHOWN, WORKS_SHOWN = 120, 24, 12
PageNumber = Annotated[int, Query(ge=1, le=10**9)]


@router.get("/api/entities")
def entities(
    state: State, q: str = "", size: Count = NAMES_SHOWN, start: Start = 0
) -> list[Entity]:
    """The best connected entities whose names hold `q`."""
    return find_entities(state.collection, q, size, start=start)


@router.get("/api/entities/{key:path}")
def entity(
    state: State,
    key: str,
    *,
    size: Count = LINKS_SHOWN,
    links_start: Start = 0,
    passages_start: Start = 0,
    other: Annotated[
        str | None, Query(description="Give only the passages that relate it to this entity.")
    ] = None,
) -> Neighbourhood:
    """An entity, a page of its relations and a page of the passages behind it.

    It has `entity.degree` relations and `passage_count` passages in all.
    """
    return neighbourhood(
        state.collection,
        key,
        size,
        links_start=links_start,
        passages_start=passages_start,
        other=other,
    )


@router.get("/knowledge")
def knowledge_page(request: Request, state: State, q: str = "", names: PageNumber = 1) -> Response:
    found = entities(state, q, NAMES_SHOWN + 1, (names - 1) * NAMES_SHOWN)
    return page(
        request,
        "knowledge.html",
        entities=found[:NAMES_SHOWN],
        works_of=partial(works_of, state.collection, most=5),
        number=names,
        has_more=len(found) > NAMES_SHOWN,
    )


@router.get("/knowledge/{key:path}")
def entity_page(
    request: Request,
    state: State,
    key: str,
    *,
    relations: PageNumber = 1,
    passages: PageNumber = 1,
    other: str | None = None,
) -> Response:
    around = entity(
        state,
        key,
        links_start=(relations - 1) * LINKS_SHOWN,
        passages_start=(passages - 1) * LINKS_SHOWN,
        other=other,
    )
    return page(
        request,
        "entity.html",
        around=around,
        works_of=partial(works_of, state.collection, around.entity, WORKS_SHOWN),
        size=LINKS_SHOWN,
        numbers={"relations": relations, "passages": passages},
        other=state.collection.graph.entities([other]).get(other) if other else None,
    )
