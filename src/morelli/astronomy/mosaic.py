"""Cutouts from a mosaic, of which only the rows that they cover are read."""

from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits

from morelli.astronomy.cards import lenient, numbers
from morelli.astronomy.fits import (
    LONGEST_SIDE,
    cards_of,
    header_of,
    image_hdu,
    packed,
    plane_index,
    sky_of,
)
from morelli.astronomy.plain_plane import PlainPlane, is_plain
from morelli.astronomy.plane import Plane
from morelli.astronomy.projection import Projection
from morelli.astronomy.tangent_grid import Slices, TangentGrid, box_of, is_even, square_scale
from morelli.errors import Advice, InputError
from morelli.files import reading

PATCH = 5  # px
LATTICE = 9  # places along each side, at which a mosaic's pixels are compared with its header


class Mosaic:
    """An open survey image, from which squares of `arcseconds` are cut. Close it after use."""

    def __init__(self, path: Path, plane: Plane, arcseconds: float) -> None:
        self.path, self._arcseconds = path, arcseconds
        self._plain: PlainPlane | None = None
        with reading(path, "a FITS mosaic"), lenient():
            # Mapped into memory, every page that a cutout touched would stay resident.
            self._hdus = fits.open(path, memmap=False)
            try:
                self._hdu = image_hdu(path, self._hdus, plane)
                self._index = plane_index(path, self._hdu.shape, plane)
                wcs, self._kept = sky_of(self._hdus, self._hdu, self._index)
                if wcs is None:
                    raise InputError(f"{path}: its header has no sky coordinates to cut by.")
                self._wcs, self._shape = wcs, np.array(self._hdu.shape[-2:])
                self._header, self._scale = header_of(wcs, self._kept), square_scale(wcs)
                self._side(arcseconds)
                lattice = np.indices((LATTICE, LATTICE)).reshape(2, -1).T / (LATTICE - 1)
                self._is_even = is_even(wcs, lattice * (self._shape - 1))
                if is_plain(path, self._hdu):
                    self._plain = PlainPlane(path, self._hdu, self._index)
                self._projection = Projection(self._wcs)
            except BaseException:
                self.close()
                raise
        # FK5 at J2000 is within 0.03″ of ICRS, and is cut as if it were.
        axes = self._wcs.wcs
        modern = axes.radesys == "ICRS" or (axes.radesys == "FK5" and axes.equinox == 2000)
        self._equatorial = modern and axes.ctype[0].startswith("RA")
        # Writing a whole header for each cutout would take longer than reading its pixels.
        self._reference = [self._header.pop(f"CRPIX{axis}") for axis in (1, 2)]
        self._cards = cards_of(self._header)

    def locate(self, ra: float, dec: float) -> tuple[float, np.ndarray]:
        """How many pixels inside the edge it lies (below 0 outside), and its row and column."""
        with lenient():
            if self._equatorial:
                place = np.array(self._wcs.world_to_pixel_values(ra, dec)[::-1])
            else:
                place = self._projection.to_pixel(ra, dec)[::-1]
        margin = min(*(place + 0.5), *(self._shape - 0.5 - place))
        return (margin if np.isfinite(place).all() else -1), place

    def cut(self, place: np.ndarray, ra: float, dec: float, width: float | None = None) -> bytes:
        """A small FITS file, of the usual `width` or so many arcseconds. Past the edge it is blank.

        Its pixels are square on the sky, and of the scale that it states.
        """
        side = self._side(self._arcseconds if width is None else width)
        with reading(self.path, "a FITS mosaic"), lenient():
            is_true = self._is_even or is_even(self._wcs, place[None])
            pixels, cards, is_at_edge = (self._copied if is_true else self._resampled)(place, side)
        own = {"CEN_RA": ra, "CEN_DEC": dec, "EDGE": is_at_edge}
        return packed(self.path, pixels, cards + numbers(own))

    def close(self) -> None:
        self._hdus.close()
        if self._plain:
            self._plain.close()

    def _side(self, arcseconds: float) -> int:
        side = round(arcseconds / (3600 * self._scale))
        if not 2 <= side <= LONGEST_SIDE:
            raise InputError(
                f"{self.path}: a cutout of {arcseconds:g}″ would be {side} pixels wide.",
                Advice(f"Give a {{}} of 2 to {LONGEST_SIDE} pixels.", "size"),
            )
        return side

    def _copied(self, place: np.ndarray, side: int) -> tuple[np.ndarray, str, bool]:
        """The pixels, their cards, and whether they reach past the edge."""
        # Rounded, so that a place on a pixel's centre is cut alike from any frame.
        corner = np.ceil(place.round(5) - side / 2).astype(int)
        start, end = corner.clip(0), np.minimum(corner + side, self._shape)
        pixels, part = np.full((side, side), np.nan, np.float32), self._read(box_of(start, end))
        pixels[box_of(start - corner, end - corner)] = part
        x, y = (self._reference - corner[::-1]).tolist()
        return pixels, self._cards + numbers({"CRPIX1": x, "CRPIX2": y}), part.size < pixels.size

    def _resampled(self, place: np.ndarray, side: int) -> tuple[np.ndarray, str, bool]:
        shape = np.array([side, side])
        grid = TangentGrid(self._wcs, place, scale=self._scale, at=shape // 2)
        pixels, is_at_edge = grid.resampled(
            self._read, within=self._shape, shape=shape, unit=self._kept.get("BUNIT")
        )
        return pixels, cards_of(header_of(grid.wcs, self._kept)), is_at_edge

    def _read(self, box: Slices) -> np.ndarray:
        part: Any = self._plain.read(box) if self._plain else self._hdu.section[*self._index, *box]
        pixels = np.array(part, dtype=np.float32)
        _blank_padding(pixels)
        return pixels


def _blank_padding(pixels: np.ndarray) -> None:
    """In a map whose noise goes below zero, a patch of exact zeros is where there is no map."""
    zeros = pixels == 0
    if np.count_nonzero(zeros) >= PATCH**2 and (pixels < 0).any():
        from scipy.ndimage import binary_opening

        pixels[binary_opening(zeros, np.ones((PATCH, PATCH)))] = np.nan
