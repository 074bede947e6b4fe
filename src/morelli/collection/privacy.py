"""Private columns, and an item with those set apart. Every write of an item passes here."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from morelli.collection.records import Item, column_key
from morelli.fields import Fields
from morelli.fields.column_names import named

_ROLES = ("description", "label", "title")  # whose values are kept apart from the metadata
_CUTOUT_AT = re.compile(r" at [-+\d. ]+")


@lru_cache(maxsize=4096)
def is_private(column: str, private: tuple[str, ...]) -> bool:
    """A nested field is private with its parent, and under its own last name."""
    names = set()
    for written in (column, re.sub(r" \(\d+\)$", "", column)):  # a repeated header's number
        parts = list(map(column_key, written.split(".")))
        ends = range(len(parts) + 1)
        names |= {"".join(parts[start:end]) for end in ends for start in range(end)}
    return any(column_key(name) in names for name in private)


def hidden(item: Item, private: Sequence[str]) -> Item:
    """With its private values among `private`, and nowhere else."""
    names = tuple(private)
    if not names:
        return item
    apart = item.private | {k: v for k, v in item.metadata.items() if is_private(k, names)}
    # A private column may have served as the description, the title, the label or the position.
    roles = {r: item.origins[r] for r in _ROLES if is_private(item.origins.get(r, ""), names)}
    said = {"description": item.description, "label": item.listed}
    apart = {roles[role]: text for role, text in said.items() if role in roles and text} | apart
    gone = {*apart, *(["title"] if "title" in roles else [])}
    # The fields that were read from private cells go too. Storing the item reads the others again.
    item = replace(
        item,
        label=None if "label" in roles and item.label == item.listed else item.label,
        listed=None if "label" in roles else item.listed,
        description=None if "description" in roles else item.description,
        metadata={name: value for name, value in item.metadata.items() if name not in gone},
        private=apart,
        fields=Fields() if gone & {"title", *item.fields.columns.values()} else item.fields,
        origins={role: name for role, name in item.origins.items() if role not in roles},
    )
    return _unplaced(item) if _has_private_position(item) else item


def _has_private_position(item: Item) -> bool:
    """Items of format 1 do not say which columns gave it."""
    return any(
        item.origins.get(field) in item.private or named(field, item.private)
        for field in ("ra", "dec")
    )


def _unplaced(item: Item) -> Item:
    views = tuple(replace(view, part=_CUTOUT_AT.sub("", view.part)) for view in item.views)
    return replace(item, position=None, views=views)
