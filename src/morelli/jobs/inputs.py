"""The images that a job is to label, read from files or from the collection."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from morelli.collection import Collection
from morelli.errors import InputError
from morelli.images import WorkingCopy, read_image
from morelli.ingest import Entry, Skipped, find, unify_labels

Source = str | Path


def check_inputs(collection: Collection, sources: Sequence[Source]) -> None:
    """Cheap enough to call before a long calibration."""
    for path in map(Path, sources):
        if not path.expanduser().exists():
            raise InputError(f"{path}: no such file or folder.")
    if not sources and len(collection.items) == sum(collection.items.classes().values()):
        raise InputError("Every item has a label. Name the images or the table to classify.")


class Inputs:
    """The `sources`, or without any, the collection's unlabelled items."""

    def __init__(
        self,
        collection: Collection,
        classes: Sequence[str],
        sources: Sequence[Source],
        columns: Mapping[str, str] | None = None,
    ) -> None:
        self._items = None if sources else collection.items
        self.skipped: list[Skipped] = []
        if sources:
            found = find(sources, kind="items", mapping=columns, exclude=collection.path)
            self.entries, self.skipped = unify_labels(found.entries, classes), found.skipped
        else:
            self.entries = [Entry(i.id, i.id, i.source) for i in collection.items if not i.label]

    def read(self, entry: Entry) -> WorkingCopy | None:
        """None for an entry without a usable image, which is then listed in `skipped`."""
        if path := next(iter(entry.images.values()), None):
            try:
                return read_image(path)
            except InputError as error:
                self.skipped.append(Skipped.because(path, error))
        elif self._items is not None and (views := self._items[entry.id].views):
            return self._items.copy(views[0].copy)
        else:
            self.skipped.append(Skipped(entry.origin, "it has no image."))
        return None
