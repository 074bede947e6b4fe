"""What the readers produce before anything is stored, and where its images are to be had."""

from dataclasses import dataclass, field
from operator import attrgetter
from pathlib import Path

from morelli.collection import column_key
from morelli.collection.table_records import Listing, TableKind

FRAME_MARK = "#frame-"  # between a file and the number of its frame, from 1


@dataclass(frozen=True)
class Url:
    """The address of an image."""

    address: str

    def __str__(self) -> str:
        return self.address


@dataclass(frozen=True)
class Cutout:
    """A place in the mosaics: ICRS, in degrees."""

    ra: float
    dec: float
    private_as: str = ""  # what messages call it, if its position is private
    width: float | None = None  # arcsec, if not the usual

    @property
    def at(self) -> str:
        return f"the cutout at {self.ra:.5f} {self.dec:+.5f}"

    def __str__(self) -> str:
        return self.private_as or self.at


@dataclass(frozen=True)
class Embedded:
    """An image whose bytes lie in a Parquet file."""

    table: Path
    column: str
    row: int  # from 0
    member: int = 0  # of a cell that holds a list

    def __str__(self) -> str:
        member = f".{self.member + 1}" if self.member else ""
        return f"{self.table}#{self.column}-{self.row + 1}{member}"


@dataclass(frozen=True)
class ImageFrame:
    """A further page of a TIFF, or frame of an animation."""

    file: Path
    number: int  # from 0

    def __str__(self) -> str:
        return f"{self.file}{FRAME_MARK}{self.number + 1}"


Location = Path | Url | Cutout | Embedded | ImageFrame


@dataclass(frozen=True, slots=True)
class SourceRow:
    """The row that an entry came from, without its private cells."""

    table: Path
    index: int  # from 0
    cells: dict[str, str]
    hides_position: bool = False


@dataclass(frozen=True, slots=True)
class Entry:
    """An item as a table row or a lone image describes it."""

    id: str
    origin: str  # where to point the user: "paintings.csv, line 14"
    source: str
    label: str | None = None
    description: str | None = None
    metadata: dict[str, str] = field(default_factory=dict)
    private: dict[str, str] = field(default_factory=dict, repr=False)
    position: tuple[float, float] | None = None
    images: dict[str, Location] = field(default_factory=dict)  # by the name of the view
    documents: tuple[Path, ...] | None = None  # None where nothing is said of them
    columns: dict[str, str] = field(default_factory=dict)  # by field: the one that gave it
    uri: str = ""  # that names this very thing in every file, where the format has one
    table: int | None = None  # its table's number among those read together; a lone image has none
    unnamed: bool = False  # its id is only its image's name
    made_up: bool = False  # its id is only a digest of what it says
    row: SourceRow | None = None  # where `Reading.keeps_rows`, as are the next two
    repeat: int = 0  # how many earlier rows have its id
    no_position: str = ""  # why it cannot be cut from a mosaic

    @property
    def key(self) -> tuple[str, int]:
        """Its own, where rows share an id."""
        return self.id, self.repeat

    def __reduce__(self) -> tuple[type["Entry"], tuple[object, ...]]:
        """A frozen dataclass is otherwise pickled field by field, which is slow."""
        return Entry, attrgetter(*Entry.__slots__)(self)

    def as_listing(self, table: int) -> Listing:
        """Without its pictures and documents, which are still to be read."""
        return Listing(
            table,
            id="" if self.made_up else self.id,
            source=self.source,
            columns=self.columns,
            label=self.label,
            description=self.description,
            cells=self.metadata | self.private if self.private else self.metadata,
            position=self.position,
            uri=self.uri,
        )


@dataclass(frozen=True)
class Credit:
    """A document, and what a sidecar table says of it."""

    path: Path
    title: str = ""
    author: str = ""
    year: str = ""


@dataclass(frozen=True)
class Skipped:
    """An input that was left out, and why."""

    source: str
    reason: str
    item: str | None = field(default=None, compare=False)  # for a picture: whose it was to be

    @classmethod
    def because(cls, where: object, error: Exception | str) -> "Skipped":
        return cls(str(where), str(error).removeprefix(f"{where}: "))


@dataclass(frozen=True)
class Layout:
    """How one table was read."""

    source: str
    columns: dict[str, str]  # by field
    header: list[str]
    notes: list[str] = field(default_factory=list)
    sheet: str = ""
    units: dict[str, str] = field(default_factory=dict)  # by column, where the file gives them
    kind: TableKind = "works"

    @property
    def keys(self) -> set[str]:
        return set(map(column_key, self.header))
