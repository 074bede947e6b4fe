"""Tables that have a column of yes and no for each class, as `FR1` and `FR2`."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from morelli.collection.splits import split_words
from morelli.errors import Advice, advised
from morelli.fields.column_names import words_of
from morelli.fields.understanding import JOINED
from morelli.ingest.labels import is_missing
from morelli.ingest.tables import Table
from morelli.text.classes import label_key

YES = re.compile(r"1(?:[.,]0+)?|true|t|yes|y|x|[✓✔]|ja|oui|wahr|vrai", re.I)
NO = re.compile(r"0(?:[.,]0+)?|-1|false|f|no|n|nein|nee|non|falsch|faux", re.I)
_OF_A_CLASS = "class|label|category|type|morph(?:ology)?|target"
_PREFIX = re.compile(rf"(?i:(?P<telling>{_OF_A_CLASS})s?|is|flag)(?:[\W_]+|(?<=[a-z])(?=[A-Z]))")
_SUFFIX = re.compile(rf"[\W_](?:{_OF_A_CLASS}|flag)$|\?$", re.I)
_OF_THE_ROW = {"flag", "flagged", "has", "valid", "public", "checked", "reviewed", "use", "used"}


def class_columns(
    table: Table, free: Sequence[str], known: Sequence[str], *, is_described: bool
) -> list[str]:
    """Those of the `free` columns that are surely classes: two or more, or none.

    They are named for `known` classes or as `class_…`; or they exclude each other in a table of
    things with no titles; or they are all that a table says of its pictures.
    """
    flags = _yes_or_no(table, free)
    if len(flags) < 2:
        return []
    keys = set(map(label_key, known))
    named = [name for name in flags if label_key(class_of(name)) in keys or _is_called_one(name)]
    others = [n for n in flags if n not in named and _OF_THE_ROW.isdisjoint(words_of(n))]
    rows = _ticks(table, flags)
    if named:
        sets = [ticked & {*named, *others} for ticked in rows]
        chosen = {*named, *(name for name in others if _stands_alone(name, sets, named))}
    elif not is_described and (_are_exclusive(others, rows) or others == list(free)):
        chosen = set(others)
    else:
        return []
    return [name for name in flags if name in chosen] if len(chosen) > 1 else []


def advice_on_classes(table: Table, free: Sequence[str]) -> list[str]:
    """A note, for a table with no label."""
    flags = _yes_or_no(table, free)
    if len(flags) < 2 or not _are_exclusive(flags, _ticks(table, flags)):
        return []
    advice = Advice("{} takes them.", "columns", {"label": JOINED.join(flags)})
    return [advised(f"The columns {', '.join(flags)} look like classes.", advice)]


@lru_cache(maxsize=1024)
def class_of(column: str) -> str:
    """`is_spiral`, `class_spiral` and `spiral_flag` stand for `spiral`."""
    prefix = _PREFIX.match(column)
    return _SUFFIX.sub("", column[prefix.end() :] if prefix else column) or column


def _is_called_one(column: str) -> bool:
    prefix = _PREFIX.match(column)
    return bool(prefix and prefix["telling"]) and _OF_THE_ROW.isdisjoint(words_of(column))


def _yes_or_no(table: Table, columns: Sequence[str]) -> list[str]:
    def holds_only_those(values: set[str] | None) -> bool:
        said = [value for value in values or () if not is_missing(value)]
        return bool(said) and all(YES.fullmatch(value) or NO.fullmatch(value) for value in said)

    return [
        name
        for name in columns
        if JOINED not in name
        and holds_only_those(table.column(name).values)
        and not split_words(name)
    ]


def _ticks(table: Table, flags: Sequence[str]) -> Counter[frozenset[str]]:
    """How many rows have each combination."""
    return Counter(
        frozenset(name for name in flags if YES.fullmatch(cells.get(name, "")))
        for cells in table.cells()
    )


def _stands_alone(name: str, sets: Sequence[frozenset[str]], named: Sequence[str]) -> bool:
    """A further class is true of some rows, and never of one that has a known class."""
    own = [ticks for ticks in sets if name in ticks]
    return bool(own) and all(ticks.isdisjoint(named) for ticks in own)


def _are_exclusive(flags: Sequence[str], rows: Counter[frozenset[str]]) -> bool:
    """No row has two, and most have one, which is not always the same."""
    own: Counter[frozenset[str]] = Counter()
    for ticks, count in rows.items():
        own[ticks.intersection(flags)] += count
    without = own.pop(frozenset(), 0)
    return len(own) > 1 and all(len(ticks) == 1 for ticks in own) and own.total() > without
