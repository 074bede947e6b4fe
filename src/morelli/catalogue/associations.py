"""Which rows of a source list are one galaxy: those whose groups of islands share an island.

Each row is looked at alone, so the galaxies are the same in any order, and however work is split.
Only a few numbers are held of each row.
"""

from array import array
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial import KDTree

from morelli.astronomy.projection import RADIAN, Degrees, axes_at
from morelli.catalogue.giants import possible_lobes
from morelli.catalogue.surveyor import DOUBTFUL_GROUP, Members, Sighting, is_cramped, is_on
from morelli.classify.surveys import USUAL

SAME_SUMMIT = 0.7  # beams between two rows' views of one island's peak


@dataclass(frozen=True)
class Glimpse:
    """All that is kept of a first look at a row. Lengths are in arcseconds."""

    is_aside: bool = True
    summits: tuple[tuple[float, float], ...] = ()  # east and north of the row
    brightness: float = 0  # at the row's own position, over the noise
    reach: float = 0  # from the row to the galaxy's furthest part
    beam: float = 0
    is_doubtful: bool = False
    is_off_source: bool = False
    is_cramped: bool = False
    coarseness: float | None = None
    survey: int = USUAL
    flux: float = 0
    traits: tuple[float, ...] = ()
    # Of a resolved galaxy: its middle and its peak, east and north of the row, and its length.
    outline: tuple[float, ...] = ()

    @classmethod
    def of(cls, sighting: Sighting) -> "Glimpse":
        galaxy = sighting.galaxy
        if galaxy is None:
            return cls()
        radio_map, scale = galaxy.radio_map, galaxy.radio_map.pixel_scale or 0
        summits = [radio_map.offset_of(i.summit) for i in galaxy.islands if radio_map.projection]
        here = radio_map.around(radio_map.position, radio_map.beam.width / 2)
        furthest = np.hypot(*(galaxy.extent.middle - radio_map.position)) + galaxy.extent.radius
        outline: tuple[float, ...] = ()
        if summits and not sighting.outcome:
            peak = summits[np.argmax([island.peak for island in galaxy.islands])]
            middle, length = radio_map.offset_of(galaxy.extent.middle), 2 * galaxy.extent.radius
            outline = tuple(np.round([*middle, *peak, scale * length], 2).tolist())
        return cls(
            outline=outline,
            is_aside=sighting.outcome is not None,
            summits=tuple(
                (round(east, 2), round(north, 2)) for east, north in np.array(summits).tolist()
            ),
            brightness=float(here.max(initial=0)),
            reach=float(scale * furthest),
            beam=scale * radio_map.beam.width,
            is_doubtful=DOUBTFUL_GROUP in sighting.warnings,
            is_off_source=not is_on(galaxy, radio_map.position),
            is_cramped=is_cramped(galaxy),
            coarseness=sighting.coarseness,
            survey=sighting.survey,
            flux=galaxy.flux,
            traits=() if sighting.outcome else tuple(galaxy.traits),
        )


@dataclass(frozen=True)
class Association:
    """The galaxy of a row."""

    primary: int  # its brightest row
    rows: int
    members: Members | None  # as they lie about that row; None where it is left to find its own
    reach: float  # arcsec from that row, within which all of it lies


class Associations:
    """`note` each row, numbered from 0 but in any order, and then `settle`."""

    def __init__(self) -> None:
        self._rows = array("d")  # of each: RA, Dec, brightness, reach, two flags and its number
        self._summits = array("d")  # of each: a place in arcseconds, its realm, and its row
        self._outlines = array("d")  # of each: its middle, its lean, its length, flux and row
        self._beam = np.inf

    def note(
        self, row: int, position: Degrees | None, glimpse: Glimpse, *, is_private: bool = False
    ) -> None:
        """A row with no position is on its own. Private rows join only one another."""
        flags = glimpse.is_doubtful, glimpse.is_off_source
        self._rows.extend((*(position or (0, 0)), glimpse.brightness, glimpse.reach, *flags, row))
        if position and glimpse.summits:
            towards, *sideways = axes_at(position)
            self._beam = min(self._beam, glimpse.beam)
            for summit in glimpse.summits:
                place = RADIAN * towards + np.array(summit) @ sideways
                self._summits.extend((*place, RADIAN * is_private, row))
            if glimpse.outline:
                (middle, peak), length = np.reshape(glimpse.outline[:4], (2, 2)), glimpse.outline[4]
                place, lean = RADIAN * towards + middle @ sideways, 2 * (peak - middle) / length
                self._outlines.extend((*place, *(lean @ sideways), length, glimpse.flux, row))

    def settle(self) -> None:
        rows, summits = np.reshape(self._rows, (-1, 7)), np.reshape(self._summits, (-1, 5))
        rows, summits = (t[np.argsort(t[:, -1], kind="stable")] for t in (rows, summits))
        owners, count = summits[:, 4].astype(int), len(rows)
        pairs = KDTree(summits[:, :4]).query_pairs(SAME_SUMMIT * self._beam, output_type="ndarray")
        links, are_off = owners[pairs], rows[:, 5] > 0
        # A row that lies off a source gets it only if no other row is on it.
        claimed = links[are_off[links].sum(axis=1) == 1]
        self._bereft = set(claimed[are_off[claimed]].tolist())
        links = links[~np.isin(links, list(self._bereft)).any(axis=1)]
        graph = coo_array((np.ones(len(links)), tuple(links.T)), shape=(count, count))
        self._galaxies = connected_components(graph, directed=False)[1]
        self._sizes = np.bincount(self._galaxies)
        self._order = np.lexsort((rows[:, 1], rows[:, 0], -rows[:, 2], self._galaxies))
        self._starts = np.cumsum(self._sizes) - self._sizes
        self._first_summits = np.searchsorted(owners, np.arange(count + 1))
        self._table, self._places = rows, summits[:, :3]
        self._doubt_possible_lobes(owners)

    def _doubt_possible_lobes(self, owners: NDArray[np.int_]) -> None:
        """`owners` has each summit's row."""
        outlines = np.reshape(self._outlines, (-1, 9))
        outlines = outlines[np.isin(outlines[:, 8], self._order[self._starts])]
        if len(outlines) > 1:
            lobes = possible_lobes(
                outlines[:, :3],
                outlines[:, 3:6],
                lengths=outlines[:, 6],
                fluxes=outlines[:, 7],
                cores=self._places[~np.isin(owners, np.reshape(self._outlines, (-1, 9))[:, 8])],
                beam=self._beam,
            )
            self._table[outlines[lobes, 8].astype(int), 4] = True

    @property
    def primaries(self) -> set[int]:
        """Each galaxy's brightest row."""
        return set(self._order[self._starts].tolist())

    def position(self, row: int) -> Degrees:
        return float(self._table[row, 0]), float(self._table[row, 1])

    def __getitem__(self, row: int) -> Association:
        if row in self._bereft:
            return Association(row, 1, Members(()), reach=0)
        galaxy = self._galaxies[row]
        own = self._order[self._starts[galaxy] :][: self._sizes[galaxy]].tolist()
        towards = axes_at(self.position(own[0]))[1:].T
        views = [self._places[slice(*self._first_summits[n : n + 2])] @ towards for n in own]
        if not len(views[0]):
            return Association(row, 1, None, reach=0)
        summits = np.vstack(views)
        repeats = KDTree(summits).query_pairs(SAME_SUMMIT * self._beam, output_type="ndarray")
        summits = np.delete(summits, repeats[:, 1], axis=0).round(1)
        # It is in doubt too if the brightest row did not see what the others saw.
        is_doubtful = bool(self._table[own[0], 4]) or len(summits) > len(views[0])
        gaps = [np.hypot(*(RADIAN * axes_at(self.position(n))[0] @ towards)) for n in own]
        reach = float((gaps + self._table[own, 3]).max())
        return Association(
            own[0], len(own), Members(tuple(map(tuple, summits.tolist())), is_doubtful), reach
        )
