"""The images that a job is to label, read from files or from the collection as a stream."""

import weakref
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from shutil import rmtree
from tempfile import mkdtemp
from typing import Any

import numpy as np

from morelli.collection import Collection, Item, View
from morelli.errors import InputError, UsageError
from morelli.images import WorkingCopy, copy_of, is_fits
from morelli.ingest import Entry, Layout, Loader, Reading, Skipped, scan, unify_labels
from morelli.ingest.sources import Source as Source
from morelli.ingest.sources import check_sources


class Inputs:
    """The `sources`, or without any, the collection's unlabelled items.

    Tables are read twice, first to count and to check, so that no more than ids is held.
    """

    def __init__(
        self,
        collection: Collection,
        sources: Sequence[Source],
        options: Reading | None = None,
    ) -> None:
        self._collection, self._sources = collection, check_sources(sources)
        if sources and not self._sources:
            raise InputError("The list of sources is empty.")
        if not sources and len(collection.items) == sum(collection.items.classes().values()):
            raise InputError("Every item has a label. Name the images or the table to classify.")
        self._options = replace(options or Reading(), kind="items").within(collection)
        Loader(self._options).close()  # a bad mosaic is told before any work
        self.skipped: list[Skipped] = []
        self.layouts: list[Layout] = []
        self._pictures: dict[str, Entry] = {}  # lone images, by the ids of rows that name none
        self.total, self.placed = 0, False  # whether any may have sky coordinates
        self.labelled = False
        self.reasons: dict[str, str] = {}  # by id: why it has no image
        for entry in self._entries(self.skipped, self.layouts):
            self.total += 1
            self.labelled = self.labelled or bool(entry.label)
            self.placed = self.placed or _is_placed(entry)
        self.placed = self.placed or any(map(_is_placed, self._pictures.values()))

    def entries(self, classes: Sequence[str]) -> Iterator[Entry]:
        """Their labels are spelt as the `classes` are."""
        return unify_labels(self._entries([], []), classes)

    def has_an_image(self) -> bool:
        """If not, `skipped` says why. It reads no further than the first."""
        before = len(self.skipped)
        if found := any(copy for _, copy in self.read(self._entries([], []))):
            del self.skipped[before:]
        return found

    def read(self, entries: Iterator[Entry]) -> Iterator[tuple[Entry, WorkingCopy | None]]:
        """None for an entry without a usable image, which is then listed in `skipped`."""
        items = self._collection.items
        # A table that names no images may list the collection's own items.
        own = not (self._options.mosaics or any("image" in t.columns for t in self.layouts))
        with Loader(self._options) as loader:
            for entry in entries:
                copy, place = None, next(iter(entry.images.values()), None)
                try:
                    if place:
                        copy = loader.load(place)
                    elif own and (item := items.get(entry.id)) and item.views:
                        copy = items.copy(item.views[0].copy)
                    else:
                        self.skipped.append(Skipped(entry.origin, "it has no image."))
                except InputError as error:
                    where = place if isinstance(place, Path) else entry.origin
                    self.skipped.append(Skipped.because(where, error))
                if not copy:
                    self.reasons[entry.id] = self.skipped[-1].reason
                yield entry, copy

    def _entries(self, skipped: list[Skipped], layouts: list[Layout]) -> Iterator[Entry]:
        if not self._sources:
            unlabelled = (item for item in self._collection.items if not item.label)
            yield from (Entry(i.id, i.id, i.source, position=i.position) for i in unlabelled)
            return
        seen: dict[str, bool] = {}  # whether each has an image
        for found in scan(self._sources, self._options):
            if isinstance(found, Entry) and found.id not in seen:
                seen[found.id] = bool(found.images)
                picture = self._pictures.get(found.id)
                yield replace(found, images=picture.images) if picture else found
            elif isinstance(found, Entry) and found.lone and not seen[found.id]:
                self._pictures[found.id] = found
            elif isinstance(found, Entry):
                skipped.append(Skipped(found.origin, f"the id {found.id!r} is already used."))
            elif isinstance(found, Layout):
                layouts.append(found)
            elif isinstance(found, Skipped):
                skipped.append(found)


def _is_placed(entry: Entry) -> bool:
    files = (place for place in entry.images.values() if isinstance(place, Path))
    return bool(entry.position) or any(map(is_fits, files))


def gathered(images: Iterable[Any], labels: list[Any], domain: str | Path | None) -> Collection:
    """A collection of labelled images, whose folder goes when it does."""
    is_one_file = isinstance(images, str | Path)
    images = list(images) if isinstance(images, Iterable) else []
    if is_one_file or len(images) != len(labels):
        raise UsageError("Give a Collection, or a list of images and one label for each.")
    collection = Collection(mkdtemp(prefix="morelli-"), domain)
    weakref.finalize(collection, rmtree, collection.path, ignore_errors=True)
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
