"""Whether a kept comparison or check was made from the records and pictures as they now are."""

from collections.abc import Sequence

from morelli.collection.answers import KeptAnswer
from morelli.collection.collection import Collection
from morelli.collection.text_records import change_since, picture_of, record_mark


def as_seen(collection: Collection, ids: Sequence[str]) -> dict[str, object]:
    """To keep with a result. Take it before the model reads the items."""
    items = collection.items.in_order(ids)
    return {"seen": {item.id: [record_mark(item), picture_of(item, "")] for item in items}}


def has_changed(collection: Collection, kept: KeptAnswer) -> bool:
    return any(
        change_since(record, picture, collection.items[kept.works.get(named, kept.item)], "")
        for named, (record, picture) in kept.answer.get("seen", {}).items()
    )
