"""How the tables of one `add` belong together: works, their people, and their many images."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from os.path import isfile  # which, unlike `Path.is_file`, takes any text

from morelli.collection import column_key
from morelli.ingest.columns import assign
from morelli.ingest.folders import Finder
from morelli.ingest.options import Reading
from morelli.ingest.relations.folding import as_side_table, folded
from morelli.ingest.relations.keys import repeats_in, with_better_key
from morelli.ingest.relations.people import People
from morelli.ingest.relations.prepared import PreparedTable
from morelli.ingest.tables import Table
from morelli.ingest.views import URL

__all__ = ["PreparedTable", "related"]
_FOLDERS = ("subset", "folder", "subfolder", "directory", "dir", "batch", "task", "taskname")


def related(tables: Sequence[Table], options: Reading, finder: Finder) -> list[PreparedTable]:
    """Each with one row for each thing, the tables of works first."""
    prepared = [PreparedTable(table, assign(table, options)) for table in tables]
    prepared = [_with_subsets_apart(table, finder) for table in prepared]
    if options.keeps_rows:  # they are written out again, one for one
        return prepared
    people = [found for table in prepared if (found := People.of(table, options))]
    listings = {id(found.prepared) for found in people}
    others = [table for table in prepared if id(table) not in listings]
    for found in people:
        others = [found.joined_to(table) for table in others]
    parents = [table for table in others if not table.is_named_as_side_table]
    ready = [_one_row_each(table, parents, options) for table in others]
    ready.sort(key=lambda table: table.kind == "side")
    return ready + [found.as_items() for found in people if not found.is_joined]


def _one_row_each(
    table: PreparedTable, parents: Sequence[PreparedTable], options: Reading
) -> PreparedTable:
    if side := as_side_table(table, parents, options):
        return side
    repeats = repeats_in(table)
    # A few ids that are used twice are slips, and do not keep the other rows from being folded.
    if 2 * len(repeats.clashing) >= len(repeats.varied):
        rekeyed = with_better_key(table, repeats, options)
        if rekeyed is not table or repeats.clashing == repeats.varied:
            return rekeyed
    return folded(table, repeats.counts.keys() - repeats.clashing, options)


def _with_subsets_apart(prepared: PreparedTable, finder: Finder) -> PreparedTable:
    """`a.png` becomes `Train/a.png` and `Test/a.png`, by the column that tells the rows apart."""
    table, image = prepared.table, prepared.column("image")
    named = [name for name in table.header if column_key(name) in _FOLDERS]
    columns = list(filter(None, (*named, prepared.column("split"), prepared.column("label"))))
    if not image or not columns:
        return prepared
    repeated = repeats_in(replace(prepared, columns={"image": image})).varied
    folders: dict[tuple[str, str], set[str]] = defaultdict(set)
    for cells in table.cells() if repeated else ():
        if (name := cells.get(image, "")) in repeated and not URL.match(name):
            for column in filter(cells.get, columns):
                folders[name, column].add(cells[column])
    apart: dict[str, str] = {}  # by picture: the column of its folders
    for (name, column), own in folders.items():
        files = {finder.find(table.path.parent, f"{folder}/{name}") for folder in own}
        # Where the pictures are not at hand, a label or a split does not show that there are two.
        is_lost = column in named and not isfile(finder.find(table.path.parent, name))  # noqa: PTH113
        if len(files) > 1 and (is_lost or all(map(isfile, files))):
            apart.setdefault(name, column)
    if not apart:
        return prepared

    def with_folder(cells: Mapping[str, str]) -> dict[str, str]:
        name = cells.get(image, "")
        folder = cells.get(apart.get(name, ""))
        return {**cells, image: f"{folder}/{name}" if folder else name}

    return replace(prepared, table=table.with_cells(with_folder))
