"""Which column is the id, the image, the maker and so on: given, remembered or guessed."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import median

from morelli.collection import column_key
from morelli.collection.privacy import named_only, sparing
from morelli.collection.splits import is_split_column, split_words
from morelli.fields import DESCRIPTIVE
from morelli.fields.column_names import named, words_of
from morelli.fields.understanding import JOINED, guess_columns
from morelli.ingest.class_columns import class_columns
from morelli.ingest.documents import is_document
from morelli.ingest.labels import is_missing
from morelli.ingest.options import NO_COLUMN, Reading
from morelli.ingest.sky_columns import position_columns
from morelli.ingest.splits import holds_splits
from morelli.ingest.tables import Table
from morelli.ingest.views import URL, names_an_image
from morelli.ingest.votes import vote_columns

LONGEST_LABEL = 8  # words; a museum's "label" is the text on the wall
_REFERENCES = {
    *("ref", "reference", "referenz", "referencia", "referentie", "riferimento", "id", "key"),
    *("code", "codigo", "codice", "cote", "no", "nr", "number", "numero", "nummer", "signatur"),
}


def assign(table: Table, options: Reading) -> dict[str, str]:
    """By field. A column that is given but that this table lacks is left out."""
    if (by_name := named_only(options.private)) != list(options.private):
        # An exported model cannot know what its recipients call the columns that it must read.
        needed = _assigned(table, replace(options, private=by_name))
        options = replace(options, private=sparing(options.private, needed))
    return _assigned(table, options)


def _assigned(table: Table, options: Reading) -> dict[str, str]:
    given = {
        field: column
        for field, name in (options.columns or {}).items()
        if (column := as_written(name, table.header))
    }
    chosen = table.fixed | _remembered(table, options) | given
    for field, name in list(chosen.items()):
        is_private = any(map(options.is_private, {name, *name.split(JOINED)}))
        is_hidden = is_private and field not in ("id", "image", "ra", "dec")
        is_taken = field not in given and name in given.values() and name != NO_COLUMN
        if is_hidden or is_taken:
            del chosen[field]
    free = [n for n in table.header if n not in chosen.values() and not options.is_private(n)]
    columns = _guessed(table, free, options, chosen) | chosen
    columns |= _described(table, free, options, columns)
    return columns | _split_column(table, [n for n in free if n not in columns.values()]) | columns


def as_written(name: str, header: Sequence[str]) -> str | None:
    """The header's own spelling of a column, or of several as in `island+source`."""
    by_key = {column_key(column): column for column in reversed(header)} | {"": NO_COLUMN}
    if name in header:
        return name
    parts = [by_key.get(column_key(part)) for part in name.split(JOINED)]
    if len(parts) > 1 and all(part not in (None, NO_COLUMN) for part in parts):
        return JOINED.join(map(str, parts))
    return by_key.get(column_key(name))


def id_columns(columns: Sequence[str]) -> list[str]:
    """Those whose names say that they tell the rows apart, the likeliest first."""
    return list(dict.fromkeys([*named("id", columns), *named("accession", columns)]))


def sidecar_column(table: Table) -> str | None:
    """The column of files, if the table describes documents and not items."""
    names = named("image", table.header)
    if not names and not named("id", table.header):
        names = named("document", table.header) or table.header[:1]
    return next((n for n in names if _mostly(table, n, lambda v: is_document(Path(v)))), None)


def _remembered(table: Table, options: Reading) -> dict[str, str]:
    """From the latest tables that were keyed by a column which this one has too."""
    columns: dict[str, str] = {}
    here, keys = str(table.path.resolve()), set(map(column_key, table.header))
    for layout in sorted(options.layouts, key=lambda layout: layout.source == here)[::-1]:
        anchor = layout.columns.get("id") or layout.columns.get("image") or ""
        # By its name too, since each upload lies in a folder of its own.
        is_named_alike = Path(layout.source).name == table.path.name and layout.keys <= keys
        is_here = layout.source == here and layout.sheet in ("", table.sheet)
        same = is_here or is_named_alike or layout.keys == keys
        if not same and as_written(anchor, table.header) in (None, NO_COLUMN):
            continue
        # That a field has no column is said only of that table, whose columns may come and go.
        has_most = 4 * len(layout.keys & keys) >= 3 * len(layout.keys)
        is_later_version = has_most or Path(layout.source).name == table.path.name
        for field, name in layout.columns.items():
            plainer = field != "id" and field in keys and field not in layout.keys
            column = as_written(name, table.header)
            # A format's own id outranks a column that was the id of some other table.
            is_outranked = not same and (
                field in table.fixed or (name == NO_COLUMN and not is_later_version)
            )
            if column and not plainer and not is_outranked:
                columns.setdefault(field, column)
    return columns


def _guessed(
    table: Table, free: Sequence[str], options: Reading, chosen: dict[str, str]
) -> dict[str, str]:
    found = {field: named(field, free) for field in ("image", "label", "description", "document")}
    found = {"id": id_columns(free), "title": named("title", free, options.vocabulary), **found}
    files = [name for name in free if _mostly(table, name, names_an_image)]
    found["id"] = [name for name in found["id"] if name not in files or named("id", [name])]
    # A local file is better than an address, and a thumbnail is the last resort.
    found["image"] = sorted(
        [] if options.mosaics else dict.fromkeys([*found["image"], *files]),
        key=lambda name: (
            name not in files and not _mostly(table, name, URL.match),
            _mostly(table, name, URL.match),
            "thumb" in name.lower(),
        ),
    )
    texts = [n for n in found["label"] if _words(table.sample(n)) > LONGEST_LABEL]
    found["label"] = [name for name in found["label"] if name not in texts]
    found["description"] += texts
    private = list(filter(options.is_private, table.header))
    position = position_columns(table, free) or position_columns(table, [*free, *private])
    found |= {field: [position[field]] if position else [] for field in ("ra", "dec")}
    if not found["label"] and "label" not in chosen:
        unused = [name for name in free if all(name not in own for own in found.values())]
        titles = [name for name in found["title"] if column_key(name) != "name"]
        is_described = bool(titles or "title" in chosen or named("maker", free))
        classes = vote_columns(table, unused, options.classes, are_new=not is_described)
        classes = classes or class_columns(
            table, unused, options.classes, is_described=is_described
        )
        found["label"] = [JOINED.join(classes)] if classes else []
    if not found["id"] and not found["image"] and "image" not in chosen:
        found["id"] = _unusual_ids(table, free, found, cutting=bool(options.mosaics))
    elif not found["id"] and _has_gaps(table, chosen.get("image") or found["image"][0]):
        found["id"] = _references(table, [name for name in free if name not in found["image"]])
    found["id"].sort(key=lambda name: -round(_distinct_share(table, name), 1))
    taken = [] if "id" in chosen else found["id"][:1]
    found["title"] = [name for name in found["title"] if name not in taken]
    for field in ("title", "description", "image"):
        found[field].sort(key=lambda name: not table.sample(name))
    return {field: names[0] for field, names in found.items() if names}


def _unusual_ids(
    table: Table, free: Sequence[str], found: dict[str, list[str]], *, cutting: bool
) -> list[str]:
    """A source list calls its sources by name, and any table may have its key first."""
    keys = [name for name in free if column_key(name) in ("name", "source", "object")]
    labels = {part for name in found["label"] for part in (name, *name.split(JOINED))}
    rest = [name for name in free if name not in labels]
    first = [n for n in table.header[:1] if n in free and words_of(n)[-1:] in (("id",), ("key",))]
    return [
        *(keys if found["ra"] or found["label"] else []),
        *(rest if found["label"] and len(rest) == 1 else []),
        *(first if found["label"] and not found["title"] else []),  # as in a table of votes
        *(name for name in first if _distinct_share(table, name) == 0.8 and not cutting),
    ]


def _has_gaps(table: Table, column: str) -> bool:
    is_short = table.column(column).filled < table.length
    return column != NO_COLUMN and (is_short or any(map(is_missing, table.sample(column))))


def _references(table: Table, free: Sequence[str]) -> list[str]:
    """Where pictures cannot name all the rows, a first column such as `Référence` may."""
    return [
        name
        for name in table.header[:1]
        if name in free
        and table.column(name).distinct == table.length
        and _REFERENCES.intersection(words_of(name))
        and _mostly(table, name, lambda value: any(map(str.isdigit, value)) and len(value) <= 40)
    ]


def _described(
    table: Table, free: Sequence[str], options: Reading, columns: dict[str, str]
) -> dict[str, str]:
    """The maker, the date and so on. The id may also be the accession number."""
    left = {name: table.sample(name) for name in free if name not in columns.values()}
    settled = ["title", *(field for field in DESCRIPTIVE if field in columns)]
    found = guess_columns(left, options.vocabulary, without=settled)
    key = columns.get("id", "")
    if "accession" not in columns and named("accession", [key]) and not key.endswith("dentifier"):
        found["accession"] = key
    return found


def _split_column(table: Table, free: Sequence[str]) -> dict[str, str]:
    """Under any name, if its values are those of splits."""
    for name in sorted(free, key=lambda name: not is_split_column(name)):
        values = list(table.column(name).values or ())
        if holds_splits(name, values) or (is_split_column(name) and any(map(split_words, values))):
            return {"split": name}
    return {}


def _mostly(table: Table, column: str, test: Callable[[str], object]) -> bool:
    values = table.sample(column)[:50]
    return 2 * sum(len(value) < 1000 and bool(test(value)) for value in values) > len(values)


def _words(values: Sequence[str]) -> float:
    return median(len(value.split()) for value in values) if values else 0


def _distinct_share(table: Table, column: str) -> float:
    """Up to 0.8, so that a few repeated ids do not send the choice to another column."""
    own = table.column(column)
    return min(0.8, (own.filled if own.distinct is None else own.distinct) / max(1, table.length))
