"""What an answer drew on, told from what its model was given, since a model may paraphrase."""

import re
from collections.abc import Iterator, Mapping, Set
from dataclasses import dataclass, field
from typing import Any

from morelli.collection.privacy import is_private

SHORTEST = 4  # characters of a value that is looked for in a text; shorter ones occur by chance
COPIED = 8  # words in a row, which a text shares with a source only if it has them from there
_OF_ITEM = ", item "
# What is withheld notes the private columns that it drew on. These join it, from the value ?1.
MORE_COLUMNS = (
    "columns = (SELECT json_group_array(value) FROM"
    " (SELECT value FROM json_each(columns) UNION SELECT value FROM json_each(?1)))"
)
MORE_CAUSES = f"ON CONFLICT DO UPDATE SET {MORE_COLUMNS}, has_document = has_document OR ?2"


@dataclass(frozen=True)
class Withdrawn:
    """What has just been removed or made private."""

    items: Set[str] = frozenset()  # removed
    documents: Set[str] = frozenset()  # removed or private
    columns: tuple[str, ...] = ()  # the names that are private from now on
    values: Mapping[str, Mapping[str, str]] = field(default_factory=dict)  # by item and column
    label_columns: Set[str] = frozenset()  # those of `columns` that gave labels
    runs: Mapping[str, Set[str]] = field(default_factory=dict)  # of `COPIED` words, by document

    def drawn_on(self, item_id: str | None, answer: Mapping[str, Any]) -> set[str]:
        """The names of the items, documents and columns that the answer may speak of."""
        evidence = answer.get("evidence", ())
        found = {item_id} if item_id in self.items else set()
        for piece in evidence:
            found.update(self._in_evidence(piece))
        # A record is given whole, so one that lacks a column was read before the column came.
        has_record = any(p["kind"] == "metadata" and _item_of(p) is None for p in evidence)
        texts, values = "\n".join(_texts(answer)), self.values.get(item_id or "", {})
        if answer.get("is_text"):  # which lists all that it drew on
            has_record = True
        if typed := answer.get("answer") if answer.get("is_text") else answer.get("text"):
            found.update(self._copied_into(typed, values))
        for column, value in values.items():
            if not has_record or mentions(texts, value) or _is_own_text(value, evidence):
                found.add(column)
        return {name for name in found if name}

    def _copied_into(self, text: str, values: Mapping[str, str]) -> Iterator[str]:
        """A person cites nothing, so their words are all that there is to go by."""
        own, said = word_runs(text, COPIED), " ".join(words_in(text))
        yield from (document for document, runs in self.runs.items() if own & runs)
        for column, value in values.items():
            if mentions(said, " ".join(words_in(value))) or own & word_runs(value, COPIED):
                yield column

    def _in_evidence(self, piece: Mapping[str, Any]) -> Iterator[str]:
        text, other = piece["text"], _item_of(piece)
        if piece["source"] in self.documents:
            yield piece["source"]
        if other is not None:
            # Another work's summary gives values without the names of their columns.
            for name in {other, other.partition(", view ")[0].partition(", region ")[0]}:
                yield from {name} & self.items
                yield from self.values.get(name, ())
        if piece["kind"] == "metadata":
            for line in text.splitlines():
                heads = (line[: colon.start()] for colon in re.finditer(": ", line))
                yield from (head for head in heads if is_private(head, self.columns))
        if piece["kind"] == "query":
            listed = set(re.findall(r"^- (.+?): ", text, re.M))
            yield from listed & self.items
            yield from (column for name in listed for column in self.values.get(name, ()))
            columns = {column for own in self.values.values() for column in own}
            yield from (column for column in columns if column.casefold() in text.casefold())
        if piece["kind"] in ("query", "entity"):
            for own in self.values.values():
                yield from (column for column, value in own.items() if mentions(text, value))


def mentions(text: str, value: str) -> bool:
    """As whole words."""
    if len(value) < SHORTEST or value not in text:
        return False
    return re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text) is not None


def words_in(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", text.casefold())


def word_runs(text: str, length: int) -> set[str]:
    """Every stretch of so many words. A shorter text is one such stretch."""
    words = words_in(text)
    starts = range(max(1, len(words) - length + 1)) if words else ()
    return {" ".join(words[start : start + length]) for start in starts}


def _item_of(piece: Mapping[str, Any]) -> str | None:
    """The id in a source such as `works.csv, item 7`."""
    _, found, item_id = piece["source"].partition(_OF_ITEM)
    return str(item_id) if found else None


def _is_own_text(value: str, evidence: Any) -> bool:
    """A column that served as the label or the description is given under that name."""
    own = (p for p in evidence if p["kind"] in ("metadata", "description"))
    return any(p["text"] == value or f"label: {value}" in p["text"].splitlines() for p in own)


def _texts(value: object) -> Iterator[str]:
    if isinstance(value, str):
        yield value
    elif isinstance(value, Mapping | list | tuple):
        for part in value.values() if isinstance(value, Mapping) else value:
            yield from _texts(part)
