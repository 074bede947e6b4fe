"""What an `add` is to do, decided from all that it has read. Nothing is written here."""

import logging
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path

from morelli.collection import Collection
from morelli.collection.records import cell_key
from morelli.curation.add.identity.pictures import place_pictures
from morelli.curation.add.identity.replaced import Replaced
from morelli.curation.add.identity.roster import Placement, Roster
from morelli.curation.add.identity.rows import place_rows
from morelli.curation.add.identity.tables import TableFinder
from morelli.curation.privacy import check_private, private_documents, public_meant
from morelli.curation.renamed_columns import carry_privacy
from morelli.ingest import Found, Layout, Reading
from morelli.ingest.labels import classes_of
from morelli.options.sources import AddOptions

log = logging.getLogger(__name__)

NAMED = 5


@dataclass(frozen=True)
class AddPlan:
    """All that can be refused has been, by the time there is a plan."""

    found: Found
    placement: Placement
    replaced: Replaced
    classes: dict[str, str]  # by each label as it is written
    outvoted: set[int]  # the entries whose labels do not count
    options: Reading  # with every column that is to be private
    private_documents: list[Path]
    also_private: dict[str, str]  # the columns that nobody named, each with the reason
    public: list[str]  # the columns and documents to open


def plan(collection: Collection, found: Found, options: Reading, given: AddOptions) -> AddPlan:
    replaced = Replaced.named(collection, found, given, options.sheet)
    options, documents = private_documents(collection, options, found)
    check_private(collection, options, found)
    public = public_meant(collection, found, given.public)
    placement = _identify(collection, found, options, replaced)
    carried = carry_privacy(collection, found, placement, options, public=public)
    classes = classes_of(
        [*(table.labels for table in found.tables), found.folder_labels],
        collection.items.classes(),
        defined=options.classes,
        renamed=collection.renamed_classes(),
        case=options.label_case,
    )
    options = replace(options, private=[*options.private, *carried])
    _warn_of_overruled(found, placement, options)
    outvoted = _outvoted_labels(found, placement, classes)
    return AddPlan(
        found, placement, replaced, classes, outvoted, options, documents, carried, public
    )


def _outvoted_labels(found: Found, placement: Placement, classes: dict[str, str]) -> set[int]:
    """The entries whose labels do not count. Tables with the same columns are each one vote."""
    outvoted, tied = set[int](), []
    shapes = [frozenset(layout.keys) for layout in found.layouts]
    for item_id, numbers in (pair for pair in placement.rows.items() if len(pair[1]) > 1):
        entries = {number: found.entries[number] for number in numbers}
        labelled = {n: entry for n, entry in entries.items() if entry.label}
        kinds = [shapes[entry.table or 0] for entry in labelled.values()]
        votes = {
            number: classes[entry.label or ""]
            for number, entry in labelled.items()
            if shapes[entry.table or 0] == kinds[-1]
        }
        counts = Counter(votes.values()).most_common(1)
        winner = counts[0][0] if counts and 2 * counts[0][1] > len(votes) else None
        outvoted |= {number for number, label in votes.items() if label != winner}
        tied += [item_id] if votes and winner is None else []
    if tied:
        log.warning(
            "The tables give %s different labels, with no majority, so they give none: %s. To let "
            "one table decide, add it by itself.",
            "1 item" if len(tied) == 1 else f"{len(tied):,} items",
            ", ".join(tied[:NAMED]),
        )
    return outvoted


def _warn_of_overruled(found: Found, placement: Placement, options: Reading) -> None:
    """The list of changes cannot show a value that is overruled as it arrives."""
    overruled: dict[tuple[str, str, str], list[str]] = {}
    for item_id, numbers in (pair for pair in placement.rows.items() if len(pair[1]) > 1):
        said: dict[str, tuple[str, str]] = {}
        for entry in map(found.entries.__getitem__, numbers):
            cells = entry.metadata | {"description": entry.description or ""}
            for name, value in (pair for pair in cells.items() if pair[1]):
                source, earlier = said.get(cell_key(name), ("", value))
                if earlier != value and not options.is_private(name):
                    overruled.setdefault((source, entry.source, name), []).append(item_id)
                said[cell_key(name)] = entry.source, value
    for (first, second, name), ids in list(overruled.items())[:NAMED]:
        log.warning(
            "%s and %s differ in %r for %s. Both are kept, and the one that changed last is shown.",
            *(first, second, name),
            ids[0] if len(ids) == 1 else f"{len(ids):,} items, such as {ids[0]}",
        )


def _identify(
    collection: Collection, found: Found, options: Reading, replaced: Replaced
) -> Placement:
    roster = Roster(collection, found, options)
    finder = TableFinder(roster, replaced)
    for number in sorted(range(len(found.tables)), key=lambda n: _rank(found.tables[n].layout)):
        place_rows(roster, number, finder.recognise(number))
    place_pictures(roster, replaced)
    roster.withdraw_the_rest(replaced.tables)
    roster.note_unlisted()
    roster.settle_moves()
    return roster.placement


def _rank(layout: Layout) -> tuple[bool, ...]:
    """The tables that say what things are come before those that only say more of them."""
    columns = {field: name for field, name in layout.columns.items() if name != "-"}
    return (
        "id" not in columns and "image" in columns,
        layout.kind == "side",
        "id" in columns and columns.get("accession") == columns["id"],
        not columns.keys() & {"title", "maker", "accession", "ra", "image"},
    )
