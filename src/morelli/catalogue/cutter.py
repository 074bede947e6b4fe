"""Sources that Ray's workers cut from the mosaics, so that their pixels never pass the driver.

A worker first tells each cutout's digest, by which the journal knows what is done already. Only
the rest are cut again, by the worker that labels them.
"""

import logging
from collections.abc import Callable, Generator, Iterable
from contextlib import closing
from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import Any

from morelli.astronomy.plane import Plane
from morelli.astronomy.sky import Sky, describe
from morelli.batch import Work, Worker, batches, mapped
from morelli.batch.work import OutOfReach
from morelli.errors import InputError
from morelli.images import WorkingCopy
from morelli.ingest import Entry, Loader, Reading
from morelli.ingest.entries import Cutout

log = logging.getLogger(__name__)

BATCH = 128
UNSEEN = (
    "A worker does not have the mosaic at the same path with the same size and time, so its "
    "sources are cut on this machine and sent, which is slower. Put it on a shared disk."
)


@dataclass(frozen=True)
class Uncut:
    """A cutout that a worker has seen, without its pixels."""

    place: Cutout
    digest: str
    sky: Sky


@dataclass(frozen=True)
class Cutter:
    """Cuts on any machine that has the very same mosaics."""

    stamps: dict[Path, tuple[int, int] | None]
    plane: Plane
    size: float | str | None

    @classmethod
    def of(cls, options: Reading) -> "Cutter":
        paths = (path.resolve() for path in options.mosaics)
        return cls({path: _stamp(path) for path in paths}, options.image_plane, options.size)

    def inspect(self, places: list[Cutout]) -> list[Uncut | InputError | None]:
        """None for each, on a machine that does not have the mosaics."""
        if self._loader is None:
            log.warning(UNSEEN)
            return [None] * len(places)
        found: list[Uncut | InputError | None] = []
        for place in places:
            try:
                copy = self._loader.load(place)
                found.append(Uncut(place, copy.digest, describe(copy.data)))
            except InputError as error:
                found.append(InputError(str(error)))
        return found

    def cut(self, image: WorkingCopy | Uncut) -> WorkingCopy:
        if isinstance(image, WorkingCopy):
            return image
        copy = self._loader.load(image.place) if self._loader else None
        if copy is None or copy.digest != image.digest:
            raise OutOfReach(UNSEEN)
        return copy

    @cached_property
    def _loader(self) -> Loader | None:
        """It stays open for as long as the worker keeps the job."""
        if any(_stamp(path) != stamp for path, stamp in self.stamps.items()):
            return None
        hdu, index = self.plane.hdu, self.plane.index
        try:
            return Loader(Reading(mosaic=list(self.stamps), size=self.size, hdu=hdu, plane=index))
        except InputError:
            return None


def inspected(
    entries: Iterable[Entry], cutter: Cutter, ray: bool | str
) -> Generator[tuple[Entry, Uncut | InputError | None], None, None]:
    """Each entry with what a worker made of its cutout, or None if the driver has to read it."""
    worker = Worker(cutter.inspect, lambda: lambda: cutter.inspect, stage="cut", uses_gpu=False)
    parts = (
        (batch, list(filter(None, map(cutout_of, batch)))) for batch in batches(entries, BATCH)
    )
    with closing(mapped(worker, parts, ray)) as stream:
        for batch, results in stream:
            rest = iter(results)
            for entry in batch:
                found = next(rest) if cutout_of(entry) else None
                yield entry, found if isinstance(found, Uncut | InputError) else None


def cutting_first(worker: Worker, options: Reading) -> Worker:
    """The same on Ray, for each `Target` whose `copy` may be `Uncut`."""
    portable, cutter = worker.portable, Cutter.of(options)
    if portable is None:
        return worker
    return replace(
        worker,
        portable=lambda: partial(_with_cutter, portable(), cutter),
        self_contained=partial(_with_pixels, options),
    )


def _with_pixels(options: Reading, targets: list[Any]) -> list[Any]:
    """On the driver, for a worker that cannot cut them."""
    with Loader(options) as loader:
        return [
            replace(one, copy=loader.load(one.copy.place)) if isinstance(one.copy, Uncut) else one
            for one in targets
        ]


def _with_cutter(make: Callable[[], Work], cutter: Cutter) -> Work:
    work = make()

    def cut_and_work(targets: list[Any]) -> list[Any]:
        return work([replace(target, copy=cutter.cut(target.copy)) for target in targets])

    return cut_and_work


def cutout_of(entry: Entry) -> Cutout | None:
    place = next(iter(entry.images.values()), None)
    return place if isinstance(place, Cutout) else None


def _stamp(path: Path) -> tuple[int, int] | None:
    """Its size, and its time in whole seconds, which is all that some file systems keep."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, int(status.st_mtime)
