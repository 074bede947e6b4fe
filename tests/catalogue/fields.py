"""Mosaics with a source finder's list, in which it is known what each row belongs to."""

from dataclasses import dataclass, field

import numpy as np
from astropy.io import fits
from astropy.table import Table
from astropy.wcs import WCS
from scipy.ndimage import maximum_filter
from scipy.signal import fftconvolve

from morelli.sample.galaxies import _source
from tests import skies

CELL = 240  # px, between galaxies that are to be far from one another
CLASSES = ["FR-I", "FR-II"] * 3
FIRST = (skies.BEAM, skies.BEAM, 0)  # major, minor and position angle


def through(light, beam=FIRST):
    """From janskys in each pixel to janskys in each beam."""
    (major, minor, angle), (north, west) = beam, skies.PIXEL * (np.indices((41, 41)) - 20)
    cos, sin = np.cos(np.radians(angle)), np.sin(np.radians(angle))
    along, across = north * cos - west * sin, north * sin + west * cos
    return fftconvolve(light, 0.5 ** (4 * ((along / major) ** 2 + (across / minor) ** 2)), "same")


def galaxy(label, seed):
    """Like those of the sample, and as bright."""
    light = _source(label, np.random.default_rng(seed))
    return light * 80 * skies.NOISE / through(light).max()


def point(flux):
    return np.array([[flux]])


def ring(radius, thickness=2.5):
    """In pixels. A thickness near the radius makes it a nebula."""
    distances = np.hypot(*(np.indices((151, 151)) - 75))
    light = np.exp(-(((distances - radius) / thickness) ** 4))
    return light * 40 * skies.NOISE / through(light).max()


@dataclass
class Field:
    """Cells side by side. Places are in pixels from a cell's middle."""

    cells: int
    height: int = 320
    rows: dict[str, tuple[int, int]] = field(default_factory=dict)  # x and y, by id
    fluxes: dict[str, float] = field(default_factory=dict)  # in mJy, by source

    def __post_init__(self):
        self.light = np.zeros((self.height, (self.cells + 1) * CELL))

    def put(self, name, light, cell, right=0, up=0, *, peaks=4):
        """Its highest `peaks` are listed as `name-0`, `name-1` and so on."""
        x, y = (cell + 1) * CELL + right, self.height // 2 + up
        left, low = x - light.shape[1] // 2, y - light.shape[0] // 2
        self.light[low : low + light.shape[0], left : left + light.shape[1]] += light
        self.fluxes[name], seen = 1000 * light.sum(), through(light)
        are_peaks = (seen == maximum_filter(seen, 9)) & (seen > 0.15 * seen.max())
        places = np.argwhere(are_peaks)[np.argsort(-seen[are_peaks], kind="stable")][:peaks]
        self.rows |= {f"{name}-{n}": (left + c, low + r) for n, (r, c) in enumerate(places)}
        return self

    def table(self):
        wcs = WCS(skies.header(self.light.shape))
        ra, dec = wcs.pixel_to_world_values(*zip(*self.rows.values(), strict=True))
        return Table({"id": list(self.rows), "RA": ra, "DEC": dec})

    def mosaic(self, beam=FIRST, seed=0):
        """With no beam in its header if `beam` is None."""
        major, minor, angle = beam or FIRST
        white = np.random.default_rng(seed).standard_normal(self.light.shape)
        noise = through(white, beam or FIRST)
        # In a wider beam it is as much higher as smoothing would make it.
        noise *= skies.NOISE * max(1, major / skies.BEAM) / noise.std()
        pixels = through(self.light, beam or FIRST) + noise
        header = skies.header(pixels.shape, BMAJ=major / 3600, BMIN=minor / 3600, BPA=angle)
        if beam is None:
            del header["BMAJ"], header["BMIN"], header["BPA"]
        return fits.PrimaryHDU(pixels.astype("f4"), header)

    def classified(self, classifier, beam=FIRST, **options):
        return classifier.classify(self.table(), mosaic=self.mosaic(beam), **options)


def beside(light, distance):
    """Pixels to the right and up, square to its long axis."""
    spread = np.cov(np.indices(light.shape).reshape(2, -1), aweights=light.ravel())
    up, right = np.round(distance * np.linalg.eigh(spread)[1][:, 0]).astype(int)
    return right, up


def crowded():
    """Galaxies of several rows, each with a point source off to its side."""
    sky = Field(len(CLASSES))
    for n, label in enumerate(CLASSES):
        light = galaxy(label, seed=200 + n)
        sky.put(f"g{n}", light, n).put(f"point{n}", point(0.01), n, *beside(light, 55))
    return sky


def source_of(prediction):
    return prediction.id.rpartition("-")[0]


def by_source(result):
    """The prediction of each source's first row."""
    return {source_of(p): p for p in result.predictions if p.id.endswith("-0")}


def grouped(predictions):
    """What must not depend on how the work is done."""
    return {p.id: (p.parent_id, p.is_primary, p.label, p.outcome) for p in predictions}


def said(result):
    return [(p.label, p.probabilities, p.unsure, p.outcome, p.examples) for p in result.predictions]
