"""What an item's record says, by kind of field: its makers, its date, its medium."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from morelli.collection import Item, column_key
from morelli.domains import Domain
from morelli.knowledge.records import record_fields
from morelli.text.names import WORD, Attribution, attributions

_YEARS = re.compile(r"(?<!\d)(\d{3,4})(s\b)?(?:\s?[–/-]\s?(\d{1,2})(?!\d))?")
_CENTURY = re.compile(r"\b(\d{1,2})(?:st|nd|rd|th)\b(?=[^.;]{0,20}?[ -]cent)", re.I)
_BEFORE_CHRIST = re.compile(r"\bB\.?C\.?E?\b")
_LIFE = re.compile(
    r"(?:[(,]|\bborn) ?(?P<born>(?:ca?\. ?)?\d{4}(?:/\d{1,4})?) ?[–-] ?"
    r"(?P<died>(?:ca?\. ?)?\d{4}(?:/\d{1,4})?)\b"
)
_ORDINALS = (
    "tenth eleventh twelfth thirteenth fourteenth fifteenth sixteenth seventeenth eighteenth "
    "nineteenth twentieth"
)


@dataclass(frozen=True)
class Field:
    """One column of a record."""

    name: str
    value: str

    @property
    def line(self) -> str:
        """As it stands in the record's evidence."""
        return f"{self.name}: {self.value}"


@dataclass(frozen=True)
class Years:
    """From the first year to the last, both included."""

    first: int
    last: int

    def gap_to(self, other: "Years") -> int:
        """In years; 0 where the two overlap."""
        return max(0, other.first - self.last, self.first - other.last)


@dataclass(frozen=True)
class Maker:
    """A person whom the record names as having made the item."""

    name: str
    qualifier: str | None  # "attributed to"
    born: Years | None
    died: Years | None


@dataclass(frozen=True)
class Record:
    """An item's fields, read by the kinds that its domain lists."""

    item: Item
    domain: Domain

    @cached_property
    def fields(self) -> list[Field]:
        return [Field(name, value) for name, value in record_fields(self.item).items()]

    def of_kind(self, kind: str) -> list[Field]:
        """The fields whose names the domain lists under `ask.fields`, in its order."""
        names = list(self.domain.ask.fields.get(kind, ()))
        if kind == "maker":
            people = (entity for entity in self.domain.entities.values() if entity.people)
            names += [name for entity in people for name in entity.fields]
        # A unit may follow the name: "Height (cm)".
        by_key = {column_key(field.name.partition("(")[0]): field for field in self.fields}
        keys = dict.fromkeys(map(column_key, names))
        return [by_key[key] for key in keys if key in by_key]

    def first(self, kind: str) -> Field | None:
        return next(iter(self.of_kind(kind)), None)

    @cached_property
    def makers(self) -> list[Maker]:
        """Those who are named: "Italian; Tuscany" names no one."""
        field = self.first("maker")
        if field is None:
            return []
        unnamed = {word for entity in self.domain.entities.values() for word in entity.unnamed}
        qualifier = self.qualifier
        parts = re.split(r"\n|;(?![^()]*\))", self.item.metadata.get(field.name, field.value))
        # Life dates in a column of their own can be given to a maker only if there is just one.
        life = [f"({f.value})" for f in self.of_kind("maker-life")] if len(parts) == 1 else []
        makers: list[Maker] = []
        for part in parts:
            for named in attributions(part, self.domain.ask.qualifiers):
                if set(WORD.findall(named.name.casefold())) <= unnamed:
                    return makers
                text = " ".join([part, *life])
                makers.append(_maker(named, text, qualifier.value.lower() if qualifier else None))
        return makers

    @property
    def qualifier(self) -> Field | None:
        """A column of its own that says "workshop of" or "attributed to"."""
        known = self.domain.ask.qualifiers
        return next((f for f in self.fields if f.value.casefold().strip(" :") in known), None)

    @property
    def life_fields(self) -> list[Field]:
        """The maker's own field, and any others on the maker's life."""
        fields = (self.qualifier, self.first("maker"), *self.of_kind("maker-life"))
        return [field for field in fields if field]

    @cached_property
    def made(self) -> Years | None:
        """From the first year in the date to the last."""
        field = self.first("date")
        spans = list(years_in(field.value)) if field else []
        if not spans:
            return None
        return Years(min(span.first for span in spans), max(span.last for span in spans))


def date_phrases(text: str) -> list[str]:
    """The words in running text that give a date: "1771", "1920s", "nineteenth-century"."""
    century = rf"(?:\d{{1,2}}(?:st|nd|rd|th)|{'|'.join(_ORDINALS.split())})[ -]century"
    return re.findall(rf"\b(?:{century}|(?:1\d|20)\d\ds?)\b", text, re.I)


def years_in(text: str) -> Iterator[Years]:
    """Each year, range, decade and century. Dates before Christ are left unread."""
    if _BEFORE_CHRIST.search(text):
        return
    text = re.sub(r"\b(\d{4})-\d\d-\d\d\b", r"\1", text)
    for number, word in enumerate(_ORDINALS.split(), start=10):
        text = re.sub(rf"\b{word}\b", f"{number}th", text, flags=re.I)
    for century in map(int, _CENTURY.findall(text)):
        yield Years(100 * (century - 1), 100 * century)
    for year, plural, ending in _YEARS.findall(text):
        first = last = int(year)
        if plural:
            last += 99 if year.endswith("00") else 9
        elif ending:
            last = max(first, int(year[: -len(ending)] + ending))
        yield Years(first, last)


def _maker(named: Attribution, text: str, qualifier: str | None) -> Maker:
    life = _LIFE.search(text)
    born, died = (next(years_in(life[end]), None) if life else None for end in ("born", "died"))
    return Maker(named.name, named.qualifier or qualifier, born, died)
