"""The rows of a run, of which each galaxy is read and judged once."""

import math
from collections.abc import Generator, Iterator
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import tee
from typing import Any

from morelli.astronomy.projection import offset_between
from morelli.batch import Ray
from morelli.batch.journal import Piece
from morelli.catalogue.associations import Association
from morelli.catalogue.cataloguer import Target
from morelli.catalogue.cutter import Uncut
from morelli.catalogue.prediction import Prediction
from morelli.estimator.first_look import FirstLook
from morelli.images import WorkingCopy
from morelli.ingest import Entry


@dataclass(frozen=True)
class ListedRow:
    """One of the inputs, with the image that stands for it."""

    number: int
    entry: Entry
    galaxy: Association | None
    image: WorkingCopy | Uncut | None


class GalaxyRows:
    """An input that is in no source list is a galaxy of one row."""

    def __init__(self, look: FirstLook) -> None:
        self._look = look
        self._shared: dict[int, tuple[Any, int]] = {}  # by galaxy: its result, and rows to come

    def read(
        self, entries: Iterator[tuple[int, Entry]], ray: Ray
    ) -> Generator[ListedRow, None, None]:
        inputs, look = self._look.inputs, self._look
        rows, ahead = tee((n, entry, look.galaxy_of(n)) for n, entry in entries)
        stand_ins = (look.stand_in(entry, galaxy) for _, entry, galaxy in ahead)
        images = inputs.read_on_workers(stand_ins, ray) if ray else inputs.read(stand_ins)
        with closing(images):
            for (_, image), row in zip(images, rows, strict=True):
                yield ListedRow(*row, image)

    def pieces(self, rows: Iterator[ListedRow]) -> Iterator[Piece[ListedRow]]:
        """A galaxy is judged at its first row, and its other rows are only passed along."""
        begun = set()
        for row in rows:
            image, galaxy = row.image, row.galaxy
            if image is None or (galaxy and galaxy.primary in begun):
                yield Piece(row)
                continue
            is_shared = galaxy is not None and galaxy.rows > 1
            begun |= {galaxy.primary} if galaxy and is_shared else set()
            is_compared = self._look.inputs.labelled if is_shared else bool(row.entry.label)
            members = galaxy.members if galaxy else None
            is_unplaced = image.place.private_as if isinstance(image, Uncut) else image.trimmed_from
            yield Piece(
                about=row,
                name=self._look.parent_id(galaxy) if galaxy else row.entry.id,
                image=image.digest,
                basis=(members and vars(members), is_compared, bool(is_unplaced)),
                payload=Target(image, members, is_compared),  # type: ignore[arg-type]
            )

    def result_of(self, piece: Piece[ListedRow], value: Any) -> Any:
        """A galaxy's result is held until its last row has had it."""
        galaxy = piece.about.galaxy
        if galaxy is None or galaxy.rows == 1:
            return value
        value, left = self._shared.pop(galaxy.primary, (value, galaxy.rows))
        if left > 1:
            self._shared[galaxy.primary] = value, left - 1
        return value

    def as_row(self, prediction: Prediction, row: ListedRow) -> Prediction:
        """A galaxy's prediction, as one of its rows has it."""
        if row.galaxy is None:
            return prediction
        parent = self._look.parent_id(row.galaxy)
        prediction = replace(prediction, parent_id=parent, n_rows=row.galaxy.rows)
        return prediction if row.galaxy.primary == row.number else _as_further_row(prediction)


def _as_further_row(p: Prediction) -> Prediction:
    """A galaxy's offset was measured from its brightest row."""
    measured = p.measurements
    if measured:
        ra, dec, offset = measured.centre_ra, measured.centre_dec, None
        if ra is not None and dec is not None and p.ra is not None and p.dec is not None:
            offset = round(math.hypot(*offset_between((p.ra, p.dec), (ra, dec))), 2)
        measured = replace(measured, offset=offset)
    return replace(p, is_primary=False, measurements=measured)
