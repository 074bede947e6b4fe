"""Simulated radio galaxies, as a survey like FIRST would record them."""

from pathlib import Path

import numpy as np
from astropy.io import fits
from numpy.typing import NDArray
from scipy.ndimage import gaussian_filter

SIDE = 150  # px
PIXEL, BEAM = 1.8, 5.4  # arcsec; the beam is a full width at half maximum
NOISE = 1.5e-4  # Jy/beam

Brightness = NDArray[np.float64]


def write_galaxy(path: Path, label: str, seed: int) -> None:
    random = np.random.default_rng(seed)
    sigma = BEAM / PIXEL / 2.355
    sky = gaussian_filter(_source(label, random), sigma)
    noise = gaussian_filter(random.normal(size=sky.shape), sigma)  # correlated by the beam
    pixels = NOISE * (sky / sky.max() * random.uniform(40, 120) + noise / noise.std())
    header = fits.Header(
        {
            "OBJECT": f"Simulated {label}",
            "ORIGIN": "Morelli sample, not an observation",
            "BUNIT": "Jy/beam",
            "BMAJ": BEAM / 3600,
            "BMIN": BEAM / 3600,
            "BPA": 0.0,
            "CTYPE1": "RA---SIN",
            "CTYPE2": "DEC--SIN",
            "CRVAL1": random.uniform(120, 240),
            "CRVAL2": random.uniform(0, 60),
            "CRPIX1": (SIDE + 1) / 2,
            "CRPIX2": (SIDE + 1) / 2,
            "CDELT1": -PIXEL / 3600,
            "CDELT2": PIXEL / 3600,
        }
    )
    fits.PrimaryHDU(pixels.astype(np.float32), header).writeto(path, overwrite=True)


def _source(label: str, random: np.random.Generator) -> Brightness:
    y, x = np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2
    angle, length = random.uniform(0, np.pi), random.uniform(22, 48)
    along = x * np.cos(angle) + y * np.sin(angle)
    across = y * np.cos(angle) - x * np.sin(angle)

    def blob(centre: float, long: float, wide: float) -> Brightness:
        return np.asarray(np.exp(-0.5 * (((along - centre) / long) ** 2 + (across / wide) ** 2)))

    if label == "FR-I":  # a bright core, and jets that bend, widen and fade
        out = np.abs(along) / length
        bent = across - random.uniform(-0.35, 0.35) * length * out**2
        jets = np.exp(-2.2 * out - 0.5 * (bent / (1.2 + 5 * out)) ** 2 - (out / 1.3) ** 6)
        approaching = np.where(along > 0, 1, random.uniform(0.6, 1))
        return np.asarray(1.2 * blob(0, 1, 1) + 0.7 * jets * approaching)
    sky = random.uniform(0.1, 0.6) * blob(0, 0.8, 0.8) + 0.03 * blob(0, length / 2, 1)
    for side in (-1, 1):  # lobes that end in hotspots
        end = side * length * random.uniform(0.8, 1)
        sky += random.uniform(0.15, 0.3) * blob(0.78 * end, 0.2 * length, random.uniform(3, 5))
        sky += random.uniform(0.7, 1.3) * blob(end, 1.5, 1.5)
    return sky
