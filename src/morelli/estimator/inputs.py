"""The images that a job is to label, read from files or from the collection as a stream."""

import heapq
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from morelli.astronomy.sky import unpacked
from morelli.catalogue.batch_check import rank_of
from morelli.catalogue.cutter import Cutter, Uncut, inspected
from morelli.catalogue.host_table import HostTable
from morelli.catalogue.labelled_survey import LabelledSurvey, form_of
from morelli.collection import Collection, Item, View
from morelli.collection.privacy import (
    has_private_position,
    may_encode_position,
    tells_position,
    without_positions,
)
from morelli.collection.snapshot import temporary_collection
from morelli.collection.splits import is_held_out
from morelli.errors import Advice, InputError, UsageError
from morelli.estimator.final_labels import columns_of
from morelli.estimator.input_record import InputRecord
from morelli.estimator.table import SourceColumns
from morelli.hashing import digest
from morelli.images import WorkingCopy, copy_of, is_fits, is_in_memory, unplaced
from morelli.ingest import Entry, Layout, Loader, Reading, Skipped, scan, unify_labels
from morelli.ingest.declarations import declarations, sky_of_copy
from morelli.ingest.in_memory import Spool, is_astropy_table
from morelli.ingest.seen_ids import SeenIds
from morelli.ingest.sources import check_sources
from morelli.options.classifier import HOST, ROUGH

InputSource = Any  # a `Source`, an image in memory, an astropy table, or a list of those
IN_MEMORY = "memory"  # as an entry's source
WIDEST_CUTOUT = 5  # times the domain's field
TESTED = 100  # images that show whether a batch is centred


class Inputs:
    """The `sources`, or without any, the collection's unlabelled items and its test images.

    Tables are read twice, first to count and to check, so that only digests of ids are held.
    A private position is in no entry and no image that comes from here.
    """

    def __init__(
        self,
        collection: Collection,
        sources: Sequence[InputSource],
        options: Reading | None = None,
        hosts: InputSource = None,
    ) -> None:
        self._collection, self._spool = collection, Spool()
        options = replace(options or Reading(), kind="items", keeps_rows=True)
        mosaics = [self._spool.mosaic(m) if is_in_memory(m) else m for m in _each([options.mosaic])]
        self.options = replace(options, mosaic=mosaics).within(collection)
        given = [self._as_file(source) for source in _each(sources)]
        images = (source for source in given if is_in_memory(source))
        self._held = {str(n): copy_of(x, self.options.image_plane) for n, x in enumerate(images)}
        self._sources = check_sources([source for source in given if not is_in_memory(source)])
        self._host_files = [] if hosts is None else check_sources([self._as_file(hosts)])
        if len(self._host_files) > 1 or any(map(Path.is_dir, self._host_files)):
            raise UsageError("Give the hosts as one table.")
        self.are_items = not sources
        if sources and not given:
            raise InputError("The list of sources is empty.")
        if not sources and mosaics:
            raise UsageError(
                "A mosaic needs a source list: name a table with the RA and Dec of each source."
            )
        if not sources and not any(map(_is_to_be_judged, collection.items)):
            raise InputError("Every item has a label. Name the images or the table to classify.")
        Loader(self.options).close()  # a bad mosaic is told before any work
        self.declared, self._declarations = options.declared, declarations(collection)
        self.skipped: list[Skipped] = []
        self.layouts: list[Layout] = []
        self._pictures: dict[str, Entry] = {}  # lone images, by the ids of rows that name none
        self.total, self.placed = 0, False  # whether any may have sky coordinates
        self.labelled = False
        self.reasons: dict[tuple[str, int], str] = {}  # by `Entry.key`: why it has no image
        self.columns = SourceColumns(units=collection.tables.units() if self.are_items else {})
        self._survey()
        self.hosts = self._host_table() if self._host_files else None

    @cached_property
    def host_columns(self) -> SourceColumns | None:
        if self.hosts is None:
            return None
        rows = ((name, cells) for name, _, cells in self.hosts.rows)
        return SourceColumns.of_hosts(self.hosts.units, rows)

    @cached_property
    def are_listed(self) -> bool:
        """Whether they are places on a map, as a source finder lists them, and not whole files."""
        items = self._collection.items if self.are_items else ()
        cutouts = (i for i in items if _is_to_be_judged(i) and i.views and i.views[0].is_cutout)
        return bool(self.options.mosaics) or any(cutouts)

    @property
    def are_grouped(self) -> bool:
        """Whether several of them may be one galaxy."""
        return self._collection.domain.is_surveyed and self.are_listed

    def protect(self, *files: str | Path | None) -> None:
        """Refuses to write over an input or a source of the collection, or one file twice."""
        paths = [Path(file) for file in files if file]
        self._collection.protect(*paths)
        given = [*self._sources, *self.options.mosaics, *self._host_files]
        for path in paths:
            if path.resolve() in map(Path.resolve, given):
                raise InputError(f"{path} is one of the sources, which are never changed.")
        if len(set(map(Path.resolve, paths))) < len(paths):
            raise UsageError(f"The rows and the galaxies cannot both be written to {paths[0]}.")

    def listed_position(self, entry: Entry) -> tuple[float, float] | None:
        """Of an item that was cut from a mosaic, for grouping alone: it may be private."""
        item = self._collection.items.get(entry.id) if self.are_items else None
        if not (item and item.views and item.views[0].is_cutout):
            return None
        listings = self._collection.listings.of_items([item.id]).get(item.id, [])
        return item.position or next((one.position for one in listings if one.position), None)

    def positions(self, *, is_wary: bool) -> str:
        """A list's are rough. Files are held against the labelled images, which are centred.

        That test can miss a few that are on a lobe. So if it `is_wary`, files must also be of the
        labelled ones' format and size, as they are when the same hand has cut them out.
        """
        if not self._collection.domain.isolated:
            return HOST
        if self.are_listed:
            return ROUGH
        are_centred, are_alike = self._centring
        return HOST if are_centred and (are_alike or not is_wary) else ROUGH

    @cached_property
    def _centring(self) -> tuple[bool, bool]:
        survey = LabelledSurvey.of(self._collection)
        entries = heapq.nlargest(TESTED, self.entries(()), key=lambda entry: rank_of(entry.id))
        with self.rehearsing():
            copies = [copy for _, copy in self.read(iter(entries)) if copy]
        are_alike = not survey.forms or {*map(form_of, copies)} <= {*survey.forms}
        return survey.evidence_of_centring(copies, self.declared) >= 0, are_alike

    @contextmanager
    def rehearsing(self) -> Iterator[None]:
        """What is skipped in this block is forgotten, since the run will meet it again."""
        before = len(self.skipped)
        try:
            yield
        finally:
            del self.skipped[before:]

    def entries(self, classes: Sequence[str]) -> Iterator[Entry]:
        """Their labels are spelt as the `classes` are."""
        entries = unify_labels(self._entries([], []), classes, self.options.label_case)
        return (replace(e, position=None) if self._hides_position(e) else e for e in entries)

    def has_an_image(self) -> bool:
        """If not, `skipped` says why. It reads no further than the first."""
        before = len(self.skipped)
        if found := any(copy for _, copy in self.read(self._entries([], []))):
            del self.skipped[before:]
        return found

    def read(
        self, entries: Iterator[Entry]
    ) -> Generator[tuple[Entry, WorkingCopy | None], None, None]:
        """None for an entry without a usable image, which is then listed in `skipped`."""
        with Loader(self.options) as loader:
            for entry in entries:
                yield entry, self._copy(entry, loader)

    def read_mixed(self, classes: Sequence[str]) -> Iterator[tuple[Entry, WorkingCopy]]:
        """One for each id, in an order of the ids alone, so that the first few are a sample."""
        firsts = (entry for entry in self.entries(classes) if not entry.repeat)
        mixed = sorted(firsts, key=lambda entry: digest(entry.id))
        return ((entry, copy) for entry, copy in self.read(iter(mixed)) if copy)

    def read_on_workers(
        self, entries: Iterator[Entry], ray: bool | str
    ) -> Generator[tuple[Entry, WorkingCopy | Uncut | None], None, None]:
        """As `read`, but a cutout's pixels stay with the workers wherever they can cut it."""
        stream = inspected(entries, Cutter.of(self.options), ray)
        with Loader(self.options) as loader, closing(stream):
            for entry, found in stream:
                if isinstance(found, InputError):
                    self._skip(entry, Skipped.because(entry.origin, found))
                    yield entry, None
                else:
                    yield entry, found or self._copy(entry, loader)

    def _copy(self, entry: Entry, loader: Loader) -> WorkingCopy | None:
        copy = self._loaded(entry, loader)
        if copy is None or copy.format != "fits":
            return copy
        is_private = self._hides_position(entry) or self._collection.copies.hides_position(
            copy.digest
        )
        return replace(unplaced(copy), declared=copy.declared) if is_private else copy

    def _hides_position(self, entry: Entry) -> bool:
        """Where no public column gives it, the header's is private if any item's is."""
        if self.are_items or not self.options.private:
            return False
        if (entry.row and entry.row.hides_position) or self._is_of_unplaced_item(entry):
            return True
        return not entry.position and self._has_private_positions

    def _is_of_unplaced_item(self, entry: Entry) -> bool:
        item = self._collection.items.get(entry.id) if self.options.private else None
        return bool(item and has_private_position(item, self.options.private))

    def _concealed(self, entry: Entry) -> Entry:
        """Under its item's id or its row's number, if its own spells a private position."""
        if not (self.options.private and may_encode_position(entry.id)):
            return entry
        items, file = self._collection.items, Path(str(entry.images.get("image"))).resolve()
        for name in (items.id_of(entry.id), items.owner(str(file))):
            if name and self._is_of_unplaced_item(replace(entry, id=name)):
                return replace(entry, id=name)
        if entry.row and entry.row.hides_position:
            return replace(entry, id=f"{entry.row.table.stem}-row-{entry.row.index + 1}")
        return entry

    @cached_property
    def _has_private_positions(self) -> bool:
        return next(self._collection.items.unplaced(), None) is not None

    def _loaded(self, entry: Entry, loader: Loader) -> WorkingCopy | None:
        items, place = self._collection.items, next(iter(entry.images.values()), None)
        # A table that names no images may list the collection's own items.
        own = not (self.options.mosaic or any("image" in t.columns for t in self.layouts))
        try:
            if entry.source == IN_MEMORY and entry.id in self._held:
                return self._held[entry.id]
            if place:
                copy = loader.load(place)
                return copy if entry.row else self._as_one_source(copy, place)
            if own and (item := items.get(entry.id)) and item.views:
                copy = items.copy(item.views[0].copy)
                return replace(copy, declared=self._declarations.get(copy.digest, {}))
            self._skip(entry, Skipped(entry.origin, entry.no_position or "it has no image."))
        except InputError as error:
            where = place if isinstance(place, Path) else entry.origin
            self._skip(entry, Skipped.because(where, error))
        return None

    def _as_one_source(self, copy: WorkingCopy, place: object) -> WorkingCopy:
        """Refuses a lone file that is far too wide to be a cutout, of which it shows the middle."""
        field = self._collection.domain.fits.field_arcsec
        header = unpacked(copy.data)[0] if field and copy.format == "fits" else {}
        width = header.get("PIXSCALE", 0) * min(header.get("NAXIS1", 0), header.get("NAXIS2", 0))
        if field and width > WIDEST_CUTOUT * field:
            raise InputError(
                f"{place}: it is {width / 60:.0f}′ wide, and so is taken for a mosaic. If it is "
                "of one source, list it in a table's `image` column.",
                Advice("Else give it with {}, beside a source list.", "mosaic"),
            )
        return copy

    def _skip(self, entry: Entry, why: Skipped) -> None:
        if self._hides_position(entry):
            salt = self._collection.items.salt
            why = Skipped(without_positions(why.source, salt), without_positions(why.reason, salt))
        self.skipped.append(why)
        self.reasons[entry.key] = why.reason

    def _as_file(self, source: InputSource) -> InputSource:
        is_file = isinstance(source, str | Path)
        return self._spool.table(source) if not is_file and is_astropy_table(source) else source

    def _host_table(self) -> HostTable:
        if not self._collection.domain.is_surveyed:
            raise UsageError("Hosts need a domain of sources on the sky, such as radio.")
        positions = [entry.position for entry in self.entries(()) if entry.position]
        with self.rehearsing():
            files = self.read(entry for entry in self.entries(()) if not entry.position)
            positions += filter(None, (sky_of_copy(copy).position for _, copy in files if copy))
        if not positions:
            raise InputError("Hosts are matched by RA and Dec, and no source has public ones.")
        return HostTable(self._host_files[0], self.options, positions)

    def _survey(self) -> None:
        tables, renamed, record = set(), set[str](), InputRecord(self._spool)
        for entry in self._entries(self.skipped, self.layouts):
            self.total += 1
            record.note(entry)
            self.labelled = self.labelled or bool(entry.label)
            self.placed = self.placed or self._is_placed(entry)
            own = entry.metadata if self.are_items else {}
            self.columns.note(entry.id, entry.row.cells if entry.row else own)
            renamed |= self._private_by_value(entry)
            tables.add(entry.row.table if entry.row else None)
        self.placed = self.placed or any(map(self._is_placed, self._pictures.values()))
        self.table = tables.pop() if len(tables) == 1 else None  # of which every entry is a row
        if renamed:  # such a column goes on serving as the id or the image, and no other does
            private, layouts = [*self.options.private, *renamed], self.options.layouts
            self.options = replace(self.options, private=private, layouts=[*layouts, *self.layouts])
        held = [copy.digest for copy in self._held.values()]
        self.record = record.of(self._sources, held, self.options, self._host_files)
        for column in renamed:
            self.columns.kinds.pop(column, None)
        if renamed:
            self.placed = any(map(self._is_placed, self._entries([], [])))

    def _is_placed(self, entry: Entry) -> bool:
        files = (place for place in entry.images.values() if isinstance(place, Path))
        held = self._held.get(entry.id) if entry.source == IN_MEMORY else None
        has_header = any(map(is_fits, files)) or bool(held and held.format == "fits")
        return bool(entry.position or has_header) and not self._hides_position(entry)

    def _private_by_value(self, entry: Entry) -> set[str]:
        """The columns that hold what the collection keeps private of this item, by any name."""
        if not (entry.row and self.options.private):
            return set()
        item = self._collection.items.get(entry.id)
        secrets = set(item.private.values()) if item else set()
        found = {name for name, value in entry.metadata.items() if value in secrets}
        if entry.row.hides_position or self._is_of_unplaced_item(entry):
            found |= {name for name, text in entry.row.cells.items() if tells_position(name, text)}
            found |= {entry.columns[axis] for axis in ("ra", "dec") if axis in entry.columns}
        return found

    def _entries(self, skipped: list[Skipped], layouts: list[Layout]) -> Iterator[Entry]:
        if self.are_items:
            for item in filter(_is_to_be_judged, self._collection.items):
                entry = Entry(item.id, item.id, item.source, item.label, position=item.position)
                yield replace(entry, metadata=columns_of(item))
            return
        yield from (Entry(name, f"image {name}", IN_MEMORY) for name in self._held)
        seen = SeenIds()  # with whether each has an image
        repeats = Counter[str]()
        for name in self._held:
            seen.add(name)
        for found in scan(self._sources, self.options):
            if isinstance(found, Entry) and seen.get(found.id) is None:
                seen.add(found.id, bool(found.images))
                yield self._pictured(found)
            elif isinstance(found, Entry) and found.row:
                repeats[found.id] += 1
                yield self._pictured(replace(found, repeat=repeats[found.id]))
            elif isinstance(found, Entry) and found.table is None and not seen.get(found.id):
                self._pictures[found.id] = found
            elif isinstance(found, Entry):
                name = self._concealed(found).id
                skipped.append(Skipped(found.origin, f"the id {name!r} is already used."))
            elif isinstance(found, Layout):
                layouts.append(found)
            elif isinstance(found, Skipped):
                skipped.append(found)

    def _pictured(self, entry: Entry) -> Entry:
        picture = None if entry.images else self._pictures.get(entry.id)
        return self._concealed(replace(entry, images=picture.images) if picture else entry)


def _each(sources: Iterable[InputSource]) -> Iterator[InputSource]:
    """With lists spread out, and a stack of images too."""
    for source in sources:
        is_array = isinstance(source, np.ndarray) and source.dtype.kind in "fiub"
        is_stack = is_array and np.squeeze(source).ndim > 2 and source.shape[2:] not in ((3,), (4,))
        if isinstance(source, str | Path) or not isinstance(source, Iterable):
            yield source
        elif is_stack or not (is_in_memory(source) or is_astropy_table(source)):
            yield from source
        else:
            yield source


def _is_to_be_judged(item: Item) -> bool:
    return not item.label or is_held_out(item)


def gathered(images: Iterable[Any], labels: list[Any], domain: str | Path | None) -> Collection:
    """A collection of labelled images, whose folder goes when it does."""
    is_one_file = isinstance(images, str | Path)
    images = list(images) if isinstance(images, Iterable) else []
    if is_one_file or len(images) != len(labels):
        raise UsageError("Give a Collection, or a list of images and one label for each.")
    collection = temporary_collection(domain)
    with collection.database.transaction():
        for number, (image, label) in enumerate(zip(images, np.array(labels), strict=True)):
            name = str(image) if isinstance(image, str | Path) else f"image {number}"
            if label is None or str(label) in ("", "nan"):
                raise InputError(f"{name} has no label. Leave unlabelled images out of `fit`.")
            copy = copy_of(image)
            views = (View("image", name, "", copy.digest),)
            name += f" ({number})" if name in collection.items else ""
            collection.items.put(Item(name, str(label), views=views), [], [copy])
    return collection
