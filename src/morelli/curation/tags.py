"""`tag`: subjects that a model suggests for each picture, and that a person accepts or rejects."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from morelli.answering.querying.picture_search import PictureSearch, Prospect, thing_directions
from morelli.batch import track
from morelli.collection import Collection
from morelli.collection.tags import Tag, TagStatus, with_accepted_tags
from morelli.errors import Advice, InputError, UsageError
from morelli.knowledge.graph.derivation import refresh_graph
from morelli.knowledge.records import record_passages
from morelli.models import Model, as_model
from morelli.text.decoding import read_text

PER_ITEM = 3
MOST_SUBJECTS = 5000


def tag(
    collection: Collection,
    items: Sequence[str] | None = None,
    *,
    vocabulary: Sequence[str] | str | Path | None = None,
    per_item: int = PER_ITEM,
    model: Model | str | None = None,
    image_size: int | None = None,
) -> list[Tag]:
    """Suggest subjects for these `items`, or for all that have a picture, and give the suggestions.

    `vocabulary` is a list of subjects, or a file with one on each line; else the domain's. The
    `per_item` likeliest are put to the `model`. Run again, it asks only what it has not asked.
    """
    subjects = _subjects(collection, vocabulary)
    if per_item < 1:
        raise UsageError(f"per_item is {per_item}. Try at least one subject for each item.")
    copies = collection.lookup.pictures()
    ids = [collection.items[item_id].id for item_id in items] if items else list(copies)
    ids = [item_id for item_id in ids if item_id in copies]
    if not ids:
        raise InputError("None of the items has a picture to tag.")
    search = PictureSearch(collection, as_model(model), image_size=image_size)
    directions = thing_directions(collection, subjects)
    for item_id in track(ids, "Tagging", len(ids)):
        (scores,), (regions,) = search.resemblances([copies[item_id]], directions)
        decided = {t.tag for t in collection.tags.of(item_id) if t.status != "suggested"}
        sightings = (
            search.look(
                Prospect(item_id, copies[item_id], float(scores[n]), int(regions[n])), subjects[n]
            )
            for n in np.argsort(-scores, kind="stable")[:per_item]
            if subjects[n] not in decided
        )
        found = [
            Tag(item_id, s.thing, "suggested", search.model.name, score=s.odds, region=s.region)
            for s in sightings
            if s
        ]
        if not search.model.budget.dry:
            collection.tags.suggest(item_id, found)
    return [t for item_id in ids for t in collection.tags.of(item_id) if t.status == "suggested"]


def decide_tags(
    collection: Collection,
    *,
    accept: bool,
    items: Sequence[str] | None = None,
    tags: Sequence[str] | None = None,
) -> list[Tag]:
    """Accept or reject the suggestions for these `items` that are among these `tags`.

    With neither, all of them. Where both are named, an earlier decision is changed too.
    """
    status: TagStatus = "accepted" if accept else "rejected"
    wanted = None if tags is None else {name.casefold() for name in tags}
    with collection.database.transaction():
        found: Iterable[Tag] = collection.tags.with_status("suggested")
        if items is not None:
            found = [t for name in items for t in collection.tags.of(collection.items[name].id)]
        chosen = [
            replace(t, status=status)
            for t in found
            if (t.status == "suggested" if wanted is None else t.tag.casefold() in wanted)
        ]
        if not chosen:
            advice = Advice("`morelli tag --list` lists them.", "tag")
            raise InputError("No such tag has been suggested.", advice)
        for one in chosen:
            collection.tags.decide(one.item, one.tag, status)
        for item in map(collection.items.__getitem__, dict.fromkeys(t.item for t in chosen)):
            tagged = with_accepted_tags(item, collection.tags.of(item.id))
            if tagged != item:
                collection.items.put(tagged, record_passages(tagged))
    refresh_graph(collection)
    return chosen


def _subjects(collection: Collection, given: Sequence[str] | str | Path | None) -> list[str]:
    if isinstance(given, str | Path):
        given = read_text(Path(given).expanduser()).splitlines()
    lines = collection.domain.subjects if given is None else given
    subjects = list(
        dict.fromkeys(filter(None, (" ".join(s.replace(";", ",").split()) for s in lines)))
    )
    if not subjects:
        raise InputError(
            "There are no subjects to choose from. Give a vocabulary, one on each line."
        )
    if len(subjects) > MOST_SUBJECTS or max(map(len, subjects)) > 200:
        raise InputError(f"A vocabulary has up to {MOST_SUBJECTS:,} subjects of 200 characters.")
    return subjects
