"""Tables with a column of votes for each class, as `FR-I`, `p(FR-I)` or `FR-I_fraction`."""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence
from functools import lru_cache
from itertools import islice

from morelli.fields.sizes import read_number
from morelli.fields.understanding import JOINED
from morelli.ingest.class_columns import NO, YES, class_of
from morelli.ingest.labels import is_missing
from morelli.ingest.tables import Table
from morelli.text.classes import label_key

VOTES = "votes"  # among an item's origins: the columns that hold them
SLACK = 0.02  # by which rounded shares may miss their sum
SAMPLE = 500  # rows
LONGEST = 100  # characters of such a column's name
_WORD = r"(?:vote|count|frac(?:tion)?|share|prob(?:ability)?|percent(?:age)?|pct)s?"
_COLUMN = re.compile(
    rf"((?:(?:{_WORD}|p|n|num)[\W_]+)*)(.+?)((?:[\W_]+{_WORD})*[ _(\[%)\]]*)", re.I | re.S
)
_TOTAL = re.compile(rf"tot(?:al)?|all|sum|n|num(?:ber)?(?:[\W_]of)?|{_WORD}", re.I)


def vote_columns(
    table: Table, free: Sequence[str], known: Sequence[str], *, are_new: bool
) -> list[str]:
    """Those of the `free` columns that surely hold votes: two or more, or none.

    Their names have one form, and those of two are `known` classes. Classes that `are_new` need
    names that speak of votes, or shares that add up to a whole.
    """
    keys, forms = set(map(label_key, known)), defaultdict(list)
    for column in (name for name in free if JOINED not in name):
        form, name = ("", column) if label_key(column) in keys else _form_and_name(column)
        may_be_a_class = label_key(name) in keys or (form and not _TOTAL.fullmatch(name))
        if may_be_a_class and _is_of_amounts(table, column):
            forms[form].append(column)
    for form, every in (pair for pair in forms.items() if len(pair[1]) > 1):
        named = [c for c in every if not form or label_key(_form_and_name(c)[1]) in keys]
        are_known = len(named) > 1
        for columns in [every, named] if are_known else [every] if are_new else []:
            kinds = _kinds_of_votes(table, columns)
            is_called_so = "vote" in form and "counts" in kinds
            if "whole" in kinds or is_called_so or (kinds and are_known):
                return columns
    return []


def _kinds_of_votes(table: Table, columns: Sequence[str]) -> set[str]:
    """What the rows could hold: counts, fractions, or the shares of a whole."""
    sample = islice(table.cells(), SAMPLE) if are_votes(table, columns) else ()
    rows = [[_amount(cells.get(column, "")) or 0.0 for column in columns] for cells in sample]
    sums = [sum(row) for row in rows if any(row)]
    kinds = {
        "counts": all(one.is_integer() for row in rows for one in row),
        "fractions": all(one <= 1 + SLACK for one in sums),
        "whole": any(all(abs(one / whole - 1) <= SLACK for one in sums) for whole in (1, 100)),
    }
    return {kind for kind, fits in kinds.items() if fits and sums}


def are_votes(table: Table, columns: Sequence[str]) -> bool:
    """Whether they say more than yes and no."""
    return any(
        _amount(cell) not in (0, 1, None)
        for name in columns
        for cell in table.column(name).values or table.sample(name)
    )


def votes_in(cells: Mapping[str, str], columns: Sequence[str]) -> dict[str, float]:
    """By class. Yes is one vote. A row with a number that cannot be read has none."""
    amounts = [_amount(cells.get(column, "")) for column in columns]
    unread = (cells[column] for column, one in zip(columns, amounts, strict=True) if one is None)
    if any(re.search(r"\d", cell) for cell in unread):
        return {}
    names = classes_of_columns(tuple(columns))
    return {name: one for name, one in zip(names, amounts, strict=True) if one}


def winner(votes: Mapping[str, float]) -> str | None:
    """None for a tie, and where shares leave more to other answers than any class has."""
    first, second, *_ = [*sorted(votes.values(), reverse=True), 0, 0]
    leads = first > max(second, 1 - sum(votes.values()))
    return max(votes, key=votes.__getitem__) if leads else None


@lru_cache(maxsize=256)
def classes_of_columns(columns: tuple[str, ...]) -> tuple[str, ...]:
    forms, names = zip(*map(_form_and_name, columns), strict=True)
    return names if all(forms) and len(set(names)) == len(names) else tuple(map(class_of, columns))


def _form_and_name(column: str) -> tuple[str, str]:
    """`p(FR-I)` has the form `p*`, and `FR-I` none."""
    found = _COLUMN.fullmatch(column) if len(column) <= LONGEST else None
    before, name, after = found.groups() if found else ("", column, "")
    form = re.sub(r"[^a-z*%]", "", f"{before}*{after}".lower())
    return ("", column) if form == "*" else (form, name + ")" * (name.count("(") - name.count(")")))


def _is_of_amounts(table: Table, column: str) -> bool:
    values = table.sample(column)
    return 2 * sum(_amount(value) is not None for value in values) > len(values)


def _amount(cell: str) -> float | None:
    if YES.fullmatch(cell) or NO.fullmatch(cell) or is_missing(cell):
        return float(bool(YES.fullmatch(cell)))
    digits = cell.rstrip("% ")
    number = read_number(digits) or read_number(digits.replace(",", "."))
    return None if number is None or number < 0 else number if digits == cell else number / 100
