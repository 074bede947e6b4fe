"""Between an image's pixels and ICRS degrees, with no `SkyCoord` made for each position."""

import copy
import math
from functools import lru_cache
from typing import Any

import numpy as np
from astropy.coordinates import FK5, ICRS, Galactic, SkyCoord
from astropy.io import fits
from astropy.wcs import WCS
from astropy.wcs.utils import wcs_to_celestial_frame
from numpy.typing import NDArray

from morelli.astronomy.cards import cards_in, lenient, values_of, without
from morelli.astronomy.frames import rotated

REFERENCE = ("CRPIX1", "CRPIX2")
OWN_CARDS = (*REFERENCE, "CEN_RA", "CEN_DEC", "EDGE")  # in which one mosaic's cutouts differ
RADIAN = math.degrees(3600)  # arcsec

Degrees = tuple[float, float]


class Projection:
    """A celestial WCS. Pixels count from 0, as x and y."""

    def __init__(self, wcs: Any) -> None:
        self.wcs, self._rotation = wcs, _rotation_to_icrs(wcs)
        self._order = 1 if wcs.wcs.lng == 0 else -1  # of longitude and latitude among its axes
        self._offset = np.zeros(2)  # from the image's pixels to those of the `wcs`

    @classmethod
    def of_copy(cls, data: bytes) -> "Projection | None":
        """Of a working copy, which has no distortions. One WCS serves a mosaic's cutouts."""
        cards = cards_in(data)[0]
        values = values_of(cards)
        if not ("PIXSCALE" in values and "CTYPE1" in values):
            return None
        own = copy.copy(_shared(without(cards, OWN_CARDS)))
        own._offset = -np.array([values.get(key, 0.0) for key in REFERENCE])
        return own

    def to_sky(self, x: float, y: float) -> Degrees:
        pixel = self._offset + np.array([x, y])
        if self._rotation is None:
            place = self.wcs.pixel_to_world(*pixel).icrs
            return float(place.ra.deg), float(place.dec.deg)
        return rotated(self._rotation, *self.wcs.wcs_pix2world([pixel], 0)[0, :: self._order])

    def to_pixel(self, ra: float, dec: float) -> NDArray[np.float64]:
        if self._rotation is None:
            pixel = self.wcs.world_to_pixel(SkyCoord(ra, dec, unit="deg"))
        else:
            world = rotated(self._rotation.T, ra, dec)[:: self._order]
            pixel = self.wcs.wcs_world2pix([world], 0)[0]
        return np.asarray(np.array(pixel) - self._offset)

    def direction(self, angle: float) -> NDArray[np.float64]:
        """As x and y, of a position angle in degrees east of the map's north."""
        on_sky = [math.sin(math.radians(angle)), math.cos(math.radians(angle))][:: self._order]
        return np.asarray(np.linalg.solve(self.wcs.pixel_scale_matrix, on_sky), dtype=np.float64)


def position_angle(start: Degrees, end: Degrees) -> float:
    """In degrees east of north."""
    across, here, there = map(math.radians, (end[0] - start[0], start[1], end[1]))
    north = math.sin(there) * math.cos(here) - math.cos(there) * math.sin(here) * math.cos(across)
    return math.degrees(math.atan2(math.sin(across) * math.cos(there), north))


def axes_at(position: Degrees) -> NDArray[np.float64]:
    """Three unit vectors, as rows: towards the position, and east and north of it."""
    (cos_ra, cos_dec), (sin_ra, sin_dec) = (
        np.cos(np.radians(position)),
        np.sin(np.radians(position)),
    )
    return np.array(
        [
            [cos_dec * cos_ra, cos_dec * sin_ra, sin_dec],
            [-sin_ra, cos_ra, 0],
            [-sin_dec * cos_ra, -sin_dec * sin_ra, cos_dec],
        ]
    )


def offset_between(start: Degrees, end: Degrees) -> NDArray[np.float64]:
    """In arcseconds east and north, of positions that are close."""
    return np.asarray(RADIAN * axes_at(start)[1:] @ axes_at(end)[0])


@lru_cache(maxsize=64)
def _shared(cards: str) -> Projection:
    with lenient():
        return Projection(WCS(fits.Header.fromstring(cards)))


def _rotation_to_icrs(wcs: Any) -> NDArray[np.float64] | None:
    """None where there is more to it, as with FK4's aberration or a distorted image."""
    try:
        frame = wcs_to_celestial_frame(wcs)
    except ValueError:
        return None
    if wcs.has_distortion or type(frame) not in (ICRS, FK5, Galactic):
        return None
    axes = SkyCoord([0, 90, 0], [0, 0, 90], unit="deg", frame=frame)
    return np.asarray(axes.icrs.cartesian.xyz.value)
