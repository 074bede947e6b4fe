"""The graph and the sources, as a reader goes through them."""

from dataclasses import dataclass

from morelli.collection import Collection, Entity, Item, Passage
from morelli.errors import InputError
from morelli.knowledge.graph.derivation import graph_of
from morelli.knowledge.graph.mentions import WORK
from morelli.text.names import fold

HUB = 2000  # neighbours, beyond which ranking them by their own degrees takes too long


@dataclass(frozen=True)
class Link:
    """One neighbour of an entity, and how the two are related."""

    other: Entity
    kind: str
    passages: int  # that bear it out
    description: str


@dataclass(frozen=True)
class Neighbourhood:
    """An entity with a page of its neighbours, and a page of the passages that mention it."""

    entity: Entity
    links: list[Link]  # the best supported first
    passages: list[Passage]
    passage_count: int  # on all pages


def find_entities(
    collection: Collection, text: str = "", most: int = 120, *, start: int = 0
) -> list[Entity]:
    """The best connected of those whose names hold the text. Without a text, no items."""
    named = (
        entity
        for entity in collection.derived(find_entities, graph_of(collection).entities).values()
        if (fold(text.strip()) in fold(entity.name) if text.strip() else entity.type != WORK)
    )
    return sorted(named, key=lambda entity: -entity.degree)[start : start + most]


def neighbourhood(
    collection: Collection,
    key: str,
    most: int = 24,
    *,
    links_start: int = 0,
    passages_start: int = 0,
    other: str | None = None,
) -> Neighbourhood:
    """With `other`, the passages are those that relate the two."""
    graph = graph_of(collection)
    entity = graph.entities([key]).get(key)
    if not entity:
        raise InputError(f"The graph has no entity {key!r}.")
    rows = graph.neighbours(key, most, start=links_start, by_degree=entity.degree <= HUB)
    entities = graph.entities(row[0] for row in rows)
    links = [
        Link(entities[name], kind, support, description)
        for name, kind, support, description in rows
        if name in entities
    ]
    ids, count = graph.passages_on(key, most, start=passages_start, other=other)
    passages = collection.passages.get(ids)
    return Neighbourhood(entity, links, [passages[n] for n in ids if n in passages], count)


def works_of(
    collection: Collection, entity: Entity, most: int, *, in_prose: bool = False
) -> list[Item]:
    """The work that it is, or some whose fields name it; `in_prose`, whose descriptions do."""
    keys = [entity.key]
    if entity.type != WORK or in_prose:
        keys = collection.graph.works_of(entity.key, most, in_prose=in_prose)
    return collection.items.in_order([key.removeprefix(f"{WORK}:") for key in keys])


def surroundings(collection: Collection, source: str, text: str) -> list[Passage]:
    """The passage of a document that holds the text, between the two beside it."""
    found = collection.passages.first_with(text, document=source)
    if found is None:
        return []
    near = collection.passages.get(range(found - 1, found + 2))
    return [
        p
        for n, p in sorted(near.items())
        if n == found or (p.source == source and not p.navigation)
    ]
