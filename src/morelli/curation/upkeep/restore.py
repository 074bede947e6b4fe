"""`restore`: a backup in a collection's place, with nothing lost and nothing made public."""

import gc
import shutil
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from morelli.collection import Collection
from morelli.collection.database_file import is_present
from morelli.collection.folder import FolderClaim, commit_exchange, exchanging
from morelli.collection.outline import Outline, in_use, note_private, noted_private, outlined
from morelli.collection.stale_journal import set_aside_stale_journal
from morelli.curation.erasure import erase
from morelli.curation.privacy import hide
from morelli.curation.renamed_columns import former_names
from morelli.curation.upkeep.backup import BackupReport, copy_collection
from morelli.curation.upkeep.doctor import altered_names, tuned_faults
from morelli.errors import CollectionError, InputError, first_line
from morelli.ingest import Reading
from morelli.knowledge.graph.derivation import refresh_graph
from morelli.text.sentences import some_of


@dataclass(frozen=True)
class RestoreReport:
    """What a restore has done."""

    folder: str
    items: int
    replaced: str | None  # the folder that now holds what was there
    returned: list[str]  # the items and documents that were no longer in the collection
    left_behind: list[str]  # those that the backup lacks, which are now only in `replaced`
    kept_private: list[str]  # the columns and documents that were made private after the backup


def restore(backup: str | Path, folder: str | Path, *, force: bool = False) -> RestoreReport:
    """Put a verified copy of a backup in the place of a collection, or into a new folder.

    What was there is kept in a folder beside it, and what was private there stays private.
    With `force`, a backup is taken though some of its images, rows or tuned models are damaged,
    or though nothing is left to say what was private in the collection.
    """
    source, target = Path(backup).expanduser(), Path(folder).expanduser()
    _check_places(source, target)
    is_new = not target.exists()
    try:
        set_aside_stale_journal(target)
        target.mkdir(parents=True, exist_ok=True, mode=source.stat().st_mode | 0o700)
        report = _exchange(source, target, force=force)
    except OSError as error:
        where = error.filename or target
        raise InputError(f"The restore failed: {where}: {first_line(error)}.") from error
    finally:
        with suppress(OSError):
            if is_new and all(left.suffix == ".lock" for left in target.iterdir()):
                shutil.rmtree(target)
    if report.kept_private:
        # After a kill, it is still due.
        with Collection(target, create=False) as restored:
            erase(restored)
    return report


def _check_places(source: Path, target: Path) -> None:
    if not is_present(source):
        raise InputError(f"{source} is no backup. Name the folder that `morelli backup` made.")
    if target.resolve().is_relative_to(source.resolve()):
        raise InputError(f"{target} is the backup, or lies inside it. Name another folder.")


def _exchange(source: Path, target: Path, *, force: bool) -> RestoreReport:
    with _claimed(target), exchanging(target) as draft:
        was_there = Collection.exists(target)
        with outlined(target) as present:
            copy, earlier = _verified_copy(source, draft, force=force)
            noted = noted_private(target)
            if was_there and not (present.knows_private or noted.knows_private or force):
                raise CollectionError(
                    f"Nothing was restored, as {target} is too damaged to say what was private in "
                    "it. Give --force to keep private only what the backup does, and then make "
                    "private again whatever you made so after the backup."
                )
            note_private(draft, earlier)
            kept_columns, kept_documents = _keep_private(draft, [present, noted], earlier)
        replaced = commit_exchange(target)
    returned = _only_in(earlier, present)
    return RestoreReport(
        str(target),
        items=copy.items,
        replaced=None if replaced is None else str(replaced),
        returned=[name for name in returned if name not in kept_documents],
        left_behind=_only_in(present, earlier),
        kept_private=kept_columns + kept_documents,
    )


def _claimed(folder: Path) -> FolderClaim:
    for _ in range(2):
        claim = FolderClaim(folder, alone=True)
        if claim.is_granted:
            return claim
        claim.release()
        gc.collect()  # a Collection that was dropped without being closed is open until then
    raise in_use(folder)


def _verified_copy(source: Path, draft: Path, *, force: bool) -> tuple[BackupReport, Outline]:
    try:
        copy = copy_collection(source, draft)
    except CollectionError as error:
        raise CollectionError(f"Nothing was restored, as the backup is unfit. {error}") from error
    with outlined(draft) as outline:
        if outline.is_too_new:
            raise CollectionError(f"Nothing was restored: {source} needs a newer Morelli.")
    problems = [f"the images of {some_of(copy.damaged)}"] if copy.damaged else []
    problems += [altered_names(copy.altered)] if copy.altered else []
    problems += [f"the tuned {name}" for name, fault in tuned_faults(draft).items() if fault]
    if problems and not force:
        raise CollectionError(
            f"Nothing was restored, as {source} is damaged in {'; '.join(problems)}. "
            "Use another backup, or give --force to take this one as it is."
        )
    return copy, outline


def _keep_private(
    draft: Path, accounts: list[Outline], earlier: Outline
) -> tuple[list[str], list[str]]:
    """Gives the columns and documents that have been made private since the backup.

    It hides those too that the backup does not hold, since a later `add` may bring them.
    """
    named = dict.fromkeys(name for one in accounts for name in one.private_columns or ())
    columns = [name for name in named if name not in (earlier.private_columns or ())]
    listed = dict.fromkeys(document for one in accounts for document in one.private_documents or ())
    known = {document.path for document in earlier.private_documents or ()}
    documents = [document for document in listed if document.path not in known]
    if not (columns or documents):
        return [], []
    paths, digests = {d.path for d in documents}, {d.digest for d in documents}
    with Collection(draft, create=False) as collection:
        stored = [
            Path(document.path)
            for document in collection.documents
            if document.path in paths or document.sha256 in digests
        ]
        tables = [table for one in accounts for table in one.tables]
        former = former_names(tables, collection.tables.all(), tuple(columns))
        options = Reading(private=[*columns, *former]).within(collection)
        hide(collection, options, stored, dry=False)
        for document in documents:
            collection.documents.make_private(document, text="")
        refresh_graph(collection)
        collection.sweep()
    return columns, [document.source for document in documents]


def _only_in(one: Outline, other: Outline) -> list[str]:
    pairs = (one.items, other.items), (one.documents, other.documents)
    return [
        name
        for own, others in pairs
        if own is not None and others is not None
        for name in sorted(own - others)
    ]
