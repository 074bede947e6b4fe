"""From the cues in a document to its links."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass

from morelli.linking.prose import Prose, keys_in, words_in
from morelli.linking.works import KEY_WORDS, Catalogue, OtherName, number_key, title_key

OPENING = 12
_NUMBER = re.compile(r"(?<![\w£$€.,])[A-Za-z]*[./-]?\d\w*(?:[./-]\w+)*")


@dataclass(frozen=True, slots=True)
class ParagraphLink:
    """A paragraph speaks of a work."""

    passage: int
    line: int
    item: str  # "" for a work that the collection does not hold
    reason: str


@dataclass(frozen=True, slots=True)
class Linking:
    """What one document gives."""

    links: list[ParagraphLink]
    names: list[OtherName]


def link(
    prose: Prose, catalogue: Catalogue, *, declared: set[str], nouns: Sequence[str]
) -> Linking:
    """`declared` are the works that a table gives it, and `nouns` the domain's words for a work."""
    whole = dict.fromkeys(declared, "listed in a table")
    either = "|".join(map(re.escape, nouns))
    defines = re.compile(rf" (?:is|was) an? (?:[\w-]+ ){{0,4}}(?:{either})\b[^.]{{0,40}} by ")
    for paragraph in prose.paragraphs[:OPENING]:
        is_named = keys_in(paragraph.text)[:1] == keys_in(prose.title)[:1]
        if not whole and is_named and defines.search(paragraph.text):
            whole = _named(paragraph.text, catalogue, sure=True) or {"": ""}
    whole = whole or _named(f"{prose.title}. {prose.file.replace('_', ' ')}", catalogue)
    own = [_named(p.text, catalogue) or _named(p.heading, catalogue) for p in prose.paragraphs]
    everyone = {item: why for found in own for item, why in found.items()}
    if not whole and len(everyone) == 1 and len(own) <= 30:
        whole = everyone
    links = [
        ParagraphLink(paragraph.passage, paragraph.line, item, reason)
        for paragraph, found in zip(prose.paragraphs, own, strict=True)
        for item, reason in (whole | found).items()
    ]
    return Linking(links, [])


def _named(text: str, catalogue: Catalogue, *, sure: bool = False) -> dict[str, str]:
    numbers = {number_key(n): n for n in _NUMBER.findall(text) if not n.isdecimal()}
    found = {
        work.id: f"its number {numbers[key]}"
        for key, works in catalogue.works(numbers).items()
        for work in works or ()
    }
    words, starts = words_in(text), defaultdict(list)
    keys = tuple(word.key for word in words)
    for start in (n for n, word in enumerate(words) if word.is_capital):
        for size in range(1, KEY_WORDS + 1):
            starts[title_key(keys[start : start + size])].append(start)
    for key, works in catalogue.works(starts).items():
        for work in works or ():
            for title in map(keys_in, work.titles):
                is_there = any(keys[n : n + len(title)] == title for n in starts[key])
                by_maker = (sure or len(title) > 1) and set(work.surnames) & set(keys)
                if is_there and (by_maker or (len(title) > 2 and len(works or ()) == 1)):
                    found.setdefault(work.id, "its title")
    return found
