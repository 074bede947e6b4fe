"""Pairs of sources that may be the lobes of one galaxy, though the grouping left them apart.

The labelled images show no giant, and no core far brighter than its lobes. One lobe alone passes
for a whole galaxy, so each of such a pair is put in doubt.
"""

import math

import numpy as np
from numpy.typing import NDArray
from scipy.spatial import KDTree

WIDEST = 120  # beams between two lobes
LONGEST_ARM = 12  # that distance, in the lobes' own lengths
UNEQUAL = 3  # the most that one's flux is of the other's
MIDWAY = 0.08  # of that distance: how far from halfway a core may lie
LEANING = 0.3  # of its radius: how far from its middle a lobe is brightest, away from the other
OUTWARDS = math.cos(math.radians(20))


def possible_lobes(
    middles: NDArray[np.float64],
    leans: NDArray[np.float64],
    *,
    lengths: NDArray[np.float64],
    fluxes: NDArray[np.float64],
    cores: NDArray[np.float64],
    beam: float,
) -> NDArray[np.int_]:
    """Those of the resolved sources that have a like one, and a core between or their backs turned.

    Places are vectors in arcseconds. A lean points from a source's middle to its peak, and is 1
    long if that lies at its end. `cores` are the list's compact sources.
    """
    pairs = KDTree(middles).query_pairs(WIDEST * beam, output_type="ndarray")
    steps = middles[pairs[:, 1]] - middles[pairs[:, 0]]
    apart = np.linalg.norm(steps, axis=1)
    are_alike = fluxes[pairs].max(axis=1) <= UNEQUAL * fluxes[pairs].min(axis=1)
    usual = lengths[pairs].mean(axis=1)
    are_apart = (usual < apart) & (apart < LONGEST_ARM * usual)
    pairs, steps, apart = (part[are_alike & are_apart] for part in (pairs, steps, apart))
    outwards = np.einsum("pex,px->pe", leans[pairs], steps / apart[:, None]) * [-1, 1]
    least = np.maximum(LEANING, OUTWARDS * np.linalg.norm(leans[pairs], axis=2))
    have_a_core = KDTree(cores).query(middles[pairs].mean(axis=1))[0] <= MIDWAY * apart
    return np.unique(pairs[(outwards >= least).all(axis=1) | have_a_core])
