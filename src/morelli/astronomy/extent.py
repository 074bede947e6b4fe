"""How long a source is, once the beam's part in that is taken off."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from morelli.astronomy.emission import OUTLINE, Island, Place, RadioMap

DYNAMIC_RANGE = 255  # below its peak over this, a source's outline is the imaging's own doing
RESOLVED = 1.2  # beams of length, from which a source shows a shape
_ANGLES = np.linspace(0, np.pi, 90, endpoint=False)
_DIRECTIONS = np.array([np.cos(_ANGLES), np.sin(_ANGLES)])


@dataclass(frozen=True)
class Extent:
    """The two furthest points of a source's outline."""

    ends: tuple[Place, Place]
    length: float  # px between them, less what the beam adds
    is_resolved: bool

    @property
    def middle(self) -> Place:
        return np.asarray((self.ends[0] + self.ends[1]) / 2)

    @property
    def radius(self) -> float:
        return float(np.hypot(*(self.ends[1] - self.ends[0]))) / 2


def outline_of(radio_map: RadioMap, peak: float) -> float:
    """The level at which an island with such a peak ends."""
    return max(OUTLINE * radio_map.noise, peak / DYNAMIC_RANGE)


def extent_of(radio_map: RadioMap, islands: Sequence[Island]) -> Extent:
    beam = radio_map.beam
    places = np.vstack([i.places[i.values >= outline_of(radio_map, i.peak)] for i in islands])
    along = places @ _DIRECTIONS
    # A point's outline is longest along the beam, so lengths are compared in beams.
    deviations = np.sqrt(np.einsum("in,ij,jn->n", _DIRECTIONS, beam.covariance, _DIRECTIONS))
    widest = int((np.ptp(along, axis=0) / deviations).argmax())
    ends = places[along[:, widest].argmin()], places[along[:, widest].argmax()]
    blur = 0.0
    for end in ends:
        brightest = float(radio_map.around(end, 1.5 * beam.width).max())
        outline = outline_of(radio_map, brightest)
        blur += deviations[widest] * math.sqrt(2 * math.log(max(brightest / outline, 1)))
    length = max(0.0, float(np.hypot(*(ends[1] - ends[0]))) - blur)
    return Extent(ends, length, is_resolved=length >= RESOLVED * beam.width)
