"""Signs that an image is not of the kind that the labels were given to."""

from functools import cached_property

import numpy as np

from morelli.astronomy.sky import Sky, describe, with_unit
from morelli.classify.task import ClassificationTask, Query
from morelli.images import WorkingCopy

SAMPLE = 500  # labelled images that show what is usual
SPREADS = 4  # robust standard deviations below the usual similarity, from which an image is odd
TOLERANCE = 1.1  # of pixel scale, beam and frequency


class OutlierCheck:
    """Compares an image's vector and its observing conditions with the labelled images'."""

    def __init__(self, task: ClassificationTask) -> None:
        self._task = task
        self._sample = task.examples.sample(SAMPLE)

    def warnings(self, query: Query) -> tuple[str, ...]:
        sky = _sky(query.copy)
        found = list(sky.flags)
        if self._similarity(query.vector) < self._least_similarity:
            found.append("unlike any labelled image")
        for name, value in sky.conditions.items():
            known = self._known_conditions.get(name, [value])
            if not min(known) / TOLERANCE <= value <= max(known) * TOLERANCE:
                own, usual = with_unit(name, value), with_unit(name, float(np.median(known)))
                found.append(f"{name} of {own}, against the labels' {usual}")
        return tuple(found)

    def _similarity(self, vector: np.ndarray) -> float:
        examples = self._task.examples
        return float(max(examples.vectors[examples.nearest(vector, 1)] @ vector, default=1))

    @cached_property
    def _least_similarity(self) -> float:
        usual = np.array([self._similarity(v) for v in self._task.examples.vectors[self._sample]])
        spread = 1.48 * np.median(np.abs(usual - np.median(usual)))
        return float(min(np.quantile(usual, 0.005), np.median(usual) - SPREADS * spread))

    @cached_property
    def _known_conditions(self) -> dict[str, list[float]]:
        known: dict[str, list[float]] = {}
        for query in self._task.held_out(self._sample):
            for name, value in _sky(query.copy).conditions.items():
                known.setdefault(name, []).append(value)
        return known


def _sky(copy: WorkingCopy) -> Sky:
    return describe(copy.data) if copy.format == "fits" else Sky()
