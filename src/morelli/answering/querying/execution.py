"""From a typed query to its answer: the table first, and then any pictures."""

from dataclasses import replace

from morelli.answering.querying.answers import CollectionAnswer, worded
from morelli.answering.querying.picture_search import PictureSearch, PictureSighting
from morelli.collection import Collection
from morelli.collection.query import CollectionQuery
from morelli.collection.query.resolution import Resolution
from morelli.collection.query.results import conclude, select
from morelli.collection.query.selection import LeftOut
from morelli.collection.query.table import QueryTable
from morelli.models import Model, as_model


def run_query(
    collection: Collection,
    query: CollectionQuery,
    *,
    model: Model | str | None = None,
    image_size: int | None = None,
    exact: bool = False,
) -> CollectionAnswer:
    """The `model` is loaded only if the query asks what pictures show."""
    table = QueryTable.of(collection)
    resolution = Resolution(table)
    query = resolution.query(query)
    if query.looks_at_pictures and not table.has("picture"):
        resolution.lacks.append("No item has a picture.")
    if resolution.lacks:
        text = " ".join(
            dict.fromkeys(["The table cannot tell.", *resolution.lacks, *resolution.notes])
        )
        return replace(bare_answer(collection, str(query), text, {}), query=query)
    met = select(table, query)
    ids, left_out = met.ids, list(met.left_out)
    sightings: list[PictureSighting] = []
    settings, notes = {}, []
    if looked_for := [condition for condition in query.where if condition.test == "shows"]:
        search = PictureSearch(collection, as_model(model, exact), image_size=image_size)
        settings["model"] = search.model.name
        pictured = collection.lookup.pictures(ids)
        if unpictured := set(ids) - pictured.keys():
            left_out.append(LeftOut("no picture", tuple(sorted(unpictured))))
        among = len(pictured)
        for condition in looked_for:
            found = [s for thing in condition.values for s in search.sightings(thing, pictured)]
            seen = {sighting.item for sighting in found}
            pictured = {i: c for i, c in pictured.items() if (i in seen) != condition.negated}
            sightings += found
        ids, notes = list(pictured), search.notes
        notes.insert(
            0, f"It looked at {len(search.looked_at):,} of {among:,} pictures, the likeliest first."
        )
    selection = conclude(table, query, ids, left_out)
    if sightings and query.by is None:  # the surest first
        odds = {sighting.item: sighting.odds for sighting in sightings}
        surest = sorted(selection.items, key=lambda item_id: -odds.get(item_id, 0))
        selection = replace(selection, items=tuple(surest))
    text = worded(collection, query, selection, [*dict.fromkeys(resolution.notes), *notes])
    return replace(
        bare_answer(collection, str(query), text, settings),
        abstained=False,
        intent=str(query),
        query=query,
        items=selection.items,
        number=selection.number,
        groups=selection.groups,
        left_out=selection.left_out,
        sightings=tuple(sighting for sighting in sightings if sighting.item in selection.items),
    )


def bare_answer(
    collection: Collection, question: str, text: str, settings: dict[str, str]
) -> CollectionAnswer:
    """One that abstains, with no query and no evidence."""
    name, asked = collection.path.resolve().name, " ".join(question.split())
    return CollectionAnswer(name, asked, text, abstained=True, settings=settings)
