"""Carries a removal, or a private mark, to every file in the collection's folder."""

import json
import logging
import secrets
import shutil
import sys
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

from morelli.collection import Collection, column_key
from morelli.collection.items import UNPLACING
from morelli.collection.outline import note_private, private_outline
from morelli.collection.provenance import Withdrawn
from morelli.curation.erasure.reports import RunFolder, erase_other_reports, erase_reports
from morelli.curation.erasure.traces import DUE, MARK, Erasure, Traces, erasure_mark, files_in
from morelli.curation.erasure.uploads import erase_uploads
from morelli.curation.ledger import LOCK
from morelli.errors import CollectionError, InputError, first_line
from morelli.knowledge.graph.derivation import refresh_graph
from morelli.text.sentences import some_of

log = logging.getLogger(__name__)

_LOCK = ".erasing.lock"
_OF_NO_ITEM = "wording.sqlite"  # in the cache: what was fitted on Morelli's own examples
CARD = "morelli.json"  # of a tuned model


def erase(collection: Collection) -> list[str]:
    """Finish whatever is due, also from a job that was killed. Gives the paths that it changed."""
    with collection.database.transaction() as sql:
        note_private(collection.path, private_outline(sql))
    if collection.setting(UNPLACING):
        collection.set_positions_apart()
        refresh_graph(collection)
    collection.sweep()
    changed: list[str] = []
    # Outside any transaction, so that a long table keeps no one waiting.
    while collection.setting(DUE) is not None:
        try:
            with FileLock(collection.path / _LOCK):
                if (due := Erasure.due(collection)) is not None:
                    changed += _carry_out(collection, due)
        except OSError as error:
            raise InputError(
                f"{error.filename or collection.path} may still hold what was removed or made "
                f"private: {first_line(error)}. Mend that, and run the command again."
            ) from error
    if changed:
        log.warning(
            "Took what was removed or made private out of the collection's own copy of %s.",
            some_of(changed),
        )
    return changed


def _carry_out(collection: Collection, due: Erasure) -> list[str]:
    traces, withheld = Traces(collection, due), collection.withheld_files
    if due.items:
        withheld.forget(withheld.names("reports/"))
    elif due.hides_labels:
        withheld.bind(withheld.names("reports/"), traces.causes)
    # What is public again comes back first, since it may hold another private column.
    private = collection.items.private_columns()
    for part in (collection.answers, collection.runs, withheld):
        part.release(private)
    if due.columns:
        collection.set_positions_apart()
        refresh_graph(collection)
        collection.sweep()
    changed = [*erase_uploads(traces), *erase_reports(traces), *erase_other_reports(traces)]
    changed += _erase_tuned_models(traces)
    _erase_caches(collection, due)
    with collection.database.transaction():
        if Erasure.due(collection) == due:
            collection.unset(DUE)
            collection.set(MARK, secrets.token_hex(8))
    return changed


def finish_erasing(collection: Collection) -> None:
    """For a reader, which leaves it to any `add` that is at work, and may be unable to write."""
    # What a temporary copy of the database withheld would be lost.
    if collection.setting(DUE) is not None and not collection.database.is_copy:
        with suppress(OSError, CollectionError), FileLock(collection.path / LOCK, timeout=0):
            erase(collection)


def strip_ended_run(collection: Collection, name: str) -> bool:
    """A table that was sent with it may have a column that was private already."""
    if not collection.items.private_columns():
        return False
    with FileLock(collection.path / _LOCK):
        return RunFolder(collection.path / "reports" / name, Traces(collection, Erasure())).strip()


@contextmanager
def erasing_meanwhile(collection: Collection) -> Iterator[None]:
    """Around a long job, whose results may hold what was withdrawn while it ran."""
    mark, known = erasure_mark(collection), collection.items.private_columns()
    ids, had_labels = {item.id for item in collection.items}, collection.items.classes().keys()
    yield
    if erasure_mark(collection) != mark:
        gone = ids - collection.items.present(ids)
        columns = [name for name in collection.items.private_columns() if name not in known]
        hides_labels = bool(columns and had_labels - collection.items.classes().keys())
        with collection.database.transaction():
            collection.runs.strip(Withdrawn(gone))
            collection.runs.withhold(Withdrawn(label_columns=set(columns if hides_labels else ())))
            Erasure(
                items=sorted(gone),
                columns=columns,
                has_pictures=bool(gone),
                has_examples=bool(gone),
                hides_labels=hides_labels,
            ).schedule(collection)
        erase(collection)


def _erase_caches(collection: Collection, due: Erasure) -> None:
    """What a model made of a picture is kept under a digest that no longer leads to its item."""
    shutil.rmtree(collection.text_cache, ignore_errors=True)
    if sys.platform == "win32" and collection.text_cache.exists():
        shutil.rmtree(collection.text_cache)  # a file that is open fails, and the erasure stays due
    if due.has_pictures or due.hides_labels:
        for file in collection.cache.glob("*"):
            if file.is_file() and not file.name.startswith(_OF_NO_ITEM):
                file.unlink(missing_ok=True)
        shutil.rmtree(collection.cache / "sought", ignore_errors=True)
    for copy in collection.cache.glob("curve-*/"):  # of the labelled items, for a learning curve
        shutil.rmtree(copy, ignore_errors=True)


def _erase_tuned_models(traces: Traces) -> list[str]:
    """Each names its classes and predicts them, so it is withheld with them. Gives the folders."""
    collection, taken = traces.collection, []
    cards = sorted((collection.path / "tuned").glob(f"**/{CARD}")) if traces.causes else []
    public = collection.items.classes().keys()
    for card in (card for card in cards if _classes(card) - public):
        lost = set(map(column_key, _classes(card) - public))
        columns = {
            name
            for item in collection.items
            for name, value in item.private.items()
            if column_key(value) in lost and traces.is_private(name)
        }
        if columns or traces.erasure.hides_labels:
            collection.withheld_files.keep(files_in(card.parent), columns or traces.causes)
            shutil.rmtree(collection.cache / "checkpoints", ignore_errors=True)
            shutil.rmtree(card.parent)
            taken.append(collection.withheld_files.name_of(card.parent))
    return taken


def _classes(card: Path) -> set[str]:
    try:
        return set(json.loads(card.read_bytes())["classes"])
    except (OSError, ValueError, KeyError, TypeError):
        return set()
