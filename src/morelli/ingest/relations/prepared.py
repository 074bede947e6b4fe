"""A table together with what its columns are taken for."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

from morelli.fields.column_names import words_of
from morelli.fields.understanding import JOINED, cell
from morelli.fields.vocabulary import LISTS
from morelli.ingest.labels import is_missing
from morelli.ingest.options import NO_COLUMN
from morelli.ingest.tables import Table
from morelli.ingest.votes import votes_in, winner

BETWEEN_KEYS = "-"  # in an id that several columns make


@dataclass(frozen=True)
class PreparedTable:
    """A `side` table says more of another table's works: their images, makers or terms."""

    table: Table
    columns: dict[str, str]  # by field
    kind: Literal["works", "side", "people"] = "works"

    @property
    def name(self) -> str:
        """Of its sheet, or of its file without the suffixes."""
        return self.table.sheet or self.table.path.name.partition(".")[0]

    @property
    def is_named_as_side_table(self) -> bool:
        return bool(set(words_of(self.name)[-1:]) & set(LISTS["tables"]["side"]))

    def column(self, field: str) -> str | None:
        column = self.columns.get(field)
        return None if column == NO_COLUMN else column

    @cached_property
    def class_columns(self) -> list[str]:
        """Where each class has a column: of yes and no, or of votes."""
        label = self.column("label") or ""
        return label.split(JOINED) if JOINED in label and label not in self.table.header else []

    def value(self, field: str, cells: Mapping[str, str]) -> str:
        if field == "label" and self.class_columns:
            return winner(votes_in(cells, self.class_columns)) or ""
        between = BETWEEN_KEYS if field == "id" else " "
        return cell(cells, self.column(field) or "", between)

    @property
    def key_field(self) -> str:
        return "id" if self.column("id") else "image"

    def key(self, cells: Mapping[str, str]) -> str:
        key = self.value(self.key_field, cells)
        return "" if self.key_field == "image" and is_missing(key) else key

    def noting(self, *notes: str) -> Self:
        return replace(self, table=replace(self.table, notes=[*self.table.notes, *notes]))
