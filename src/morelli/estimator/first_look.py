"""A first pass over the inputs, which finds the galaxies among the rows and samples the batch."""

import heapq
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

from pydantic import TypeAdapter

from morelli.batch import Ray, Worker, batches, mapped, track
from morelli.catalogue.associations import Association, Associations, Glimpse
from morelli.catalogue.batch_check import SAMPLE, BatchSample, rank_of
from morelli.catalogue.cataloguer import Cataloguer, Target
from morelli.catalogue.cutter import Uncut, cutout_of, cutting_first
from morelli.catalogue.fitting import CACHE
from morelli.catalogue.labelled_survey import SURVEY, Declared
from morelli.catalogue.prediction import parent_id
from morelli.catalogue.surveyor import Surveyor
from morelli.collection.cache import DiskCache
from morelli.estimator.inputs import Inputs
from morelli.hashing import digest
from morelli.images import WorkingCopy
from morelli.ingest import Entry
from morelli.ingest.options import arcseconds
from morelli.version import __version__

BATCH = 64
GROWTH = 3  # times as wide, of a cutout that proves too narrow
ROOM = 3  # a cutout's width, in the distances from its row to its galaxy's furthest part
_GLIMPSE = TypeAdapter(Glimpse)


@dataclass
class FirstLook:
    """Rows are numbered in the order of `Inputs.entries`."""

    inputs: Inputs
    sample: BatchSample = field(default_factory=BatchSample)
    associations: Associations | None = None  # where the rows are places on a map
    _names: list[tuple[str, int]] = field(default_factory=list)  # each row's key

    def take(self, cataloguer: Cataloguer, ray: Ray) -> None:
        if not cataloguer.surveyor.is_surveyed:
            return
        with self.inputs.rehearsing():
            if self.inputs.are_listed:
                self._associate(partial(self._glimpses, cataloguer, ray))
            else:
                entries = heapq.nlargest(
                    SAMPLE, self.inputs.entries(()), key=lambda e: rank_of(e.id)
                )
                glimpses = self._glimpses(cataloguer, None, entries, len(entries))
                for row, (entry, glimpse) in enumerate(glimpses):
                    self.sample.note(row, entry.id, glimpse)

    def galaxy_of(self, row: int) -> Association | None:
        return self.associations[row] if self.associations else None

    def parent_id(self, galaxy: Association) -> str:
        return parent_id(*self._names[galaxy.primary])

    def stand_in(self, entry: Entry, galaxy: Association | None) -> Entry:
        """What is read for a galaxy: a cutout at its brightest row, wide enough to hold it."""
        if not (galaxy and galaxy.members and self.associations):
            return entry
        place = cutout_of(entry)
        if place is None:
            return (
                replace(entry, id=self._names[galaxy.primary][0])
                if self.inputs.are_items
                else entry
            )
        ra, dec = self.associations.position(galaxy.primary)
        width = round(ROOM * galaxy.reach) if ROOM * galaxy.reach > self._width else None
        return replace(entry, images={"image": replace(place, ra=ra, dec=dec, width=width)})

    @property
    def _width(self) -> float:
        return arcseconds(self.inputs.options.size or 0)

    def _associate(self, glimpses: Callable[..., Iterator[tuple[Entry, Glimpse]]]) -> None:
        self.associations, cramped, looks = Associations(), dict[int, Entry](), list[Glimpse]()
        for row, (entry, glimpse) in enumerate(
            glimpses(self.inputs.entries(()), self.inputs.total)
        ):
            self._names.append(entry.key)
            if glimpse.is_cramped and (place := cutout_of(entry)):
                wider = replace(place, width=GROWTH * self._width)
                cramped[row] = replace(entry, images={"image": wider})
                looks.append(glimpse)
            else:
                self._place(row, entry, glimpse)
        again = glimpses(cramped.values(), len(cramped)) if cramped else ()
        for row, first, (entry, glimpse) in zip(cramped, looks, again, strict=True):
            self._place(row, entry, glimpse if glimpse.summits else first)
        self.associations.settle()
        self.sample.keep_only(self.associations.primaries)
        if self.inputs.hosts:
            outlines = ((s.row, s.glimpse.outline) for s in self.sample.specimens)
            self.inputs.hosts.count_hosts_of(
                [(self.associations.position(row), own[:2], own[4]) for row, own in outlines if own]
            )

    def _place(self, row: int, entry: Entry, glimpse: Glimpse) -> None:
        assert self.associations is not None
        place = cutout_of(entry)
        position = (place.ra, place.dec) if place else self.inputs.listed_position(entry)
        self.associations.note(row, position, glimpse, is_private=entry.position is None)
        self.sample.note(row, entry.id, glimpse)

    def _glimpses(
        self, cataloguer: Cataloguer, ray: Ray, entries: Iterable[Entry], total: int
    ) -> Iterator[tuple[Entry, Glimpse]]:
        """They are cached, so that a run which goes on does not look again."""
        inputs, surveyor = self.inputs, cataloguer.surveyor
        cache = DiskCache(cataloguer.labeller.task.collection.cache / CACHE)
        weights = surveyor.grouper and surveyor.grouper.weights
        about = (SURVEY.dump_json(surveyor.survey), weights, surveyor.is_rough, inputs.declared)
        basis = digest(__version__, *about)
        work = partial(_glimpse, surveyor, inputs.declared)
        worker = Worker(work, lambda: lambda: work, stage="look", uses_gpu=False)
        images = inputs.read_on_workers(iter(entries), ray) if ray else inputs.read(iter(entries))

        def parts() -> Iterator[tuple[Any, list[Target]]]:
            for batch in batches(images, BATCH):
                keys = [_key(basis, image) if image else "" for _, image in batch]
                found = cache.get(filter(None, keys))
                pairs = zip(keys, batch, strict=True)
                left = {key: image for key, (_, image) in pairs if image and key not in found}
                tag = [entry for entry, _ in batch], keys, found, list(left)
                yield tag, list(map(Target, left.values()))  # type: ignore[arg-type]

        def looked() -> Iterator[tuple[Entry, Glimpse]]:
            stream = mapped(cutting_first(worker, inputs.options) if ray else worker, parts(), ray)
            with closing(images), closing(stream):
                for (batch, keys, found, left), values in stream:
                    new = {k: v for k, v in zip(left, values, strict=True) if isinstance(v, bytes)}
                    cache.put(new)
                    found |= new
                    for entry, key in zip(batch, keys, strict=True):
                        yield (
                            entry,
                            _GLIMPSE.validate_json(found[key]) if key in found else Glimpse(),
                        )

        return track(looked(), "Finding the sources", total)


def _key(basis: str, image: WorkingCopy | Uncut) -> str:
    return digest(basis, image.digest, image.declared if isinstance(image, WorkingCopy) else {})


def _glimpse(surveyor: Surveyor, declared: Declared, targets: list[Target]) -> list[bytes]:
    return [_GLIMPSE.dump_json(Glimpse.of(surveyor.sight(t.copy, declared))) for t in targets]
