"""A group of islands as one source: whether it has a shape, and its picture for a method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from morelli.astronomy.emission import DETECTED, FWHM, Island, Place, RadioMap
from morelli.astronomy.extent import Extent, extent_of, outline_of
from morelli.astronomy.sky import STRETCHES

UNRESOLVED, FAINT = "unresolved", "faint"
LEAST_FLUX = 25  # times the noise in a beam, below which a shape is mostly noise
WELL_RESOLVED = 1.5  # beams of length, below which a class is never sure
FILLS = 0.85  # the most of a picture's width that a galaxy takes up
FRINGE = 4  # beams beyond its ends, within which specks may be its faint parts
ADJOINING = 3  # beams between two outlines, within which islands are one source
OPPOSITE = math.cos(math.radians(135))  # two lobes are at least so far round from each other
LOBE = 0.08  # the least share of the light in an island that is taken for a lobe
LOBES_WITHIN = 17  # beams from the host, for a lobe that has no partner


@dataclass(frozen=True)
class PictureFormat:
    """How the usual labelled image shows a galaxy."""

    side: int  # px
    beam: float  # px
    stretch: str = "linear"


@dataclass(frozen=True)
class Group:
    """The islands that are taken for one galaxy's."""

    islands: list[Island]
    is_doubtful: bool = False  # whether a bright island may as well be in it as not


@dataclass(frozen=True, eq=False)
class Galaxy:
    """Islands of a map whose beam is round, and no finer than the labelled images'."""

    radio_map: RadioMap
    islands: Sequence[Island]

    @cached_property
    def extent(self) -> Extent:
        return extent_of(self.radio_map, self.islands)

    @cached_property
    def flux(self) -> float:
        """Over the noise in one beam."""
        light = sum(island.light for island in self.islands)
        return light / self.radio_map.noise / self.radio_map.beam.area

    @cached_property
    def centre_of_light(self) -> Place:
        places = np.vstack([island.places for island in self.islands])
        weights = np.sqrt(np.concatenate([island.values for island in self.islands]))
        return np.asarray(weights @ places / weights.sum())

    @property
    def is_barely_resolved(self) -> bool:
        is_short = self.extent.length < WELL_RESOLVED * self.radio_map.beam.width
        return self.extent.is_resolved and is_short

    @property
    def outcome(self) -> str | None:
        """Why it has no shape to classify, if it has none."""
        if not self.extent.is_resolved:
            return UNRESOLVED
        return FAINT if self.flux < LEAST_FLUX else None

    @cached_property
    def traits(self) -> list[float]:
        """Its shape in a few numbers, by which it can be told from unlike things."""
        radio_map, beam = self.radio_map, self.radio_map.beam
        places = np.vstack([island.places for island in self.islands])
        values = np.concatenate([island.values for island in self.islands])
        peak, summit = float(values.max()), places[values.argmax()]
        is_lit = values >= outline_of(radio_map, peak)
        spread = np.cov(places.T, aweights=np.sqrt(values), bias=True) + beam.covariance / 4
        short, long = np.linalg.eigvalsh(spread)
        around_peak = values @ np.exp(-((places - summit) ** 2).sum(1) * math.pi / beam.area)
        figures = (
            1 + self.extent.length / beam.width,
            np.count_nonzero(is_lit) / beam.area,
            math.sqrt(long / short),
            values.sum() / peak / beam.area,  # how much of it lies outside its brightest beam
            around_peak / peak / beam.area,  # how flat its top is
        )
        return np.log(figures).round(3).tolist()  # type: ignore[no-any-return]

    def spans(self, place: Place) -> bool:
        """Whether the place lies between its ends, as a host does between two lobes."""
        extent, width = self.extent, self.radio_map.beam.width
        if not extent.is_resolved:
            return False
        axis = (extent.ends[1] - extent.ends[0]) / (2 * extent.radius)
        along, across = abs(np.array([axis, [-axis[1], axis[0]]]) @ (place - extent.middle))
        return bool(along <= extent.radius and across <= max(width, extent.radius / 3))

    def step(self, shown: PictureFormat) -> float:
        """Pixels of the map to one of its picture: a beam is as wide as in the labelled images,
        unless the galaxy would then not fit."""
        to_fit = 2 * self.extent.radius / (FILLS * shown.side)
        return max(self.radio_map.beam.width / shown.beam, to_fit)

    def picture(self, shown: PictureFormat, centre: Place) -> tuple[NDArray[np.uint8], Place]:
        """It alone, and where the picture's first pixel lies in the map."""
        levels, step, beam = self._alone(), self.step(shown), self.radio_map.beam.width
        if (wider := (step * shown.beam) ** 2 - beam**2) > 0.1 * beam**2:
            levels = ndimage.gaussian_filter(levels, math.sqrt(wider) / FWHM)
        start = centre - step * (shown.side - 1) / 2
        if math.isclose(step, 1, rel_tol=1e-3):
            step, start = 1, start.round()
        levels = ndimage.affine_transform(levels, [step, step], start, (shown.side,) * 2, order=1)
        stretched = STRETCHES[shown.stretch](levels / (levels.max() or 1))
        return np.round(255 * stretched).astype(np.uint8), start

    def _alone(self) -> NDArray[np.float32]:
        radio_map, extent = self.radio_map, self.extent
        reach = extent.radius + FRINGE * radio_map.beam.width
        specks = [
            patch
            for patch in radio_map.patches
            if patch.peak < DETECTED * radio_map.noise and patch not in radio_map.islands
            if math.dist(patch.places[0], extent.middle) <= reach
        ]
        levels = np.zeros_like(radio_map.pixels)
        for island in (*self.islands, *specks):
            levels[island.index] = island.values
        return levels


def islands_about(radio_map: RadioMap, host: Place, radius: float = math.inf) -> list[Island]:
    """The galaxy of a known host: what lies on it, its lobes, and whatever adjoins those."""
    islands = [island for island in radio_map.islands if island.distance(host) <= radius]
    total, width = sum(island.light for island in islands), radio_map.beam.width
    bright = [island for island in islands if island.light >= LOBE * total]

    def is_lobe(island: Island) -> bool:
        arm = island.centroid - host
        arms = (other.centroid - host for other in bright)
        is_faced = any(arm @ a < OPPOSITE * np.hypot(*arm) * np.hypot(*a) for a in arms)
        is_near = np.hypot(*arm) < LOBES_WITHIN * width
        return is_faced or (is_near and extent_of(radio_map, [island]).is_resolved)

    link = ADJOINING * width
    own = [i for i in islands if i.distance(host) <= link or (i in bright and is_lobe(i))]
    own = own or sorted(islands, key=lambda island: island.distance(host))[:1]
    for member in own:  # which grows meanwhile
        own += [i for i in islands if i not in own and member.gap(i) <= link]
    return own
