"""A work as a text may refer to it, and the keys under which it is looked up."""

import re
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Protocol, Self

from morelli.fields import Fields
from morelli.linking.prose import keys_in
from morelli.text.names import surname, without_brackets
from morelli.text.spelling import accession_key

MOST_HOLDERS = 40  # a key that more works have tells nothing, and is not looked up
KEY_WORDS = 3  # of a title, by which it is looked up


@dataclass(frozen=True, slots=True)
class Work:
    """All that links to an item depend on."""

    id: str
    numbers: tuple[str, ...]  # its id and its accession numbers
    title: str
    makers: tuple[str, ...]
    years: tuple[int, int] | None

    @classmethod
    def of(cls, ids: Sequence[str], title: str | None, fields: Fields) -> Self:
        """The first of the `ids` is the one that it is stored under."""
        numbers = map(str.strip, (*ids, *re.split(r"[;|\n]", fields.accession or "")))
        return cls(
            ids[0],
            numbers=tuple(dict.fromkeys(filter(None, numbers))),
            title=title or "",
            makers=tuple(maker.name for maker in fields.makers if not maker.assisted),
            years=(fields.years.first, fields.years.last) if fields.years else None,
        )

    @property
    def titles(self) -> list[str]:
        """The whole, and the shorter forms in which it is cited."""
        bare = without_brackets(self.title)
        return list(dict.fromkeys(filter(None, [self.title, bare])))

    @property
    def surnames(self) -> list[str]:
        last = (keys_in(surname(name))[-1:] for name in self.makers if name.strip())
        return [key for keys in last for key in keys]

    def keys(self) -> set[str]:
        return {
            *map(number_key, self.numbers),
            *(title_key(words) for words in map(keys_in, self.titles) if words),
            *map(maker_key, self.surnames),
        }


@dataclass(frozen=True, slots=True)
class OtherName:
    """A former title, a nickname or an old number, as a document gives it."""

    item: str
    name: str
    key: str
    depth: int  # how many other names had to be known, for this one to be learned


class Catalogue(Protocol):
    """What the linker may ask. Its result depends on nothing else, except the document."""

    def works(self, keys: Iterable[str]) -> Mapping[str, Sequence[Work] | None]:
        """For each key that any work has: those works, or None if there are too many."""

    def names(self, keys: Iterable[str]) -> Sequence[tuple[OtherName, Work]]:
        """The other names that have these keys."""


def number_key(number: str) -> str:
    return f"n·{accession_key(number)}"


def title_key(words: Sequence[str]) -> str:
    return "·".join(["t", *words[:KEY_WORDS]])


def maker_key(surname: str) -> str:
    return f"m·{surname}"
