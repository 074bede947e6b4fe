"""Signs that an image is not of the kind that the labels were given to."""

from functools import cached_property

import numpy as np

from morelli.classify.task import Query, Task
from morelli.images import WorkingCopy
from morelli.images.sky import Sky, describe

SAMPLE = 500  # labelled images that show what is usual
SPREADS = 4  # robust standard deviations below the usual likeness, from which an image is odd
TOLERANCE = 1.1  # of pixel scale, beam and frequency
UNITS = {"frequency": " MHz"}


class Oddities:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._sample = task.examples.sample(SAMPLE)

    def of(self, query: Query) -> tuple[str, ...]:
        sky = _sky(query.copy)
        found = list(sky.flags)
        if self._likeness(query.vector) < self._least_likeness:
            found.append("unlike any labelled image")
        for name, value in _measures(sky).items():
            known = self._known_scales.get(name, [value])
            if not min(known) / TOLERANCE <= value <= max(known) * TOLERANCE:
                own, usual = (f"{v:.4g}{UNITS.get(name, '″')}" for v in (value, np.median(known)))
                found.append(f"{name} of {own}, against the labels' {usual}")
        return tuple(found)

    def _likeness(self, vector: np.ndarray) -> float:
        examples = self._task.examples
        return float(max(examples.vectors[examples.nearest(vector, 1)] @ vector, default=1))

    @cached_property
    def _least_likeness(self) -> float:
        usual = np.array([self._likeness(v) for v in self._task.examples.vectors[self._sample]])
        spread = 1.48 * np.median(np.abs(usual - np.median(usual)))
        return float(min(np.quantile(usual, 0.005), np.median(usual) - SPREADS * spread))

    @cached_property
    def _known_scales(self) -> dict[str, list[float]]:
        known: dict[str, list[float]] = {}
        for query in self._task.held_out(self._sample):
            for name, value in _measures(_sky(query.copy)).items():
                known.setdefault(name, []).append(value)
        return known


def _sky(copy: WorkingCopy) -> Sky:
    return describe(copy.data) if copy.format == "fits" else Sky()


def _measures(sky: Sky) -> dict[str, float]:
    try:
        return sky.scales | {"frequency": float(sky.values["frequency (Hz)"]) / 1e6}
    except (KeyError, ValueError):
        return sky.scales
