"""Private columns, and an item with those set apart. Every write of an item passes here."""

import json
import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from morelli.astronomy.coordinate_names import is_own_coordinate, read_name
from morelli.astronomy.positions import spells_a_position
from morelli.collection.records import FILE_OF, OWN_ID, Item, cell_key, column_key
from morelli.collection.tags import TAGS
from morelli.fields import Fields
from morelli.fields.understanding import JOINED
from morelli.hashing import digest
from morelli.images import is_image

_ROLES = ("description", "label", "title")  # whose values are kept apart from the metadata
PRIVATE = "(private)"  # shown in the place of a value
CONCEALED = re.compile(r"cutout-[0-9a-f]{12}")
_ALL_BUT = "all but: "
ROOM = 7  # digits, which can place a source within a few arcminutes
_WORD = re.compile(r"""[^\s'"/\\]+""")
_MEASURE = re.compile(r"\W*(\d*[.,]\d+(e[-+]?\d+)?|\d{4}-\d\d-\d\d(T[\d:.+Z-]+)?)\W*", re.I)
_CUTOUT_AT = re.compile(r" at [-+\d. ]+")


@lru_cache(maxsize=4096)
def is_private(column: str, private: tuple[str, ...]) -> bool:
    """A nested field is private with its parent, and under its own last name.

    Case and punctuation do not count, but "Value (£)" is not "Value ($)". "Value" may mean either,
    unless it is given `exactly`.
    """
    names = set()
    for written in (column, re.sub(r" \(\d+\)$", "", column)):  # a repeated header's number
        parts = written.split(".")
        ends = range(len(parts) + 1)
        names |= {".".join(parts[start:end]) for end in ends for start in range(end)}
    for rule in (name for name in private if name.startswith(_ALL_BUT)):
        public, are_placed = json.loads(rule.removeprefix(_ALL_BUT))
        if column and not (column_key(column) in public or (are_placed and read_name(column).axis)):
            return True
    return any(_are_one(name, other) for name in private for other in names)


def are_public(columns: Iterable[str], private: Sequence[str]) -> bool:
    return not any(is_private(column, tuple(private)) for column in columns)


def exactly(name: str) -> str:
    """In quotation marks, a name means no column whose signs differ."""
    return f"“{name.removeprefix('“').removesuffix('”')}”"


def _are_one(name: str, other: str) -> bool:
    """A name with no signs may mean a column with any."""
    ours, theirs = cell_key(name), cell_key(other)
    if name == exactly(name):
        return ours == theirs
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


def may_encode_position(name: str) -> bool:
    """Whether an id has room for one, in whatever form: packed angles, a HEALPix cell or a code."""
    name = CONCEALED.sub("", name)
    runs = re.findall(r"\d+", name)
    digits = "".join(runs) if runs[1:] else "".join(runs).lstrip("0")
    codes = (word for word in re.findall(r"[^\W_]+", name) if re.search(r"\d\D", word))
    return any(len(part) >= ROOM for part in (digits, *codes)) or spells_a_position(name)


def holds_position(text: str) -> bool:
    """Whether a cell or a path has such a name. A measurement, a round number or a day is none."""
    words = (word.rstrip("0") if word.isdecimal() else word for word in _WORD.findall(text))
    names = (word for word in words if not _MEASURE.fullmatch(word))
    return any(map(may_encode_position, names)) or spells_a_position(text)


def tells_position(column: str, value: str) -> bool:
    """As do a coordinate in another frame, and a name such as J1024+0232."""
    return is_own_coordinate(column) or holds_position(value)


def concealed_id(position_id: str, salt: str) -> str:
    """Without the collection's salt, a guess at the position cannot be checked against it."""
    return f"cutout-{digest(salt, position_id)[:12]}"


def possible_ids(name: str, own: str | None, salt: str) -> tuple[str, str]:
    """An item's id while its position is public, and while that is private.

    `name` is either of them. `own` is the id that its table gives it, if that is not `name`.
    """
    name = CONCEALED.sub(lambda _: own, name) if own else name
    if not may_encode_position(name):
        return name, name
    prefixed = name.replace(own, concealed_id(own, salt)) if own else name
    return name, concealed_id(name, salt) if may_encode_position(prefixed) else prefixed


def own_id(item: Item) -> str | None:
    return item.origins.get(OWN_ID) or item.private.get(OWN_ID)


def due_id(item: Item, private: Sequence[str], salt: str) -> str:
    public, concealed = possible_ids(item.id, own_id(item), salt)
    return concealed if has_private_position(item, private) else public


def without_positions(text: str, salt: str) -> str:
    """For a message. A file that is named after its item is given by that item's id."""

    def concealed(word: re.Match[str]) -> str:
        name = word[0].rstrip(":,.")
        stem = re.sub(r"(\.[a-z]+)+$", "", name)
        is_table = stem != name and not is_image(Path(name))
        is_item = not (is_table or text[word.end() :].startswith(("/", "\\")))
        is_telling = holds_position(stem) if is_item else spells_a_position(word[0])
        return concealed_id(stem, salt) if is_telling else word[0]

    text = _WORD.sub(concealed, text)
    return PRIVATE if spells_a_position(text) else text


def all_but(public: Iterable[str], *, coordinates: bool) -> str:
    """Stands for every other column, since any form of their own names would confirm a guess."""
    return _ALL_BUT + json.dumps([sorted(set(map(column_key, public))), coordinates])


def named_only(private: Sequence[str]) -> list[str]:
    """Without any rule that `all_but` made."""
    return [name for name in private if not name.startswith(_ALL_BUT)]


def sparing(private: Sequence[str], columns: Mapping[str, str]) -> list[str]:
    """With each rule of `all_but` letting the columns of the id, the image and the label pass,
    and those of the position unless that is private. `columns` are by field."""
    rules = []
    for rule in (name for name in private if name.startswith(_ALL_BUT)):
        public, are_placed = json.loads(rule.removeprefix(_ALL_BUT))
        fields = ("id", "image", "label", *(("ra", "dec") if are_placed else ()))
        given = [columns[field] for field in fields if field in columns]
        parts = [part for name in given for part in (name, *name.split(JOINED))]
        rules.append(all_but([*public, *parts], coordinates=are_placed))
    return [*named_only(private), *rules]


def _unplaced(item: Item) -> Item:
    given = {item.origins.get("ra"), item.origins.get("dec")}
    own = own_id(item) or item.id
    names = [own] if may_encode_position(own) else []

    def is_telling(text: str) -> bool:
        return any(name in text for name in names) or holds_position(text)

    telling = {
        column: value
        for column, value in item.metadata.items()
        if column in given or is_own_coordinate(column) or is_telling(value)
    }
    is_in_fields = telling.keys() & {"title", *item.fields.columns.values()}
    others = {OWN_ID: item.origins.get(OWN_ID, ""), "description": item.description or ""}
    others, views = {name: value for name, value in others.items() if is_telling(value)}, []
    for number, view in enumerate(item.views, start=1):
        name, path = f"view {number}" if is_telling(view.name) else view.name, view.path
        if spells_a_position(path) or is_telling(Path(path).name) or any(n in path for n in names):
            others[name + FILE_OF], path = path, PRIVATE
        views.append(replace(view, name=name, path=path, part=_CUTOUT_AT.sub("", view.part)))
    return replace(
        item,
        description=None if "description" in others else item.description,
        position=None,
        views=tuple(views),
        source=PRIVATE if is_telling(item.source) else item.source,
        metadata={name: value for name, value in item.metadata.items() if name not in telling},
        private=item.private | telling | others,
        origins={role: name for role, name in item.origins.items() if role not in others},
        fields=Fields() if is_in_fields or OWN_ID in others else item.fields,
    )
