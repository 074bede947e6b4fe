"""The answer to a question about the whole collection, and its wording."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

from morelli.answering.querying.picture_search import PictureSighting
from morelli.answering.results import Answer
from morelli.collection import Collection, Item
from morelli.collection.query import CollectionQuery
from morelli.collection.query.results import QueryOutcome
from morelli.collection.query.selection import LeftOut
from morelli.layout import ResultLayout, ResultLine

NAMED = 5  # items or groups in the answer's own text


@dataclass(frozen=True, kw_only=True)
class CollectionAnswer(Answer):
    """An `Answer` whose `items` and `number` come from running its `query`."""

    query: CollectionQuery | None = None  # None where no one query settles the question
    items: tuple[str, ...] = ()
    number: int | float | None = None
    groups: dict[str, int] = field(default_factory=dict)
    left_out: tuple[LeftOut, ...] = ()
    sightings: tuple[PictureSighting, ...] = ()  # where a model saw what the query looks for

    @property
    def finding(self) -> str:
        """The text without its query, ids and what was left out, for a page that shows those."""
        if self.steps or not self.query:
            return self.answer
        text = self.answer.removeprefix(f"{self.query} ").removesuffix(_left_out(self.left_out))
        for name in self.items[:NAMED] if not self.groups else ():
            text = text.replace(f" ({name})", "")
        return text.strip()

    def to_dict(self) -> dict[str, Any]:
        """The JSON of `ask --json`."""
        data = super().to_dict() | {"query": self.query and self.query.to_dict()}
        return data | ({} if self.query else {"items": None})

    def layout(self) -> ResultLayout:
        """With its query and the ids."""
        found = [ResultLine(f"Query: {self.query}")] if self.query and self.steps else []
        found += [ResultLine(f"{name}: {number:,}", "·") for name, number in self.groups.items()]
        found += [ResultLine(f"Items: {', '.join(self.items)}")] if self.items else []
        found += [
            ResultLine(f"Left out, with {o.reason}: {', '.join(o.items)}") for o in self.left_out
        ]
        return ResultLayout(self.question, [*super().layout().parts, ("Found", found)])


def caption(item: Item) -> str:
    """Such as "The Bedroom, by Vincent van Gogh, 1889"."""
    makers = " and ".join(
        str(maker) if maker.qualifier else f"by {maker}" for maker in item.fields.makers
    )
    return ", ".join(
        filter(None, (item.title or item.label, makers or item.byline, item.fields.date))
    )


def worded(
    collection: Collection, query: CollectionQuery, found: QueryOutcome, remarks: Sequence[str]
) -> str:
    """How the question was read, what was found, and what was left out."""
    result = _of_parts(query, found) if query.parts else _found(collection, query, found)
    if query.looks_at_pictures:
        result = _as_seen(query, found, result)
    return " ".join([str(query), result, *remarks, _left_out(found.left_out)]).strip()


def _left_out(left_out: Sequence[LeftOut]) -> str:
    left = [f"{_count(len(out.items))} with {out.reason}" for out in left_out]
    return f"Left out: {'; '.join(left)}." if left else ""


def _as_seen(query: CollectionQuery, found: QueryOutcome, result: str) -> str:
    """A model misses things, so a count of what it saw is only a bound."""
    denials = {condition.negated for condition in query.where if condition.test == "shows"}
    if not found.items and denials == {False}:
        return "The model saw it in no picture, but may have missed it."
    if query.result in ("list", "count") and not query.parts and not query.limit:
        bound = "About" if len(denials) > 1 else "At most" if True in denials else "At least"
        result = f"{bound} {result}" if found.items else result
    return f"{result} That is what the model sees, unchecked."


def _of_parts(query: CollectionQuery, found: QueryOutcome) -> str:
    counts = "; ".join(f"{name}: {number:,}" for name, number in found.groups.items())
    if query.result == "difference":
        first, second = found.groups.values()
        more = f"{abs(first - second):,} {'more' if first > second else 'fewer'}"
        return f"{counts}. " + (
            "They are as many." if first == second else f"The first has {more}."
        )
    if query.result != "share":
        return f"{counts}. Together: {_count(len(found.items))}."
    if found.number is None:
        return "There are no such items to take a share of."
    return f"{found.number:g}%: {len(found.items):,} of {_count(sum(found.groups.values()))}."


def _found(collection: Collection, query: CollectionQuery, found: QueryOutcome) -> str:
    if not found.items:
        return "None."
    if query.result in ("average", "sum"):
        return (
            f"The {query.result} of {query.by} is {found.number:,.6g}, over "
            f"{_count(len(found.items))}."
        )
    if query.result in ("group", "distinct"):
        groups = _some([f"{name} ({number:,})" for name, number in found.groups.items()], 2 * NAMED)
        is_counted = query.result == "distinct" or query.at_least or query.at_most
        return f"{found.number:,}: {groups}." if is_counted else f"{groups}."
    shown = found.items[:NAMED]
    names = [
        f"{own} ({name})" if (own := caption(collection.items[name])) else name for name in shown
    ]
    if query.result in ("first", "last"):
        is_tie = len(found.items) > (query.limit or 1)
        return f"{'A tie: ' if is_tie else ''}{_some(names, NAMED, len(found.items))}."
    if query.result == "count" or len(found.items) > NAMED:
        return f"{_count(len(found.items))}."
    return f"{_count(len(found.items))}: {'; '.join(names)}."


def _some(names: Sequence[str], most: int, total: int | None = None) -> str:
    more = (total or len(names)) - most
    return "; ".join(names[:most]) + (f"; and {more:,} more" if more > 0 else "")


def _count(number: int) -> str:
    return f"{number:,} item{'' if number == 1 else 's'}"
