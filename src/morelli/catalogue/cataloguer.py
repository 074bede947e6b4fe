"""A fitted classifier, wrapped in all that a sky needs: from cutouts to predictions of galaxies."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from morelli.astronomy.emission import OUTLINE, Place
from morelli.catalogue.batch_check import DIFFERS, UNMEASURED, BatchCheck, setting_of
from morelli.catalogue.centring import OFF_CENTRE
from morelli.catalogue.labelled_survey import Declared
from morelli.catalogue.prediction import BETWEEN, CENTRE, MIDDLE, PEAK, HostPlace, Prediction
from morelli.catalogue.rehearsal import Rehearsal
from morelli.catalogue.scene import Scene
from morelli.catalogue.surveyor import Members, Sighting, Surveyor
from morelli.classify.calibration import Calibration
from morelli.classify.examples import FEWEST_LOCAL
from morelli.classify.labeller import Judged, Labeller
from morelli.hashing import digest
from morelli.images import WorkingCopy, copy_of
from morelli.models.encoders import Matrix
from morelli.options.classifier import ClassifierOptions
from morelli.stats.calibration import Floats
from morelli.stats.performance import ErrorRate
from morelli.stats.selection import Selection

ODD_SHAPE, NOT_CENTRED = "its shape is unlike any labelled one", "it may not be centred on its host"
LIKELY_HOST = 0.01  # the least chance of a place that is kept


@dataclass(frozen=True)
class Target:
    """An image to be labelled."""

    copy: WorkingCopy
    members: Members | None = None
    is_compared: bool = False  # whether the rivals' labels are wanted too


@dataclass(frozen=True)
class Catalogued:
    """A prediction, with what it was made from. A source that was set aside is not `judged`."""

    prediction: Prediction
    sighting: Sighting
    judged: Judged | None


@dataclass(frozen=True)
class ShownSource:
    """What a method is shown of a source."""

    picture: WorkingCopy
    centre: Place | None = None  # of the picture, in the map, if that is not the position
    step: float = 1  # pixels of the map to one of the picture
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, eq=False)
class Cataloguer:
    """Holds all that `Classifier.fit` has worked out, for one kind of position."""

    labeller: Labeller
    surveyor: Surveyor
    options: ClassifierOptions
    rehearsals: dict[str, Rehearsal] = field(default_factory=dict)  # so far, by their conditions
    batch: BatchCheck = field(default_factory=BatchCheck)
    tests_centring: bool = False  # whether the user has left open that the images are centred

    @property
    def calibration(self) -> Calibration:
        """Under the batch's usual conditions."""
        return self._calibration(self.batch.usual)

    @property
    def expected(self) -> ErrorRate | None:
        """On held-out labels under the batch's conditions. None for a batch that is unlike them."""
        if self.batch.doubt:
            return None
        if self.calibration is self.labeller.calibration:
            return self.labeller.expected
        return self.calibration.error(self.labeller.task.classes)

    @property
    def conditions(self) -> str | None:
        """Those under which its error was measured, unless they are the labelled images' own."""
        how, beam = self.batch.conditions, self.surveyor.survey.beam
        surveys = self.surveyor.survey.surveys
        local = surveys.counts[how.survey] if surveys.others and how.beam == 1 else 0
        changes = {
            f"going by the {local:,} local ones alone": local >= FEWEST_LOCAL,
            "with their hosts unknown": self.surveyor.is_rough,
            "among neighbours": self.surveyor.grouper,
            f"at a beam of {(beam or 0) * how.beam:.3g}″": how.beam > 1,
            f"made {how.noise:g} times fainter": how.noise > 1,
            "for the commonest of this batch's beams": len(self.batch.rehearsals) > 1,
        }
        return ", ".join(change for change, holds in changes.items() if holds) or None

    @property
    def record(self) -> dict[str, Any]:
        """What a label depends on, beside the labeller."""
        if not self.labeller.task.domain.isolated:
            return {}
        grouper, batch = self.surveyor.grouper, self.batch
        return {
            "grouping": grouper and digest(grouper.weights),
            "beams": list(map(str, batch.rehearsals)),
            "noise": batch.conditions.noise,
            "batch differs": batch.differs,
            "centring tested": self.tests_centring,
        }

    def selection(self, name: str, purity: float) -> Selection:
        """None is selected from a batch whose error is not known."""
        target, batch = self.labeller.task.classes.index(name), self.batch
        rehearsal = batch.usual or Rehearsal(None)
        selection = rehearsal.selection(self.calibration, target, purity, batch.aside)
        return Selection(purity, None, None, completeness=0) if batch.doubt else selection

    def judge(
        self, targets: Sequence[Target], declared: Declared, *, forced: bool = False
    ) -> list[Catalogued]:
        """With `forced`, every image gets a class, and none is set aside."""
        sightings = [self.surveyor.sight(t.copy, declared, t.members) for t in targets]
        views = {
            n: self.view(target.copy, sighting, declared)
            for n, (target, sighting) in enumerate(zip(targets, sightings, strict=True))
            if forced or not sighting.outcome
        }
        calibrations = [self._calibration(self._rehearsal(sightings[n])) for n in views]
        pictures = [view.picture for view in views.values()]
        judged = dict(
            zip(views, self.labeller.judge(pictures, calibrations, forced=forced), strict=True)
        )
        return [
            Catalogued(self._classed(one, views[n], judged[n]), one, judged[n])
            if n in views
            else Catalogued(_set_aside(one), one, None)
            for n, one in enumerate(sightings)
        ]

    def vectors(self, copies: Sequence[WorkingCopy], declared: Declared) -> Matrix:
        """In the deciding model's space, and about hosts that may have to be found."""
        if not self.surveyor.is_rough:
            return self.labeller.vectors([self.surveyor.survey.scaled(c, declared) for c in copies])
        each = self.judge(list(map(Target, copies)), declared, forced=True)
        return self.labeller.vectors([one.judged.seen for one in each if one.judged])

    def work(self, declared: Declared, targets: list[Target]) -> list[dict[str, Any]]:
        """All that a run keeps of each image."""
        labeller, kept = self.labeller, []
        for target, one in zip(targets, self.judge(targets, declared), strict=True):
            judged, is_as_given = one.judged, one.prediction.centre is None
            kept.append(
                {
                    "prediction": one.prediction.to_dict(),
                    "rivals": labeller.rivals(judged) if judged and target.is_compared else {},
                    "twin": bool(judged and is_as_given and labeller.is_labelled(judged)),
                    "learned": bool(judged and labeller.has_learned(target.copy)),
                }
            )
        return kept

    def _rehearsal(self, sighting: Sighting) -> Rehearsal | None:
        """With no beam to go by, the batch's usual one."""
        if sighting.coarseness is None:
            return self.batch.usual
        return self.batch.rehearsals.get(setting_of(sighting.coarseness, sighting.survey))

    def _calibration(self, rehearsal: Rehearsal | None) -> Calibration:
        rehearsal = rehearsal or self.batch.usual
        return (rehearsal and rehearsal.calibration) or self.labeller.calibration

    def view(self, copy: WorkingCopy, sighting: Sighting, declared: Declared) -> ShownSource:
        """A labelled image is shown as it is, by which a method knows not to use its label."""
        surveyor, galaxy = self.surveyor, sighting.galaxy
        survey, scaled = surveyor.survey, surveyor.survey.scaled(copy, declared)
        if self.labeller.task.originals(scaled):
            return ShownSource(scaled)
        if galaxy and (surveyor.is_rough or not sighting.is_as_labelled):
            levels, start = galaxy.picture(survey.shown, surveyor.centre_of(galaxy))
            step = galaxy.step(survey.shown)
            return ShownSource(copy_of(levels), start + step * (len(levels) - 1) / 2, step)
        if surveyor.is_rough:
            return ShownSource(*Scene.of(scaled, survey.scaling).recentred())
        centring = survey.centring if self.tests_centring else None
        is_off = centring and centring.odds(Scene.of(scaled, survey.scaling)) < OFF_CENTRE
        return ShownSource(scaled, warnings=(NOT_CENTRED,) if is_off else ())

    def _classed(self, sighting: Sighting, view: ShownSource, judged: Judged) -> Prediction:
        label, galaxy, rehearsal = judged.prediction, sighting.galaxy, self._rehearsal(sighting)
        doubts = {
            ODD_SHAPE: galaxy and rehearsal and rehearsal.is_odd(galaxy.traits),
            UNMEASURED: sighting.coarseness and self.labeller.task.known and not rehearsal,
            DIFFERS: self.batch.differs,
        }
        own = (doubt for doubt, holds in doubts.items() if holds)
        warnings = (*sighting.warnings, *view.warnings, *own, *label.warnings)
        hosts = _hosts(view, judged.verdict.hosts)
        centre = None if hosts is None else hosts[0, :2]
        return Prediction(
            **vars(replace(label, warnings=warnings, unsure=label.unsure or bool(warnings))),
            measurements=sighting.measured(centre),
            centre=None if centre is None else (float(centre[0]), float(centre[1])),
            host_places=_on_the_sky(sighting, hosts, are_found=judged.verdict.hosts is not None),
            edge=sighting.sky.is_at_edge,
        )


def _set_aside(sighting: Sighting) -> Prediction:
    assert sighting.outcome
    measured, galaxy = sighting.measured(None), sighting.galaxy
    centres = [[*max(galaxy.islands, key=lambda i: i.light).centroid, 1]] if galaxy else []
    if galaxy and galaxy.extent.is_resolved:
        centres = [[*galaxy.centre_of_light, 1]]
    return Prediction(
        "",
        outcome=sighting.outcome,
        warnings=sighting.warnings,
        measurements=measured,
        host_places=_on_the_sky(sighting, np.array(centres), are_found=False) if galaxy else (),
        edge=sighting.sky.is_at_edge,
    )


def _hosts(view: ShownSource, found: Floats | None) -> Floats | None:
    """Row, column and chance of each place in the map, the likeliest first."""
    if view.centre is None:
        return None
    if found is None:
        return np.array([[*view.centre, 1]])
    found = found[np.argsort(-found[:, 2], kind="stable")]
    found = found[found[:, 2] >= LIKELY_HOST]
    return np.column_stack([view.centre + view.step * found[:, :2], found[:, 2]])


def _on_the_sky(
    sighting: Sighting, hosts: Floats | None, *, are_found: bool
) -> tuple[HostPlace, ...]:
    """None of a private position. With no `hosts`, the host is at the position."""
    radio_map, galaxy = sighting.radio_map, sighting.galaxy
    if radio_map is None or radio_map.projection is None or not radio_map.is_placed:
        return ()
    width, places = radio_map.beam.width, [(radio_map.position, 1.0, PEAK)]

    def kind(place: Place) -> str:
        if galaxy and not galaxy.extent.is_resolved:
            return PEAK
        if not are_found:
            return CENTRE
        close, near = (radio_map.around(place, n * width).max(initial=0) for n in (0.2, 0.5))
        return PEAK if close >= max(near, OUTLINE * radio_map.noise) else BETWEEN

    if hosts is not None:
        places = [(host[:2], round(float(host[2]), 4), kind(host[:2])) for host in hosts]
        places += (
            [(galaxy.extent.middle, 0, MIDDLE)] if galaxy and galaxy.extent.is_resolved else []
        )
    beam = round(width * (radio_map.pixel_scale or 0), 2)
    return tuple(
        HostPlace(round(at[0], 7), round(at[1], 7), chance, own, beam)
        for place, chance, own in places
        if (at := radio_map.sky(place))
    )
