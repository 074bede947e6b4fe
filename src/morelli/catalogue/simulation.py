"""Fields whose truth is known, made of labelled galaxies: as another survey would show them,
and among neighbours and sidelobes. They train the grouping and the finder, and measure both.

Brightness is in units of the noise.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

import numpy as np
from scipy import ndimage

from morelli.astronomy.emission import FWHM, OUTLINE, Beam, Island, Pixels, Place, RadioMap
from morelli.catalogue.galaxy import islands_about
from morelli.classify.surveys import USUAL

Random = np.random.Generator

MARGIN = 2  # a field's width, in labelled pictures' widths
NEIGHBOURS = 10  # the most in a field
FAINTEST, COUNTS_SLOPE = 5, 0.6  # of neighbours: so few are brighter, as a power of the peak
EXTENDED = 0.15  # the share of neighbours that are a little wider than the beam
RINGING = 300  # the peak from which a source may have sidelobes
FAINTEST_GALAXY = 10  # its peak, below which added noise does not take it
NOISE_BANK = 1024  # px


@dataclass(frozen=True)
class Degradation:
    """How much worse than the labelled images a survey is."""

    beam: float = 1  # times theirs
    noise: float = 1  # times what theirs would be at that beam
    survey: int = USUAL  # whose labels are degraded. Another's have that beam already.

    def __str__(self) -> str:
        local = "" if self.survey == USUAL else f", survey {self.survey}"
        return f"beam × {self.beam:g}, noise × {self.noise:g}{local}"

    @classmethod
    def drawn(cls, random: Random) -> "Degradation":
        """Any that a model has to be ready for."""
        beam, noise = (most ** max(0, random.uniform(-0.8, 1)) for most in (2.6, 5))
        return cls(beam, noise)


@dataclass(frozen=True, eq=False)
class Template:
    """A labelled galaxy with its host in the middle, and without the other sources in view."""

    levels: Pixels  # zero below the outline
    beam: float  # px
    coarseness: float = 1  # its beam on the sky, over that of the usual labelled image

    @classmethod
    def of(cls, labelled: RadioMap, coarseness: float = 1) -> "Template":
        levels = labelled.pixels / labelled.noise
        levels[levels < OUTLINE] = 0
        own = islands_about(labelled, labelled.middle)
        for island in labelled.islands:
            if island not in own:
                levels[island.index] = 0
        return cls(levels, labelled.beam.width, coarseness)

    def observed(self, beam: float, side: int, coarseness: float) -> Pixels:
        """Through a beam that is so coarse on the sky, and is `beam` pixels wide."""
        blur = max(coarseness / self.coarseness, 1)
        levels = self.levels
        if blur > 1:
            # What lay under the outline was cut away, and was not nothing.
            skirt = OUTLINE * ndimage.gaussian_filter((levels > 0).astype(np.float32), 1)
            kernel = self.beam * math.sqrt(blur**2 - 1) / FWHM
            levels = blur * ndimage.gaussian_filter(np.maximum(levels, skirt), kernel)
        step = self.beam * blur / beam
        start = (np.array(levels.shape) - 1) / 2 - step * (side - 1) / 2
        if math.isclose(step, 1):
            start = start.round()
        return np.asarray(
            ndimage.affine_transform(levels, [step, step], start, (side, side), order=1)
        )


@dataclass(frozen=True, eq=False)
class SimulatedField:
    """A map, with the source to which each pixel belongs: 1 for the galaxy, and 0 for none."""

    radio_map: RadioMap
    owners: np.ndarray

    @property
    def host(self) -> Place:
        return self.radio_map.middle

    def owner_of(self, island: Island) -> int:
        return int(self.owners[tuple(island.summit.astype(int))])

    @property
    def own_islands(self) -> list[Island]:
        return [island for island in self.radio_map.islands if self.owner_of(island) == 1]


@dataclass(frozen=True)
class Simulator:
    """Makes fields at the sampling of the usual labelled picture."""

    beam: float  # px
    side: int  # px, of a labelled picture

    def alone(self, template: Template, how: Degradation, random: Random) -> SimulatedField:
        return self._observed(template, how, self.side, random)

    def crowded(
        self,
        template: Template,
        how: Degradation,
        random: Random,
        others: Sequence[Template] = (),
    ) -> SimulatedField:
        """With neighbours, the `others` too, and the sidelobes of what is bright."""
        side = self.side + 2 * round((MARGIN - 1) * self.side / 2)
        field = self._observed(template, how, side, random)
        pixels, owners = field.radio_map.pixels, field.owners
        strangers = [self._compact(random) for _ in range(random.integers(NEIGHBOURS + 1))]
        strangers += [other.observed(self.beam, self.side // 2, how.beam) for other in others]
        for number, light in enumerate(strangers, start=2):
            angle, distance = random.uniform(0, math.tau), self.side * random.random() ** 0.8
            place = field.host + distance * np.array([math.sin(angle), math.cos(angle)])
            corner = (place - len(light) / 2).round().astype(int).clip(0, side - len(light))
            box = tuple(slice(start, start + len(light)) for start in corner)
            if not owners[box][light > 1].any():
                pixels[box] += light
                owners[box][light > 1] = number
        if pixels.max() > RINGING and random.random() < 0.5:
            pixels += self._sidelobes(pixels, random)
        return replace(field, radio_map=replace(field.radio_map))

    def point(self, random: Random) -> Template:
        """A compact source, as most rows of a list are."""
        light = self._compact(random)
        return Template(np.where(light < OUTLINE, np.float32(0), light), self.beam)

    def nebula(self, random: Random) -> Template:
        """A cloud or a shell, which is no radio galaxy and is part of none."""
        offsets = np.indices((self.side,) * 2) - (self.side - 1) / 2
        stretch = random.uniform(1, 1.5) ** np.array([1, -1])
        radii = np.hypot(*(offsets * stretch[:, None, None])) / self.beam
        width = random.uniform(1.5, 4)  # beams
        shell = random.uniform(0, 4) if random.random() < 0.4 else 0
        bank, start = _noise_bank(3 * self.beam), random.integers(NOISE_BANK - self.side)
        clumps = random.uniform(0, 0.4) * bank[start : start + self.side, : self.side]
        levels = 8 * 20 ** random.random() * np.exp(clumps - ((radii - shell) / width) ** 2 / 2)
        return Template(np.where(levels < OUTLINE, 0, levels).astype(np.float32), self.beam)

    def _observed(
        self, template: Template, how: Degradation, side: int, random: Random
    ) -> SimulatedField:
        light = template.observed(self.beam, side, how.beam)
        light /= min(how.noise, max(1, light.max() / FAINTEST_GALAXY))
        bank = _noise_bank(self.beam)
        top, left = random.integers(len(bank) - side, size=2)
        noise = bank[top : top + side, left : left + side]
        # A labelled image has its own noise, which degrading it weakens.
        fresh = math.sqrt(1 - 1 / (how.noise * max(how.beam / template.coarseness, 1)) ** 2)
        pixels = np.where(light > 0, light + fresh * noise, noise).astype(np.float32)
        radio_map = RadioMap(pixels, noise=1, beam=Beam(self.beam, self.beam))
        return SimulatedField(radio_map, owners=(light > 1).astype(np.uint8))

    def _compact(self, random: Random) -> Pixels:
        """A point, or a source that is barely resolved."""
        peak = min(FAINTEST * (1 - random.random()) ** (-1 / COUNTS_SLOPE), 5000)
        major = self.beam * (random.uniform(1, 1.8) if random.random() < EXTENDED else 1)
        shape = Beam(major, random.uniform(self.beam, major), random.uniform(0, math.pi))
        reach = math.ceil(2 * major)
        offsets = np.moveaxis(np.indices((2 * reach + 1,) * 2), 0, -1) - reach + random.random(2)
        falls = (offsets @ np.linalg.inv(shape.covariance) * offsets).sum(-1)
        return np.asarray(peak * np.exp(-falls / 2), dtype=np.float32)

    def _sidelobes(self, pixels: Pixels, random: Random) -> Pixels:
        """The ripples along the arms of a snapshot's pattern, about the brightest pixel."""
        down, right = np.indices(pixels.shape, np.float32)
        row, column = np.unravel_index(pixels.argmax(), pixels.shape)
        down, right = (down - row) / self.beam, (right - column) / self.beam
        angles = random.uniform(0, math.pi) + np.arange(3) * math.pi / 3
        arms = sum(np.exp(-((down * math.cos(a) - right * math.sin(a)) ** 2)) for a in angles)
        ripples = _noise_bank(2 * self.beam)[: len(pixels), : len(pixels)]
        strength = pixels.max() * random.uniform(0.001, 0.005)
        return np.asarray(strength * arms * ripples * np.exp(-np.hypot(down, right) / 20))


@cache
def _noise_bank(beam: float) -> Pixels:
    """With a deviation of 1, and correlated as a beam makes it."""
    white = np.random.default_rng(0).standard_normal((NOISE_BANK,) * 2, np.float32)
    noise = ndimage.gaussian_filter(white, beam / FWHM)
    return np.asarray(noise / noise.std())
