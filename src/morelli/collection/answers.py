"""Answers, comparisons, tours and checks, kept with their items. So are the words of texts."""

import json
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

from morelli.collection.database import ANY_OF, NOW, StorePart, listed
from morelli.collection.privacy import are_public
from morelli.collection.provenance import MORE_CAUSES, Withdrawn
from morelli.collection.text_records import settle_texts

KeptKind = Literal["answer", "comparison", "tour", "check", "text"]
NOTICE = "This answer drew on a column or document that has since been made private."
# In the form of an answer, so that whatever shows answers shows this.
_WITHHELD = {
    "question": "Withheld",
    "answer": NOTICE,
    "abstained": True,
    "intent": "",
    **{name: [] for name in ("plan", "evidence", "steps", "unsupported", "notes")},
    "settings": {"model": "withheld"},
    "withheld": True,
}
_WORKS = "(SELECT json_group_object(named, w.item) FROM answer_works w WHERE w.answer = id)"


@dataclass(frozen=True)
class KeptAnswer:
    """A result in the JSON of its `to_dict`, with the item that it is about, or its first."""

    id: int
    item: str
    made: str
    answer: dict[str, Any]  # as `Answer.to_dict` gives it; with `withheld`, only a notice
    kind: KeptKind = "answer"
    # Of a comparison or a tour: each work's present id, by the id that `answer` calls it.
    works: dict[str, str] = field(default_factory=dict)


class Answers(StorePart):
    """The tables of kept results, and of the originals of those that are withheld."""

    def get(self, number: int, kind: KeptKind = "answer") -> KeptAnswer | None:
        return next(iter(self._select("id = ? AND kind = ?", number, kind)), None)

    def about(self, item_id: str, kind: KeptKind = "answer") -> list[KeptAnswer]:
        """The latest first."""
        own = "SELECT id FROM answers WHERE item = ?1"
        among = "SELECT answer FROM answer_works WHERE item = ?1"
        return self._select(f"id IN ({own} UNION {among}) AND +kind = ?2", item_id, kind)

    def latest(self, kind: KeptKind, *, limit: int = 50, offset: int = 0) -> list[KeptAnswer]:
        page = "SELECT id FROM answers WHERE kind = ? ORDER BY id DESC LIMIT ? OFFSET ?"
        return self._select(f"id IN ({page})", kind, limit, offset)

    def count(self, kind: KeptKind) -> int:
        return int(self._db.value("SELECT count(*) FROM answers WHERE kind = ?", kind))

    def kinds(self, numbers: Iterable[int]) -> dict[str, int]:
        """How many of these are `answers`, versions of `texts`, `comparisons` and so on."""
        sql = f"SELECT kind || 's', count(*) FROM answers WHERE id IN {ANY_OF} GROUP BY kind"
        return dict(self._db.rows(sql, listed(numbers)))

    def withheld(self, item_id: str) -> list[KeptAnswer]:
        """Their originals, of every kind, which are as private as what they drew on."""
        return self._select("item = ? AND original NOT NULL", item_id, text="original")

    def keep(
        self,
        item_id: str,
        answer: Mapping[str, Any],
        kind: KeptKind = "answer",
        works: Iterable[str] = (),
    ) -> int:
        """`works` are all those of a comparison or a tour, and `item_id` is the first."""
        with self._db.transaction() as sql:
            number = sql.execute(
                f"INSERT INTO answers VALUES (NULL, ?, {NOW}, ?, ?)",
                (item_id, json.dumps(answer, ensure_ascii=False), kind),
            ).lastrowid
            rows = [(number, work) for work in dict.fromkeys(works)]
            sql.executemany("INSERT INTO answer_works VALUES (?1, ?2, ?2)", rows)
        return number or 0

    def remove(self, number: int, kind: KeptKind) -> bool:
        """Whether it was there."""
        sql = "DELETE FROM answers WHERE id = ? AND kind = ? AND kind != 'text'"
        return bool(self._db.write(sql, number, kind).rowcount)

    def drawing_on(self, withdrawn: Withdrawn) -> dict[int, set[str]]:
        """By number, with what each drew on. A follow-up was given the answer before it."""
        found: dict[int, set[str]] = {}
        pages = self._db.pages(
            f"SELECT id, item, coalesce(original, answer), {_WORKS} FROM answers"
            " LEFT JOIN withheld_answers USING (id) WHERE id > ? ORDER BY id",
            0,
        )
        for number, item_id, text, works in (row for page in pages for row in page):
            answer = json.loads(text)
            causes = found.get(answer.get("after"), set())
            for named, work in (json.loads(works) or {item_id: item_id}).items():
                own = [p for p in _evidence(answer) if p.get("item", named) == named]
                causes = causes | withdrawn.drawn_on(work, answer | {"evidence": own})
            if causes:
                found[number] = causes
        return found

    def forget(self, items: Iterable[str], documents: Iterable[str] = ()) -> dict[str, int]:
        """Delete those that drew on one of these, and say how many they were of each kind."""
        with self._db.transaction() as sql:
            numbers = self.drawing_on(Withdrawn(set(items), set(documents)))
            kinds, written_on = self.kinds(numbers), self._items_of_texts(numbers)
            sql.execute(f"DELETE FROM answers WHERE id IN {ANY_OF}", (listed(numbers),))
            settle_texts(sql, written_on)
        return kinds

    def withhold(self, causes: Mapping[int, set[str]], documents: Iterable[str]) -> None:
        """Put a notice in the place of each. Its causes are some of `documents`, and columns."""
        documents = set(documents)
        with self._db.transaction() as sql:
            for number, names in causes.items():
                sql.execute(
                    "INSERT INTO withheld_answers SELECT id, answer, ?1, ?2 FROM answers"
                    f" WHERE id = ?3 {MORE_CAUSES}",
                    (listed(names - documents), bool(names & documents), number),
                )
                notice = "UPDATE answers SET answer = json_set(?, '$.subject', item) WHERE id = ?"
                sql.execute(notice, (json.dumps(_WITHHELD), number))
            settle_texts(sql, self._items_of_texts(causes))

    def forget_document(self, numbers: Iterable[int]) -> None:
        """These are no longer withheld for a document, unless `withhold` says so again."""
        sql = f"UPDATE withheld_answers SET has_document = 0 WHERE id IN {ANY_OF}"
        self._db.write(sql, listed(numbers))

    def release(self, private: Sequence[str]) -> int:
        """Bring back those that drew on none of the columns that are still `private`."""
        with self._db.transaction() as sql:
            rows = self._db.rows(
                "SELECT original, id, columns FROM withheld_answers WHERE NOT has_document"
            )
            free = [
                (original, number)
                for original, number, columns in rows
                if are_public(json.loads(columns), private)
            ]
            sql.executemany("UPDATE answers SET answer = ? WHERE id = ?", free)
            sql.executemany("DELETE FROM withheld_answers WHERE id = ?", [(n,) for _, n in free])
            settle_texts(sql, self._items_of_texts(number for _, number in free))
        return len(free)

    def _items_of_texts(self, numbers: Iterable[int]) -> list[str]:
        sql = f"SELECT DISTINCT item FROM texts WHERE version IN {ANY_OF}"
        return self._db.column(sql, listed(numbers))

    def _select(self, condition: str, *values: object, text: str = "answer") -> list[KeptAnswer]:
        rows = self._db.rows(
            f"SELECT id, item, made, {text}, kind, {_WORKS} FROM answers"
            f" LEFT JOIN withheld_answers USING (id) WHERE {condition} ORDER BY id DESC",
            *values,
        )
        return [
            KeptAnswer(number, item, made, json.loads(answer), kind, json.loads(works))
            for number, item, made, answer, kind, works in rows
        ]


def counted(kinds: str, number: int) -> str:
    """Such as "2 kept answers" or "1 version of a text"."""
    if kinds == "texts":
        return "1 version of a text" if number == 1 else f"{number:,} versions of texts"
    return f"{number:,} kept {kinds[:-1] if number == 1 else kinds}"


def _evidence(answer: Mapping[str, Any]) -> list[Mapping[str, Any]]:
    """A check holds it with each of its `claims`."""
    parts = (answer, *answer.get("claims", ()))
    return [piece for part in parts for piece in part.get("evidence", ())]
