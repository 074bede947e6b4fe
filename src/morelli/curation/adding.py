"""`add`: files in, with a report of what became of each."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from pathlib import Path
from typing import Any, Unpack

from pydantic import ValidationError

from morelli.batch import Ray
from morelli.collection import Collection
from morelli.curation.privacy import check_private, with_renamed
from morelli.curation.provisional import ProvisionalCollection
from morelli.curation.storing import Storing, hide_private_fields
from morelli.errors import UsageError
from morelli.images.duplicates import originals
from morelli.ingest import (
    Found,
    Layout,
    Loader,
    Reading,
    ReadingKeywords,
    Skipped,
    Url,
    find,
    unify_labels,
)
from morelli.ingest.joining import SHEET
from morelli.ingest.labels import warn_of_slips
from morelli.ingest.options import arcseconds
from morelli.ingest.photographs import attached
from morelli.ingest.sources import Source
from morelli.knowledge.derive import refresh_graph
from morelli.knowledge.embedding import embed as embed_all
from morelli.knowledge.vectors import image_encoder_of, text_encoder_of
from morelli.models.encoders import text_encoder
from morelli.notebook import html_table


@dataclass(frozen=True)
class AddReport:
    """Counts are of items and documents together."""

    added: int = 0
    updated: int = 0
    unchanged: int = 0
    skipped: list[Skipped] = field(default_factory=list)
    items: int = 0
    documents: int = 0
    without_image: list[Skipped] = field(default_factory=list)  # loaded all the same
    not_downloaded: int = 0  # images at addresses
    flagged: dict[str, str] = field(default_factory=dict)  # by id: at an edge, or partly blank
    duplicates: list[list[str]] = field(default_factory=list)  # ids that show one picture
    tables: list[Layout] = field(default_factory=list)
    imageless: list[str] = field(default_factory=list)  # ids for which no image is named
    ids: list[str] = field(default_factory=list, repr=False)  # of the items that were read

    def to_dict(self) -> dict[str, Any]:
        return {name: value for name, value in asdict(self).items() if name != "ids"}

    def _repr_html_(self) -> str:
        faults = [(entry.source, entry.reason) for entry in (*self.skipped, *self.without_image)]
        counts = f"{self.added:,} added, {self.updated:,} updated, {self.unchanged:,} unchanged"
        header = ("source", "fault") if faults else ()
        return html_table(f"{counts}, {len(self.skipped):,} skipped", header, faults)


@dataclass(frozen=True, kw_only=True)
class _AddOptions:
    reading: Reading
    stretch: str | None
    clip_sigma: float | str | None
    field: float | str | None
    embed: bool
    image_encoder: str | None
    text_encoder: str | None
    ray: Ray


def add(
    collection: Collection | str | Path,
    *sources: Source,
    domain: str | Path | None = None,
    kind: str | None = None,
    columns: Mapping[str, str] | None = None,
    private: Sequence[str] = (),
    stretch: str | None = None,
    clip_sigma: float | str | None = None,
    field: float | str | None = None,
    embed: bool = True,
    image_encoder: str | None = None,
    text_encoder: str | None = None,
    ray: Ray = None,
    **reading: Unpack[ReadingKeywords],
) -> AddReport:
    """Add images, tables, documents and folders of them. Only what changed is written.

    `collection` may be a folder. It is then made, or given the `domain`, only if something loads.
    `columns` maps fields to a table's columns, and `private` ones are kept from every model and
    page. Without `embed`, vectors are computed when first needed. docs/inputs.md explains each
    argument, and which of them the collection remembers.
    """
    options = _AddOptions(
        reading=Reading(kind, columns, private, **reading),
        stretch=stretch,
        clip_sigma=clip_sigma,
        field=field,
        embed=embed,
        image_encoder=image_encoder,
        text_encoder=text_encoder,
        ray=ray,
    )
    if isinstance(collection, Collection):
        if domain is not None:
            raise UsageError("An open collection has its domain. Give `domain` with a folder.")
        return _add(collection, sources, options)
    if not sources and not Collection.exists(collection):
        raise UsageError(f"Name the files to add: morelli add {collection} FILES.")
    provisional = ProvisionalCollection(collection, domain)
    with provisional.collection as opened:
        try:
            report = _add(opened, sources, options)
        except Exception:
            provisional.withdraw()
            raise
        if sources and not (report.items or report.documents):
            provisional.withdraw()
        return report


def _add(collection: Collection, sources: Sequence[Source], given: _AddOptions) -> AddReport:
    options = given.reading.within(collection)
    scaling = _scaling(collection, given.stretch, given.clip_sigma, given.field)
    with Loader(options) as loader:
        found = find(sources, options)
        found.entries = attached(found.entries, collection)
        check_private(collection, options, found)
        options = with_renamed(collection, options, found)
        settings = _check_encoders(collection, found, given)
        settings |= {"scaling": json.dumps(scaling)} if scaling else {}

        def remember() -> None:
            options.remember(collection, found.layouts)
            for key, value in settings.items():
                collection.set(key, value)

        domain, classes = collection.domain.scaled(scaling), collection.items.classes()
        storing = Storing(
            collection,
            options,
            domain=domain,
            remember=remember,
            former=_former(collection, options, found),
        )
        storing.skipped += found.skipped
        hidden = hide_private_fields(collection, options, remember)
        storing.items(list(unify_labels(found.entries, classes)), loader)
    warn_of_slips(collection.items.classes(), classes)
    storing.documents(found)
    found.entries.clear()  # so that they and the graph are never in memory together
    items = Counter((storing.outcomes | dict.fromkeys(hidden, "updated")).values())
    outcomes = items + storing.document_outcomes
    if outcomes.total() or not sources:
        with collection.database.transaction():
            remember()
        refresh_graph(collection)
        collection.sweep()
        if given.embed:
            embed_all(collection, given.ray)
    return AddReport(
        added=outcomes["added"],
        updated=outcomes["updated"],
        unchanged=outcomes["unchanged"],
        skipped=storing.skipped,
        items=items.total(),
        documents=storing.document_outcomes.total(),
        without_image=storing.without_image,
        not_downloaded=storing.not_downloaded,
        flagged=storing.flagged,
        duplicates=[ids for ids in duplicates(collection) if storing.outcomes.keys() & ids],
        tables=found.layouts,
        imageless=storing.imageless,
        ids=list(storing.outcomes),
    )


def duplicates(collection: Collection) -> list[list[str]]:
    """Groups of items whose default views hold one picture, even resized or compressed again."""
    rows = collection.items.with_thumbprints()
    copies = list(dict.fromkeys(copy for _, copy in rows))
    firsts = originals(len(copies), lambda n: collection.items.thumbprint(copies[n]) or b"")
    original = dict(zip(copies, firsts, strict=True))
    sizes = Counter(original[copy] for _, copy in rows)
    groups: dict[int, list[str]] = {first: [] for first, size in sizes.items() if size > 1}
    for item_id, copy in rows:
        groups.get(original[copy], []).append(item_id)
    return list(groups.values())


def _former(collection: Collection, options: Reading, found: Found) -> dict[str, str]:
    """Where a table is read by another id column than before: the stored ids, by the new ones."""
    before = {layout.source: layout.columns.get("id") for layout in options.layouts}
    now = {str(Path(layout.source).resolve()): layout.columns.get("id") for layout in found.layouts}
    changed = {
        table: name for table, name in now.items() if name and before.get(table, name) != name
    }
    pairs = [
        (item.metadata.get(changed[table], ""), item.id)
        for item in (collection.items if changed else ())
        if (table := item.origins.get("table", "").partition(SHEET)[0]) in changed
    ]
    counts = Counter(name for pair in pairs for name in pair)
    return {new: old for new, old in pairs if counts[new] == counts[old] == 1}


def _scaling(
    collection: Collection, stretch: str | None, clip: float | str | None, width: float | str | None
) -> dict[str, Any]:
    """What differs from the domain's own. `none` turns clipping or the field off."""
    changes = json.loads(collection.setting("scaling") or "{}")
    if width is not None:
        changes["field_arcsec"] = None if width == "none" else arcseconds(width)
    changes |= {} if clip is None else {"clip_sigma": None if clip == "none" else clip}
    changes |= {} if stretch is None else {"stretch": stretch}
    try:
        return collection.domain.scaled(changes).fits.model_dump(include=set(changes))
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(f"{fault['loc'][0]} is {fault['input']!r}. {fault['msg']}.") from error


def _check_encoders(collection: Collection, found: Found, given: _AddOptions) -> dict[str, str]:
    """Fail before anything is written if an encoder cannot be had. Returns the new settings."""
    embed, image, text = given.embed, given.image_encoder, given.text_encoder
    settings = {}
    places = (p for e in found.entries for p in e.images.values() if not isinstance(p, Url))
    if image:
        settings["image_encoder"] = image_encoder_of(collection, image).load()
    elif embed and any(not isinstance(place, Path) or place.is_file() for place in places):
        image_encoder_of(collection)
    if text:
        settings["text_encoder"] = text_encoder(text).load()
    elif embed and (found.documents or any(e.description or e.metadata for e in found.entries)):
        text_encoder_of(collection)
    return settings
