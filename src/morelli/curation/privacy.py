"""Making columns and documents private, or public again. See also `collection.privacy`."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, fields, replace
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

from morelli.astronomy.coordinate_names import is_own_coordinate
from morelli.batch import batches
from morelli.collection import Collection, Item
from morelli.collection.answers import counted
from morelli.collection.privacy import (
    CONCEALED,
    PRIVATE,
    exactly,
    hidden,
    is_private,
    may_encode_position,
    without_positions,
)
from morelli.collection.provenance import COPIED, Withdrawn, word_runs
from morelli.collection.records import cell_key, column_key
from morelli.curation.add.identity.replaced import paths_meant
from morelli.curation.changes import StoredChange, Values
from morelli.curation.erasure.traces import Erasure
from morelli.curation.ledger import Ledger, Revision, shown_item
from morelli.errors import UsageError
from morelli.ingest import Credit, Found, Reading, Skipped, read_document
from morelli.ingest.documents import is_document
from morelli.knowledge.records import record_passages

log = logging.getLogger(__name__)

PUBLIC = "(public)"
T = TypeVar("T")


def check_private(collection: Collection, options: Reading, found: Found) -> None:
    """A slip of the pen must not leave the field in the open."""
    known = collection.items.private_columns()
    new = [name for name in options.private if name not in known]
    if not new:
        return
    names = {name for layout in (*found.layouts, *options.layouts) for name in layout.header}
    if not all(any(map(Reading(private=[name]).is_private, names)) for name in new):
        names |= {name for item in collection.items for name in item.metadata | item.private}
    for name in new:
        if not any(map(Reading(private=[name]).is_private, names)):
            listed = ", ".join(sorted(names)[:40]) or "none"
            raise UsageError(
                f"There is no column {name!r}, nor such a document, to make private. "
                f"Columns: {listed}."
            )
    for layout in found.layouts:
        if options.is_private(layout.columns.get("id", "")):
            raise UsageError(f"{layout.columns['id']!r} holds the ids, which cannot be private.")


@dataclass(frozen=True)
class Hiding:
    """What was made private, and how many `answers`, `texts`, `runs` and so on are withheld."""

    changes: list[StoredChange] = field(default_factory=list)
    forgotten: dict[str, int] = field(default_factory=dict)


def private_documents(
    collection: Collection, options: Reading, found: Found
) -> tuple[Reading, list[Path]]:
    """The options with only the names of columns, and the documents that the other names mean."""
    known = collection.items.private_columns()
    names = [name for name in options.private if name not in known and is_document(Path(name))]
    if not names:
        return options, []
    paths = [*(document.path for document in collection.documents), *collection.documents.private()]
    linked = (path for entry in found.entries for path in entry.documents or ())
    paths += [str(path.resolve()) for path in (*linked, *(c.path for c in found.documents))]
    meant = {name: Path(path) for name in names if (path := _document_meant(name, paths))}
    columns = [name for name in options.private if name not in meant]
    return replace(options, private=columns), list(meant.values())


def hide(
    collection: Collection, options: Reading, documents: Sequence[Path], *, dry: bool
) -> Hiding:
    """Of what is stored, all or nothing. No `undo` takes this back."""
    known = collection.items.private_columns()
    new = tuple(name for name in options.private if name not in known)
    if not (new or documents):
        return Hiding()
    fresh = {
        p: read_document(Credit(p), options.encoding)
        for p in documents
        if not collection.documents.at(p) and str(p) not in collection.documents.private()
    }
    with collection.database.transaction():
        pairs = (
            (item, hidden(item, options.private)) for item in (collection.items if new else ())
        )
        found, values, labels = [], {}, set()
        for item, public in (pair for pair in pairs if pair[0] != pair[1]):
            found.append(_change(item, public))
            values[item.id] = {k: v for k, v in public.private.items() if k not in item.private}
            if public.label != item.label:
                labels.add(item.origins["label"])
        stored = list(filter(None, map(collection.documents.at, documents)))
        names = [document.source for document in stored]
        texts = {d: collection.passages.of_document(d.source) for d in stored}
        texts.update(fresh.values())
        whole = {d: "\n\n".join(p.text for p in passages) for d, passages in texts.items()}
        withdrawn = Withdrawn(
            documents=set(names),
            columns=new,
            values=values,
            label_columns=labels,
            runs={document.source: word_runs(text, COPIED) for document, text in whole.items()},
        )
        answers = collection.answers.drawing_on(withdrawn)
        runs = collection.runs.drawing_on(withdrawn)
        forgotten = collection.answers.kinds(answers) | ({"runs": len(runs)} if runs else {})
        for what, number in forgotten.items():
            log.warning("Making this private withholds %s that drew on it.", counted(what, number))
        if not dry:
            collection.answers.withhold(answers, withdrawn.runs)
            collection.runs.withhold(withdrawn)
            _set_apart(collection, options, list(values))
            for document, text in whole.items():
                collection.documents.make_private(document, text)
            collection.history.forget([], names)
            files = [document.sha256 for document in texts]
            Erasure(files=files, columns=list(new), hides_labels=bool(labels)).schedule(collection)
    hidden_names = [*names, *(document.source for document, _ in fresh.values())]
    moved: Values = {"text": (PUBLIC, PRIVATE)}
    return Hiding(
        [*found, *(StoredChange("document", n, "updated", moved) for n in hidden_names)], forgotten
    )


def as_now_shown(
    collection: Collection, report: T, *, private: Sequence[str] = (), public: Sequence[str] = ()
) -> T:
    """With the ids that its items have by now, and no name that spells a private position.

    `private` are the columns that a dry run would make so, and `public` those just opened.
    """
    items = collection.items
    is_hiding = collection.hides_positions() or any(map(is_own_coordinate, private))
    if not (is_hiding or public):
        return report
    present_ids = cache(items.present_ids)

    def shown(part: Any) -> Any:
        if isinstance(part, str):
            if not (may_encode_position(part) or CONCEALED.search(part)) or part in items:
                return part
            told = without_positions(part, items.salt) if is_hiding else part
            return present_ids().get(part, told)
        if isinstance(part, dict):
            return {shown(name): shown(value) for name, value in part.items()}
        if isinstance(part, list | tuple):
            return type(part)(map(shown, part))
        if type(part) in (StoredChange, Skipped, type(report)):
            return replace(part, **{f.name: shown(getattr(part, f.name)) for f in fields(part)})
        return part

    return cast(T, shown(report))


def _change(item: Item, public: Item) -> StoredChange:
    moved = sorted(public.private.keys() - item.private.keys())
    moved += [
        name for name in ("label", "position") if getattr(public, name) != getattr(item, name)
    ]
    return StoredChange("item", item.id, "updated", dict.fromkeys(moved, (PUBLIC, PRIVATE)))


def _set_apart(collection: Collection, options: Reading, ids: Sequence[str]) -> None:
    """The names are stored even where no item has the column yet, since another writer's may."""
    private = list(dict.fromkeys([*collection.items.private_columns(), *options.private]))
    collection.set_private_columns(private)
    for part in batches(ids, 1000):
        items = [hidden(item, private) for item in collection.items.among(part).values()]
        collection.items.put_all([(item, record_passages(item)) for item in items])


def public_meant(collection: Collection, found: Found, public: Sequence[str]) -> list[str]:
    """A column's own name opens no other column, as `Value` would open `Value ($)`."""
    private, paths = collection.items.private_columns(), collection.documents.private()
    read = [name for layout in found.layouts for name in layout.header]
    for name in public:
        is_column = any(is_private(known, (name,)) for known in (*private, *read))
        if not (_document_meant(name, paths) or is_column):
            listed = ", ".join([*private, *paths.values()]) or "none"
            raise UsageError(
                f"There is no private column {name!r}, nor such a document. Private: {listed}."
            )
    columns = set(map(cell_key, (*read, *_headers(collection)))) if public else set()
    return [exactly(name) if cell_key(name) in columns else name for name in public]


def _headers(collection: Collection) -> list[str]:
    return list(dict.fromkeys(name for table in collection.tables.all() for name in table.header))


def _document_meant(name: str, paths: Iterable[str]) -> str | None:
    fitting = paths_meant(name, list(paths)) if is_document(Path(name)) else set()
    if len(fitting) > 1:
        raise UsageError(f"{name} could be {' or '.join(sorted(fitting))}.")
    return next(iter(fitting), None)


def _publish_documents(collection: Collection, paths: set[str]) -> None:
    """What drew on them comes back too, unless it also drew on one that stays private."""
    texts = collection.documents.private_texts()
    opened = {name: word_runs(text, COPIED) for path, name, text in texts if path in paths}
    staying = {name: word_runs(text, COPIED) for path, name, text in texts if path not in paths}
    for part in (collection.answers, collection.runs):
        part.forget_document(part.drawing_on(Withdrawn(documents=set(opened), runs=opened)))
    still = Withdrawn(documents=set(staying), runs=staying)
    collection.answers.withhold(collection.answers.drawing_on(still), staying)
    collection.runs.withhold(still)
    for path in paths:
        collection.documents.make_public(path)


def _staying_private(collection: Collection, public: tuple[str, ...]) -> list[str]:
    """A name that covered an opened column gives way to those of its other columns."""
    known, headers = tuple(collection.items.private_columns()), _headers(collection)
    opened = set(map(column_key, public))
    private = [n for n in known if not (is_private(n, public) or column_key(n) in opened)]
    keys = set(map(cell_key, headers))
    columns = (*headers, *(name for name in known if cell_key(name) not in keys))
    others = (n for n in columns if is_private(n, known) and not is_private(n, (*public, *private)))
    return [*private, *map(exactly, others)]


def publish(collection: Collection, public: Sequence[str], *, dry: bool) -> list[StoredChange]:
    """All or nothing. Only `--private` takes this back."""
    if not public:
        return []
    with collection.database.transaction():
        sources = collection.documents.private()
        paths = {name: path for name in public if (path := _document_meant(name, sources))}
        public = [name for name in public if name not in paths]
        changes = [
            StoredChange("document", sources[path], "updated", {"text": (PRIVATE, PUBLIC)})
            for path in paths.values()
        ]
        if paths and not dry:
            _publish_documents(collection, set(paths.values()))
        known = collection.items.private_columns()
        private = _staying_private(collection, tuple(public))
        ids = [item.id for item in collection.items if item.private] if private != known else []
        if not dry:
            collection.set_private_columns(private)
            Erasure().schedule(collection)  # which gives back what was withheld
        reader, domain = Ledger(collection, begin=None), collection.domain
        for page in batches(ids, 1000):
            opened = []
            for item_id, held in reader.read(page).items():
                item = hidden(shown_item(item_id, Revision(held.listings, held), domain), private)
                if names := sorted(held.item.private.keys() - item.private.keys()):
                    opened.append((item, record_passages(item)))
                    values = dict.fromkeys(names, (PRIVATE, PUBLIC))
                    changes.append(StoredChange("item", item_id, "updated", {**values}))
            if not dry:
                collection.items.put_all(opened)
    return changes
