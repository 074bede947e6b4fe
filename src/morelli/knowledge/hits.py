"""What `search` gives, and how a hit says what matched."""

import textwrap
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from morelli.collection import Item, Page, Passage
from morelli.collection.field_words import Exactness, other_cells
from morelli.collection.lookup import attribution
from morelli.collection.query import Condition
from morelli.collection.query.selection import LeftOut
from morelli.fields import Maker
from morelli.notebook import html_paragraphs, html_table
from morelli.text.spelling import name_words, plain_words, sought_words

EXACT_SCORE = 2  # the least that an exact match has. No passage reaches it
SHOWN = 120  # characters of a value
_SHOWN = ("id", "accession", "title", "maker", "date", "medium", "label", "height", "width")
_NAMING = (
    Exactness.MAKER,
    Exactness.QUALIFIED_MAKER,
    Exactness.GIVEN_NAME,
    Exactness.QUALIFIED_GIVEN_NAME,
)


@dataclass(frozen=True)
class Hit:
    """One result of `search`. A higher score is better."""

    item: str | None  # the id, where the hit is an item's record or image
    source: str
    text: str
    score: float
    page: Page = None
    reference: str = ""  # a document's author, title and year
    matched: str = ""  # "maker: Claude Monet", "words: boats, harbour", "meaning", "image"
    exact: bool = False  # whether the record's fields match, and not just a passage or a picture
    qualifier: str | None = None  # "workshop of", where the work is not firmly by the maker sought
    described: bool = False  # whether `text` is the picture's alt text or long description


class Hits(list[Hit]):
    """A page of hits. `total` counts the works that match exactly, on all pages.

    `left_out` has the works that nearly meet the filters, and `notes` says of a filter's value
    how it was taken, or that nothing has it. After a search by image, `likeness` names the model.
    """

    def __init__(
        self,
        hits: Iterable[Hit] = (),
        total: int = 0,
        left_out: Sequence[LeftOut] = (),
        notes: Sequence[str] = (),
    ) -> None:
        super().__init__(hits)
        self.total, self.left_out, self.notes = total, tuple(left_out), tuple(notes)
        self.likeness: str | None = None

    def _repr_html_(self) -> str:
        rows = (
            (
                hit.item or hit.source,
                "; ".join(filter(None, (hit.matched, hit.qualifier))),
                hit.text,
            )
            for hit in self
        )
        table = html_table(f"Hits: {len(self):,}", ("found", "by", "text"), rows)
        return (table if self else "<p>Nothing found.</p>") + html_paragraphs("\n".join(self.notes))


def passage_hit(passage: Passage, score: float, matched: str) -> Hit:
    return Hit(
        passage.item,
        passage.source,
        text=passage.text,
        score=round(score, 4),
        page=passage.page,
        reference=passage.reference,
        matched=matched,
    )


def makers_sought(filters: Sequence[Condition]) -> list[str]:
    named = (one for one in filters if one.field == "maker" and not one.negated)
    return [value for one in named for value in one.values]


def qualifier_of(item: Item, names: Sequence[str]) -> str | None:
    """What stands between the work and the makers of these names, unless it is firmly by one."""
    named = [maker for maker in item.fields.makers if any(_way(maker, name) for name in names)]
    doubts = [maker.qualifier or (maker.role if maker.assisted else None) for maker in named]
    return doubts[0] if doubts and all(doubts) else None


def exact_hit(
    item: Item, filters: Sequence[Condition], text: str = "", way: Exactness | None = None
) -> Hit:
    """Of an item that passes the filters, and that matches the text, if any, in this way."""
    fields = item.fields
    said = _matching(item, text, way) if way is not None else {}
    shown = (one.field for one in filters if one.field in (*_SHOWN, *item.metadata))
    said |= {name: _shown(item, name) for name in shown}
    names = makers_sought(filters)
    if way in _NAMING:
        names = [text]
    elif way is Exactness.SCATTERED:
        names += text.split()
    line = (item.title, item.byline, fields.date, fields.medium)
    return Hit(
        item.id,
        item.source,
        text=". ".join(filter(None, line)) or item.description or item.label or "",
        score=round(EXACT_SCORE + (0 if way is None else 1 - way / len(Exactness)), 4),
        matched="; ".join(f"{name}: {_short(value)}" for name, value in said.items()),
        exact=True,
        qualifier=qualifier_of(item, names),
    )


def _matching(item: Item, text: str, way: Exactness) -> dict[str, str | None]:
    """The values that hold the text, by the name of their field."""
    fields = item.fields
    if way in _NAMING:
        return {"maker": "; ".join(str(m) for m in fields.makers if _way(m, text) == way)}
    if way is Exactness.COLUMN:
        phrase = f" {' '.join(plain_words(text))} "
        cells = other_cells(item).items()
        return {name: cell for name, cell in cells if phrase in f" {' '.join(plain_words(cell))} "}
    if way is Exactness.SCATTERED:
        return _scattered(item, text)
    name = way.name.partition("_")[0].lower()
    return {name: _shown(item, name)}


def _scattered(item: Item, text: str) -> dict[str, str | None]:
    """For each word, the first field that holds it."""
    values = {name: _shown(item, name) for name in ("title", "medium", "label")}
    values |= {k: v for k, v in other_cells(item).items() if k not in values}
    found: dict[str, str | None] = {}
    for word, name in sought_words(text):
        if makers := [maker for maker in item.fields.makers if name in name_words(maker.name)]:
            found["maker"] = "; ".join(map(str, makers))
            continue
        holding = (field for field, value in values.items() if word in plain_words(value or ""))
        if field := next(holding, None):
            found[field] = values[field]
    return found


def _shown(item: Item, field: str) -> str | None:
    if field not in _SHOWN:
        return item.metadata.get(field)
    if field == "maker":
        return item.byline
    value = getattr(item if field in ("id", "title", "label") else item.fields, field)
    return None if value is None else str(value)


def _short(value: str | None) -> str:
    return textwrap.shorten(value or "none", SHOWN, placeholder=" …")


def _way(maker: Maker, text: str) -> int | None:
    return attribution(maker.name, maker.role, maker.qualifier, text)
