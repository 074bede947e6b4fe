"""A batch as a whole, held against the labels: how much worse its survey is, and whether it is
still like them. Where it is not, no error is known for it, and nothing in it is sure.
"""

import heapq
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.stats import binom

from morelli.catalogue.associations import Glimpse
from morelli.catalogue.labelled_survey import LabelledSurvey
from morelli.catalogue.rehearsal import Rehearsal
from morelli.catalogue.simulation import Degradation
from morelli.classify.surveys import USUAL
from morelli.errors import Advice, advised
from morelli.hashing import digest

SAMPLE = 400  # galaxies that stand for a batch
TO_LABEL = 40
# The conditions under which an error is measured. A survey gets the nearest of each.
BEAMS, NOISES = (1, 1.3, 1.7, 2.2, 2.9), (1, 3)
COARSEST = 3.3
# A batch differs if it has more odd shapes than this share would give, but for this chance.
USUAL_ODD, CHANCE = 0.1, 0.01

DIFFERS = "its batch is unlike the labelled images"
UNMEASURED = "no error was measured at its beam"


def setting_of(coarseness: float | None, survey: int) -> Degradation | None:
    """A source's local labels as they are, or else the usual ones at the nearest of `BEAMS`.

    None for a beam that is unknown, or beyond them.
    """
    if coarseness is None or (survey == USUAL and coarseness > COARSEST):
        return None
    if survey != USUAL:
        return Degradation(survey=survey)
    return Degradation(min(BEAMS, key=lambda beam: abs(math.log(beam / coarseness))))


@dataclass(frozen=True, order=True)
class Specimen:
    """One galaxy of a batch."""

    rank: int  # by its id alone, so that the highest are a fair sample
    id: str
    row: int
    glimpse: Glimpse = field(compare=False)

    @property
    def setting(self) -> Degradation | None:
        return setting_of(self.glimpse.coarseness, self.glimpse.survey)


@dataclass
class BatchSample:
    """The same, in whatever order the rows come."""

    specimens: list[Specimen] = field(default_factory=list)  # a heap
    settings: set[Degradation | None] = field(default_factory=set)
    are_aside: dict[int, bool] = field(default_factory=dict)  # by row

    def note(self, row: int, name: str, glimpse: Glimpse) -> None:
        self.are_aside[row] = glimpse.is_aside
        if not glimpse.traits:
            return
        specimen = Specimen(rank_of(name), name, row, glimpse)
        self.settings.add(specimen.setting)
        heapq.heappush(self.specimens, specimen)
        if len(self.specimens) > SAMPLE:
            heapq.heappop(self.specimens)

    def keep_only(self, rows: set[int]) -> None:
        """Once all are noted, so that a galaxy of several rows counts once."""
        self.specimens = [specimen for specimen in self.specimens if specimen.row in rows]
        self.are_aside = {row: self.are_aside[row] for row in rows}

    @property
    def aside(self) -> float:
        """Sources that were set aside, for each that was not."""
        counts = Counter(self.are_aside.values())
        return counts[True] / max(counts[False], 1)

    def conditions(self, labels: LabelledSurvey) -> list[Degradation]:
        """One for each of its beams and surveys, at its depth. The usual one is first."""
        known = [(s.setting, s.glimpse.flux) for s in self.specimens if s.setting]
        noises = {}
        for survey, labelled in {USUAL: labels.flux, **labels.local_fluxes}.items():
            # Smoothing raises the noise in a beam as it widens the beam.
            fluxes = [how.beam * flux for how, flux in known if how.survey == survey]
            fainter = labelled / float(np.median(fluxes)) if fluxes and labelled else 1
            noises[survey] = NOISES[np.abs(np.log(np.divide(NOISES, fainter))).argmin()]
        counts = Counter(how for how, _ in known)
        settings = sorted(filter(None, self.settings), key=lambda how: (-counts[how], str(how)))
        return [replace(how, noise=noises.get(how.survey, 1)) for how in settings]


def rank_of(name: str) -> int:
    return int(digest(name)[:15], 16)


@dataclass(frozen=True)
class BatchCheck:
    """What a run goes by."""

    # By `setting_of`, the usual one first.
    rehearsals: Mapping[Degradation | None, Rehearsal] = field(default_factory=dict)
    conditions: Degradation = field(default_factory=Degradation)  # the usual ones
    aside: float = 0
    differs: bool = False
    doubt: str | None = None  # why no error is known for the batch, with what to do about it
    to_label: tuple[str, ...] = ()

    @classmethod
    def of(cls, sample: BatchSample, rehearsed: Mapping[Degradation, Rehearsal]) -> "BatchCheck":
        rehearsals: dict[Degradation | None, Rehearsal] = {
            replace(how, noise=1): rehearsal for how, rehearsal in rehearsed.items()
        }
        specimens = sorted(sample.specimens, reverse=True)
        pairs = [(rehearsals.get(s.setting), s.glimpse) for s in specimens]
        are_odd = [rehearsal.is_odd(s.traits) for rehearsal, s in pairs if rehearsal]
        differs = bool(binom.sf(sum(are_odd) - 1, len(are_odd), USUAL_ODD) < CHANCE)
        unknown = sum(specimen.glimpse.coarseness is None for specimen in specimens)
        cause, advice = None, []
        if 2 * unknown > len(specimens):
            cause = "The beam of these images, or of the labelled ones, is not known"
            advice = [Advice("{} gives it, here and to `add`.", "beam")]
        elif 2 * len(are_odd) < len(specimens):
            cause = "No error has been measured at a beam as wide as these images'"
        elif differs:
            cause = (
                f"{sum(are_odd)} of {len(are_odd)} sources have shapes unlike the labelled ones'"
            )
        to_label = tuple(dict.fromkeys(s.id for s in specimens))[:TO_LABEL] if cause else ()
        doubt = cause and advised(
            f"{cause}, so none is sure, and the error on held-out labels is not theirs.",
            *advice,
        )
        usual = next(iter(rehearsed), Degradation())
        return cls(rehearsals, usual, sample.aside, differs, doubt, to_label)

    @property
    def usual(self) -> Rehearsal | None:
        return next(iter(self.rehearsals.values()), None)
