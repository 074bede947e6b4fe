"""Which row of a `HostTable` is a galaxy's host, by likelihood ratio (Sutherland and Saunders).

The likelihood is a mixture over the places where the radio image suggests the host.
"""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from morelli.astronomy.measurements import Measurements
from morelli.astronomy.projection import axes_at, offset_between
from morelli.catalogue.host_table import HostTable
from morelli.catalogue.prediction import MIDDLE, PLACE_KINDS, HostCandidate, Prediction
from morelli.stats.calibration import Floats

PLAUSIBLE = 0.03  # the probability from which a row is a candidate
MOST_CANDIDATES = 5
ASTROMETRY = 0.4  # arcsec by which two surveys differ along an axis
CENTROID = 0.6  # beams of error in a point's position, at a signal-to-noise of 1
POINTS_FREEDOM = 8  # as in `Scatter`; the errors of points are nearly Gaussian
REACH = 5  # beams beyond a galaxy's length, within which rows are weighed


class Scatter(NamedTuple):
    """How hosts lie about their places. benchmarks/fit_hosts.py fits it."""

    # For each of `PLACE_KINDS`: a width in beams, and in the galaxy's length along and across it.
    widths: tuple[tuple[float, ...], ...]
    astray: (
        float  # the chance that the host is at none of the places, but anywhere about the middle
    )
    trust: float  # the power to which the places' chances are raised
    freedom: float  # of Student's t, whose tails are the heavier for less


SCATTER = Scatter(
    widths=(
        (0.184, 0.014, 0.007),
        (0.246, 0.034, 0.018),
        (0.218, 0.062, 0.041),
        (0.293, 0.413, 0.083),
    ),
    astray=0.034,
    trust=0.913,
    freedom=2.693,
)


@dataclass(frozen=True)
class HostLikelihood:
    """Of some positions, as the host of one galaxy. Lengths are in arcseconds."""

    gaps: Floats  # (positions, places, 2), along the galaxy's axis and across it
    kinds: list[int]
    chances: Floats
    beam: float
    length: float
    blur: float  # by the noise and the astrometry

    @classmethod
    def of(cls, galaxy: Prediction, offsets: Floats) -> "HostLikelihood":
        """`offsets` are east and north of the galaxy's likeliest place."""
        places, measured = galaxy.host_places, galaxy.measurements or Measurements()
        centres = np.array([offset_between(places[0][:2], place[:2]) for place in places])
        angle, beam = math.radians(measured.position_angle or 0), places[0].beam
        axes = np.array([[math.sin(angle), math.cos(angle)], [math.cos(angle), -math.sin(angle)]])
        return cls(
            gaps=(offsets[:, None] - centres) @ axes.T,
            kinds=[PLACE_KINDS.index(place.kind) for place in places],
            chances=np.array([place.chance for place in places]),
            beam=beam,
            length=measured.size or 0,
            blur=math.hypot(ASTROMETRY, CENTROID * beam / max(measured.signal_to_noise or 10, 3)),
        )

    def densities(self, scatter: Scatter = SCATTER) -> Floats:
        """The chance that the host is in a square arcsecond at each position."""
        if PLACE_KINDS.index(MIDDLE) in self.kinds:
            widths, freedom = np.array(scatter.widths)[self.kinds], scatter.freedom
            spread = np.hypot(self.beam * widths[:, :1], self.length * widths[:, 1:])
        else:  # a point, or a host whose position was given
            spread, freedom = np.full((1, 2), min(self.length, self.beam) / 4), POINTS_FREEDOM
        deviations = np.hypot(spread, self.blur)
        weights = self.chances**scatter.trust
        weights = np.where(weights, (1 - scatter.astray) * weights / weights.sum(), scatter.astray)
        squares = ((self.gaps / deviations) ** 2).sum(axis=2)
        falls = (1 + squares / freedom) ** (-1 - freedom / 2)
        return np.asarray(falls @ (weights / deviations.prod(axis=1)) / math.tau / weights.sum())


def with_host(p: Prediction, table: HostTable) -> Prediction:
    """It depends only on what the rows of a galaxy share, so all of them get the same."""
    if not p.host_places:
        return p
    first, length = p.host_places[0], (p.measurements and p.measurements.size) or 0
    numbers, points = table.about(first[:2], length + REACH * first.beam)
    offsets = points @ axes_at(first[:2])[1:].T
    likelihoods = HostLikelihood.of(p, offsets).densities() * table.priors[numbers]
    is_resolved = any(place.kind == MIDDLE for place in p.host_places)
    in_table = table.of_galaxies if is_resolved else table.of_points
    ratios = in_table * likelihoods / table.density(first[:2])
    chances = ratios / (ratios.sum() + 1 - in_table)
    best = np.argsort(-chances, kind="stable")[:MOST_CANDIDATES]
    rows = {n: table.rows[numbers[n]] for n in best if chances[n] >= PLAUSIBLE}
    if not rows:
        return p
    candidates = [HostCandidate(r[0], *r[1], round(float(chances[n]), 4)) for n, r in rows.items()]
    return replace(
        p,
        host_id=candidates[0].id,
        host_probability=candidates[0].probability,
        host_separation=round(float(np.hypot(*offsets[best[0]])), 2),
        host_columns=rows[best[0]][2],
        host_candidates=tuple(candidates),
    )
