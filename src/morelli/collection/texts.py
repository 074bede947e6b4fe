"""The texts of items, with every version. A model's draft never replaces a person's text."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from morelli.collection.answers import Answers
from morelli.collection.database import ANY_OF, NOW, Database, listed
from morelli.collection.items import Items
from morelli.collection.passages import as_phrase
from morelli.collection.provenance import Withdrawn
from morelli.collection.records import Item, as_json
from morelli.collection.text_records import (
    ItemText,
    TextConflict,
    TextStatus,
    change_since,
    flag_changes,
    picture_of,
    record_mark,
    settle_texts,
    view_key,
)
from morelli.collection.text_sources import as_edited, as_reviewed, as_stored, plain_text
from morelli.errors import InputError

_ONE_TEXT = "texts.item = ? AND style = ? AND view = ?"
_NEXT_TURN = "(SELECT max(turn) + 1 FROM texts other WHERE other.item = texts.item)"
_DUMPED = (
    "version, style, view, status, author, by_model, approver, approved, method, turn,"
    " is_doubtful, record, picture"
)
_URGENCY = {"flagged": "urgency = 0", "doubtful": "urgency = 1", "waiting": "urgency < 3"}


@dataclass(frozen=True)
class TextFilter:
    """Which of the standing texts. Those `waiting` are the drafts and the flagged ones."""

    style: str | None = None
    status: TextStatus | None = None
    by_model: bool | None = None
    only: Literal["flagged", "doubtful", "waiting"] | None = None
    items: Sequence[str] | None = None
    after: tuple[int, str, str, str] | None = None  # in the queue: an urgency, item, style and view

    def condition(self) -> tuple[str, list[object]]:
        tests: dict[str, object] = {
            "style = ?": self.style,
            "status = ?": self.status,
            "by_model = ?": self.by_model,
            f"texts.item IN {ANY_OF}": None if self.items is None else listed(self.items),
        }
        given = {test: value for test, value in tests.items() if value is not None}
        urgency = [_URGENCY[self.only]] if self.only else []
        later = ["(urgency, texts.item, style, view) > (?, ?, ?, ?)"] if self.after else []
        values = [*given.values(), *(self.after or ())]
        return " AND ".join(["stands", *urgency, *given, *later]), values


_EVERY = TextFilter()


class ItemTexts:
    """The table of texts. A text is known by its item, its style and its view."""

    def __init__(self, database: Database, items: Items, answers: Answers) -> None:
        self._db, self._items, self._answers = database, items, answers

    def get(self, item_id: str, style: str, view: str = "") -> ItemText | None:
        """The version that stands."""
        return next(iter(self._select(f"{_ONE_TEXT} AND +stands", item_id, style, view)), None)

    def version(self, number: int) -> ItemText | None:
        return next(iter(self._select("version = ?", number)), None)

    def versions(self, item_id: str, style: str, view: str = "") -> list[ItemText]:
        """The latest first, without those that are withheld."""
        return self._select(f"{_ONE_TEXT} ORDER BY version DESC", item_id, style, view)

    def among(self, ids: Iterable[str], style: str | None = None) -> list[ItemText]:
        """The standing texts of these items."""
        condition = f"texts.item IN {ANY_OF} AND +stands AND style = coalesce(?, style)"
        return self._select(f"{condition} ORDER BY texts.item, style, view", listed(ids), style)

    def __iter__(self) -> Iterator[ItemText]:
        """All that stand, in the order of their items."""
        for page in self._db.pages(
            "SELECT DISTINCT item FROM texts WHERE item > ? ORDER BY item", ""
        ):
            yield from self.among(item_id for (item_id,) in page)

    def match(self, phrases: Iterable[str], styles: Sequence[str], most: int) -> list[ItemText]:
        """Those that stand and hold one of the phrases, the best by BM25 first.

        A text whose picture has been replaced no longer says what the item shows, and is left out.
        """
        query = " OR ".join(map(as_phrase, phrases))
        sql = (
            "SELECT version FROM text_words CROSS JOIN texts ON version = text_words.rowid"
            f" WHERE text_words MATCH ? AND style IN {ANY_OF} AND changed != 'picture'"
            " ORDER BY rank LIMIT ?"
        )
        versions = self._db.column(sql, query, listed(styles), most) if query else []
        found = {one.version: one for one in self._select(f"version IN {ANY_OF}", listed(versions))}
        return [found[version] for version in versions if version in found]

    def holding(self, phrase: str) -> set[int]:
        """The versions of the standing texts that hold it."""
        sql = "SELECT rowid FROM text_words WHERE text_words MATCH ?"
        return set(self._db.column(sql, as_phrase(phrase)))

    def queue(
        self, which: TextFilter = _EVERY, *, limit: int = 50, offset: int = 0
    ) -> list[ItemText]:
        """The flagged first, then doubtful drafts, other drafts, and the approved."""
        condition, values = which.condition()
        order = "ORDER BY urgency, texts.item, style, view"
        page = f"SELECT version FROM texts WHERE {condition} {order} LIMIT ? OFFSET ?"
        return self._select(f"version IN ({page}) {order}", *values, limit, offset)

    def count(self, which: TextFilter = _EVERY) -> int:
        condition, values = which.condition()
        return int(self._db.value(f"SELECT count(*) FROM texts WHERE {condition}", *values))

    def counts(self) -> dict[str, dict[str, int]]:
        """By style, how many are `approved` and how many `draft`, `doubtful` or `flagged`."""
        rows = self._db.rows(
            "SELECT style, sum(status = 'approved'), sum(status = 'draft'), sum(urgency = 1),"
            " sum(urgency = 0) FROM texts INDEXED BY texts_in_queue WHERE stands GROUP BY 1"
        )
        names = ("approved", "draft", "doubtful", "flagged")
        return {style: dict(zip(names, numbers, strict=True)) for style, *numbers in rows}

    def due(
        self, style: str, *, method: str | None = None, further_views: bool = True
    ) -> list[tuple[str, str]]:
        """The id and view of each picture that has no such text, or only an outdated draft.

        A draft is outdated if the record or picture has changed, or if it is of another `method`
        than one that is given. One that a person has rejected is not drafted again until then.
        """
        rows = self._db.rows(
            "SELECT item, iif(position, name, '') AS own FROM views WHERE (?1 OR position = 0)"
            " AND NOT EXISTS (SELECT 1 FROM texts WHERE (item, style) = (views.item, ?2)"
            " AND view = iif(position, name, '')"
            " AND (stands AND turn OR (stands OR status = 'rejected') AND changed = ''"
            " AND method = coalesce(?3, method))) ORDER BY item, position",
            *(further_views, style, method),
        )
        return list(rows)

    def draft(
        self,
        item: Item,
        style: str,
        written: Mapping[str, Any],
        *,
        model: str,
        view: str = "",
        doubts: Iterable[str] = (),
        method: str = "",
    ) -> ItemText | None:
        """Store a model's text: `written` is an `Answer.to_dict`, and `item` what the model saw.

        Beside a person's or an approved text, it does not stand. Gives None if it is empty, or
        if what it drew on was removed or made private while the model wrote.
        """
        text, view = plain_text(written["answer"]), view_key(item, view)
        with self._db.transaction():
            now = self._items.get(item.id)
            if not text or now is None or self._is_withdrawn(item, now, written):
                return None
            same = self._select(
                f"{_ONE_TEXT} AND author = ? AND changed = ''"
                " AND (stands OR status = 'rejected' OR version ="
                " (SELECT max(version) FROM texts other WHERE"
                " (item, style, view) = (texts.item, texts.style, texts.view)))",
                *(item.id, style, view, model),
            )
            if known := next((one for one in same if one.text == text), None):
                if method:
                    sql = "UPDATE texts SET method = ? WHERE version = ?"
                    self._db.write(sql, method, known.version)
                return known
            written = as_stored(text, {**written, "doubts": list(doubts)})
            return self._insert(item, style, view, written, model, method=method)

    def write(
        self,
        item_id: str,
        style: str,
        text: str,
        *,
        author: str,
        based_on: int | None,
        view: str = "",
        approve: bool = False,
    ) -> ItemText:
        """Store a person's text. `based_on` is the version that stood when they began, if any.

        If another stands by now, theirs is kept beside it, and `TextConflict` is raised.
        """
        if not (text := plain_text(text)):
            raise InputError("The text is empty.")
        with self._db.transaction():
            item = self._items[item_id]
            view = view if self.get(item.id, style, view) else view_key(item, view)
            versions = self.versions(item.id, style, view)
            standing = next((one for one in versions if one.stands), None)
            if standing and standing.text == text:
                return self.approve(standing.version, by=author) if approve else standing
            written = as_edited(text, versions)
            if standing is None or standing.version == based_on:
                drafts = (one for one in versions if not one.is_reviewed and one.text == text)
                if mine := next(drafts, None):  # a model's words stay its own when they are chosen
                    chosen = f"status = 'draft', turn = {_NEXT_TURN}"
                    self._db.write(f"UPDATE texts SET {chosen} WHERE version = ?", mine.version)
                    mine = self._settled(item.id, mine.version)
                else:
                    mine = self._insert(item, style, view, written, author)
                return self.approve(mine.version, by=author) if approve else mine
            late = (one for one in versions if one.status == "conflict" and one.text == text)
            proposed = next(late, None) or self._insert(
                item, style, view, written, author, status="conflict"
            )
        raise TextConflict(standing, proposed)

    def approve(self, version: int, *, by: str, based_on: int | None = None) -> ItemText:
        """Approve the version that stands, for the record and picture as they now are.

        To put another version in its place, give the one that stands as `based_on`.
        """
        with self._db.transaction() as sql:
            chosen = self._unless_outdated(version, based_on)
            if chosen.status == "approved" and chosen.stands and not chosen.changed:
                return chosen
            item, written = self._items[chosen.item], as_reviewed(chosen.text, chosen.written)
            sql.execute("UPDATE answers SET answer = ? WHERE id = ?", (as_json(written), version))
            sql.execute(
                f"UPDATE texts SET status = 'approved', approver = ?, approved = {NOW},"
                f" turn = {_NEXT_TURN}, is_doubtful = 0, record = ?, picture = ?, changed = ''"
                " WHERE version = ?",
                (by, record_mark(item), picture_of(item, chosen.view), version),
            )
            return self._settled(chosen.item, version)

    def reopen(self, version: int) -> ItemText:
        """Make the approved text that stands a draft again. No model replaces it even then."""
        with self._db.transaction() as sql:
            chosen = self._unless_outdated(version, None)
            sql.execute(
                "UPDATE texts SET status = 'draft', approver = NULL, approved = NULL"
                " WHERE version = ?",
                (version,),
            )
            return self._settled(chosen.item, version)

    def reject(self, version: int) -> ItemText:
        """Refuse a model's draft, and the drafts before it. They stay among the versions."""
        with self._db.transaction() as sql:
            chosen = self._existing(version)
            if chosen.is_reviewed:
                raise InputError("Only a model's draft can be rejected. Write over this text.")
            sql.execute(
                f"UPDATE texts SET status = 'rejected' WHERE {_ONE_TEXT} AND by_model"
                " AND (version = ?4 OR version < ?4 AND NOT turn)",
                (chosen.item, chosen.style, chosen.view, version),
            )
            return self._settled(chosen.item, version)

    def dump(self, ids: Iterable[str]) -> dict[str, list[Any]]:
        """By item, its versions as the history keeps them while the item is gone."""
        found: dict[str, list[Any]] = {}
        for item_id, *row in self._db.rows(
            f"SELECT texts.item, made, answer, {_DUMPED} FROM texts JOIN answers ON id = version"
            f" WHERE texts.item IN {ANY_OF} AND id NOT IN (SELECT id FROM withheld_answers)",
            listed(ids),
        ):
            found.setdefault(item_id, []).append(row)
        return found

    def put_back(self, item_id: str, dumped: Iterable[Sequence[Any]]) -> None:
        with self._db.transaction() as sql:
            for made, written, version, *rest in dumped:
                kept = "INSERT OR IGNORE INTO answers VALUES (?, ?, ?, ?, 'text')"
                if sql.execute(kept, (version, item_id, made, written)).rowcount:
                    sql.execute(
                        f"INSERT INTO texts (item, stands, changed, {_DUMPED})"
                        f" VALUES (?, 0, '', ?{', ?' * len(rest)})",
                        (item_id, version, *rest),
                    )
            flag_changes(sql, [self._items[item_id]])
            settle_texts(sql, [item_id])

    def _is_withdrawn(self, seen: Item, now: Item, written: Mapping[str, Any]) -> bool:
        evidence = written.get("evidence", ())
        passages = {piece["source"] for piece in evidence if piece["kind"] == "passage"}
        sql = f"SELECT count(*) FROM documents WHERE source IN {ANY_OF}"
        given = {*seen.metadata.values(), seen.description, *(piece["text"] for piece in evidence)}
        return bool(
            (given - {*now.metadata.values(), now.description}) & set(now.private.values())
            or self._db.value(sql, listed(passages)) < len(passages)
            or Withdrawn(columns=tuple(self._items.private_columns())).drawn_on(now.id, written)
        )

    def _existing(self, version: int) -> ItemText:
        if not 0 < version < 2**63 or not (found := self.version(version)):
            raise InputError(f"No text has the version {version}.")
        return found

    def _unless_outdated(self, version: int, based_on: int | None) -> ItemText:
        chosen = self._existing(version)
        standing = self.get(chosen.item, chosen.style, chosen.view)
        if standing and standing.version not in (version, based_on):
            raise TextConflict(standing)
        return chosen

    def _insert(
        self,
        item: Item,
        style: str,
        view: str,
        written: Mapping[str, Any],
        author: str,
        *,
        method: str | None = None,
        status: TextStatus = "draft",
    ) -> ItemText:
        """Only a model has a `method`."""
        record, picture = record_mark(item), picture_of(item, view)
        changed = change_since(record, picture, self._items[item.id], view)
        version = self._answers.keep(item.id, written, "text")
        self._db.write(
            "INSERT INTO texts VALUES (?, ?, ?, ?, ?, ?, ?, NULL, NULL, ?, 0, 0, ?, ?, ?, ?)",
            *(version, item.id, style, view, status, author, method is not None, method or ""),
            *(bool(written.get("doubts")), record, picture, changed),
        )
        if method is None and status == "draft":
            self._db.write(f"UPDATE texts SET turn = {_NEXT_TURN} WHERE version = ?", version)
        return self._settled(item.id, version)

    def _settled(self, item_id: str, version: int) -> ItemText:
        with self._db.transaction() as sql:
            settle_texts(sql, [item_id])
        return self._existing(version)

    def _select(self, condition: str, *values: object) -> list[ItemText]:
        rows = self._db.rows(
            "SELECT answer, texts.item, style, view, version, status, author, by_model, made,"
            " approver, approved, changed, stands FROM texts CROSS JOIN answers ON id = version"
            f" WHERE version NOT IN (SELECT id FROM withheld_answers) AND {condition}",
            *values,
        )
        return [_text(json.loads(answer), *row) for answer, *row in rows]


def _text(written: dict[str, Any], *row: Any) -> ItemText:
    item, style, view, version, status, author, by_model, *dates, changed, stands = row
    made, approver, approved = dates
    return ItemText(
        item,
        style,
        view,
        version=version,
        text=written["answer"],
        status=status,
        author=author,
        by_model=bool(by_model),
        made=made,
        approver=approver,
        approved=approved,
        changed=changed,
        stands=bool(stands),
        doubts=tuple(written.get("doubts", ())),
        written=written,
    )
