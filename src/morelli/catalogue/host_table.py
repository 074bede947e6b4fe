"""An optical or infrared catalogue, as far as it lies near the sources."""

import logging
import math
import re
from array import array
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.spatial import KDTree

from morelli.astronomy.projection import RADIAN, Degrees, axes_at
from morelli.batch import batches, track
from morelli.errors import InputError
from morelli.ingest import Reading
from morelli.ingest.columns import assign
from morelli.ingest.folders import Finder
from morelli.ingest.relations import PreparedTable
from morelli.ingest.sky_columns import position_columns
from morelli.ingest.sky_doubts import SettledPositions
from morelli.ingest.spool import SpooledList
from morelli.ingest.tables import Table, read_tables
from morelli.ingest.tables.profile import Cells
from morelli.stats.calibration import Floats

log = logging.getLogger(__name__)

NEAR = 600  # arcsec from a source, beyond which a row is not kept
BLOCK = 5000
NEIGHBOURS = (8, 60)  # rows within which the density is taken, in a cluster and in the field
COINCIDENT = 2  # arcsec from a listed position, within which an excess of rows are hosts
BINS = (0.01, 0.03, 0.1, 0.2, 0.35, 0.55, 0.75)  # quantiles of magnitude, where the bins meet
DOUBT = 30  # imagined hosts with the magnitudes of any rows, which a run's own have to outweigh
IN_TABLE = 0.8  # the most that is assumed of the chance that the table has a source's host
PRESUMED = 10  # imagined sources with that chance, which a run's own have to outweigh
WITHIN = 3  # arcsec from a point, or at least from a galaxy's middle, where its host is counted
_MAGNITUDE = re.compile(r"mag(?!ic|n[^i])|mpro", re.I)
_NO_MAGNITUDE = re.compile(r"err|sig|unc|flag|ivar|lim|^[eqfl]_", re.I)


class HostTable:
    """Memory holds a few numbers of each row that is near a source. Their cells lie on disk."""

    def __init__(self, path: Path, options: Reading, sources: Sequence[Degrees]) -> None:
        options = replace(options, columns=None, sheet=None, layouts=(), stored=None)
        table, columns = _with_positions(path, options)
        self.units = {n: table.units.get(n, "") for n in table.header if not options.is_private(n)}
        self.magnitude = next((n for n in self.units if _is_magnitude(table, n)), None)
        self.rows = SpooledList[tuple[str, Degrees, dict[str, str]]](held=BLOCK)
        listed, points, magnitudes = KDTree(_points(sources)), array("d"), array("f")
        rows = track(self._placed(table, columns, options), "Reading the hosts", table.length)
        for block in batches(rows, BLOCK):
            own = _points([position for _, position, _ in block])
            for n in np.flatnonzero(listed.query(own, distance_upper_bound=NEAR)[0] < NEAR):
                name, position, cells = block[n]
                self.rows.append((name, position, {k: cells[k] for k in self.units if k in cells}))
                points.extend(own[n])
                magnitudes.append(_as_magnitude(cells.get(self.magnitude or "", "")))
        if not points:
            raise InputError(
                f"{path} does not cover the sources: by its columns {columns['ra']} and "
                f"{columns['dec']}, no row lies within {NEAR // 60}′ of any of them."
            )
        self._tree = KDTree(np.frombuffer(points).reshape(-1, 3))
        if bare := int(np.count_nonzero(self._tree.query(listed.data)[0] > NEAR)):
            said = "%s has no row within %d′ of %d of the %d sources, which get no host."
            log.warning(said, path.name, NEAR // 60, bare, len(sources))
        self._least_density = _density_if_cut(listed.query(self._tree.data)[0], len(sources) - bare)
        # The share of the hosts that it has: those of points, and those of resolved galaxies.
        self.of_points = self.of_galaxies = self._share(listed.data, np.full(len(sources), WITHIN))
        self.priors = self._priors(np.frombuffer(magnitudes, np.float32), listed.data)

    def count_hosts_of(self, galaxies: Sequence[tuple[Degrees, Sequence[float], float]]) -> None:
        """Each is a row's position, its galaxy's middle east and north of that, and its length."""
        middles = [(RADIAN, *middle) @ axes_at(position) for position, middle, _ in galaxies]
        radii = [max(length / 4, WITHIN) for *_, length in galaxies]
        self.of_galaxies = self._share(np.reshape(middles, (-1, 3)), np.array(radii))

    def _share(self, places: Floats, radii: Floats) -> float:
        """By how many fewer of these circles are empty than by chance."""
        nearest = self._tree.query(places)[0]
        by_chance = np.exp(-math.pi * radii**2 * self._densities(places))[nearest < NEAR].sum()
        empty = np.count_nonzero((radii < nearest) & (nearest < NEAR))
        lacking = (empty + PRESUMED * (1 - IN_TABLE)) / (by_chance + PRESUMED)
        return float(np.clip(1 - lacking, 0.02, IN_TABLE))

    def about(self, position: Degrees, radius: float) -> tuple[list[int], Floats]:
        """The numbers of the rows within so many arcseconds, and their places in space."""
        numbers = self._tree.query_ball_point(_points([position])[0], radius, return_sorted=True)
        return numbers, self._tree.data[numbers]

    def density(self, position: Degrees) -> float:
        """Of unrelated rows, in a square arcsecond."""
        return float(self._densities(_points([position]))[0])

    def _densities(self, points: Floats) -> Floats:
        """Of the rows counted, one is the host and one only marks the radius."""
        radii = self._tree.query(points, NEIGHBOURS, distance_upper_bound=NEAR)[0].clip(COINCIDENT)
        densities = np.subtract(NEIGHBOURS, 2) / (math.pi * radii**2)
        return np.asarray(densities.max(axis=1).clip(self._least_density))

    def _priors(self, magnitudes: Floats, sources: Floats) -> Floats:
        """For each row, how much commoner its magnitude is among hosts than among all rows.

        Hosts are the excess of rows at the listed positions. With few, the priors stay near 1.
        """
        if np.isnan(magnitudes).all():
            return np.broadcast_to(1.0, len(magnitudes))
        bins = np.searchsorted(np.nanquantile(magnitudes, BINS), magnitudes)
        bins[np.isnan(magnitudes)] = len(BINS) + 1
        shares = np.bincount(bins) / len(bins)
        close = [n for own in self._tree.query_ball_point(sources, COINCIDENT) for n in own]
        by_chance = math.pi * COINCIDENT**2 * float(self._densities(sources).sum())
        excess = (np.bincount(bins[close], minlength=len(shares)) - by_chance * shares).clip(0)
        hosts = excess + (DOUBT + math.sqrt(by_chance)) * shares
        return np.asarray(hosts[bins] / hosts.sum() / shares[bins])

    def _placed(
        self, table: Table, columns: dict[str, str], options: Reading
    ) -> Iterator[tuple[str, Degrees, Cells]]:
        prepared = PreparedTable(table, columns)
        positions = SettledPositions(prepared, options, Finder([], None, options.confined))
        for note in positions.notes:
            log.info("%s: %s", table.path.name, note)
        for number, cells in enumerate(table.cells(), start=1):
            with suppress(ValueError):  # it has no position
                name = prepared.value("id", cells) or f"row-{number}"
                yield name, positions.read_any(cells)[0], cells


def _density_if_cut(distances: Floats, sources: int) -> float:
    """A table that was cut to circles about the sources shows its density only near their rims.

    `distances` are from each row to its nearest source. Of a whole table, it is too low.
    """
    rim = distances.max()
    inner = max(rim / 2, COINCIDENT)
    area = sources * math.pi * max(rim**2 - inner**2, WITHIN**2)
    count = np.count_nonzero(distances > inner) - 1  # one only marks the rim
    return float(max(count / area, NEIGHBOURS[0] / (math.pi * NEAR**2)))


def _with_positions(path: Path, options: Reading) -> tuple[Table, dict[str, str]]:
    """The file's first table that has positions, with its public columns of those and of ids."""
    public: list[str] = []
    for table in read_tables(path, options):
        public = [name for name in table.header if not options.is_private(name)]
        if columns := position_columns(table, public):
            key = assign(table, options).get("id")
            return table, columns | ({"id": key} if key in public else {})
    raise InputError(
        f"{path}: hosts need public columns of RA and Dec. Its columns are {', '.join(public)}."
    )


def _points(positions: Sequence[Degrees]) -> Floats:
    """On a sphere on which lengths are arcseconds."""
    ra, dec = np.radians(positions).T
    return np.asarray(
        RADIAN * np.c_[np.cos(dec) * np.cos(ra), np.cos(dec) * np.sin(ra), np.sin(dec)]
    )


def _is_magnitude(table: Table, column: str) -> bool:
    """Errors and colours have that unit too, but are small numbers."""
    is_said = table.units.get(column) == "mag" or table.ucds.get(column, "").startswith("phot.mag")
    if not (is_said or _MAGNITUDE.search(column)) or _NO_MAGNITUDE.search(column):
        return False
    return 2 * sum(_as_magnitude(text) > 5 for text in table.sample(column)) > len(
        table.sample(column)
    )


def _as_magnitude(text: str) -> float:
    """Catalogues write 99 or -99 for none."""
    with suppress(ValueError):
        return float(text) if 0 < float(text) < 40 else math.nan
    return math.nan
