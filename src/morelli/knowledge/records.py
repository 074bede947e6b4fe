"""An item's record as text. A museum's export holds much that means nothing to a reader."""

import re
import textwrap
from collections.abc import Mapping
from functools import lru_cache

from morelli.collection import Item, Passage, column_key
from morelli.domains import Domain

SUMMARY_FIELDS = 16
SHORT, LONGEST = 300, 2000  # characters of a value: in the summary, and in a prompt
REMARK = " — "  # between a title and a field's name, in the context of that field's own passage
_TECHNICAL_NAME = re.compile(
    r"^(api|is|has|suggest)[_A-Z]|(?i:(^|[._ ])(lqip|filename|filesize|timestamp|updated_at))$"
    r"|^(HDU|unread tables|split|boxes)$"
)
_TECHNICAL_VALUE = re.compile(r"(https?://|data:)\S+.*|\d{4}-\d\d-\d\dT\d.*|[0-9a-f-]{32,}.*", re.S)
_COUNTING = re.compile(r"(^|[._ ])(ids?|count)$|[a-z](I[Dd]s?|Count)$")
_is_technical, _is_counting = (lru_cache(4096)(p.search) for p in (_TECHNICAL_NAME, _COUNTING))


def readable(item: Item) -> dict[str, str]:
    """The metadata without addresses, time stamps and internal numbers."""
    return {
        name: " ".join(value.split())
        for name, value in item.metadata.items()
        if not (_is_technical(name) or _TECHNICAL_VALUE.fullmatch(value))
        and not (_is_counting(name) and re.fullmatch(r"((\w\w-)?\d(; )?)+", value))
    }


def main_first(metadata: dict[str, str], domain: Domain) -> dict[str, str]:
    """A short record keeps its own order."""
    if len(metadata) <= 12:
        return metadata
    ranks = {column_key(name): rank for rank, name in enumerate(domain.leading)}
    return dict(sorted(metadata.items(), key=lambda pair: ranks.get(column_key(pair[0]), 999)))


def record_fields(item: Item) -> dict[str, str]:
    """The label and each piece of metadata, with very long values cut."""
    fields = {"label": item.label, **readable(item)} if item.label else readable(item)
    cut = {
        n: textwrap.shorten(v, LONGEST, placeholder=" …") for n, v in fields.items() if v[LONGEST:]
    }
    return fields | cut


def has_words(description: str | None, fields: Mapping[str, str]) -> bool:
    """A record of bare numbers has nothing to be found by."""
    return bool(description) or any(re.search(r"[^\W\d]{3}", v) for v in fields.values())


def record_passages(item: Item) -> list[Passage]:
    """What `search` finds an item by."""
    fields = readable(item)
    if not has_words(item.description, fields):
        return []
    names = [name for name, value in fields.items() if len(value) <= SHORT][:SUMMARY_FIELDS]
    summary = ". ".join([*(fields[name] for name in names), *filter(None, [item.label])])
    first = Passage(item.description, summary) if item.description else Passage(summary)
    if len(names) == len(fields):
        return [first]
    # This loads every reader, and `search` needs none.
    from morelli.ingest.documents.passages import as_heading, split_passages

    rest = {name: value for name, value in fields.items() if name not in names}
    remarks = {name: value for name, value in rest.items() if len(value) > SHORT}
    remarks["record"] = "\n".join(f"{n}: {v}" for n, v in rest.items() if n not in remarks)
    title = as_heading(item.title or item.id)
    further = (
        Passage(passage.text, f"{title}.{REMARK}{name}")
        for name, text in remarks.items()
        for passage in split_passages(text, title)
    )
    return [first, *further]


def is_remark(passage: Passage) -> bool:
    """Whether it holds an item's further fields, and not its summary and description."""
    return bool(passage.item) and f".{REMARK}" in passage.context
