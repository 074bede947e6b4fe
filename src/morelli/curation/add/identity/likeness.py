"""Whether two records are of one thing, from what they say."""

import math
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from difflib import SequenceMatcher
from enum import IntEnum, auto
from functools import cached_property
from itertools import product
from pathlib import Path

from morelli.collection import column_key, fields_in, title_in
from morelli.collection.records import cell_key
from morelli.collection.splits import is_split_column, split_words
from morelli.collection.table_records import Listing, TableKind
from morelli.fields import Fields, Vocabulary, is_same_maker
from morelli.hashing import file_sha256
from morelli.ingest.entries import Cutout, Location
from morelli.text.names import fold, is_no_title

NEAR, FAR = 10 / 3600, 0.1  # degrees: within one a source is the same, beyond the other it is not
ALIKE = 0.85  # the share of two titles that must match for one to be a slip for the other


class Agreement(IntEnum):
    """What two records say of each other. Among an item's several records, the greatest counts."""

    UNKNOWN = auto()  # nothing can be compared, as with a table of labels
    DOUBT = auto()  # a correction, or another thing
    LIKELY = auto()  # they agree, but only in what two things can share, such as a title
    DIFFERENT = auto()
    CERTAIN = auto()


class Votes(Counter[Agreement]):
    """Of the rows of two tables that have one id."""

    @property
    def agreeing(self) -> int:
        return self[Agreement.LIKELY] + self[Agreement.CERTAIN]

    @property
    def against(self) -> int:
        return self[Agreement.DIFFERENT] + self[Agreement.DOUBT]


@dataclass
class ComparedRecord:
    """A listing, stored or just read. `places` are those of pictures that are not yet loaded."""

    listing: Listing
    kind: TableKind
    vocabulary: Vocabulary
    places: Mapping[str, Location]
    is_named_by_picture: bool = False

    @cached_property
    def fields(self) -> Fields:
        listing = self.listing
        if not listing.cells and "accession" not in listing.columns:
            return Fields()
        return fields_in(listing.id, listing.cells, listing.columns, self.vocabulary)

    @cached_property
    def title(self) -> str:
        return column_key(fold(title_in(self.listing.cells) or self.fields.title or ""))

    @property
    def number(self) -> tuple[str, ...]:
        """The parts of its accession number."""
        return tuple(re.findall(r"[^\W_]+", fold(self.fields.accession or "")))

    @cached_property
    def name(self) -> tuple[object, ...]:
        """All that says which thing it is of. Empty where nothing does."""
        listing, fields = self.listing, self.fields
        own = listing.uri, self.number, self.title, listing.position
        return (*own, *(maker.name for maker in fields.makers), fields.years) if any(own) else ()

    @property
    def is_anonymous(self) -> bool:
        """As a row of labels, which may be of anything that has its id."""
        listing = self.listing
        is_titled = listing.columns.keys() & ("title", "accession", "maker")
        return not (is_titled or listing.uri or listing.position or self.is_named_by_picture)


def likeness(row: ComparedRecord, other: ComparedRecord) -> Agreement:
    """Of a row and another table's."""
    if (decided := _by_what_is_unique(row, other)) is not None:
        return decided
    same = _comparison(row, other)
    if same["number"] is False:
        return Agreement.DIFFERENT
    if same["number"] or same["picture"]:
        is_at_odds = same["title"] is False and same["maker"] is False
        return Agreement.DOUBT if is_at_odds else Agreement.CERTAIN
    if same["maker"] is False or _are_in_two_splits(row, other):
        return Agreement.DIFFERENT
    if same["title"] is False:
        is_near = _are_alike(row.title, other.title)
        others = Counter(same[name] for name in ("maker", "date", "size", "picture"))
        return (
            Agreement.DIFFERENT if others[False] > others[True] and not is_near else Agreement.DOUBT
        )
    has_name = same["title"] and not is_no_title(row.title)
    if same["date"] is False or (False in (same["picture"], same["size"]) and not has_name):
        return Agreement.DOUBT
    if not (has_name and same["maker"]) and (
        same["medium"] is False or _are_parallel_rows(row, other)
    ):
        return Agreement.DOUBT
    return Agreement.LIKELY if has_name or same["maker"] else Agreement.UNKNOWN


def _are_parallel_rows(row: ComparedRecord, other: ComparedRecord) -> bool:
    """As in two batches that are numbered alike: the same columns, and mostly other values."""
    ours, theirs = (
        {cell_key(name): value for name, value in record.listing.cells.items()}
        for record in (row, other)
    )
    shared = ours.keys() & theirs.keys()
    differing = sum(ours[key] != theirs[key] for key in shared)
    return 2 * len(shared) > len(theirs) and 2 * differing > len(shared)


def continuity(row: ComparedRecord, earlier: ComparedRecord) -> Agreement:
    """Of a row and the one that its own table had before. One difference is an edit."""
    if (decided := _by_what_is_unique(row, earlier)) is not None:
        return decided
    same = _comparison(row, earlier) | {"medium": None}
    votes = Counter(same.values())
    if same["number"]:
        return Agreement.CERTAIN
    if same["number"] is False:
        is_renumbered = votes[False] == 1 and votes[True] >= 2
        if not is_renumbered:
            return Agreement.DIFFERENT if votes[False] > 1 else Agreement.DOUBT
        return Agreement.LIKELY if same["picture"] or same["size"] else Agreement.DOUBT
    if same["title"] is False and _are_alike(row.title, earlier.title) and same["maker"]:
        votes[False] -= 1
    has_name = same["title"] and not is_no_title(row.title)
    is_reattributed = has_name or same["size"] or same["picture"]
    if votes[False] <= 1 and (same["maker"] is not False or is_reattributed):
        return Agreement.LIKELY if votes[True] else Agreement.UNKNOWN
    is_described_alike = row.listing.description and (
        row.listing.description == earlier.listing.description
    )
    if same["picture"] or is_described_alike:
        return Agreement.LIKELY
    is_untitled = bool(same["title"] and is_no_title(row.title))
    has_other_name = is_untitled or (same["title"] is False and votes[False] > 2)
    is_other = has_other_name and same["maker"] is False
    return Agreement.DIFFERENT if is_other else Agreement.DOUBT


def is_same_without_id(row: ComparedRecord, earlier: ComparedRecord) -> bool:
    """Where a table has no ids, what its rows say must show that one is the other, edited."""
    if (decided := _by_what_is_unique(row, earlier)) is not None:
        return decided is Agreement.CERTAIN
    same = _comparison(row, earlier)
    if same["number"] is not None:
        return same["number"]
    agreeing, differing = (Counter(same.values())[verdict] for verdict in (True, False))
    agreeing -= bool(same["title"] and is_no_title(row.title))
    if description := row.listing.description:
        agreeing += description == earlier.listing.description
    if same["title"] is False and not _are_alike(row.title, earlier.title):
        return differing == 1 and agreeing >= 3
    return agreeing > differing or (same["title"] is False and agreeing == differing == 1)


def _by_what_is_unique(row: ComparedRecord, other: ComparedRecord) -> Agreement | None:
    """None where neither their kinds, addresses, pictures nor positions settle it."""
    ours, theirs = row.listing, other.listing
    if (row.kind == "people") != (other.kind == "people") and ours.table and theirs.table:
        only_adds = other.kind == "people" and row.kind != "side" and not row.title
        return Agreement.UNKNOWN if only_adds else Agreement.DIFFERENT
    if ours.uri and theirs.uri:
        return _verdict(_without_scheme(ours.uri) == _without_scheme(theirs.uri))
    if "side" in (row.kind, other.kind) and not row.is_named_by_picture:
        return Agreement.UNKNOWN
    if row.is_named_by_picture and (same := _show_one_picture(row, other)) is not None:
        return _verdict(same)
    if ours.position and (position := theirs.position or theirs.centre):
        apart = _separation(ours.position, position)
        if NEAR < apart <= FAR and not ours.id.isdecimal():
            return Agreement.DOUBT
        return _verdict(apart <= NEAR)
    return None


def _verdict(is_same: bool) -> Agreement:
    return Agreement.CERTAIN if is_same else Agreement.DIFFERENT


def _comparison(row: ComparedRecord, other: ComparedRecord) -> dict[str, bool | None]:
    """Whether they agree in each respect. None where one of them is silent."""
    ours, theirs = row.fields, other.fields
    # Ids that serve as numbers are equal anyway.
    is_told = row.number and other.number and {ours.accession, theirs.accession} != {row.listing.id}
    media = [set(re.findall(r"\w{3,}", fold(fields.medium or ""))) for fields in (ours, theirs)]
    sizes = [(fields.height, fields.width) for fields in (ours, theirs)]
    return {
        "number": row.number == other.number if is_told else None,
        "title": row.title == other.title if row.title and other.title else None,
        "maker": _have_one_maker(ours, theirs),
        "date": not ours.years.gap_to(theirs.years) if ours.years and theirs.years else None,
        "size": _have_one_size(sizes) if all(map(all, sizes)) else None,
        "medium": bool(media[0] & media[1]) if all(media) else None,
        "picture": _show_one_picture(row, other),
    }


def _are_alike(first: str, second: str) -> bool:
    """But for a slip, or a subtitle. "Study 1" and "Study 2" are two titles."""
    if re.findall(r"\d+", first) != re.findall(r"\d+", second):
        return False
    shorter, longer = sorted((first[:200], second[:200]), key=len)
    return longer.startswith(shorter) or SequenceMatcher(None, shorter, longer).ratio() >= ALIKE


def _have_one_maker(ours: Fields, theirs: Fields) -> bool | None:
    """One name may be shorter, as "Monet" and "C. Monet" are than "Claude Monet"."""
    if not (ours.makers and theirs.makers):
        return None
    pairs = product(ours.makers, theirs.makers)
    return any(is_same_maker(one, other) is not False for one, other in pairs)


def _have_one_size(sizes: Iterable[tuple[float | None, float | None]]) -> bool:
    """Within what rounding to inches does."""
    return all(math.isclose(a or 0, b or 0, rel_tol=0.02) for a, b in zip(*sizes, strict=True))


def _show_one_picture(row: ComparedRecord, other: ComparedRecord) -> bool | None:
    """None where one has none. A file that was edited in place, moved or copied is the same."""
    place = row.places.get("image")
    theirs = [(view.path, view.sha256) for view in other.listing.views]
    theirs += [(address_of(their), "") for their in other.places.values()]
    if place is None or isinstance(place, Cutout) or not theirs:
        return None
    if not isinstance(place, Path):
        is_there = any(path == str(place) for path, _ in theirs)
        return is_there or (False if row.is_named_by_picture else None)
    try:
        ours = file_sha256(place)
        if any(ours == (sha256 or file_sha256(Path(path))) for path, sha256 in theirs):
            return True
    except (OSError, ValueError):
        return None
    # Another picture now lies where its original did: edited, or overwritten by another batch's.
    is_in_place = any(path == address_of(place) for path, _ in theirs)
    return None if is_in_place else False


def address_of(place: Location) -> str:
    """As a view's path would give it."""
    return os.path.realpath(place) if isinstance(place, Path) else str(place)


def _are_in_two_splits(*records: ComparedRecord) -> bool:
    """A training set and a test set may both be numbered from 1."""
    ours, theirs = (
        {cell for name, cell in record.listing.cells.items() if is_split_column(name)}
        for record in records
    )
    is_named = all(any(map(split_words, own)) for own in (ours, theirs))
    return is_named and ours.isdisjoint(theirs)


def _without_scheme(uri: str) -> str:
    return re.sub(r"^https?://(?:www\.)?", "", uri).rstrip("/")


def _separation(first: tuple[float, float], second: tuple[float, float]) -> float:
    across = ((first[0] - second[0] + 180) % 360 - 180) * math.cos(math.radians(first[1]))
    return math.hypot(across, first[1] - second[1])
