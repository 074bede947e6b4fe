"""Texts that Morelli wrote out. As part of a record, a draft would pass for evidence."""

import re
from dataclasses import replace

from morelli.collection import column_key
from morelli.errors import Advice, InputError
from morelli.ingest.tables import Table

_COLUMN = re.compile(r"morelli_.+_text(_status|_author)?", re.I)
_OF_A_REVIEW = {"style", "text", "status", "doubts"}, {"style", "text", "status", "version"}


def text_column(style: str, view: str) -> str:
    return "_".join(filter(None, ("morelli", view, style, "text")))


def is_text_column(name: str) -> bool:
    return _COLUMN.fullmatch(name) is not None


def without_texts(table: Table) -> Table:
    """A sheet in which texts are reviewed is refused whole."""
    if any(names <= set(map(column_key, table.header)) for names in _OF_A_REVIEW):
        advice = Advice("`morelli texts DIR --from FILE` takes it back.", "texts")
        raise InputError("it is a sheet of texts, and not of items.", advice)
    own = set(filter(is_text_column, table.header))
    if not own:
        return table
    rest = table.with_cells(lambda cells: {k: v for k, v in cells.items() if k not in own})
    header = [name for name in table.header if name not in own]
    note = "Its columns of Morelli's texts are not read, since texts are no part of a record."
    return replace(rest, header=header, notes=[*table.notes, note])
