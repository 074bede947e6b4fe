"""Subjects that a model has suggested for items, and what people have made of them."""

import json
import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from itertools import groupby
from typing import Literal

from morelli.collection.database import ANY_OF, StorePart, listed
from morelli.collection.records import Item, column_key

ACCEPTED = "accepted tags"  # the column in which they are searched, queried and exported
TAGS = "tags"  # the column of those that a table gives
TagStatus = Literal["suggested", "accepted", "rejected"]


@dataclass(frozen=True, slots=True)
class Tag:
    """A subject of one item. Until a person accepts it, it is only the `model`'s word."""

    item: str
    tag: str
    status: TagStatus
    model: str
    score: float  # the log-odds that the picture shows it
    region: tuple[float, ...]  # X, Y, W and H, in fractions of the picture


def tags_of(item: Item, columns: Sequence[str] = (TAGS, ACCEPTED)) -> set[str]:
    keys = set(map(column_key, columns))
    cells = (cell for name, cell in item.metadata.items() if column_key(name) in keys)
    return {tag.strip() for cell in cells for tag in re.split(r"[;|\n]", cell)} - {""}


def with_accepted_tags(item: Item, own: Sequence[Tag]) -> Item:
    """Those that an export has brought back into the column stay, unless they are rejected."""
    if not own:
        return item
    listed = set(filter(None, item.metadata.get(ACCEPTED, "").split("; ")))
    names = (listed - {t.tag for t in own}) | {t.tag for t in own if t.status == "accepted"}
    rest = {name: value for name, value in item.metadata.items() if name != ACCEPTED}
    return replace(item, metadata=rest | ({ACCEPTED: "; ".join(sorted(names))} if names else {}))


class Tags(StorePart):
    """The table of tags."""

    def of(self, item_id: str) -> list[Tag]:
        """The likeliest first."""
        return self._select("item = ?", item_id)

    def among(self, ids: Iterable[str]) -> dict[str, list[Tag]]:
        """By id, for those of the items that have any."""
        tags = self._select(f"item IN {ANY_OF}", listed(ids))
        return {item_id: list(own) for item_id, own in groupby(tags, key=lambda tag: tag.item)}

    def with_status(self, status: TagStatus) -> list[Tag]:
        return self._select("status = ?", status)

    def suggest(self, item_id: str, tags: Iterable[Tag]) -> None:
        """What a person has accepted or rejected stays so."""
        self._db.write_each(
            "INSERT INTO tags SELECT id, ?2, 'suggested', ?3, ?4, ?5 FROM items WHERE id = ?1"
            " ON CONFLICT DO UPDATE SET model = ?3, score = ?4, region = ?5"
            " WHERE status = 'suggested'",
            [(item_id, t.tag, t.model, t.score, json.dumps(t.region)) for t in tags],
        )

    def decide(self, item_id: str, tag: str, status: TagStatus) -> None:
        self._db.write(
            "UPDATE tags SET status = ? WHERE item = ? AND tag = ?", status, item_id, tag
        )

    def withdraw(self, item_id: str) -> None:
        """Its suggestions, as when its picture has changed."""
        self._db.write("DELETE FROM tags WHERE item = ? AND status = 'suggested'", item_id)

    def _select(self, condition: str, value: str) -> list[Tag]:
        sql = f"SELECT * FROM tags WHERE {condition} ORDER BY item, score DESC, tag"
        return [
            Tag(item, tag, status, model=model, score=score, region=tuple(json.loads(region)))
            for item, tag, status, model, score, region in self._db.rows(sql, value)
        ]
