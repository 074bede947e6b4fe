"""A source's peak and its total, in the units of the map, and what the noise does to a sum."""

import math
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw
from scipy import ndimage

from morelli.astronomy.emission import FWHM, OUTLINE, Beam, Island, Pixels, Place, RadioMap
from morelli.astronomy.noise import background

STEPS = 4  # of a fit
RING = 0.5  # beams, by which the aperture grows at each step
WORTH = 1.0  # times its own error; a ring that holds so much is followed by another
_ANGLES = np.linspace(0, 2 * np.pi, 24, endpoint=False)
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])  # the furthest pixel in each is a corner


@dataclass(frozen=True)
class Noise:
    """Its deviation, and that of the Gaussian by which two pixels' correlation falls."""

    deviation: float
    correlation: float  # px

    @classmethod
    def of(cls, pixels: Pixels, beam: Beam) -> "Noise | None":
        """None if it was cut away.

        The correlation is as wide as the beam in an interferometer's map, and √2 times that in one
        that was smoothed to its beam. Pixels half a beam apart tell where between those it lies.
        """
        if pixels.min() >= 0:
            return None
        deviation, lag = float(background(pixels[pixels != 0])[1]), max(1, round(beam.width / 2))
        quiet = (np.abs(pixels) < OUTLINE * deviation) & (pixels != 0)
        pairs = quiet[lag:] & quiet[:-lag]
        first, second = pixels[lag:][pairs], pixels[:-lag][pairs]
        alike = float(first @ second) / (float(first @ first) or 1)
        width = lag / math.sqrt(-2 * math.log(min(max(alike, 0.01), 0.99)))
        return cls(deviation, min(max(width, beam.width / FWHM), math.sqrt(2) * beam.width / FWHM))

    def of_sum(self, weights: NDArray[np.floating]) -> float:
        """The deviation of the sum of a box of pixels, each times its weight."""
        rows, columns = (
            np.exp(-(np.subtract.outer(n, n) ** 2) / (2 * self.correlation**2))
            for n in map(np.arange, weights.shape)
        )
        return self.deviation * math.sqrt(abs(np.vdot(weights, rows @ weights @ columns)))


def height(radio_map: RadioMap, summit: Place, reach: float) -> float:
    """Of the Gaussian that fits the pixels so far about a brightest one. If none does, its own."""
    own, half = float(radio_map.around(summit, 0).max()), max(1, round(reach))
    square = radio_map.around(summit, half).astype(float)
    if square.shape != (2 * half + 1,) * 2 or square.max() > own:
        return own
    # Its logarithm is a quadratic, which is fitted by Gauss and Newton's steps from the beam's.
    (y, x), shares = np.indices(square.shape).reshape(2, -1) - half, square.ravel() / own
    terms = np.array([np.ones_like(y), y, x, y * y / 2, x * x / 2, y * x]).T
    bend = -np.linalg.inv(radio_map.beam.covariance)
    fitted = np.array([0, 0, 0, bend[0, 0], bend[1, 1], bend[0, 1]])
    for _ in range(STEPS):
        model = np.exp(np.minimum(terms @ fitted, 1))
        fitted += np.linalg.lstsq(terms * model[:, None], shares - model, rcond=None)[0]
    level, *slope, down, across, twist = fitted
    if down >= 0 or down * across <= twist**2:
        return own
    step = np.linalg.solve([[down, twist], [twist, across]], np.negative(slope))
    rise = level + step @ slope / 2
    return own * math.exp(rise) if np.abs(step).max() <= 1 and abs(rise) < 0.5 else own


def total(
    radio_map: RadioMap, islands: list[Island], noise: Noise | None
) -> tuple[float, float | None]:
    """The flux in the islands and about them, in beams' worth of the map's unit, with its error.

    Their convex hull grows ring by ring until one holds no more than the noise might. Another
    island is left out, with what lies nearer to it.
    """
    places, beam = np.vstack([island.places for island in islands]), radio_map.beam
    corners, ring = places[(places @ _DIRECTIONS).argmax(axis=0)], RING * beam.width
    area = abs(corners[:, 0] @ (np.roll(corners[:, 1], 1) - np.roll(corners[:, 1], -1))) / 2
    rings = max(2, math.ceil(math.sqrt(area / math.pi) / ring))  # at most, as far again
    start = np.maximum(places.min(axis=0) - (rings + 1) * ring, 0).astype(int)
    end = np.ceil(places.max(axis=0) + (rings + 1) * ring).astype(int)
    pixels = radio_map.pixels[start[0] : end[0], start[1] : end[1]]
    own, hull = _marked(places - start, pixels.shape), Image.new("1", pixels.shape[::-1])
    ImageDraw.Draw(hull).polygon((corners - start)[:, ::-1].ravel().tolist(), fill=1)
    gaps = ndimage.distance_transform_edt(~(own | np.asarray(hull)))
    strangers = [island.places - start for island in radio_map.islands if island not in islands]
    if strangers and (theirs := _marked(np.vstack(strangers), pixels.shape)).any():
        to_own, to_theirs = (ndimage.distance_transform_edt(~mask) for mask in (own, theirs))
        gaps[(to_theirs < to_own) & (to_theirs <= np.maximum(gaps, beam.width))] = np.inf
    grown = 1
    while grown < rings:
        last = (gaps > (grown - 1) * ring) & (gaps <= grown * ring)
        if not noise or pixels[last].sum() <= WORTH * noise.of_sum(last.astype(float)):
            break
        grown += 1
    flux = float(pixels[gaps <= grown * ring].sum()) / beam.area
    # The noise also decides where the growth ends, which adds as much as half a ring would.
    reached = (gaps <= (grown + 0.5) * ring).astype(float)
    return flux, noise.of_sum(reached) / beam.area if noise else None


def _marked(places: NDArray[np.float64], shape: tuple[int, ...]) -> NDArray[np.bool_]:
    mask, within = np.zeros(shape, dtype=bool), ((places >= 0) & (places < shape)).all(axis=1)
    mask[tuple(places[within].astype(int).T)] = True
    return mask
