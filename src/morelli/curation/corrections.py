"""A person's labels, links and names for classes, kept apart from the files' and above them."""

import json
from dataclasses import replace
from pathlib import Path

from morelli.collection import Collection, DocumentLink, Item
from morelli.errors import InputError
from morelli.ingest.label_tags import divided
from morelli.ingest.labels import class_named, classes_of, is_missing, present_class, warn_of_slips
from morelli.knowledge.graph.derivation import refresh_graph
from morelli.knowledge.records import record_passages
from morelli.text.classes import classes_meant


def correct(collection: Collection, item_id: str, label: str | None) -> Item:
    """Give an item a label, or confirm the one it has. None undoes the latest such act.

    The label stays when the item's table is added again, until that table's own label changes.
    """
    corrections = collection.corrections
    with collection.database.transaction():
        item = collection.items[item_id]
        if label is not None:
            name = class_for(collection, label)
            warn_of_slips([name], [*collection.items.classes(), *collection.domain.classes])
            corrections.add(item.id, name)
        elif not corrections.undo(item.id):
            raise InputError(f"No one has labelled {item_id!r}, so there is nothing to undo.")
        changed = replace(item, label=corrections.latest(item.id) or item.listed)
        if changed != item:
            collection.items.put(changed, record_passages(changed))
    refresh_graph(collection)
    return changed


def link(
    collection: Collection, item_id: str, *documents: str | Path, linked: bool | None = True
) -> list[DocumentLink]:
    """Say that documents speak of an item, or with `linked=False` that they do not.

    That outranks what their text and the tables say, in every later `add`. `linked=None` forgets
    it. Gives the item's links as they then are.
    """
    with collection.database.transaction():
        item = collection.items[item_id]
        for name in map(str, documents):
            matches = collection.documents.named(name)
            if len(matches) != 1:
                problem = f"could be {' or '.join(matches)}" if matches else "is not a document"
                raise InputError(f"{name!r} {problem}. No link was changed.")
            collection.links.correct(item.id, matches[0], linked=linked)
    collection.links.refresh()
    return collection.links.of_item(item.id)


def class_for(collection: Collection, label: str) -> str:
    """In the collection's own spelling, if it has this class."""
    typed = " ".join(str(label).split())
    if not typed:
        raise InputError("The label is empty.")
    known, defined = collection.items.classes(), collection.domain.classes
    is_sign = not any(map(str.isalpha, typed))  # a person who types "NA" may well mean it
    if is_sign and is_missing(typed, [*known, *defined]):
        raise InputError(f"{typed!r} says that there is no label, so it cannot name a class.")
    if divided([typed], [*known, *defined]):
        raise InputError(
            f"{typed!r} has several parts, and a correction gives one class. "
            "To give tags too, add a table of id and label."
        )
    return classes_of([{typed: 1}], known, defined=defined, warns=False)[typed]


def rename_class(collection: Collection, old: str, new: str) -> int:
    """Give a class another name, and count its items. If that class exists, the two become one.

    The collection remembers it, so a table that still has the old name changes nothing.
    """
    new = " ".join(new.split())
    if not new:
        raise InputError("The new name is empty.")
    with collection.database.transaction():
        classes = collection.items.classes()
        meant = classes_meant(old, classes)
        old = meant[0] if len(meant) == 1 else old
        if old not in classes:
            known = ", ".join(list(classes)[:40]) or "none"
            raise InputError(f"There is no class {old!r}. The classes are: {known}.")
        if is_missing(new, [*classes, *collection.domain.classes]):
            raise InputError(f"{new!r} says that there is no label, so it cannot name a class.")
        new = class_named(new, [name for name in classes if name != old]) or new
        for item in collection.items.labelled(old):
            label, listed = (new if name == old else name for name in (item.label, item.listed))
            changed = replace(item, label=label, listed=listed)
            collection.items.put(changed, record_passages(changed))
        collection.corrections.rename(old, new)
        collection.listings.rename_class(old, new)
        earlier = {
            key: new if name == old else name
            for key, name in collection.renamed_classes().items()
            if key != new
        }
        collection.set("renamed", json.dumps(earlier | {old: new}))
    refresh_graph(collection)
    return classes[old]


def present_name(collection: Collection, label: str) -> str:
    renamed = collection.renamed_classes()
    known = collection.items.classes() if renamed else ()
    return present_class(label, known, renamed) or label
