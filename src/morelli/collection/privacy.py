"""Private columns, and an item with those set apart. Every write of an item passes here."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache

from morelli.astronomy.coordinate_names import is_own_coordinate
from morelli.astronomy.positions import spells_a_position
from morelli.collection.records import Item, cell_key, column_key
from morelli.collection.tags import TAGS
from morelli.fields import Fields
from morelli.hashing import digest

_ROLES = ("description", "label", "title")  # whose values are kept apart from the metadata
_VEILED = "digest:"
_CUTOUT_AT = re.compile(r" at [-+\d. ]+")


@lru_cache(maxsize=4096)
def is_private(column: str, private: tuple[str, ...]) -> bool:
    """A nested field is private with its parent, and under its own last name.

    Case and punctuation do not count, but "Value (£)" is not "Value ($)".
    """
    names = set()
    for written in (column, re.sub(r" \(\d+\)$", "", column)):  # a repeated header's number
        parts = written.split(".")
        ends = range(len(parts) + 1)
        names |= {".".join(parts[start:end]) for end in ends for start in range(end)}
    if any(veiled(name) in private for name in names):
        return True
    return any(_are_one(name, other) for name in private for other in names)


def are_public(columns: Iterable[str], private: Sequence[str]) -> bool:
    return not any(is_private(column, tuple(private)) for column in columns)


def _are_one(name: str, other: str) -> bool:
    """A name with no signs may mean a column with any."""
    ours, theirs = cell_key(name), cell_key(other)
    return ours in (theirs, column_key(other)) or theirs == column_key(name)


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
    if is_private(item.origins.get(TAGS, ""), names):  # the labels, of which these were parts
        apart |= {k: v for k, v in item.metadata.items() if column_key(k) == TAGS}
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
    return _unplaced(item) if has_private_position(item, names) else item


def has_private_position(item: Item, private: Sequence[str]) -> bool:
    return is_position_private(item.origins, item.private, private)


def is_position_private(
    columns: Mapping[str, str], filled: Iterable[str], private: Sequence[str]
) -> bool:
    """It is if a private column gave it, or if one of the `filled` private ones repeats it.

    `columns` are those that gave each field.
    """
    given = (columns[axis] for axis in ("ra", "dec") if columns.get(axis))
    names = tuple(private)
    return any(is_private(name, names) for name in given) or any(map(is_own_coordinate, filled))


def tells_position(column: str, value: str) -> bool:
    """As do a coordinate in another frame, and a name such as J1024+0232."""
    return is_own_coordinate(column) or spells_a_position(value)


def concealed_id(position_id: str, salt: str) -> str:
    """Without the collection's salt, a guess at the position cannot be checked against it."""
    return f"cutout-{digest(salt, position_id)[:12]}"


def veiled(name: str) -> str:
    """Stands for a private column's name, where that must not be read."""
    return name if name.startswith(_VEILED) else _VEILED + digest(column_key(name))[:16]


def _unplaced(item: Item) -> Item:
    given = {item.origins.get("ra"), item.origins.get("dec")}
    telling = {k: v for k, v in item.metadata.items() if k in given or tells_position(k, v)}
    is_in_fields = telling.keys() & {"title", *item.fields.columns.values()}
    return replace(
        item,
        position=None,
        views=tuple(replace(view, part=_CUTOUT_AT.sub("", view.part)) for view in item.views),
        metadata={name: value for name, value in item.metadata.items() if name not in telling},
        private=item.private | telling,
        fields=Fields() if is_in_fields else item.fields,
    )
