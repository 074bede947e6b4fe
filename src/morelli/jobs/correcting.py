"""A person's labels. They are kept apart from the files' and the models', and outrank both."""

from dataclasses import replace

from morelli.collection import Collection, Item
from morelli.collection.runs import NOW
from morelli.errors import InputError
from morelli.ingest.labels import label_key, warn_of_slips
from morelli.knowledge.derive import mark_stale
from morelli.knowledge.records import record_passages


def correct(collection: Collection, item_id: str, label: str | None) -> Item:
    """Give an item a label, or confirm the one it has. None undoes the latest such act.

    The label stays when the item's table is added again, until that table's own label changes.
    """
    with collection.database.transaction() as sql:
        item = collection.items[item_id]
        latest = "SELECT max(id) FROM corrections WHERE item = ?"
        if label is None:
            if not sql.execute(
                f"DELETE FROM corrections WHERE id = ({latest})", (item_id,)
            ).rowcount:
                raise InputError(f"No one has labelled {item_id!r}, so there is nothing to undo.")
        elif spelt := " ".join(str(label).split()):
            known = {label_key(name): name for name in collection.items.classes()}
            row = item_id, known.get(label_key(spelt), spelt)
            warn_of_slips(row[1:], known.values())
            sql.execute(f"INSERT INTO corrections VALUES (NULL, ?, ?, {NOW})", row)
        else:
            raise InputError("The label is empty.")
        said = f"SELECT label FROM corrections WHERE id = ({latest})"
        changed = replace(item, label=collection.database.value(said, item_id) or item.listed)
        if changed != item:
            mark_stale(collection)
            collection.items.put(changed, record_passages(changed))
    return changed


def corrected(collection: Collection) -> set[str]:
    """The ids of the items that a person has labelled or confirmed."""
    return {row[0] for row in collection.database.rows("SELECT DISTINCT item FROM corrections")}
