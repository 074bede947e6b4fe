"""An item's record as text."""

import re

from morelli.collection import Item, Passage


def record_lines(item: Item) -> list[str]:
    """`Field: value` for the label and each piece of metadata."""
    fields = {"label": item.label, **item.metadata} if item.label else item.metadata
    return [f"{name}: {' '.join(value.split())}" for name, value in fields.items()]


def record_passages(item: Item) -> list[Passage]:
    """What `search` finds an item by. A record of bare numbers has nothing to be found by."""
    values = [" ".join(value.split()) for value in item.metadata.values()]
    if not item.description and not any(re.search(r"[^\W\d]{3}", value) for value in values):
        return []
    summary = ". ".join([*values, item.label] if item.label else values)
    return [Passage(item.description, summary) if item.description else Passage(summary)]
