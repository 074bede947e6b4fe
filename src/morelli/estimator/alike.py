"""What "more like this" refers to, and the scorers that a run of `classify` makes of it."""

import copy
from dataclasses import replace
from os.path import expanduser, isfile  # which, unlike `Path`'s, take any text
from typing import TYPE_CHECKING, Any

import numpy as np

from morelli.batch import batches
from morelli.classify.likeness import Scorers
from morelli.collection import Collection, Item
from morelli.collection.query.value_tests import value_key
from morelli.collection.tags import TAGS, tags_of
from morelli.errors import InputError
from morelli.images import WorkingCopy, copy_of
from morelli.ingest import Reading

if TYPE_CHECKING:
    from morelli.catalogue.cataloguer import Cataloguer
    from morelli.estimator.inputs import Inputs

Like = Any  # an item's id, a tag, a file or an image in memory, or a list of those
BATCH = 32


def with_scorers(cataloguer: "Cataloguer", like: Like, inputs: "Inputs") -> "Cataloguer":
    """One that also gives the likeness to those examples, and the probabilities of tags."""
    labeller, task = cataloguer.labeller, cataloguer.labeller.task
    copies = examples_named(task.collection, like, inputs)
    if not (copies or task.known):
        return cataloguer
    members = task.examples.members
    items = task.collection.items.among(member.id for member in members)
    tags = [tags_of(items.get(m.id, Item(m.id)), [TAGS]) - set(task.classes) for m in members]
    if not (copies or any(tags)):
        return cataloguer
    parts = [cataloguer.vectors(part, inputs.declared) for part in batches(copies, BATCH)]
    known = (labeller.space or task.examples).vectors
    scorers = Scorers.of(known, tags, np.vstack(parts) if parts else None)
    scoring = copy.copy(labeller)
    scoring.scorers = scorers
    return replace(cataloguer, labeller=scoring)


def examples_named(
    collection: Collection, like: Like, inputs: "Inputs | None" = None
) -> list[WorkingCopy]:
    """A name is an item's id, else a file, else a tag or a class, else a row of the `inputs`."""
    plane = (inputs.options if inputs else Reading().within(collection)).image_plane
    copies = []
    for one in each_of(like):
        is_id = isinstance(one, str) and collection.items.id_of(one) in collection.items
        if not isinstance(one, str) or (not is_id and isfile(expanduser(one))):  # noqa: PTH111, PTH113
            copies.append(copy_of(one, plane))
        elif found := _of_items(collection, one) or _of_rows(inputs, one):
            copies += found
        else:
            kinds = "a row, an item" if inputs else "an item"
            raise InputError(f"{one!r} is not a file, nor {kinds} or a tag that has an image.")
    return list({one.digest: one for one in copies}.values())


def each_of(like: Like) -> list[Any]:
    # A list of HDUs is one image.
    return list(like) if type(like) in (list, tuple, set) else [] if like is None else [like]


def _of_items(collection: Collection, name: str) -> list[WorkingCopy]:
    def is_called_so(item: Item) -> bool:
        return value_key(name) in map(value_key, filter(None, (item.label, *tags_of(item))))

    items = collection.items
    found = [items[name]] if items.id_of(name) in items else filter(is_called_so, items)
    return [items.copy(item.views[0].copy) for item in found if item.views]


def _of_rows(inputs: "Inputs | None", name: str) -> list[WorkingCopy]:
    rows = inputs.read(entry for entry in inputs.entries(()) if entry.id == name) if inputs else ()
    return [image for _, image in rows if image]
