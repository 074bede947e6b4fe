"""The collection as a query sees it: its fields and public columns, and the values of each."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import get_close_matches
from functools import cached_property, lru_cache
from typing import Literal

from morelli.collection.collection import Collection
from morelli.collection.database import ANY_OF, listed
from morelli.collection.query.fields import (
    FIELDS,
    ITEMS,
    FieldValue,
    QueryField,
    column_field,
    parts_of,
)
from morelli.collection.records import cell_key, column_key
from morelli.errors import InputError
from morelli.fields import makers_named
from morelli.fields.sizes import read_number
from morelli.text.names import PARTICLES
from morelli.text.spelling import name_words

SAMPLE = 1000  # items from which the kinds of the columns are told
SHORT = 12  # words, up to which a column's values are names and not prose
MOST_VALUES = 20_000  # of a field, that words are compared with
LISTED = 60  # names, in an error
# A column of the user's own that has such a name is meant, and not what is worked out under it.
_YIELDING = ("text", "born", "died", "life", "century", "decade", "area", "picture")
_UNIT_IN_NAME = re.compile(
    r"(?<![A-Za-z])([mµunk]?Jy|arcsec|arcmin|deg|[mck]?m|k?g|[kM]pc)\W*$", re.I
)
_ADDRESS = re.compile(r"https?://|data:")


@dataclass(frozen=True)
class ColumnProfile:
    """One of the user's own columns that is no understood field."""

    name: str
    kind: Literal["number", "names", "prose"]
    unit: str = ""
    examples: tuple[str, ...] = ()


class QueryTable:
    """Private columns are stored apart from what this reads, so no query can name them."""

    def __init__(self, collection: Collection) -> None:
        self.collection, self._db = collection, collection.database
        self._distinct: dict[str, Counter[str]] = {}
        self._called: dict[str, list[str]] = {}
        self._has: dict[QueryField, bool] = {}

    @staticmethod
    def of(collection: Collection) -> "QueryTable":
        """The same one, until the collection changes."""
        return collection.derived(QueryTable, lambda: QueryTable(collection))

    @cached_property
    def columns(self) -> dict[str, ColumnProfile]:
        tables = self.collection.tables.in_use()
        units = {name: unit for table in tables for name, unit in table.units.items()}
        taken = {"title", *self._given_fields}
        taken |= {table.columns.get(field, "") for table in tables for field in ("ra", "dec")}
        return {
            name: _profile(name, values, units.get(name, ""))
            for name, values in self._cells.items()
            if name not in taken and not all(map(_ADDRESS.match, values))
        }

    @cached_property
    def column_names(self) -> list[str]:
        """Of all the public columns. This goes through every record."""
        sql = "SELECT DISTINCT key FROM items, json_each(items.metadata) ORDER BY key"
        return self._db.column(sql)

    @cached_property
    def makers(self) -> list[str]:
        return self._db.column("SELECT min(name) FROM makers GROUP BY key")

    @cached_property
    def classes(self) -> list[str]:
        return list(self.collection.items.classes())

    def makers_called(self, text: str) -> list[str]:
        """The names, as the records spell them, of the makers whom a text means."""
        if text not in self._called:
            sql = (
                "SELECT DISTINCT name FROM fields_words JOIN fields_rows ON fields_rows.id ="
                " fields_words.rowid JOIN makers USING (item) WHERE fields_words MATCH ?"
            )
            words = [word for word in name_words(text) if len(word) > 1 and word not in PARTICLES]
            either = " OR ".join(f'maker : "{word}"' for word in words or name_words(text))
            self._called[text] = makers_named(text, self._db.column(sql, either or '""'))
        return self._called[text]

    def resolved(self, name: str) -> str:
        """A field's or a column's name, however it is spelt. A private column is not there."""
        name, key = name.strip(), column_key(name)
        field = next((own for own in FIELDS if column_key(own) == key), None)
        if field and self._outranks_columns(field):
            return field
        if column := self.column_called(name, is_sought_far=field is None):
            return column
        if field:
            return field
        names = list(dict.fromkeys([*FIELDS, *self.column_names]))
        near = get_close_matches(name, names, 1)
        raise InputError(
            f"There is no field or public column {name!r}. "
            + (f"Is it {near[0]!r}?" if near else f"There are: {', '.join(names[:LISTED])}.")
        )

    def column_called(self, name: str, *, is_sought_far: bool = False) -> str | None:
        """Among those of the sample, and with `is_sought_far` among all."""
        names: Iterable[str] = self._cells
        if is_sought_far and column_key(name) not in map(column_key, names):
            names = self.column_names
        alike = [own for own in names if column_key(own) == column_key(name)]
        same = [own for own in alike if cell_key(own) == cell_key(name)]
        if not same and cell_key(name) != column_key(name):  # `Value ($)` is not `Value (£)`
            return None
        if not same and len(set(map(cell_key, alike))) > 1:
            raise InputError(f"{name!r} could be the column {' or '.join(map(repr, alike))}.")
        return name if name in alike else next(iter(same or alike), None)

    def field(self, name: str) -> QueryField:
        """By a name that has been `resolved`."""
        is_own = name not in FIELDS or (name in self._cells and not self._outranks_columns(name))
        return column_field(name) if is_own else FIELDS[name]

    def understood_as(self, name: str) -> str:
        """The field that was read from a column, as `maker` is from `Artist`; else the name."""
        field = None if name in FIELDS else self._given_fields.get(name)
        return field if field in FIELDS and field not in ("life", "qualifier") else name

    def sources(self, field: str) -> list[str]:
        """The user's columns from which an understood field was read."""
        return sorted(name for name, given in self._given_fields.items() if given == field)

    def has(self, name: str) -> bool:
        """Whether any item has a value."""
        return self._has_values(self.field(name))

    def unit(self, name: str) -> str:
        return self.columns[name].unit if name in self.columns else self.field(name).unit

    def distinct(self, name: str) -> Counter[str]:
        """The commonest values, each of several in a cell by itself."""
        if name not in self._distinct:
            self._distinct[name] = self.counted(name)
        return self._distinct[name]

    def counted(self, name: str, holding: str = "") -> Counter[str]:
        """The same, not kept, and only of the cells that hold a text."""
        field, counts = self.field(name), Counter[str]()
        only = f"WHERE instr(lower({field.sql}), lower(?2))" if holding else "WHERE ?2 = ''"
        sql = (
            f"SELECT {field.sql}, count(*) FROM {ITEMS} {only} GROUP BY 1 ORDER BY 2 DESC LIMIT ?1"
        )
        for cell, number in self._db.rows(sql, MOST_VALUES, holding):
            parts = (part for value in field.read(cell) for part in parts_of(value.text))
            counts.update({part: number for part in parts if len(part) < 200})
        return counts

    def is_in_sample(self, name: str) -> bool:
        """As `has`, but it never goes through a whole large collection."""
        return any(self.values(name, [item_id for *_, item_id in self._sample]))

    def values(self, name: str, ids: Iterable[str]) -> Iterator[tuple[str, list[FieldValue]]]:
        """Those of these items that have any, each with its values."""
        field = self.field(name)
        read = lru_cache(2**14)(field.read)
        sql = f"SELECT items.id, {field.sql} FROM {ITEMS} WHERE items.id IN {ANY_OF}"
        found = ((item_id, read(cell)) for item_id, cell in self._db.rows(sql, listed(ids)))
        return ((item_id, values) for item_id, values in found if values)

    def _outranks_columns(self, field: str) -> bool:
        """A column `width` that gives no unit is no understood width, but can still be named."""
        return field not in _YIELDING and self._has_values(FIELDS[field])

    def _has_values(self, field: QueryField) -> bool:
        if field not in self._has:
            sql = f"SELECT 1 FROM {ITEMS} WHERE {field.sql} NOT NULL AND called(0, {field.sql})"
            is_known = lru_cache(64)(lambda cell: bool(field.read(cell)))
            self._has[field] = bool(self._db.rows_calling(f"{sql} LIMIT 1", {}, [is_known]))
        return self._has[field]

    @cached_property
    def _sample(self) -> list[tuple[str, str | None, str]]:
        """Records from all over the collection, and the same ones each time."""
        last = self._db.value("SELECT max(rowid) FROM items") or 0
        sql = f"SELECT metadata, fields.columns, items.id FROM {ITEMS}"
        rows = listed(range(last, 0, -max(1, last // SAMPLE)))
        spread = self._db.rows(f"{sql} WHERE items.rowid IN {ANY_OF}", rows)
        if len(spread) >= SAMPLE // 2:
            return list(spread)
        # Few items, or most of those that there were have been removed.
        return list(self._db.rows(f"{sql} LIMIT ?", SAMPLE))

    @cached_property
    def _cells(self) -> dict[str, list[str]]:
        cells = defaultdict(list)
        for metadata, *_ in self._sample:
            for name, value in json.loads(metadata).items():
                cells[name].append(" ".join(value.split()))
        return dict(cells)

    @cached_property
    def _given_fields(self) -> dict[str, str]:
        """By the column that gave each."""
        mappings = dict.fromkeys(columns for _, columns, _ in self._sample if columns)
        return {name: field for own in mappings for field, name in json.loads(own).items()}


def _profile(name: str, values: list[str], unit: str) -> ColumnProfile:
    examples = tuple(value[:60] for value, _ in Counter(values).most_common(8))
    if sum(read_number(value) is not None for value in values) >= 0.8 * len(values):
        in_name = _UNIT_IN_NAME.search(name)
        return ColumnProfile(name, "number", unit or (in_name[1] if in_name else ""), examples[:3])
    words = sorted(max(len(part.split()) for part in parts_of(value) or [""]) for value in values)
    is_short = words[len(words) // 2] <= SHORT
    return ColumnProfile(name, "names" if is_short else "prose", examples=examples)
