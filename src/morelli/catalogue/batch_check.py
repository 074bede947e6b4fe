"""A batch as a whole, held against the labels: how much worse its survey is, and whether it is
still like them. Where it is not, no error is known for it, and nothing in it is sure.
"""

import heapq
import math
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np
from scipy.stats import binom

from morelli.catalogue.rehearsal import Rehearsal
from morelli.catalogue.simulation import Degradation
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


def beam_step(coarseness: float | None) -> float | None:
    """The nearest of `BEAMS`. None for a beam that is unknown, or beyond them."""
    if coarseness is None or coarseness > COARSEST:
        return None
    return min(BEAMS, key=lambda beam: abs(math.log(beam / coarseness)))


@dataclass(frozen=True, order=True)
class Specimen:
    """One galaxy of a batch."""

    rank: int  # by its id alone, so that the highest are a fair sample
    id: str
    coarseness: float | None = field(compare=False)
    flux: float = field(compare=False)
    traits: list[float] = field(compare=False)


@dataclass
class BatchSample:
    """The same, in whatever order the rows come."""

    specimens: list[Specimen] = field(default_factory=list)  # a heap
    beams: set[float | None] = field(default_factory=set)
    rows: Counter[bool] = field(default_factory=Counter)  # by whether they were set aside

    def note(self, name: str, coarseness: float | None, flux: float, traits: list[float]) -> None:
        self.beams.add(beam_step(coarseness))
        heapq.heappush(self.specimens, Specimen(rank_of(name), name, coarseness, flux, traits))
        if len(self.specimens) > SAMPLE:
            heapq.heappop(self.specimens)

    @property
    def aside(self) -> float:
        """Rows that were set aside, for each that was not."""
        return self.rows[True] / max(self.rows[False], 1)

    def conditions(self, labelled_flux: float | None) -> list[Degradation]:
        """One for each of its beams, at its depth. The usual one is first."""
        known = [(beam_step(s.coarseness), s.flux) for s in self.specimens]
        # Smoothing raises the noise in a beam as it widens the beam.
        fluxes = [beam * flux for beam, flux in known if beam]
        fainter = labelled_flux / float(np.median(fluxes)) if fluxes and labelled_flux else 1
        noise = min(NOISES, key=lambda noise: abs(math.log(noise / fainter)))
        counts = Counter(beam for beam, _ in known)
        beams = sorted(filter(None, self.beams), key=lambda beam: (-counts[beam], beam))
        return [Degradation(beam, noise) for beam in beams]


def rank_of(name: str) -> int:
    return int(digest(name)[:15], 16)


@dataclass(frozen=True)
class BatchCheck:
    """What a run goes by."""

    rehearsals: Mapping[float, Rehearsal] = field(default_factory=dict)  # by beam, the usual first
    conditions: Degradation = field(default_factory=Degradation)  # the usual ones
    aside: float = 0
    differs: bool = False
    doubt: str | None = None  # why no error is known for the batch, with what to do about it
    to_label: tuple[str, ...] = ()

    @classmethod
    def of(cls, sample: BatchSample, rehearsed: Mapping[Degradation, Rehearsal]) -> "BatchCheck":
        rehearsals = {how.beam: rehearsal for how, rehearsal in rehearsed.items()}
        specimens = sorted(sample.specimens, reverse=True)
        pairs = [(rehearsals.get(beam_step(s.coarseness) or 0), s) for s in specimens]
        are_odd = [rehearsal.is_odd(s.traits) for rehearsal, s in pairs if rehearsal]
        differs = bool(binom.sf(sum(are_odd) - 1, len(are_odd), USUAL_ODD) < CHANCE)
        unknown = sum(specimen.coarseness is None for specimen in specimens)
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
