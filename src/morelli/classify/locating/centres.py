"""Where a source's centre may be. Lengths are shares of the field's width."""

from dataclasses import dataclass
from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

from morelli.astronomy.emission import Pixels, Place

WINDOW = 1 / 6  # the deviation of the Gaussian within which light is averaged
SEARCH = 1 / 3  # the same, for weighing peaks by their distance
SMOOTHING = 1 / 200
PEAKS, PAIRED = 6, 4
ROUNDS = 8


@dataclass(frozen=True)
class HostCandidates:
    """Places that may be a host's, and how far the position lies from what suggests each."""

    places: NDArray[np.float64]  # (candidates, 2)
    distances: NDArray[np.float64]  # px


def centre_of_light(levels: Pixels, position: Place, field: int) -> Place:
    """It hardly depends on the position, as each round starts from the last one's mean."""
    places, light = np.argwhere(levels > 0), np.sqrt(levels[levels > 0].astype(float))
    centre = position
    for _ in range(ROUNDS):
        weights = light * np.exp(-((places - centre) ** 2).sum(1) / (2 * (WINDOW * field) ** 2))
        if weights.sum() < 1e-9:
            break
        centre = weights @ places / weights.sum()
    return centre


def peaks_of(levels: Pixels, field: int) -> tuple[NDArray[np.float64], Pixels]:
    """The places of the local maxima, and their heights."""
    smooth = ndimage.gaussian_filter(levels, SMOOTHING * field)
    are_peaks = (smooth == ndimage.maximum_filter(smooth, 3)) & (smooth > 0)
    return np.argwhere(are_peaks).astype(float), smooth[are_peaks]


def candidates_for(levels: Pixels, position: Place, field: int) -> HostCandidates:
    """A core is a peak. A host with no core lies between two peaks, or amid the light."""
    peaks, heights = peaks_of(levels, field)
    gaps = np.hypot(*(peaks - position).T)
    worth = np.sqrt(heights) * np.exp(-(gaps**2) / (2 * (SEARCH * field) ** 2))
    best = np.argsort(-worth, kind="stable")[:PEAKS]
    light = centre_of_light(levels, position, field)
    places, distances = [*peaks[best], light], [*gaps[best], np.hypot(*(light - position))]
    for first, second in combinations(best[:PAIRED], 2):
        places.append((peaks[first] + peaks[second]) / 2)
        # A position on one hotspot is as good a sign of the pair as one between them.
        distances.append(min(gaps[first], gaps[second], np.hypot(*(places[-1] - position))))
    return HostCandidates(np.array(places), np.array(distances))
