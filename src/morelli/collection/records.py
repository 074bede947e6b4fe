"""What a collection holds, as plain values."""

import itertools
import json
import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import lru_cache
from typing import NamedTuple
from unicodedata import category

from morelli.fields import Fields, Vocabulary, understand

# Among an item's origins: the id that its table gave it, where it is stored under another.
OWN_ID = "own id"
FILE_OF = " (file)"  # after a view's name: the key of its path, where that is a private value
TITLE_FIELDS = ("title", "object title", "object name", "name")
Page = int | str | None  # as printed: 12 or "xii"

as_json = json.JSONEncoder(ensure_ascii=False, check_circular=False, separators=(",", ":")).encode


@lru_cache(maxsize=256)
def packed_columns(*pairs: tuple[str, str]) -> str:
    """The column that gave each field, as JSON. All the rows of a table have the same."""
    return as_json(dict(pairs))


@lru_cache(maxsize=256)
def unpacked_columns(columns: str) -> Mapping[str, str]:
    return dict(json.loads(columns))


@lru_cache(maxsize=4096)
def column_key(name: str) -> str:
    """`Object ID`, `object_id` and `ObjectID` are one name."""
    return re.sub(r"[\W_]+", "", name.casefold())


@lru_cache(maxsize=4096)
def cell_key(name: str) -> str:
    """The same, but `Value (£)` is not `Value ($)`."""
    return column_key(name) + "".join(c for c in name if c in "%#" or category(c)[0] == "S")


def title_in(metadata: Mapping[str, str]) -> str | None:
    for column in _title_columns(tuple(metadata)):
        if title := metadata[column]:
            return title
    return None


@lru_cache(maxsize=1024)
def _title_columns(names: tuple[str, ...]) -> list[str]:
    folded = {name.casefold(): name for name in names}
    return [folded[name] for name in TITLE_FIELDS if name in folded]


def fields_in(
    item_id: str, metadata: Mapping[str, str], origins: Mapping[str, str], vocabulary: Vocabulary
) -> Fields:
    """The id is not among the metadata, but may be the accession number."""
    column = origins.get("accession")
    if column and column == origins.get("id") and column not in metadata:
        metadata = {**metadata, column: origins.get(OWN_ID, item_id)}
    return understand(metadata, origins, vocabulary)


def reference(title: str, author: str, year: str) -> str:
    """A document as it is cited: "Author, Title (Year)", as far as those are known."""
    return (f"{author}, " if author else "") + title + (f" ({year})" if year else "")


@dataclass(frozen=True, slots=True)
class View:
    """One image of an item: front, back, X-ray, another band."""

    name: str
    path: str  # of the original, when it was added
    sha256: str  # of the original
    copy: str  # digest of the working copy
    part: str = ""  # of the original: a plane, or a cutout

    @property
    def is_cutout(self) -> bool:
        """Whether it was cut from a mosaic."""
        return self.part.startswith("the cutout")


@dataclass(frozen=True, slots=True)
class Item:
    """One object of the collection: its record, its label and its views."""

    id: str
    label: str | None = None
    description: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    views: tuple[View, ...] = ()  # the first is the default
    source: str = ""  # name of the file that described it
    private: dict[str, str] = field(default_factory=dict, repr=False)  # shown only on request
    position: tuple[float, float] | None = None  # ICRS, in degrees
    listed: str | None = None  # the label that the files gave, whatever a person has made of it
    # By field: the column that gave it, or "" if none may.
    origins: dict[str, str] = field(default_factory=dict, repr=False)
    # Title, makers, date and so on, as the collection read them from the metadata.
    fields: Fields = field(default_factory=Fields, repr=False, compare=False)

    @property
    def title(self) -> str | None:
        return title_in(self.metadata) or self.fields.title

    @property
    def byline(self) -> str:
        """Its makers, or else what the record has in their place, such as "Flemish"."""
        cell = self.metadata.get(self.fields.columns.get("maker", ""), "")
        return "; ".join(map(str, self.fields.makers)) or " ".join(cell.split())

    def path_of(self, view: View) -> str:
        """Even where that spells a private position, and so is not in the view."""
        return self.private.get(view.name + FILE_OF, view.path)


@dataclass(frozen=True, slots=True)
class Document:
    """A file of text, and how it is to be cited."""

    source: str  # its name in citations: the file's name, or a path where names clash
    path: str
    title: str
    digest: str
    author: str = ""
    year: str = ""
    date: str = field(default="", compare=False)  # 1967, 1967-03 or 1967-03-14, if it is known

    @property
    def sha256(self) -> str:
        """Of its file. The rest of the `digest` says how that was read."""
        return self.digest.partition(" ")[0]


@dataclass(frozen=True, slots=True)
class DocumentLink:
    """A document that speaks of a work."""

    document: Document
    passages: tuple[int, ...]  # the ids of those that do, in the document's order
    reason: str

    def to_dict(self) -> dict[str, object]:
        return {
            "source": self.document.source,
            "date": self.document.date,
            "reason": self.reason,
            "passages": list(self.passages),
        }


@dataclass(frozen=True, slots=True)
class Passage:
    """A stretch of a document, word for word, or the searchable text of an item's record."""

    text: str
    context: str = ""  # the document's title and the heading, or the item's metadata
    page: Page = None
    navigation: bool = False  # menus, tables of contents, reference lists
    id: int = 0
    source: str = ""
    item: str | None = None
    reference: str = ""  # of its document: author, title and year
    date: str = field(default="", compare=False)  # of its document
    # The ids of the works that a document's passage speaks of, and the same for each of its lines.
    works: tuple[str, ...] = field(default=(), compare=False)
    works_by_line: tuple[tuple[str, ...], ...] = field(default=(), compare=False, repr=False)
    # Whether it speaks of particular works, if only of one that the collection does not hold.
    is_particular: bool = field(default=False, compare=False, repr=False)

    def text_on(self, item_id: str) -> str:
        """The text, without those paragraphs that speak only of other works."""
        pairs = itertools.zip_longest(self.text.split("\n"), self.works_by_line)
        return "\n".join(line for line, works in pairs if not works or item_id in works)


class Mention(NamedTuple):
    """A passage's support for an entity. An entity exists as long as it has one."""

    entity: str  # the key under which spelling variants meet
    passage: int
    name: str
    type: str
    description: str = ""
    weight: float = 0  # the weightiest mention gives the entity its name and description


class Relation(NamedTuple):
    """An edge of the graph, and the passage that bears it out."""

    head: str
    tail: str
    passage: int
    kind: str
    description: str


@dataclass(frozen=True, slots=True)
class Entity:
    """A node of the graph, as its weightiest mention describes it."""

    key: str
    name: str
    type: str
    description: str
    passage: int  # the one that the description comes from
    weight: float  # of that mention
    degree: int


@dataclass(frozen=True, slots=True)
class Info:
    """Counts of what a collection holds."""

    items: int
    labelled: int
    documents: int
    passages: int
    entities: int
    relations: int
    classes: dict[str, int]
    domain: str
    format: int
