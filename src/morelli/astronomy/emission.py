"""A map of sources on noise, and the islands of emission in it.

Places are (row, column) in pixels, with the top row first, as in a picture.
"""

import math
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage
from scipy.spatial import KDTree

from morelli.astronomy.brightness import millijanskys_per_beam
from morelli.astronomy.noise import background, clipped_statistics
from morelli.astronomy.projection import Degrees, Projection, offset_between
from morelli.astronomy.sky import UNPLACED, background_of, beam_of, unpacked

Place = NDArray[np.float64]
Pixels = NDArray[np.float32]

OUTLINE, DETECTED = 3, 5  # times the noise: where an island ends, and the peak that makes it real
SPIKE, DIFFUSE = 0.25, 3  # beams of area: below which no island is real, and from which any is
# Of a sidelobe: how much brighter its source is, where the noise about that is raised and where it
# is not; its height over the deepest trough; and its area in beams.
BRIGHTER, FAR_BRIGHTER, LOPSIDED, WIDEST_SIDELOBE = 20, 200, 4, 8
USUAL_SAMPLING = 3  # pixels across a beam, where nothing says otherwise
FWHM = math.sqrt(8 * math.log(2))  # of a Gaussian, in standard deviations


@dataclass(frozen=True)
class Beam:
    """The image of a point: full widths at half maximum, in pixels."""

    major: float
    minor: float
    angle: float = 0  # of the major axis, in radians from up, anticlockwise
    is_assumed: bool = False

    @property
    def width(self) -> float:
        return math.sqrt(self.major * self.minor)

    @property
    def area(self) -> float:
        return 2 * math.pi * self.major * self.minor / FWHM**2

    @property
    def covariance(self) -> NDArray[np.float64]:
        cos, sin = math.cos(self.angle), math.sin(self.angle)
        axes = np.array([[cos, -sin], [sin, cos]])
        return np.asarray(axes @ np.diag([self.major**2, self.minor**2]) @ axes.T / FWHM**2)


@dataclass(frozen=True, eq=False)
class Island:
    """Adjoining pixels above the outline."""

    places: NDArray[np.float64]  # (pixels, 2)
    values: Pixels

    @cached_property
    def peak(self) -> float:
        return float(self.values.max())

    @cached_property
    def light(self) -> float:
        return float(self.values.sum())

    @cached_property
    def spread(self) -> NDArray[np.float64]:
        """The covariance of its light, in square pixels."""
        offsets = self.places - self.centroid
        return np.asarray((offsets.T * self.values) @ offsets / self.light)

    @cached_property
    def summit(self) -> Place:
        return np.asarray(self.places[self.values.argmax()])

    @cached_property
    def centroid(self) -> Place:
        return np.asarray(self.values @ self.places / self.light)

    def distance(self, place: Place) -> float:
        """From its nearest pixel."""
        return float(np.hypot(*(self.places - place).T).min())

    def gap(self, other: "Island") -> float:
        """Between their nearest pixels."""
        return float(KDTree(self.places).query(other.places)[0].min())

    @property
    def index(self) -> tuple[NDArray[np.int_], ...]:
        """Of its pixels in the map."""
        return tuple(self.places.astype(int).T)


@dataclass(frozen=True, eq=False)
class RadioMap:
    """Pixels with no sky level and no blanks, and what is known of how they were observed."""

    pixels: Pixels
    noise: float
    beam: Beam
    pixel_scale: float | None = None  # arcsec
    millijanskys: float | None = None  # per beam, in one unit of the pixels
    projection: Projection | None = field(default=None, repr=False)
    given: tuple[float, float] | None = None  # the RA and Dec at which it was cut
    is_placed: bool = True  # otherwise the projection tells only directions, and no positions
    blanks: NDArray[np.bool_] | None = field(default=None, repr=False)  # where there are any

    @classmethod
    def of_fits(
        cls, data: bytes, *, pixel_scale: float | None = None, beam: float | None = None
    ) -> "RadioMap":
        """From a working copy. `pixel_scale` and `beam`, in arcseconds, serve if it has none."""
        header, pixels = unpacked(data)
        pixels, finite = pixels[::-1], np.isfinite(pixels[::-1])
        level, noise = background_of(data)
        pixels = np.where(finite, pixels - level, 0).astype(np.float32)
        projection = Projection.of_copy(data)
        scale = header.get("PIXSCALE", pixel_scale)
        major, minor, angle = beam_of(header) or (beam, beam, 0)
        millijanskys = millijanskys_per_beam(
            str(header.get("BUNIT", "")),
            beam=Beam(major, minor).area if major and minor else None,
            pixel=scale and scale**2,
            hertz=header.get("FREQ"),
        )
        return cls(
            pixels,
            noise=noise or _noise_of_clipped(pixels),
            beam=_in_pixels(major, minor, scale, _turned(projection, angle)),
            pixel_scale=scale,
            millijanskys=millijanskys,
            projection=projection,
            given=(header["CEN_RA"], header["CEN_DEC"]) if "EDGE" in header else None,
            is_placed=UNPLACED not in header,
            blanks=None if finite.all() else ~finite,
        )

    @classmethod
    def of_picture(
        cls, levels: NDArray[Any], *, pixel_scale: float | None, beam: float | None
    ) -> "RadioMap":
        """From a picture, whose noise may have been set to zero."""
        pixels, noise = levels.astype(np.float32), 0.0
        if np.median(pixels) > 0:
            level, noise = clipped_statistics(pixels)
            pixels -= level
        return cls(
            pixels,
            noise=float(noise) or _noise_of_clipped(pixels),
            beam=_in_pixels(beam, beam, pixel_scale, angle=0),
            pixel_scale=pixel_scale,
        )

    @property
    def middle(self) -> Place:
        return middle_of(self.pixels)

    @cached_property
    def position(self) -> Place:
        """The catalogue's, which lies within a pixel of the middle."""
        if self.projection is None or self.given is None:
            return self.middle
        column, row = self.projection.to_pixel(*self.given)
        return np.array([len(self.pixels) - 1 - row, column])

    @cached_property
    def patches(self) -> list[Island]:
        """All that rises above the outline, but for specks. Most are noise."""
        lit = self.pixels > OUTLINE * self.noise
        numbers = ndimage.label(lit, np.ones((3, 3)))[0][lit]
        order = np.argsort(numbers, kind="stable")
        places, values = np.argwhere(lit).astype(float)[order], self.pixels[lit][order]
        ends = np.cumsum(np.bincount(numbers, minlength=1))
        large = np.flatnonzero(np.diff(ends) >= max(1, SPIKE * self.beam.area))
        parts = (slice(ends[n], ends[n + 1]) for n in large)
        return [Island(places[part], values[part]) for part in parts]

    @cached_property
    def islands(self) -> list[Island]:
        """The patches that neither the noise nor a brighter source's sidelobes would make."""
        return [
            patch
            for patch in self.patches
            if patch.peak >= DETECTED * self.noise or len(patch.values) >= DIFFUSE * self.beam.area
            if not self.is_sidelobe(patch.summit, patch.peak, len(patch.values))
        ]

    def is_sidelobe(self, place: Place, peak: float, area: int = 0) -> bool:
        """Sidelobes go about as far below zero as above, and lie near something far brighter.

        So the local noise is the deepest trough as far from that source as the place is.
        """
        contrast = float(self.pixels[tuple(self._brightest)]) / max(peak, self.noise)
        if contrast < BRIGHTER or area > WIDEST_SIDELOBE * self.beam.area:
            return False
        distances, depths = self._troughs
        are_as_far = abs(distances - np.hypot(*(place - self._brightest))) <= 4 * self.beam.width
        deepest = float(depths[are_as_far].max(initial=0))
        is_disturbed = deepest > DETECTED * self.noise or contrast >= FAR_BRIGHTER
        return is_disturbed and peak < LOPSIDED * deepest

    def smoothed(self, width: float) -> "RadioMap":
        """As a round beam of so many pixels, which is no narrower than its own, would show it."""
        beam, margin = Beam(width, width), math.ceil(2 * width)
        padded = np.pad(self.pixels, margin)
        waves = np.stack(np.meshgrid(*map(np.fft.fftfreq, padded.shape), indexing="ij"), -1)
        falls = (waves @ (beam.covariance - self.beam.covariance) * waves).sum(-1)
        blurred = np.fft.ifft2(np.fft.fft2(padded) * np.exp(-2 * math.pi**2 * falls)).real
        inner, is_mapped = blurred[margin:-margin, margin:-margin], self.pixels != 0
        pixels = np.where(is_mapped, inner * beam.area / self.beam.area, 0).astype(np.float32)
        return replace(
            self, pixels=pixels, noise=float(background(pixels[is_mapped])[1]), beam=beam
        )

    def around(self, place: Place, radius: float) -> Pixels:
        """The pixels of the square that reaches so far from a place."""
        return self.pixels[_square(place, radius)]

    def blank_share(self, place: Place, radius: float) -> float:
        """Of that square."""
        square = None if self.blanks is None else self.blanks[_square(place, radius)]
        return float(square.mean()) if square is not None and square.size else 0

    def sky(self, place: Place) -> Degrees | None:
        """As ICRS RA and Dec, or None without coordinates."""
        if self.projection is None:
            return None
        return self.projection.to_sky(place[1], len(self.pixels) - 1 - place[0])

    def offset_of(self, place: Place) -> Place:
        """In arcseconds east and north of the position. It needs a projection."""
        return np.asarray(self._steps @ (place - self.position))

    def place_at(self, offset: Place) -> Place:
        return np.asarray(self.position + np.linalg.solve(self._steps, offset))

    @cached_property
    def _steps(self) -> NDArray[np.float64]:
        """The arcseconds east and north of a step down and of one to the right, as columns."""
        here, *ends = (self.sky(self.position + step) for step in ((0, 0), (1, 0), (0, 1)))
        assert here is not None
        return np.array([offset_between(here, end) for end in ends if end]).T

    @cached_property
    def _brightest(self) -> NDArray[np.int_]:
        return np.array(np.unravel_index(self.pixels.argmax(), self.pixels.shape))

    @cached_property
    def _troughs(self) -> tuple[NDArray[np.float64], Pixels]:
        """Each low pixel's distance from the brightest one, and its depth."""
        are_low = self.pixels < -2 * self.noise
        return np.hypot(*(np.argwhere(are_low) - self._brightest).T), -self.pixels[are_low]


def _square(place: Place, radius: float) -> tuple[slice, ...]:
    start = np.maximum(np.round(place - radius), 0).astype(int)
    end = np.maximum(np.round(place + radius) + 1, 0).astype(int)
    return tuple(map(slice, start, end))


def middle_of(pixels: Pixels) -> Place:
    return np.asarray((np.array(pixels.shape) - 1) / 2)


def _noise_of_clipped(pixels: Pixels) -> float:
    """Of an image whose noise was cut away: its faintest level lies just above the outline."""
    lit = pixels[pixels > 0]
    return 0.999 * float(lit.min()) / OUTLINE if lit.size else 1.0


def _in_pixels(
    major: float | None, minor: float | None, pixel_scale: float | None, angle: float
) -> Beam:
    if major and minor and pixel_scale:
        return Beam(major / pixel_scale, minor / pixel_scale, angle)
    return Beam(USUAL_SAMPLING, USUAL_SAMPLING, is_assumed=True)


def _turned(projection: Projection | None, position_angle: float) -> float:
    """A position angle, in degrees east of the map's north, as an angle in the picture."""
    if projection is None:
        return 0
    right, up = projection.direction(position_angle)
    return math.atan2(-right, up)
