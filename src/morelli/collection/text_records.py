"""A version of an item's text, and the rules for which one stands and which is flagged."""

import sqlite3
import zlib
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from morelli.collection.database import ANY_OF, listed
from morelli.collection.records import Item
from morelli.collection.tags import ACCEPTED
from morelli.errors import InputError

# The last two never stand: a model's draft that a person refused, and an edit that came too late.
TextStatus = Literal["draft", "approved", "rejected", "conflict"]


@dataclass(frozen=True)
class ItemText:
    """One version of an alt text, a long description, a wall label or a text of another style."""

    item: str
    style: str
    view: str  # "" for the work or its first picture
    version: int  # no other text of the collection has it, and a later one has a higher
    text: str
    status: TextStatus
    author: str  # the name of a model or of a person
    by_model: bool
    made: str  # when, in UTC
    approver: str | None = None
    approved: str | None = None  # when, in UTC
    changed: Literal["record", "picture", ""] = ""  # since it was written or last approved
    stands: bool = True  # whether it is the version that is shown and exported
    doubts: tuple[str, ...] = ()  # why a reviewer should look at it first
    # As `Answer.to_dict` gives it: `steps` are its sentences, each with its check and citations.
    written: dict[str, Any] = field(default_factory=dict, repr=False, compare=False)

    def to_dict(self) -> dict[str, Any]:
        """Without its sentences and their sources."""
        return {name: value for name, value in vars(self).items() if name != "written"}

    @property
    def urgency(self) -> int:
        """The queue has the flagged first, then doubtful drafts, other drafts, and the approved."""
        if self.changed:
            return 0
        return 3 if self.status == "approved" else 1 if self.doubts else 2

    @property
    def is_reviewed(self) -> bool:
        """Whether a person wrote or approved it."""
        return self.status == "approved" or not self.by_model

    @property
    def shown_status(self) -> str:
        """An approved text whose record or picture has changed since is `flagged`."""
        return "flagged" if self.changed and self.status == "approved" else self.status

    @property
    def reasons(self) -> list[str]:
        """Why a reviewer should look at it."""
        since = "approved" if self.approved else "written"
        flag = [f"The {self.changed} has changed since it was {since}."] if self.changed else []
        return [*flag, *self.doubts]


class TextConflict(InputError):
    """The text was changed after the version that an edit or an approval began from."""

    def __init__(self, standing: ItemText | None, proposed: ItemText | None = None) -> None:
        now = "The text has been withdrawn meanwhile."
        if standing:
            what = "approved" if standing.approver else "changed"
            now = f"Meanwhile {standing.approver or standing.author} has {what} the text."
        super().__init__(f"{now} Yours is kept among its versions." if proposed else now)
        self.standing, self.proposed = standing, proposed


def record_mark(item: Item) -> str:
    """It tells when a value has changed or gone, and is too short to give any value away.

    Accepted tags are left out, since their one value changes with each that is accepted.
    """
    cells = (value for name, value in item.metadata.items() if name != ACCEPTED)
    values = (*cells, f"{item.description}", f"{item.label}")
    return " ".join(sorted(set(map(_letters, values))))


def view_key(item: Item, view: str) -> str:
    """The first picture's text is the work's."""
    names = [one.name for one in item.views]
    if view and view not in names:
        raise InputError(f"Item {item.id!r} has no view {view!r}.")
    return "" if view in names[:1] else view


def picture_of(item: Item, view: str) -> str:
    return next((one.copy for one in item.views if view in ("", one.name)), "")


def change_since(record: str, picture: str, item: Item, view: str) -> str:
    """A column that is new, renamed or private changes nothing that a text has said."""
    if picture != picture_of(item, view):
        return "picture"
    present = {*record_mark(item).split(), *map(_letters, item.private.values())}
    return "" if present.issuperset(record.split()) else "record"


def flag_changes(sql: sqlite3.Connection, items: Sequence[Item]) -> None:
    """Call when items are stored again. A change that is undone takes its flag with it."""
    by_id = {item.id: item for item in items}
    rows = sql.execute(
        f"SELECT version, item, view, record, picture, changed FROM texts WHERE item IN {ANY_OF}",
        (listed(by_id),),
    )
    renamed = set()
    for version, item_id, view, record, picture, changed in rows.fetchall():
        item, name = by_id[item_id], view
        if view and not picture_of(item, view):  # its view may have another name now
            name = next((one.name for one in item.views[1:] if one.copy == picture), view)
            renamed.add(item_id)
        if (now := (change_since(record, picture, item, name), name)) != (changed, view):
            sql.execute("UPDATE texts SET changed = ?, view = ? WHERE version = ?", (*now, version))
    settle_texts(sql, renamed)


def settle_texts(sql: sqlite3.Connection, ids: Iterable[str]) -> None:
    """What a person wrote or approved last stands, or else a model's latest draft."""
    stands = (
        "version IS (SELECT version FROM texts other WHERE"
        " (item, style, view) = (texts.item, texts.style, texts.view)"
        " AND status IN ('draft', 'approved') AND version NOT IN (SELECT id FROM withheld_answers)"
        " ORDER BY turn DESC, version DESC LIMIT 1)"
    )
    if ids := list(ids):
        sql.execute(
            f"UPDATE texts SET stands = NOT stands WHERE item IN {ANY_OF} AND stands != ({stands})",
            (listed(ids),),
        )


def _letters(value: str) -> str:
    return f"{zlib.crc32(value.encode(errors='replace')) & 0xFFFFF:x}"
