"""Simulated maps whose every source is known: Gaussians, as a beam leaves them, on noise."""

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from scipy.ndimage import gaussian_filter

PIXEL, BEAM, NOISE = 1.8, 5.4, 1.5e-4  # arcsec, arcsec, Jy/beam
DEVIATION = BEAM / PIXEL / 2.3548


def header(shape, turn=0, **cards):
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval = ("RA---SIN", "DEC--SIN"), (180, 30)
    wcs.wcs.cdelt, wcs.wcs.crpix = (-PIXEL / 3600, PIXEL / 3600), (np.array(shape[::-1]) + 1) / 2
    cos, sin = np.cos(np.radians(turn)), np.sin(np.radians(turn))
    wcs.wcs.pc = [[cos, -sin], [sin, cos]]
    result = wcs.to_header()
    result.update({"BUNIT": "JY/BEAM", "BMAJ": BEAM / 3600, "BMIN": BEAM / 3600} | cards)
    return result


def noise(shape, seed=0):
    field = gaussian_filter(np.random.default_rng(seed).standard_normal(shape), DEVIATION)
    return NOISE * field / field.std()


def blob(shape, flux, east=0, north=0, width=0):
    """In janskys, at offsets from the middle and of a true full width in arcseconds."""
    y, x = np.indices(shape) - (np.array(shape)[:, None, None] - 1) / 2
    variance = DEVIATION**2 + (width / PIXEL / 2.3548) ** 2
    squared = (x + east / PIXEL) ** 2 + (y - north / PIXEL) ** 2
    return flux * DEVIATION**2 / variance * np.exp(-squared / (2 * variance))


def cutout(*blobs, side=201, seed=0, **cards):
    shape = (side, side)
    pixels = noise(shape, seed) + sum(blob(shape, **one) for one in blobs)
    return fits.PrimaryHDU(pixels.astype("f4"), header(shape, **cards))
