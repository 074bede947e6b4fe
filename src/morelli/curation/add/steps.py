"""`add`: read the files, plan what becomes of each, and apply that."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from morelli.batch import Ray
from morelli.collection import Collection
from morelli.collection.snapshot import temporary_collection
from morelli.curation.add.pictures import duplicates
from morelli.curation.add.plan import AddPlan, plan
from morelli.curation.add.report import AddReport
from morelli.curation.add.settings import SettingsChange, encoder_settings, scaling_of
from morelli.curation.add.writes import Applied, apply
from morelli.curation.erasure import erase
from morelli.curation.ledger import LOCK, Ledger, locked
from morelli.curation.privacy import Hiding, as_now_shown, hide, publish
from morelli.domains import domain_source, load_domain
from morelli.errors import UsageError
from morelli.ingest import Loader, Reading, find
from morelli.ingest.sources import Source, check_sources
from morelli.knowledge.graph.derivation import refresh_graph
from morelli.knowledge.vectors import embed as embed_all
from morelli.options import takes
from morelli.options.sources import AddOptions, SourceOptions


@takes(SourceOptions, AddOptions)
def add(
    collection: Collection | str | Path, *sources: Source, ray: Ray = None, **given: Any
) -> AddReport:
    """Add images, tables, documents and folders of them. Only what changed is written.

    `collection` may be a folder. It is then made, or given the `domain`, only if something loads.
    It remembers the `columns`, what is `private`, the encoders and the scaling of FITS images.
    """
    if isinstance(given.get("public"), str):
        given["public"] = [given["public"]]
    reading, options = Reading(**SourceOptions.among(given)), AddOptions(**AddOptions.among(given))
    if isinstance(collection, Collection):
        if options.domain is not None:
            raise UsageError("An open collection has its domain. Give `domain` with a folder.")
        return _add(collection, sources, reading, options, ray)
    opening: AbstractContextManager[Collection]
    if Collection.exists(collection):
        opening = Collection(collection, dry_run=options.dry_run)
    elif not sources:
        raise UsageError(f"Name the files to add: morelli add {collection} FILES.")
    else:
        opening = temporary_collection() if options.dry_run else _unless_empty(collection, options)
    with opening as opened:
        return _add(opened, sources, reading, options, ray)


@contextmanager
def _unless_empty(folder: str | Path, options: AddOptions) -> Iterator[Collection]:
    """A new collection, which goes again if nothing has been stored in it."""
    had_folder = Path(folder).expanduser().exists()
    with Collection(folder, options.domain) as collection:
        revision = collection.database.revision()
        try:
            yield collection
        finally:
            if collection.database.revision() == revision:
                collection.close()
                collection.database.path.unlink()
                (collection.path / LOCK).unlink(missing_ok=True)
                with suppress(OSError):
                    if not had_folder:
                        collection.path.rmdir()


def _add(
    collection: Collection, sources: Sequence[Source], reading: Reading, given: AddOptions, ray: Ray
) -> AddReport:
    # To make something private never waits for another writer.
    with nullcontext() if given.dry_run or not sources else locked(collection):
        report = _read_plan_apply(collection, sources, reading, given)
        has_loaded = report.items or report.documents or report.changes or not sources
        if given.dry_run or not has_loaded:
            return as_now_shown(collection, report, private=reading.private)
        refresh_graph(collection)
        erase(collection)
    if given.embed:
        embed_all(collection, ray)
    return as_now_shown(collection, report, public=given.public)


def _read_plan_apply(
    collection: Collection, sources: Sequence[Source], reading: Reading, given: AddOptions
) -> AddReport:
    domain_text = None if given.domain is None else domain_source(given.domain)
    domain = load_domain(domain_text) if domain_text else collection.domain
    scaling = scaling_of(collection, given)
    options = reading.within(collection, domain)
    options = replace(options, download=options.download and not given.dry_run)
    with Loader(options) as loader:
        found = find(sources, options)
        planned = plan(collection, found, options, given)
        values = options.to_remember(collection)
        values |= {"scaling": json.dumps(scaling)} if scaling else {}
        values |= {"domain": domain_text} if domain_text else {}
        if not given.dry_run:
            values |= encoder_settings(collection, found, given)
        settings = SettingsChange(collection, list(map(str, check_sources(sources))), values)
        ledger = Ledger(
            collection,
            begin=None if given.dry_run else settings.begin,
            domain=domain,
            private=planned.options.private,
        )
        hiding = hide(collection, planned.options, planned.private_documents, dry=given.dry_run)
        applied = apply(collection, planned, ledger, loader=loader, domain=domain.scaled(scaling))
    opened = publish(collection, planned.public, dry=given.dry_run)
    if not given.dry_run and (applied.ids or applied.documents.outcomes or not sources):
        if options.declared:
            settings.declare(ledger, options.declared, applied.ids)
        settings.finish(ledger)
    hiding.changes.extend(opened)
    return replace(_report(collection, planned, applied, ledger, hiding), dry_run=given.dry_run)


def _report(
    collection: Collection, planned: AddPlan, applied: Applied, ledger: Ledger, hiding: Hiding
) -> AddReport:
    pictures, documents, placement = applied.pictures, applied.documents, planned.placement
    marked = {c.name for c in hiding.changes if c.kind == "item"}
    outcomes = Counter(ledger.changes.outcome("item", name) for name in applied.ids)
    if marked:
        unchanged = {n for n in applied.ids if ledger.changes.outcome("item", n) == "unchanged"}
        outcomes["unchanged"] -= len(marked & unchanged)
        outcomes["updated"] += len(marked & unchanged) + len(marked.difference(applied.ids))
    items = outcomes.total()
    outcomes += documents.outcomes
    # To find them takes every picture's thumbprint, which a small change is not worth.
    is_large = 10 * len(applied.ids) >= len(collection.items)
    groups = duplicates(collection) if pictures.has_new_pictures or is_large else []
    read = set(applied.ids) if groups else set()
    return AddReport(
        added=outcomes["added"],
        updated=outcomes["updated"],
        unchanged=outcomes["unchanged"],
        skipped=planned.found.skipped + placement.skipped + applied.unreadable + documents.skipped,
        items=items,
        documents=documents.outcomes.total(),
        without_image=pictures.failures,
        not_downloaded=pictures.not_downloaded,
        flagged=pictures.flagged,
        duplicates=[ids for ids in groups if read.intersection(ids)],
        tables=planned.found.layouts,
        imageless=applied.imageless,
        ids=applied.ids,
        changes=[*hiding.changes, *ledger.changes],
        renamed=placement.renamed,
        kept=applied.kept,
        unlisted=list(dict.fromkeys(placement.moves.get(n, n) for n in placement.unlisted)),
        also_private=planned.also_private,
        cells=applied.cells.counts(),
        forgotten=hiding.forgotten,
    )
