"""What an `add` or an `undo` changed, value by value."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from typing import Literal

from morelli.collection import Document, Item, Passage
from morelli.collection.privacy import PRIVATE
from morelli.collection.records import FILE_OF

Values = dict[str, tuple[str | None, str | None]]


@dataclass(frozen=True, slots=True)
class StoredChange:
    """One item or document. `values` gives each value that differs, as it was and as it is."""

    kind: Literal["item", "document"]
    name: str
    action: Literal["added", "updated", "removed"]
    values: Values = field(default_factory=dict)
    # Of an item that comes or goes, and so cannot be looked up: its title and its picture's file.
    title: str | None = field(default=None, compare=False)
    picture: str | None = field(default=None, compare=False)


class ChangeList:
    """One change for each thing, however many steps it took."""

    def __init__(self) -> None:
        self._changes: dict[str, dict[str, StoredChange]] = {"item": {}, "document": {}}

    def __iter__(self) -> Iterator[StoredChange]:
        return (change for own in self._changes.values() for change in own.values())

    def __bool__(self) -> bool:
        return any(self._changes.values())

    def outcome(self, kind: str, name: str) -> str:
        change = self._changes[kind].get(name)
        return change.action if change else "unchanged"

    def add(self, change: StoredChange | None) -> None:
        if change is None:
            return
        first = self._changes[change.kind].get(change.name)
        if first and change.action == "updated":
            later = {n: (first.values.get(n, v)[0], v[1]) for n, v in change.values.items()}
            is_update = first.action == "updated"
            values = {
                n: v for n, v in (first.values | later).items() if v[0] != v[1] or PRIVATE in v
            }
            change = replace(first, values=values) if is_update else first
        self._changes[change.kind][change.name] = change
        if change.action == "updated" and not change.values:
            del self._changes[change.kind][change.name]

    def add_links(self, item_id: str, old: set[str], new: set[str]) -> None:
        before, after = ("; ".join(sorted(names)) or None for names in (old, new))
        self.add(StoredChange("item", item_id, "updated", {"documents": (before, after)}))


def item_change(old: Item | None, new: Item | None, successor: str | None) -> StoredChange | None:
    """None if they differ at most in where their originals lie and which file spoke last."""
    if old and successor:
        return StoredChange("item", old.id, "removed", {"id": (old.id, successor)})
    if old is None or new is None:
        item = old or new
        if item is None:
            return None
        action: Literal["added", "removed"] = "added" if new else "removed"
        picture = item.views[0].path if item.views else None
        return StoredChange("item", item.id, action, title=item.title, picture=picture)
    before, after = _said(old), _said(new)
    values: Values = {
        name: (before.get(name), after.get(name))
        for name in before | after
        if before.get(name) != after.get(name)
    }
    for name in old.private | new.private:
        if old.private.get(name) != new.private.get(name) and not name.endswith(FILE_OF):
            was = name in old.private or name in old.metadata
            values[name] = (PRIVATE if was else None, PRIVATE if name in new.private else None)
    views = [{view.name: view for view in item.views} for item in (old, new)]
    for name in views[0] | views[1]:
        first, second = (own.get(name) for own in views)
        if not (first and second) or (first.sha256, first.part) != (second.sha256, second.part):
            was_at, is_at = (view.path if view else None for view in (first, second))
            values[f"view {name}"] = was_at, is_at
    if not values and old.fields != new.fields:
        values["fields"] = (_mapping(old), _mapping(new))
    return StoredChange("item", new.id, "updated", values) if values else None


def document_change(
    old: Document | None,
    new: Document | None,
    earlier: Sequence[Passage],
    passages: Sequence[Passage],
) -> StoredChange | None:
    if old is None or new is None:
        one = old or new
        return StoredChange("document", one.source, "added" if new else "removed") if one else None
    values: Values = {
        name: (getattr(old, name) or None, getattr(new, name) or None)
        for name in ("title", "author", "year")
        if getattr(old, name) != getattr(new, name)
    }
    before, after = (Counter((p.text, p.page) for p in own) for own in (earlier, passages))
    if before != after or old.sha256 != new.sha256:
        values["text"] = (old.path, new.path)
    return StoredChange("document", new.source, "updated", values) if values else None


def _said(item: Item) -> dict[str, str | None]:
    position = item.position and "{:.7f} {:+.7f}".format(*item.position)
    own = {"label": item.label, "description": item.description, "position": position}
    own["id"] = None  # so that a column of that name does not hide a change of the item's id
    if item.listed != item.label:
        own["label in the files"] = item.listed
    return own | {f"{n} (listed)" if n in own else n: v for n, v in item.metadata.items()}


def _mapping(item: Item) -> str:
    return ", ".join(f"{name} from {column!r}" for name, column in item.fields.columns.items())
