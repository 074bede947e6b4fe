"""Flux, size and shape of the source about a host."""

import math
from dataclasses import dataclass, field, fields
from typing import Any

import numpy as np

from morelli.astronomy.emission import OUTLINE, Island, Place, RadioMap
from morelli.astronomy.extent import extent_of
from morelli.astronomy.photometry import Noise, height, total
from morelli.astronomy.projection import position_angle

PIXELLATION = 1 / 12  # px²; the variance of a place that is rounded to a pixel
RIVAL = (
    0.5  # times the noise, by which a pixel is fainter that is e times less likely the brightest
)


def _figure(unit: str | None, meaning: str, ucd: str) -> Any:
    return field(default=None, metadata={"unit": unit, "meaning": meaning, "ucd": ucd})


def _error(unit: str | None, meaning: str, ucd: str) -> Any:
    return _figure(unit, f"error of the {meaning}", f"stat.error;{ucd}")


PEAK = "mJy/beam", "peak flux", "phot.flux.density;stat.max"
TOTAL = "mJy", "total flux", "phot.flux.density"
SIZE = "arcsec", "largest angular size", "phys.angSize"
ANGLE = "deg", "position angle", "pos.posAng"
RATIO = None, "Fanaroff-Riley ratio", "src.morph.param"


@dataclass(frozen=True)
class Measurements:
    """A measurement is empty if the image cannot give it, as a PNG gives no flux.

    An error is one standard deviation from the local noise, without that of the flux scale.
    """

    peak_flux: float | None = _figure(*PEAK)  # of a Gaussian fitted to the brightest spot
    # Within an outline that grows until it adds only noise.
    total_flux: float | None = _figure(*TOTAL)
    # Sigma-clipped, about the host.
    noise: float | None = _figure("mJy/beam", "local noise", "stat.stdev;phot.flux.density")
    # The peak over the noise.
    signal_to_noise: float | None = _figure(None, "signal-to-noise", "stat.snr")
    size: float | None = _figure(*SIZE)  # the longest extent of the 3σ outline, less the beam
    components: int | None = _figure(None, "components", "meta.number")  # the number of islands
    position_angle: float | None = _figure(*ANGLE)  # of the long axis, east of ICRS north
    # The distance between the two sides' brightest spots, over the size.
    fr_ratio: float | None = _figure(*RATIO)
    # Of the likeliest host, by the radio image alone.
    centre_ra: float | None = _figure("deg", "RA of the centre", "pos.eq.ra")
    # Of the same place.
    centre_dec: float | None = _figure("deg", "Dec of the centre", "pos.eq.dec")
    # From the given position to that place.
    offset: float | None = _figure("arcsec", "offset of the centre", "pos.angDistance")
    # At which it was measured, after any smoothing.
    beam: float | None = _figure("arcsec", "beam", "phys.angSize;instr.beam")
    peak_flux_error: float | None = _error(*PEAK)
    total_flux_error: float | None = _error(*TOTAL)
    size_error: float | None = _error(*SIZE)
    position_angle_error: float | None = _error(*ANGLE)
    fr_ratio_error: float | None = _error(*RATIO)

    def described(self) -> list[tuple[str, str]]:
        """Each figure that is known, as its meaning and its value with the error and the unit."""
        lines = []
        for column in fields(self):
            value, unit = getattr(self, column.name), column.metadata["unit"]
            if value is not None and not column.name.endswith("_error"):
                is_coordinate = column.name.startswith("centre")
                shown = f"{value:.5f}" if is_coordinate else f"{float(f'{value:.3g}'):g}"
                if error := getattr(self, f"{column.name}_error", None):
                    shown += f" ± {float(f'{error:.2g}'):g}"
                lines.append((column.metadata["meaning"], f"{shown} {unit or ''}".strip()))
        return lines


def measure(radio_map: RadioMap, host: Place, islands: list[Island], radius: float) -> Measurements:
    """Of the source that these islands make. The noise is taken within `radius` of the host."""
    noise = Noise.of(radio_map.around(host, radius), radio_map.beam)
    if noise and not (islands or radio_map.around(host, 0).any()):
        return Measurements()  # a blank, which sets no upper limit
    unit, scale, centre = radio_map.millijanskys, radio_map.pixel_scale, radio_map.sky(host)
    deviation = noise.deviation if noise else None
    extent = extent_of(radio_map, islands) if islands else None
    has_shape = extent is not None and extent.is_resolved
    if islands:
        # A point is fitted whole, as source finders do it.
        summit = max(islands, key=lambda island: island.peak).summit
        peak = height(radio_map, summit, reach=1 if has_shape else radio_map.beam.width)
    else:
        peak = float(radio_map.around(host, radio_map.beam.width / 2).max())
    values: dict[str, float | None] = {
        "noise": unit and deviation and unit * deviation,
        "beam": None if radio_map.beam.is_assumed else scale and scale * radio_map.beam.width,
        "signal_to_noise": peak / deviation if deviation else None,
    }
    # Each with its error, and the factor that gives them their unit.
    figures: dict[str, tuple[float | None, float | None, float | None]] = {
        "peak_flux": (peak, _peak_error(radio_map, islands, peak, noise) if noise else None, unit)
    }
    if extent:
        ends, length = extent.ends, extent.length
        length_error = _length_error(radio_map, islands, ends, noise) if noise else None
        figures["size"] = length, length_error, scale
        if unit and not radio_map.beam.is_assumed:
            figures["total_flux"] = *total(radio_map, islands, noise), unit
        if has_shape:
            figures["position_angle"] = *_position_angle(radio_map, islands, noise), 1
            if length and (spots := _spots_apart(radio_map, host, islands, ends)):
                ratio = min(1.0, spots[0] / length)
                error = length_error and math.hypot(spots[1], ratio * length_error) / length
                figures["fr_ratio"] = ratio, error, 1
        values["offset"] = scale and scale * float(np.hypot(*(host - radio_map.position)))
    for name, (value, error, factor) in figures.items():
        if value is not None and factor:
            values |= {name: factor * value, f"{name}_error": error and factor * error}
    rounded = {name: float(f"{v:.5g}") for name, v in values.items() if v is not None}
    if islands and centre is not None and radio_map.is_placed:
        rounded |= {"centre_ra": round(centre[0], 7), "centre_dec": round(centre[1], 7)}
    return Measurements(components=len(islands), **{k: float(v) for k, v in rounded.items()})


def _luckiest(rivals: float) -> float:
    """How many times its noise the greatest of so many equal things is from their value."""
    return math.sqrt(1 + 2 * math.log(max(rivals, 1)))


def _peak_error(radio_map: RadioMap, islands: list[Island], peak: float, noise: Noise) -> float:
    near_it = sum(np.count_nonzero(i.values > peak - 2 * noise.deviation) for i in islands)
    return noise.deviation * _luckiest(near_it / radio_map.beam.area)


def _length_error(
    radio_map: RadioMap, islands: list[Island], ends: tuple[Place, Place], noise: Noise
) -> float:
    """Each end moves by the noise over the slope of the light, and falls short by up to a pixel.

    A round and ragged outline has many pairs of ends that might have been the furthest apart.
    """
    width = radio_map.beam.width
    tops = np.array([radio_map.around(end, 1.5 * width).max() for end in ends])
    slopes = (tops - OUTLINE * radio_map.noise) / (1.5 * width)
    error = float(np.hypot(*np.minimum(noise.deviation / slopes, 2 * width)))
    places, angles = np.vstack([island.places for island in islands]), np.linspace(0, np.pi, 18)
    along = places @ np.array([np.cos(angles), np.sin(angles)])
    lengths = np.ptp(along, axis=0)
    tips = places[along.argmax(axis=0)[lengths >= lengths.max() - error]]
    rivals = np.hypot(*np.ptp(tips, axis=0)) / width
    return math.hypot(error * _luckiest(rivals), 0.5**0.5)


def _position_angle(
    radio_map: RadioMap, islands: list[Island], noise: Noise | None
) -> tuple[float | None, float | None]:
    """Of the light's long axis, east of north, from 0 to 180, with its error."""
    places = np.vstack([island.places for island in islands])
    values = np.concatenate([island.values for island in islands])
    weights, middle = np.sqrt(values), np.average(places, axis=0, weights=np.sqrt(values))
    spread = np.cov(places.T, aweights=weights, bias=True) - radio_map.beam.covariance
    (short, long), axes = np.linalg.eigh(spread)
    start, end = radio_map.sky(middle), radio_map.sky(middle + axes[:, 1])
    if not (start and end):
        return None, None
    if noise is None or long == short:
        return position_angle(start, end) % 180, None
    # How far a pixel's weight turns the axis, and how fast that weight changes with the pixel's
    # value. At the outline it jumps from nothing, for as many pixels just outside as inside.
    turns = ((places - middle) @ axes).prod(axis=1) / (weights.sum() * (long - short))
    level, deviation = OUTLINE * radio_map.noise, noise.deviation
    crossing = np.exp(-(((values - level) / deviation) ** 2) / 2) / (2 * deviation)
    rates = 1 / (2 * weights) + 2 * math.sqrt(level) * crossing
    within = (places - places.min(axis=0)).astype(int)
    gradient = np.zeros(within.max(axis=0) + 1)
    gradient[tuple(within.T)] = turns * rates
    return position_angle(start, end) % 180, min(math.degrees(noise.of_sum(gradient)), 90)


def _spots_apart(
    radio_map: RadioMap, host: Place, islands: list[Island], ends: tuple[Place, Place]
) -> tuple[float, float] | None:
    """The distance between the brightest spots on the two sides, with its error.

    As Fanaroff and Riley did, it leaves out a compact component at the host.
    """
    places = np.vstack([island.places for island in islands])
    values = np.concatenate([island.values for island in islands])
    distances, width = np.hypot(*(places - host).T), radio_map.beam.width
    near = distances <= width
    if near.any() and distances[near][values[near].argmax()] <= width / 2:
        core = places[near][values[near].argmax()]
        offsets = places - core
        falls = np.einsum("ni,ij,nj->n", offsets, np.linalg.inv(radio_map.beam.covariance), offsets)
        values = values - values[near].max() * np.exp(-falls / 2)
    along = (places - host) @ (ends[1] - ends[0]) / np.hypot(*(ends[1] - ends[0]))
    sides = [(sign * along > 0) & (values > OUTLINE * radio_map.noise) for sign in (-1, 1)]
    if not (sides[0].any() and sides[1].any()):
        return None
    first, second = (places[side][values[side].argmax()] for side in sides)
    variance = 2 * PIXELLATION
    for side in sides:  # any pixel within the noise of the brightest might have been it
        chances = np.exp((values[side] - values[side].max()) / (RIVAL * radio_map.noise))
        gaps = along[side] - along[side][values[side].argmax()]
        variance += float(np.average(gaps**2, weights=chances))
    return float(np.hypot(*(first - second))), math.sqrt(variance)
