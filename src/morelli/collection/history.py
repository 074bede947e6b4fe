"""The latest additions, each with how things stood before it, so that it can be taken back.

An undo exchanges those states with the present ones, which is what lets it be undone in turn.
"""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal, NamedTuple

from morelli.collection.database import ANY_OF, NOW, StorePart, listed
from morelli.collection.records import as_json
from morelli.hashing import digest

ADDITIONS_KEPT = 10
HistoryKind = Literal["item", "document", "links", "table", "id"]
_HELD_VIEWS = (
    "FROM replaced, json_each(before, '$.listings') listing,"
    " json_each(listing.value, '$.views') view WHERE kind = 'item' AND before NOT NULL"
)
HELD_COPIES = f"SELECT json_extract(view.value, '$[3]') {_HELD_VIEWS}"  # that an undo would need
_OF_ITEMS = "('item', 'links', 'id')"
_LATEST = "SELECT max(id) FROM additions WHERE is_visible AND state != 'undone'"


@dataclass(frozen=True)
class Addition:
    """One call of `add` that changed something."""

    id: int
    made: str
    sources: list[str]
    settings: dict[str, str | None]  # as they were before it, or else before its undo
    is_undone: bool


class EarlierState(NamedTuple):
    """How a thing stood before it was changed. For an `id`, that is the item's former one."""

    kind: HistoryKind
    name: str
    before: object  # None if it was not there
    successor: str | None = None  # the id of the item that it has joined


class History(StorePart):
    """The tables of additions and of what they replaced."""

    def latest(self) -> Addition | None:
        """The one that an undo would take back."""
        return self._one(f"id = ({_LATEST})")

    def latest_undone(self) -> Addition | None:
        """The one that a redo would bring back."""
        return self._one(f"state = 'undone' AND id > coalesce(({_LATEST}), 0) ORDER BY id")

    def get(self, number: int) -> Addition | None:
        return self._one("id = ?", number)

    def unfinished(self, sources: Sequence[str]) -> int | None:
        """The number of an interrupted addition of these sources, if nothing has come since."""
        sql = "SELECT id FROM additions WHERE state = 'open' AND key = ?"
        number: int | None = self._db.value(sql, _key(sources))
        return number

    def begin(self, sources: Sequence[str], settings: Mapping[str, str | None]) -> int:
        """Call in the transaction of the first change. It takes up one that was interrupted."""
        with self._db.transaction() as sql:
            if number := self.unfinished(sources):
                return number
            self.finish()
            self._let_go("state = 'undone'")
            added = sql.execute(
                "INSERT INTO additions (made, sources, settings, key, state, is_visible)"
                f" VALUES ({NOW}, ?, ?, ?, 'open', 0)",
                (json.dumps(list(sources)), json.dumps(dict(settings)), _key(sources)),
            )
            return added.lastrowid or 0

    def mark_visible(self, addition: int) -> None:
        """It has changed something that a user can see, and so is a step for `undo`."""
        self._db.write("UPDATE additions SET is_visible = 1 WHERE id = ?", addition)

    def finish(self) -> None:
        """End the open addition. One that changed nothing visible joins the one before it."""
        with self._db.transaction() as sql:
            opened = "SELECT id, is_visible FROM additions WHERE state = 'open'"
            for number, is_visible in self._db.rows(opened):
                if is_visible:
                    sql.execute("UPDATE additions SET state = 'done' WHERE id = ?", (number,))
                    kept = "SELECT id FROM additions WHERE state = 'done' ORDER BY id DESC"
                    self._let_go(f"id NOT IN ({kept} LIMIT {ADDITIONS_KEPT})")
                else:
                    move = (
                        f"UPDATE OR IGNORE replaced SET addition = ({_LATEST}) WHERE addition = ?"
                    )
                    sql.execute(move, (number,))
                    self._let_go(f"id = {number}")

    def note(self, addition: int, states: Iterable[EarlierState], *, again: bool = False) -> None:
        """Only how a thing stood before its first change is kept, unless it is noted `again`."""
        rows = [
            (addition, kind, name, None if before is None else as_json(before), successor)
            for kind, name, before, successor in states
        ]
        with self._db.transaction() as sql:
            if self.get(addition):  # `remove --history` may have erased it meanwhile
                conflict = "REPLACE" if again else "IGNORE"
                sql.executemany(f"INSERT OR {conflict} INTO replaced VALUES (?, ?, ?, ?, ?)", rows)

    def states(self, addition: int, kind: HistoryKind) -> dict[str, Any]:
        """How the things stood, by name."""
        return {name: state for page in self.pages(addition, kind) for name, state in page.items()}

    def pages(self, addition: int, kind: HistoryKind) -> Iterator[dict[str, Any]]:
        """The same, a page at a time."""
        sql = "SELECT name, before FROM replaced WHERE addition = ? AND kind = ? AND name > ?"
        for rows in self._db.pages(f"{sql} ORDER BY name", addition, kind, ""):
            yield {name: before and json.loads(before) for name, before in rows}

    def paths(self) -> list[str]:
        """Of the pictures and documents that an undo would bring back."""
        pictures = f"SELECT json_extract(view.value, '$[1]') {_HELD_VIEWS}"
        documents = "SELECT json_extract(before, '$.document.path') FROM replaced"
        return [path for (path,) in self._db.rows(f"{pictures} UNION {documents}") if path]

    def turn(self, addition: int, settings: Mapping[str, str | None]) -> None:
        """Mark it as undone, or as done again. `settings` are those that this has replaced."""
        state = "iif(state = 'undone', 'done', 'undone')"
        sql = f"UPDATE additions SET settings = ?, state = {state} WHERE id = ?"
        self._db.write(sql, json.dumps(dict(settings)), addition)

    def forget(self, items: Iterable[str], documents: Iterable[str]) -> None:
        """Every other state of these, also under other ids, so that nothing brings it back."""
        present = set(items)
        with self._db.transaction() as sql:
            # A model's drafts for items that have gone may quote any of these, or a private value.
            sql.execute(
                "UPDATE replaced SET before = json_remove(before, '$.texts')"
                " WHERE kind = 'item' AND json_type(before, '$.texts') NOT NULL"
            )
            sql.execute(
                f"DELETE FROM replaced WHERE kind = 'document' AND name IN {ANY_OF}",
                (listed(documents),),
            )
            for is_back in (True, False):
                for number, ids in self._trail(present, is_back=is_back):
                    sql.execute(
                        f"DELETE FROM replaced WHERE addition = ? AND kind IN {_OF_ITEMS}"
                        f" AND name IN {ANY_OF}",
                        (number, listed(ids)),
                    )

    def doubt(self, items: Iterable[str], *, is_back: bool) -> None:
        """Their states on one side of the present may be of other things that had their ids."""
        with self._db.transaction() as sql:
            for number, ids in self._trail(set(items), is_back=is_back):
                sql.execute(
                    "UPDATE replaced SET before = json_set(before, '$.is_other', json('true'))"
                    f" WHERE addition = ? AND kind = 'item' AND name IN {ANY_OF}",
                    (number, listed(ids)),
                )

    def rename(self, item_id: str, new: str, *, beyond: int, is_back: bool) -> None:
        """Give what had this id another, in the additions `beyond` this one, back or forward."""
        side = "< ? ORDER BY id DESC" if is_back else "> ? ORDER BY id"
        with self._db.transaction() as sql:
            for (number,) in self._db.rows(f"SELECT id FROM additions WHERE id {side}", beyond):
                former = self.states(number, "id")
                if not is_back and item_id in former.values():
                    moved = next(name for name, old in former.items() if old == item_id)
                    self.note(number, [EarlierState("id", moved, new)], again=True)
                    return
                if not _moved({item_id}, former if is_back else {o: n for n, o in former.items()}):
                    return
                sql.execute(
                    f"UPDATE OR REPLACE replaced SET name = ? WHERE kind IN {_OF_ITEMS}"
                    " AND addition = ? AND name = ?",
                    (new, number, item_id),
                )
                if item_id in former:
                    return

    def clear(self) -> int:
        """Let go of every addition, and count them."""
        return self._db.write("DELETE FROM additions").rowcount

    def _trail(self, ids: set[str], *, is_back: bool) -> Iterator[tuple[int, set[str]]]:
        """Each addition on one side of the present, with the ids that it knows these items by."""
        side = "!= 'undone' ORDER BY id DESC" if is_back else "= 'undone' ORDER BY id"
        joined = f"SELECT name FROM replaced WHERE addition = ? AND successor IN {ANY_OF}"
        for (number,) in self._db.rows(f"SELECT id FROM additions WHERE state {side}"):
            former = self.states(number, "id")
            if not is_back:
                ids = _moved(ids, {old: new for new, old in former.items()})
            ids = ids | {name for (name,) in self._db.rows(joined, number, listed(ids))}
            yield number, ids
            if is_back:
                ids = _moved(ids, former)

    def _let_go(self, condition: str) -> None:
        """`Collection.sweep` reads from the setting how much has been left behind."""
        with self._db.transaction() as sql:
            chosen = f"SELECT id FROM additions WHERE {condition}"
            states = f"SELECT count(before) FROM replaced WHERE addition IN ({chosen})"
            if count := self._db.value(states):
                sql.execute(
                    "INSERT INTO settings VALUES ('replaced', ?1)"
                    " ON CONFLICT DO UPDATE SET value = value + ?1",
                    (count,),
                )
            sql.execute(f"DELETE FROM additions WHERE {condition}")

    def _one(self, condition: str, *values: object) -> Addition | None:
        sql = f"SELECT id, made, sources, settings, state FROM additions WHERE {condition} LIMIT 1"
        for key, made, sources, settings, state in self._db.rows(sql, *values):
            return Addition(key, made, json.loads(sources), json.loads(settings), state == "undone")
        return None


def _moved(ids: set[str], moves: Mapping[str, str]) -> set[str]:
    """An id that another item moves to no longer means one of these."""
    taken = set(moves.values())
    return {moves.get(name, name) for name in ids if name in moves or name not in taken}


def _key(sources: Sequence[str]) -> str:
    return digest(sorted(str(Path(source).resolve()) for source in sources))
