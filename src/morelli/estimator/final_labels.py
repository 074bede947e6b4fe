"""The rows of a finished catalogue: people's labels where there are any, and else the model's."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from morelli.catalogue.prediction import NOT_CLASSIFIED, Prediction, parent_id
from morelli.collection import Collection, Item

PERSON, TABLE, MODEL = "person", "table", "model"


def galaxy_of(row: Prediction) -> str:
    """What the rows that take one class have in common."""
    return row.parent_id or parent_id(*row.key)


def columns_of(item: Item) -> dict[str, str]:
    """Its public values, by their columns."""
    column = item.origins.get("description") or "description"
    return item.metadata | ({column: item.description} if item.description else {})


def present_names(collection: Collection) -> dict[str, str]:
    """Of the classes that have been renamed or merged, and not made anew since."""
    classes = collection.items.classes()
    return {old: new for old, new in collection.renamed_classes().items() if old not in classes}


def renamed(row: Prediction, names: Mapping[str, str]) -> Prediction:
    """Classes that have been merged have the sum of their probabilities."""
    if not names:
        return row
    shares: dict[str, float] = defaultdict(float)
    for name, share in (row.probabilities or {}).items():
        shares[names.get(name, name)] += share
    candidates = dict.fromkeys(names.get(name, name) for name in row.candidates or ())
    return replace(
        row,
        label=row.label and names.get(row.label, row.label),
        truth=row.truth and names.get(row.truth, row.truth),
        probabilities=dict(shares) or None,
        candidates=row.candidates and tuple(candidates),
    )


def with_final_labels(
    rows: Sequence[Prediction],
    collection: Collection,
    *,
    are_items: bool,
    corrected: Mapping[str, str],
) -> list[Prediction]:
    """`corrected` has a person's classes for rows that are no items, by `galaxy_of`.

    A person's class for one row holds for its galaxy's other rows, unless they have their own.
    """
    names, by_person, listed = present_names(collection), set[str](), dict[str, str]()
    if are_items:
        items = (i for name in collection.items.classes() for i in collection.items.labelled(name))
        listed = {item.id: item.label for item in items if item.label}
        by_person = collection.corrections.item_ids() & listed.keys()
        known = sorted((row for row in rows if row.id in by_person), key=lambda row: row.is_primary)
        corrected = {galaxy_of(row): listed[row.id] for row in known}

    def final(row: Prediction) -> Prediction:
        own = listed.get(row.id) if are_items else row.truth
        given = None if are_items and own else corrected.get(galaxy_of(row))
        label = names.get(given, given) if given else own
        if not label:
            return replace(row, predicted=row.label, labelled_by=row.label and MODEL)
        giver = PERSON if given or row.id in by_person else TABLE
        row = replace(row, selected=row.selected and label == row.label)
        return replace(row, label=label, labelled_by=giver, predicted=row.label, unsure=False)

    return [final(renamed(row, names)) for row in rows]


def for_every_item(rows: Sequence[Prediction], collection: Collection) -> Iterator[Prediction]:
    """Each with its public columns as they are now, and in the order of their ids."""
    by_id = {row.id: row for row in rows}
    for item in collection.items:
        ra, dec = item.position or (None, None)
        row = by_id.get(item.id) or Prediction(item.id, outcome=NOT_CLASSIFIED, ra=ra, dec=dec)
        yield replace(row, columns=columns_of(item) or None)
