"""The sheet in which texts are reviewed: a row for each, with what it was when it was written."""

import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import NamedTuple

from morelli.batch import batches
from morelli.collection import Collection, ItemText
from morelli.files import check_suffix
from morelli.hashing import digest
from morelli.sheets import write_table

SHEET_FORMATS = (".xlsx", ".csv", ".tsv")
COLUMNS = ("id", "title", "view", "style", "text", "status", "author", "date", "doubts", "version")
_STAMP = re.compile(r"v(\d{1,18})([a-z])(f?)-([0-9a-f]{4})")


class VersionCell(NamedTuple):
    """It tells a status that someone has typed from one that the collection has changed since.

    No spreadsheet takes it for a number or a date, so it names the text even if the id is spoilt.
    """

    version: int
    status: str  # the first letter of what the row said
    was_flagged: bool
    check: str  # differs for another collection's text with that number

    @classmethod
    def of(cls, text: ItemText) -> "VersionCell":
        check = digest(text.version, text.made, text.text)[:4]
        return cls(text.version, text.shown_status[0], bool(text.changed), check)

    @classmethod
    def parse(cls, cell: str) -> "VersionCell | None":
        found = _STAMP.fullmatch(cell.lower())
        return cls(int(found[1]), found[2], bool(found[3]), found[4]) if found else None

    def __str__(self) -> str:
        return f"v{self.version}{self.status}{'f' if self.was_flagged else ''}-{self.check}"


def export_texts(collection: Collection, path: str | Path, *, style: str | None = None) -> int:
    """Write a row for each text to a .xlsx, .csv or .tsv file, and give their number.

    `import_texts` takes the sheet back once it has been reviewed.
    """
    path, written = Path(path).expanduser(), 0
    collection.protect(path)

    def rows() -> Iterator[dict[str, str]]:
        nonlocal written
        for page in batches((t for t in collection.texts if style in (None, t.style)), 1000):
            items = collection.items.among({text.item for text in page})
            yield from (row_of(text, items[text.item].title) for text in page)
            written += len(page)

    write_sheet(path, rows())
    return written


def write_sheet(path: Path, rows: Iterable[Mapping[str, str | None]]) -> None:
    check_suffix(path, SHEET_FORMATS)
    write_table(path, dict.fromkeys(COLUMNS, str), rows, bom=True)


def row_of(text: ItemText, title: str | None) -> dict[str, str]:
    cells = (
        *(text.item, title or "", text.view, text.style, text.text, text.shown_status),
        *(text.author, text.made[:10], " ".join(text.reasons), str(VersionCell.of(text))),
    )
    return dict(zip(COLUMNS, cells, strict=True))
