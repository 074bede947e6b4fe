"""A method's error under a survey's conditions, from held-out labels in simulated fields.

Each held-out galaxy is degraded as that survey would show it, and then goes the way that a row
goes: it is grouped, perhaps set aside, and classed. So do its neighbours.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
from pydantic import TypeAdapter

from morelli.astronomy.emission import Island
from morelli.batch import track
from morelli.catalogue.galaxy import Galaxy
from morelli.catalogue.scene import Scene
from morelli.catalogue.simulation import Degradation, Random, SimulatedField
from morelli.catalogue.surveyor import Surveyor
from morelli.classify.calibration import Calibration
from morelli.classify.fitting import (
    blind_parts,
    calibration_on,
    held_out_count,
    held_out_parts,
    is_calibrated,
)
from morelli.classify.labeller import Labeller
from morelli.classify.novelty import FEWEST, NEAREST, ODD, RAREST
from morelli.classify.surveys import USUAL
from morelli.classify.task import Method, Query, Verdict
from morelli.images import WorkingCopy, copy_of
from morelli.options.classifier import ROUGH, ClassifierOptions
from morelli.stats.calibration import Floats
from morelli.stats.selection import Selection

SHAPES = 400  # galaxies that show which shapes are usual
ENCODED_ANEW = 150  # held-out galaxies, where each costs a pass through the general encoder
MOST, NOVELTIES = 1500, 60  # held-out galaxies to calibrate on, and to show how novel one looks
SURE = 0.8  # where the host may be either of two places, a bare majority is no certainty
FEWEST_SHAPES = 10
LEEWAY = 0.02  # of the limit, for each shape short of `FEWEST`: a few span less than their kind


@dataclass(frozen=True)
class Rehearsal:
    """What to expect under one `Degradation`."""

    calibration: Calibration | None  # None where that of the labelled images as they are holds
    shapes: Floats = field(default_factory=lambda: np.zeros((0, 0)))  # the galaxies' traits
    unwarned: float = 1  # the share of the galaxies that were neither set aside nor in doubt
    strangers: Floats | None = None  # the terms of the neighbours that were taken for galaxies
    set_aside: float = 0  # neighbours and sidelobes, for each galaxy

    def is_odd(self, traits: Sequence[float]) -> bool:
        """Whether a shape is further from the labelled galaxies' than these are from each other."""
        if len(self.shapes) < FEWEST_SHAPES:
            return False
        return bool(self._distances(np.array([traits]), skip=0)[0] > self._limit)

    def selection(
        self, calibration: Calibration, target: int, purity: float, aside: float
    ) -> Selection:
        """`aside` is how many rows the survey has set aside for each galaxy. Strangers that pass
        for galaxies are taken to be as common among those as they were here."""
        weight = aside / self.set_aside if self.set_aside else 0
        selection = calibration.selection(target, purity, self.strangers, weight)
        return replace(selection, completeness=selection.completeness * self.unwarned)

    def _distances(self, traits: Floats, skip: int) -> Floats:
        gaps = (traits[:, None] - self.shapes) @ self._whitening
        return np.asarray(np.sort(np.linalg.norm(gaps, axis=2))[:, skip : skip + NEAREST].mean(1))

    @cached_property
    def _whitening(self) -> Floats:
        variances, axes = np.linalg.eigh(np.cov(self.shapes.T))
        return np.asarray(axes / np.sqrt(variances.clip(0) + 0.01))

    @cached_property
    def _limit(self) -> float:
        leeway = 1 + LEEWAY * max(FEWEST - len(self.shapes), 0)
        return leeway * ODD * float(np.quantile(self._distances(self.shapes, skip=1), RAREST))


REHEARSAL = TypeAdapter(Rehearsal)


@dataclass(frozen=True)
class _Blind:
    """Judges each picture by the part of a method that never saw its galaxy."""

    by_picture: Mapping[str, Method]
    biased: tuple[bool, ...]

    def judge(self, queries: Sequence[Query]) -> list[Verdict]:
        return [self.by_picture[query.copy.digest].judge([query])[0] for query in queries]


def rehearse(
    labeller: Labeller, surveyor: Surveyor, how: Degradation, options: ClassifierOptions
) -> Rehearsal:
    task, is_rough = labeller.task, options.positions == ROUGH
    members, random = task.examples.members, np.random.default_rng(0)
    is_changed = is_rough or how != Degradation(survey=how.survey)
    is_scored = is_calibrated(labeller, options) and is_changed
    size = held_out_count(labeller, options, MOST if labeller.fitted.space else ENCODED_ANEW)
    methods: dict[int, Method] = {}
    if is_scored:
        parts = blind_parts(labeller, options, how.survey)
        methods = {row: method for method, rows in parts for row in rows}
        halves = held_out_parts(task.examples, size, sorted(methods), how.survey)
    judged = {row for half in halves for row in half} if is_scored else set()
    own = task.examples.of_survey(how.survey)
    rows = sorted(judged | set(task.examples.sample(SHAPES if surveyor.is_surveyed else 0, own)))
    stage, pictures = _Stage(surveyor), dict[int, WorkingCopy]()
    for row in track(rows, "Rehearsing", len(rows)):
        copy = task.collection.items.copy(members[row].copy)
        if not surveyor.is_surveyed:
            pictures[row] = Scene.of(copy, task.domain.fits).recentred()[0]
        elif picture := stage.play(copy, how, random, is_judged=row in judged):
            pictures[row] = picture
    rehearsal = Rehearsal(None, np.array(stage.shapes[:SHAPES]))
    if how.survey != USUAL and not is_scored:
        return replace(rehearsal, calibration=_as_they_are(labeller, options, size, how.survey))
    if not is_scored:
        return rehearsal
    calibration = calibration_on(
        labeller,
        options,
        _Blind({p.digest: methods[row] for row, p in pictures.items()}, labeller.method.biased),
        halves=[[row for row in half if row in pictures] for half in halves],
        queries=lambda own: labeller.queries([pictures[row] for row in own]),
        survey=how.survey,
    )
    own = [row for row in own if row in pictures][:NOVELTIES]
    usual = labeller.usual_novelty({row: pictures[row] for row in own}, how.survey)
    verdicts = labeller.method.judge(labeller.queries(stage.strangers)) if stage.strangers else []
    strangers = [verdict.terms for verdict in verdicts if verdict.terms is not None]
    return replace(
        rehearsal,
        calibration=replace(calibration, sure_from=SURE, usual_novelty=usual),
        unwarned=(len(pictures) - stage.doubted) / max(len(judged), 1),
        strangers=np.array(strangers) if strangers else None,
        set_aside=stage.set_aside / max(len(pictures), 1),
    )


def _as_they_are(
    labeller: Labeller, options: ClassifierOptions, size: int, survey: int
) -> Calibration:
    """On local labels, which are like the batch without any change."""
    if not is_calibrated(labeller, options):
        return replace(labeller.calibration, survey=survey)
    task, method = labeller.task, labeller.method
    halves = held_out_parts(task.examples, size, labeller.unseen, survey)
    found = calibration_on(
        labeller, options, method, halves=halves, queries=task.held_out, survey=survey
    )
    return replace(found, sure_from=SURE)


@dataclass
class _Stage:
    """Keeps count of what became of the sources in each field."""

    surveyor: Surveyor
    shapes: list[list[float]] = field(default_factory=list)
    strangers: list[WorkingCopy] = field(default_factory=list)
    set_aside: int = 0
    doubted: int = 0

    def play(
        self, copy: WorkingCopy, how: Degradation, random: Random, *, is_judged: bool
    ) -> WorkingCopy | None:
        """The picture of a labelled galaxy, if it is to be judged and is not set aside."""
        survey, grouper = self.surveyor.survey, self.surveyor.grouper
        simulate = survey.simulator.crowded if grouper else survey.simulator.alone
        simulated = simulate(survey.template(copy), how, random)
        if not simulated.own_islands:
            return None
        brightest = max(simulated.own_islands, key=lambda island: island.light)
        galaxy, is_doubtful = self._galaxy(simulated, brightest)
        if galaxy.outcome not in (None, *survey.own_kinds):
            return None
        self.shapes.append(galaxy.traits)
        if not is_judged:
            return None
        self.doubted += is_doubtful
        for island in simulated.radio_map.islands if grouper else ():
            if simulated.owner_of(island) != 1 and island not in galaxy.islands:
                other, is_doubted = self._galaxy(simulated, island)
                if other.outcome or is_doubted:
                    self.set_aside += 1
                else:
                    self.strangers.append(self._picture(other))
        return self._picture(galaxy)

    def _galaxy(self, simulated: SimulatedField, island: Island) -> tuple[Galaxy, bool]:
        group = self.surveyor.group_of(simulated.radio_map, island, radius=np.inf)
        return Galaxy(simulated.radio_map, group.islands), group.is_doubtful

    def _picture(self, galaxy: Galaxy) -> WorkingCopy:
        return copy_of(
            galaxy.picture(self.surveyor.survey.shown, self.surveyor.centre_of(galaxy))[0]
        )
