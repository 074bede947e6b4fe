"""What lies at a catalogue's position, before any class is thought of.

benchmarks/compact.py shows how the limits here divide labelled galaxies from compact sources.
"""

import math

import numpy as np
from scipy.linalg import eigh

from morelli.astronomy.emission import DETECTED, OUTLINE, SIDELOBES, Island, Place, RadioMap

UNRESOLVED, NO_DETECTION, ARTEFACT = "unresolved", "no detection", "artefact"
RESOLVED = 1.8  # beams of length, from which an island shows a shape
ON_IT = 2  # beams from its outline, within which a position means an island
CLOSE_PAIR = 6  # beams; two compact sources are seldom so near by chance
COMPANY = 0.1  # of a compact island's flux, which resolved ones near it need to count as its lobes


def triage(radio_map: RadioMap, position: Place, reach: float) -> str | None:
    """Why the position has no source with a shape, or None if it has one within `reach` pixels."""
    if _is_on_sidelobe(radio_map, position):
        return ARTEFACT
    near = [island for island in radio_map.islands if island.distance(position) <= reach]
    if not near:
        return NO_DETECTION
    nearest = min(near, key=lambda island: island.distance(position))
    is_on_it = nearest.distance(position) <= ON_IT * radio_map.beam.major
    suspects = [nearest] if is_on_it else near
    if any(_has_shape(radio_map, island, reach) for island in suspects):
        return None
    return UNRESOLVED if is_on_it else NO_DETECTION


def length_in_beams(radio_map: RadioMap, island: Island) -> float:
    """Its width in the direction where that most exceeds a point's of the same brightness."""
    level = max(OUTLINE * radio_map.noise, SIDELOBES * island.peak)
    kept = island.values >= level
    if kept.sum() < 3:
        return 0
    spread = np.cov(island.places[kept].T, aweights=island.values[kept], bias=True)
    # What a cut at this share of its peak leaves of a Gaussian's variance.
    share = min(level / island.peak, 0.99)
    remaining = 1 + share * math.log(share) / (1 - share)
    ratios = eigh(spread, remaining * radio_map.beam.covariance, eigvals_only=True)
    return math.sqrt(ratios.max())


def is_resolved(radio_map: RadioMap, island: Island) -> bool:
    """Under two beams of area, a length is mostly noise."""
    is_large = len(island.values) >= 2 * radio_map.beam.area
    return is_large and length_in_beams(radio_map, island) >= RESOLVED


def _has_shape(radio_map: RadioMap, island: Island, reach: float) -> bool:
    """Alone, or as a core or hotspot among other islands."""
    if is_resolved(radio_map, island):
        return True
    company = 0.0
    for other in radio_map.islands:
        gap = other.distance(island.summit)
        is_partner = gap <= CLOSE_PAIR * radio_map.beam.major
        if other is not island and gap <= reach and (is_partner or is_resolved(radio_map, other)):
            company += float(other.values.sum())
    return company >= COMPANY * float(island.values.sum())


def _is_on_sidelobe(radio_map: RadioMap, position: Place) -> bool:
    """The map swings below zero about as far as above, and something far brighter is in view."""
    close = radio_map.around(position, 4 * radio_map.beam.width)
    highest, deepest = float(close.max()), -float(close.min())
    is_rippled = deepest > max(DETECTED * radio_map.noise, highest / 3)
    return is_rippled and highest < 5 * SIDELOBES * float(radio_map.pixels.max())
