"""A group of islands as one source: whether it has a shape, and its picture for a method."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from morelli.astronomy.emission import DETECTED, FWHM, Island, Place, RadioMap
from morelli.astronomy.extent import Extent, extent_of
from morelli.astronomy.sky import STRETCHES

UNRESOLVED, FAINT = "unresolved", "faint"
LEAST_FLUX = 20  # times the noise in a beam, below which a shape is mostly noise
FILLS = 0.85  # the most of a picture's width that a galaxy takes up
FRINGE = 4  # beams beyond its ends, within which specks may be its faint parts


@dataclass(frozen=True)
class PictureFormat:
    """How the usual labelled image shows a galaxy."""

    side: int  # px
    beam: float  # px
    stretch: str = "linear"


@dataclass(frozen=True, eq=False)
class Galaxy:
    """Islands of a map whose beam is round, and no finer than the labelled images'."""

    radio_map: RadioMap
    islands: Sequence[Island]

    @cached_property
    def extent(self) -> Extent:
        return extent_of(self.radio_map, self.islands)

    @cached_property
    def peak(self) -> float:
        """Over the noise."""
        return max(island.peak for island in self.islands) / self.radio_map.noise

    @cached_property
    def flux(self) -> float:
        """Over the noise in one beam."""
        light = sum(island.light for island in self.islands)
        return light / self.radio_map.noise / self.radio_map.beam.area

    @property
    def outcome(self) -> str | None:
        """Why it has no shape to classify, if it has none."""
        if not self.extent.is_resolved:
            return UNRESOLVED
        return FAINT if self.flux < LEAST_FLUX else None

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
