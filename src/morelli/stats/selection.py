"""Samples of a stated purity, from probabilities on held-out labels."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from morelli.stats.calibration import Floats


@dataclass(frozen=True)
class Selection:
    """How a sample of one class is chosen, and what to expect of it."""

    wanted: float  # the purity that was asked for
    threshold: float | None  # the least probability; None where no threshold shows that purity
    purity: float | None  # of the held-out images that it selects
    completeness: float  # the share of the class's held-out images that it selects


def selection_for(
    purity: float, scores: Floats, belongs: NDArray[np.bool_], weights: Floats
) -> Selection:
    """The lowest threshold that keeps the purity, even if one more image were a false one.

    That margin is the conformal one for a false discovery rate. `scores` is NaN for an image that
    could never be selected, and `weights` bring the classes to their expected proportions.
    """
    order = np.argsort(-scores)[: np.isfinite(scores).sum()]
    true, total = np.cumsum((weights * belongs)[order]), np.cumsum(weights[order])
    spare = weights[~belongs].mean() if (~belongs).any() else 1.0
    ends_a_tie = np.diff(scores[order], append=-np.inf) < 0
    enough = np.flatnonzero((true / (total + spare) >= purity) & ends_a_tie)
    if not enough.size:
        return Selection(purity, threshold=None, purity=None, completeness=0)
    last = enough[-1]
    return Selection(
        purity,
        threshold=float(scores[order][last]),
        purity=float(true[last] / total[last]),
        completeness=float(true[last] / weights[belongs].sum()),
    )
