"""The surveys that the labelled images come from, as their beams and frequencies tell them apart.

A batch's local labels are those of its own survey. The others are borrowed.
"""

import json
import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from morelli.classify.examples import FEWEST_LOCAL, Example
from morelli.collection import Collection
from morelli.ingest.declarations import Conditions, conditions_of
from morelli.stats.calibration import Targets

# The setting of an exported model that holds what was measured on its labelled images.
OBSERVED = "observed"
USUAL = 0  # the number of the survey with the most labels
SAME_SURVEY = {"beam": 1.3, "frequency": 1.2, "pixel scale": 1.1}  # the most that each differs by


@dataclass(frozen=True)
class Surveys:
    """They are numbered by their labels, the one with the most first."""

    conditions: list[dict[str, float]] = field(default_factory=list)  # the median of each
    counts: list[int] = field(default_factory=list)
    others: dict[str, int] = field(default_factory=dict)  # by copy, those not of the usual one

    @classmethod
    def of(cls, collection: Collection, members: Sequence[Example]) -> "Surveys":
        if stored := json.loads(collection.setting(OBSERVED) or "{}").get("survey"):
            return cls(**stored.get("surveys", {}))
        if not collection.domain.is_surveyed:
            return cls()
        copies = [member.copy for member in members]
        left, found = dict(zip(copies, conditions_of(collection, copies), strict=True)), []
        while left:
            ((commonest, _),) = Counter(tuple(c.items()) for c in left.values()).most_common(1)
            seed = dict(commonest)
            # An image with no beam may be of any survey, but one with a beam is not of an unknown.
            own = [k for k, c in left.items() if _alike(seed, c) and (seed or "beam" not in c)]
            found.append({copy: left.pop(copy) for copy in own})
        found.sort(key=len, reverse=True)
        return cls(
            [_medians(list(survey.values())) for survey in found],
            counts=list(map(len, found)),
            others={copy: n for n, survey in enumerate(found) if n != USUAL for copy in survey},
        )

    def numbers(self, members: Sequence[Example]) -> Targets:
        return np.array([self.others.get(member.copy, USUAL) for member in members], int)

    def local_to(self, conditions: Conditions) -> int:
        """The survey with enough labels whose beam is nearest, if it is alike. Else the usual."""
        gaps = {
            number: (abs(math.log(own["beam"] / conditions["beam"])), number)
            for number, own in enumerate(self.conditions)
            if "beam" in own and "beam" in conditions and _alike(own, conditions)
            if self.counts[number] >= FEWEST_LOCAL
        }
        return min(gaps.values(), default=(0, USUAL))[1]


def draws(surveys: Targets) -> Targets:
    """How often each image counts. A survey's share goes as the square root of its labels."""
    counts = np.bincount(surveys)[surveys]
    fair = np.round(np.sqrt(counts.max(initial=1) / counts)).astype(int)
    return np.where(counts >= FEWEST_LOCAL, fair, 1)


def _alike(one: Conditions, other: Conditions) -> bool:
    """Where either has a beam, the pixel scale stands in for a frequency that is not known."""
    shared = one.keys() & other.keys()
    if {"beam", "frequency"} <= shared or "beam" not in {*one, *other}:
        shared -= {"pixel scale"}
    return all(max(one[n] / other[n], other[n] / one[n]) <= SAME_SURVEY[n] for n in shared)


def _medians(each: Sequence[Conditions]) -> dict[str, float]:
    values = {name: [own[name] for own in each if name in own] for name in SAME_SURVEY}
    return {name: float(np.median(known)) for name, known in values.items() if known}
