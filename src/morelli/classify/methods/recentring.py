"""Any method for centred images, made fit for rough positions."""

from collections.abc import Callable, Sequence
from dataclasses import replace

import numpy as np

from morelli.classify.locating.centres import centre_of_light
from morelli.classify.locating.scene import Scene
from morelli.classify.task import Method, Query, Verdict
from morelli.domains import Scaling
from morelli.images import WorkingCopy

SHIFTS = 0.01 * np.array([[1, 1], [-1, -1]])  # of the field


class Recentring:
    """Shows the method the field about the centre of light, and then two that are a little off."""

    def __init__(
        self,
        method: Method,
        queries: Callable[[Sequence[WorkingCopy]], list[Query]],
        scaling: Scaling,
        *,
        tests_shifts: bool = True,
    ) -> None:
        self._method, self._queries, self._scaling = method, queries, scaling
        self._shifts = SHIFTS if tests_shifts else SHIFTS[:0]
        self.biased = method.biased

    def judge(self, queries: Sequence[Query]) -> list[Verdict]:
        verdicts = []
        for query in queries:
            scene = Scene.of(query.copy, self._scaling)
            centre = centre_of_light(scene.levels, scene.middle, scene.field)
            centres = [centre, *(centre + scene.field * self._shifts)]
            own, *moved = self._method.judge(self._queries(list(map(scene.centred_on, centres))))
            is_steady = all(other.label == own.label for other in moved)
            verdicts.append(replace(own, centre=centre, is_steady=is_steady))
        return verdicts
