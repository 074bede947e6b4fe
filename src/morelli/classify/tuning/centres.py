"""Where a source's centre may be. Lengths are shares of the field's width."""

from itertools import combinations

import numpy as np
from numpy.typing import NDArray
from scipy import ndimage

_Levels = NDArray[np.float32]
_Place = NDArray[np.float64]  # row and column, from the top

WINDOW = 1 / 6  # the deviation of the Gaussian within which light is averaged
SEARCH = 1 / 3  # the same, for weighing peaks by their distance
SMOOTHING = 1 / 200
PEAKS, PAIRED = 6, 4
ROUNDS = 8


def centre_of_light(levels: _Levels, position: _Place, field: int) -> _Place:
    """It hardly depends on the position, as each round starts from the last one's mean."""
    places, light = np.argwhere(levels > 0), np.sqrt(levels[levels > 0].astype(float))
    centre = position
    for _ in range(ROUNDS):
        weights = light * np.exp(-((places - centre) ** 2).sum(1) / (2 * (WINDOW * field) ** 2))
        if weights.sum() < 1e-9:
            break
        centre = weights @ places / weights.sum()
    return centre


def peaks_of(levels: _Levels, field: int) -> tuple[NDArray[np.float64], _Levels]:
    """The places of the local maxima, to a part of a pixel, and their heights."""
    smooth = ndimage.gaussian_filter(np.pad(levels, 1), SMOOTHING * field)
    lit = np.argwhere(smooth[1:-1, 1:-1] > 0) + 1
    steps = np.argwhere(np.ones((3, 3))) - 1
    about = smooth[tuple((lit[:, None] + steps).T)].T  # (places, 9), each in the middle of its own
    are_peaks = about[:, 4] >= about.max(axis=1, initial=0)
    about = about[are_peaks]
    before, heights, after = about[:, [1, 3]], about[:, 4], about[:, [7, 5]]
    shifts = (after - before) / (2 * (2 * heights[:, None] - before - after)).clip(1e-12)
    return lit[are_peaks] - 1 + shifts, heights


def candidates_for(levels: _Levels) -> NDArray[np.float64]:
    """Of a source about the middle. A core is a peak. A host with no core lies between two peaks,
    amid the light, or halfway along the source."""
    field, middle = len(levels), (np.array(levels.shape) - 1) / 2
    peaks, heights = peaks_of(levels, field)
    worth = np.sqrt(heights) * np.exp(-((peaks - middle) ** 2).sum(1) / (2 * (SEARCH * field) ** 2))
    best = peaks[np.argsort(-worth, kind="stable")[:PEAKS]]
    between = [(first + second) / 2 for first, second in combinations(best[:PAIRED], 2)]
    return np.array([*best, centre_of_light(levels, middle, field), *between, middle])
