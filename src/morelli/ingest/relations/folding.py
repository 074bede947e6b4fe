"""One row for each thing, from a table that has one for each of its images, makers or terms."""

import re
from collections import Counter
from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial

from morelli.collection import column_key
from morelli.fields.column_names import named, words_of
from morelli.fields.vocabulary import LISTS
from morelli.ingest.entries import Skipped
from morelli.ingest.label_tags import TaggedLabel, divided
from morelli.ingest.labels import classes_of, is_missing, label_in
from morelli.ingest.options import Reading
from morelli.ingest.relations.keys import repeated_keys, repeats_in
from morelli.ingest.relations.prepared import PreparedTable
from morelli.ingest.tables import Row
from morelli.ingest.tables.profile import Cells
from morelli.ingest.tables.table import listing
from morelli.ingest.votes import classes_of_columns, votes_in
from morelli.text.classes import label_key
from morelli.text.sentences import some_of

_POINTER = re.compile(rf"(?:{'|'.join(LISTS['tables']['works'])})s?(?:id|key|ref|no|nr|number)$")
_PEOPLE = re.compile("|".join(LISTS["tables"]["people"]), re.I)
_IN_STEP = ("maker", "role", "qualifier", "life")
_KEPT_BY_SIDE_TABLES = ("id", "image", "label", "document", "split", *_IN_STEP)
_KEY_ENDINGS = (("id",), ("key",), ("ref",))
_YES = ("1", "true", "t", "yes", "y", "x", "ja", "oui", "primary", "main")
_FRONTS = ("primary", "front", "recto", "obverse", "main", "overall")
NAMED = 5  # ids in a note


def pointer_to_works(header: Sequence[str]) -> str | None:
    """A column such as `object_id`."""
    return next((name for name in header if _POINTER.search(column_key(name))), None)


def as_side_table(
    prepared: PreparedTable, parents: Sequence[PreparedTable], options: Reading
) -> PreparedTable | None:
    """Keyed by the work and folded, if it says more of the works in another table."""
    has_title = prepared.column("title") and not named("person", [prepared.columns["title"]])
    if prepared.column("ra") or (has_title and not prepared.is_named_as_side_table):
        return None
    others = [parent for parent in parents[:50] if parent.table is not prepared.table]
    here = str(prepared.table.path.resolve())
    earlier = [layout for layout in options.layouts if layout.source != here]
    if not (others or earlier) or (has_title and prepared.column("medium")):
        return None
    own = prepared.column("id")
    known = [p.column("id") for p in others] + [layout.columns.get("id") for layout in earlier]
    key = own if "id" in (options.columns or {}) else _pointer(prepared, known, others) or own
    if key is None and (shared := _by_shared_key(prepared, others)):
        return _folded_side_table(shared, options)
    keyed = replace(prepared, columns=prepared.columns | {"id": key or ""})
    if key is None or not (key != own or _is_ordered(prepared) or repeated_keys(keyed)):
        return None
    is_plain = key == own and column_key(key) == "id" and not prepared.is_named_as_side_table
    if is_plain or (key == own and prepared.column("label")):
        return None
    return _folded_side_table(keyed, options)


def folded(prepared: PreparedTable, keys: Collection[str], options: Reading) -> PreparedTable:
    """The rows that share one of the `keys` become one. No others are held in memory."""
    if not keys:
        return prepared
    groups: dict[str, list[Cells]] = {}
    for cells in prepared.table.cells():
        if (key := prepared.key(cells)) in keys:
            groups.setdefault(key, []).append(cells)
    given = _labels(prepared, groups, options)
    votes = _votes(given, options)
    rows = {key: _one_row(prepared, group, votes[key], given[key]) for key, group in groups.items()}

    def read() -> Iterator[Row | Skipped]:
        waiting = set(rows)
        for row in prepared.table.read():
            if not isinstance(row, Row) or (key := prepared.key(row.cells)) not in rows:
                yield row
            elif key in waiting:
                waiting.remove(key)
                yield replace(row, cells=rows[key])

    notes = [f"Rows with the same {prepared.column(prepared.key_field)!r} are one item."]
    disputed = sorted(key for key in groups if len(votes[key]) > 1)
    if decided := some_of([key for key in disputed if _majority(votes[key])], NAMED):
        notes.append(f"The labels disagree for {decided}. Each gets the one that most rows give.")
    if undecided := some_of([key for key in disputed if not _majority(votes[key])], NAMED):
        notes.append(f"The votes are tied or have no majority, which gives no label: {undecided}.")
    return replace(prepared, table=replace(prepared.table, read=read)).noting(*notes)


def _majority(votes: Counter[str]) -> str:
    return next((name for name in votes if 2 * votes[name] > votes.total()), "")


def _folded_side_table(keyed: PreparedTable, options: Reading) -> PreparedTable:
    side = _with_prefixes(keyed)
    return folded(side, repeats_in(side).counts, options)


def _is_ordered(prepared: PreparedTable) -> bool:
    """Whether it is a list of images that says which comes first."""
    header = prepared.table.header
    return bool(prepared.column("image") and (named("primary", header) or named("rank", header)))


def _pointer(
    prepared: PreparedTable, known: Sequence[str | None], parents: Sequence[PreparedTable]
) -> str | None:
    """The column that holds the ids of another table's works."""
    header = prepared.table.header
    keys = {column_key(name) for name in known if name} - {"id"}
    keys |= {f"{column_key(parent.name).removesuffix('s')}id" for parent in parents}
    found = next((name for name in header if column_key(name) in keys), pointer_to_works(header))
    if found is None or found == prepared.column("id"):
        return found
    if not parents:
        return found if prepared.is_named_as_side_table else None
    values = set(prepared.table.values(found))
    ids = (parent.value("id", cells) for parent in parents for cells in parent.table.cells())
    return None if values.isdisjoint(ids) else found


def _by_shared_key(
    prepared: PreparedTable, parents: Sequence[PreparedTable]
) -> PreparedTable | None:
    """With the works' ids, if it has a key that one of their tables has beside its ids."""
    table = prepared.table
    for parent in (parent for parent in parents if parent.column("id")):
        for name in table.header:
            if name not in parent.table.header or words_of(name)[-1:] not in _KEY_ENDINGS:
                continue
            rows = list(parent.table.cells())
            ids = {cells.get(name, ""): parent.value("id", cells) for cells in rows}
            if len(ids) == len(rows) and ids.keys() & set(table.values(name)):
                with_ids = table.with_cells(partial(_with_id, column=name, ids=ids))
                return PreparedTable(with_ids, prepared.columns | {"id": name})
    return None


def _with_id(cells: Cells, *, column: str, ids: Mapping[str, str]) -> dict[str, str]:
    return {**cells, column: ids.get(cells.get(column, ""), "")}


def _with_prefixes(prepared: PreparedTable) -> PreparedTable:
    """So that an image's title or an exhibition's date is never taken for the work's."""
    table = prepared.table
    columns = {f: name for f, name in prepared.columns.items() if f in _KEPT_BY_SIDE_TABLES}
    is_of_people = named("role", table.header) or _PEOPLE.search(prepared.name)
    if "maker" not in columns and is_of_people and (names := named("person", table.header)):
        columns["maker"] = names[0]
    if "maker" in columns:
        beside = {f: named(f, table.header) for f in _IN_STEP}
        columns = {f: names[0] for f, names in beside.items() if names} | columns
    kept = {name for f, name in columns.items() if f not in _IN_STEP}
    renamed = {n: n if n in kept or "." in n else f"{prepared.name}.{n}" for n in table.header}
    table = table.with_cells(lambda cells: {renamed.get(n, n): v for n, v in cells.items()})
    table.header = list(renamed.values())
    columns = {field: renamed.get(name, name) for field, name in columns.items()}
    return PreparedTable(table, columns, kind="side")


def _one_row(
    prepared: PreparedTable,
    group: Sequence[Cells],
    votes: Counter[str],
    given: Sequence[TaggedLabel],
) -> dict[str, str]:
    rows = sorted(group, key=partial(_place, prepared))
    cells = {name: listing(row.get(name) for row in rows) for name in prepared.table.header}
    if image := prepared.column("image"):
        cells[image] = listing((row.get(image) for row in rows), "\n")
    if prepared.class_columns:
        cells |= _class_cells(prepared.class_columns, rows, _majority(votes))
    elif label := prepared.column("label"):
        tags = (tag for one in given for tag in one.tags)
        cells[label] = _majority(votes) and listing([_majority(votes), *tags])
    in_step = [name for field in _IN_STEP if (name := prepared.column(field))]
    makers = Counter(tuple(row.get(name, "") for name in in_step) for row in rows)
    for place, name in enumerate(in_step):
        joined = "|".join(maker[place] for maker in makers if any(maker))
        cells[name] = joined if joined.strip("|") else ""
    return cells


def _class_cells(columns: Sequence[str], rows: Sequence[Cells], majority: str) -> dict[str, str]:
    """Yes for the majority's class. Tallies of votes are added up, unless the rows repeat one."""
    names = dict(zip(columns, classes_of_columns(tuple(columns)), strict=True))
    tallies = [votes_in(row, columns) for row in rows]
    if all(amount == 1 for tally in tallies for amount in tally.values()):
        return {c: str(int(label_key(name) == label_key(majority))) for c, name in names.items()}
    if all(tally == tallies[0] for tally in tallies):
        return {column: rows[0].get(column, "") for column in columns}
    return {c: f"{sum(tally.get(name, 0) for tally in tallies):g}" for c, name in names.items()}


def _place(prepared: PreparedTable, cells: Mapping[str, str]) -> tuple[bool, float, bool]:
    """The primary image first, then by rank, then a front before a back."""
    bare = {name.rpartition(".")[2]: name for name in prepared.table.header}
    primary, rank, view = (
        next((cells.get(bare[name], "").casefold() for name in named(kind, bare)), "")
        for kind in ("primary", "rank", "view")
    )
    number = float(rank) if rank.isdecimal() else float("inf")
    return primary not in _YES and view != "primary", number, view not in _FRONTS


def _labels(
    prepared: PreparedTable, groups: Mapping[str, Sequence[Cells]], options: Reading
) -> dict[str, list[TaggedLabel]]:
    """By key, each row's. One with several classes stays whole, as a vote for none of them."""
    given = {
        key: [label_in(prepared.value("label", cells)) for cells in rows]
        for key, rows in groups.items()
    }
    parts = divided((label for labels in given.values() for label in labels), options.classes)
    parts = {label: own for label, own in parts.items() if own.label}
    return {key: [parts.get(one, TaggedLabel(one)) for one in own] for key, own in given.items()}


def _votes(given: Mapping[str, Sequence[TaggedLabel]], options: Reading) -> dict[str, Counter[str]]:
    """By key, how many rows give each class."""
    every = (one.label or "" for labels in given.values() for one in labels)
    counts = Counter(label for label in every if not is_missing(label, options.classes))
    spelt = classes_of([counts], (), defined=options.classes, case=options.label_case, warns=False)
    return {
        key: Counter(spelt[label] for label, _ in labels if label in spelt)
        for key, labels in given.items()
    }
