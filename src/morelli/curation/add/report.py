"""What became of the files of one `add`, and how many of their cells could be read."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, field
from typing import Any

from morelli.collection.privacy import is_private
from morelli.curation.changes import StoredChange
from morelli.fields import Vocabulary, read_date, read_makers
from morelli.fields.sizes import dimensions_heading, read_length, read_size, side_cells
from morelli.fields.understanding import cell
from morelli.ingest import Entry, Layout, Skipped
from morelli.notebook import html_paragraphs, html_table

EXAMPLES, EXAMPLE_LENGTH = 3, 80
_READ = ("maker", "date", "earliest", "latest", "dimensions")  # the others are taken as they stand


@dataclass(frozen=True)
class CellCount:
    """Of one field. Empty cells and private ones are not counted."""

    cells: int
    read: int
    unread: list[str]  # the commonest of the others


@dataclass(frozen=True)
class AddReport:
    """Counts are of items and documents together."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    items: int = 0
    documents: int = 0
    without_image: list[Skipped] = field(default_factory=list)  # loaded all the same
    not_downloaded: int = 0  # images at addresses
    flagged: dict[str, str] = field(default_factory=dict)  # by id: at an edge, or partly blank
    duplicates: list[list[str]] = field(default_factory=list)  # ids that show one picture
    tables: list[Layout] = field(default_factory=list)
    imageless: list[str] = field(default_factory=list)  # ids for which no image is named
    ids: list[str] = field(default_factory=list, repr=False)  # of the items that were read
    changes: list[StoredChange] = field(default_factory=list, repr=False)
    # By the id that it is stored under: the id that a new item's table gave it, which was taken.
    renamed: dict[str, str] = field(default_factory=dict)
    kept: list[str] = field(default_factory=list)  # ids that a replaced table had, and this lacks
    dry_run: bool = False
    forgotten: dict[str, int] = field(default_factory=dict)  # `answers`, `texts`, `runs`… withheld
    # New columns that may be a private one under another name, each with the reason.
    also_private: dict[str, str] = field(default_factory=dict)
    cells: dict[str, CellCount] = field(default_factory=dict)  # by field: how many were read
    # Ids whose rows have gone from a table. They stay, unless it `replaces` its earlier version.
    unlisted: list[str] = field(default_factory=list)

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "ids"}

    def _repr_html_(self) -> str:
        faults = [(entry.source, entry.reason) for entry in (*self.skipped, *self.without_image)]
        counts = f"{self.added:,} added, {self.updated:,} updated, {self.unchanged:,} unchanged"
        said = f"{counts}, {len(self.skipped):,} skipped"
        return html_table(said, ("source", "fault"), faults) if faults else html_paragraphs(said)


class CellCounter:
    """Takes each row just before it is stored, so that the readers' caches serve both."""

    def __init__(self, vocabulary: Vocabulary, private: Sequence[str]) -> None:
        self._vocabulary, self._private = vocabulary, tuple(private)
        self._cells: Counter[str] = Counter()  # by field
        self._unread: dict[str, Counter[str]] = defaultdict(Counter)

    def add(self, entry: Entry) -> None:
        cells = entry.metadata
        if self._private:
            cells = {k: v for k, v in cells.items() if not is_private(k, self._private)}
        for name in _READ:
            column = entry.columns.get(name)
            if column and (text := cell(cells, column)):
                heading = dimensions_heading(cells, column) if name == "dimensions" else ""
                self._count(name, text, heading)
        for side, text, heading in side_cells(cells):
            self._count(side, text, heading)

    def counts(self) -> dict[str, CellCount]:
        counts = {}
        for name, cells in self._cells.items():
            unread = self._unread[name]
            examples = [text for text, _ in unread.most_common(EXAMPLES)]
            counts[name] = CellCount(cells, cells - unread.total(), examples)
        return counts

    def _count(self, name: str, text: str, heading: str) -> None:
        self._cells[name] += 1
        if not self._is_read(name, text, heading):
            self._unread[name][" ".join(text.split())[:EXAMPLE_LENGTH]] += 1

    def _is_read(self, name: str, text: str, heading: str) -> bool:
        match name:
            case "maker":
                return bool(read_makers(text, vocabulary=self._vocabulary))
            case "dimensions":
                return any(read_size(text, heading))
            case "height" | "width":
                return read_length(text, heading) is not None
        return read_date(text) is not None
