"""What lies at a position: a galaxy at the labelled images' beam, or why there is none to class."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

import numpy as np

from morelli.astronomy.emission import Beam, Island, Place, RadioMap
from morelli.astronomy.measurements import Measurements, measure
from morelli.astronomy.sky import Sky, with_unit
from morelli.catalogue.galaxy import Galaxy, Group, islands_about
from morelli.catalogue.labelled_survey import Declared, LabelledSurvey
from morelli.catalogue.prediction import ARTEFACT, NO_DETECTION
from morelli.classify.surveys import USUAL
from morelli.images import WorkingCopy
from morelli.ingest.declarations import sky_of_copy

if TYPE_CHECKING:
    from morelli.catalogue.grouping import Grouper

REACH = 0.3  # of the field; a position may lie so far from its source
ON_IT = 1  # beams from its outline, within which a position is on an island
LISTED = 4  # times the noise: a peak so high at a listed position is the source that was listed
BESIDE_BLANKS = 10  # beams; a galaxy so near to where the map ends may go on there
SOME_BLANKS = 0.02  # the share of blanks there that counts as such an end
TOLERANCE = 1.1  # of pixel scale, beam and frequency
ROUND = 1.15  # the most that a beam may be widened by, and still be left as it is

UNKNOWN_BEAM = "its beam is not known"
DOUBTFUL_GROUP = "which islands are its own is in doubt"
OFF_SOURCE = "the position lies off the source"
BARELY_RESOLVED = "it is barely resolved"
PARTLY_BLANK = "part of it is blank"
CUT_SHORT = "it may go on beyond the edge of the map"


@dataclass(frozen=True)
class Members:
    """The galaxy that a whole source list shows a row to be part of."""

    summits: tuple[tuple[float, float], ...]  # of its islands: arcseconds east and north of the row
    is_doubtful: bool = False


@dataclass(frozen=True, eq=False)
class Sighting:
    """An image as a map, and the galaxy at its position."""

    sky: Sky
    radio_map: RadioMap | None = None  # None outside the domains of sources on noise
    galaxy: Galaxy | None = None
    outcome: str | None = None  # why it gets no class
    warnings: tuple[str, ...] = ()
    coarseness: float | None = None  # its beam over the labelled images', where both are known
    is_as_labelled: bool = True  # in beam and field, so that it can be shown as it is
    width: float = 0  # px, the width that a labelled image shows
    survey: int = USUAL  # whose labels are its local ones

    def measured(self, host: Place | None) -> Measurements | None:
        """None for a picture with no scale. The host is at the position, unless it is given."""
        radio_map, galaxy = self.radio_map, self.galaxy
        if radio_map is None or (radio_map.beam.is_assumed and radio_map.pixels.min() >= 0):
            return None
        if galaxy and self.outcome:
            host = max(galaxy.islands, key=lambda island: island.light).centroid
        islands = list(galaxy.islands) if galaxy else []
        place = radio_map.position if host is None else host
        return measure(radio_map, place, islands, radius=self.width / 2)


@dataclass(frozen=True)
class Surveyor:
    """Holds images against the labelled ones. It is small, and travels to the workers."""

    survey: LabelledSurvey
    is_surveyed: bool  # whether images are maps of sources on noise
    is_rough: bool = False  # whether a source has to be found near its position
    grouper: "Grouper | None" = field(default=None, repr=False)  # for rough positions
    finds_hosts: bool = False  # whether the method does that itself

    def sight(
        self, copy: WorkingCopy, declared: Declared, members: Members | None = None
    ) -> Sighting:
        sky, declared = sky_of_copy(copy), {**copy.declared, **declared}
        if not self.is_surveyed:
            return Sighting(
                sky, warnings=(*sky.flags, *self._unlike({**declared, **sky.conditions}))
            )
        sighting = self._mapped(copy, sky, declared)
        radio_map = sighting.radio_map
        assert radio_map is not None
        warnings, is_blank = sighting.warnings, radio_map.blank_share(radio_map.position, 1) > 0
        if members and members.summits:
            found: Group | str = Group(_islands_at(radio_map, members), members.is_doubtful)
        else:
            may_be_off = members is None and not is_blank
            found = self._found(radio_map, REACH * sighting.width, may_be_off=may_be_off)
        if isinstance(found, str) or not found.islands:
            outcome = found if isinstance(found, str) else NO_DETECTION
            sighting = replace(
                sighting, warnings=(*warnings, PARTLY_BLANK) if is_blank else warnings
            )
            return replace(sighting, outcome=None if outcome in self.survey.own_kinds else outcome)
        galaxy = Galaxy(radio_map, found.islands)
        # Without a beam, nothing says how wide a point is.
        is_aside = galaxy.outcome not in self.survey.own_kinds and not radio_map.beam.is_assumed
        # The error on local labels is that of pictures which were cut out as this one was.
        is_framed = sighting.survey != USUAL and copy.format != "fits" and not self.is_rough
        doubts = {
            DOUBTFUL_GROUP: found.is_doubtful,
            OFF_SOURCE: not _is_part_of(galaxy, radio_map.position),
            PARTLY_BLANK: _has_blanks(galaxy),
            BARELY_RESOLVED: galaxy.is_barely_resolved and not self.survey.own_kinds,
            CUT_SHORT: galaxy.extent.is_resolved and not is_framed and _is_cut_short(galaxy),
        }
        return replace(
            sighting,
            galaxy=galaxy,
            outcome=galaxy.outcome if is_aside else None,
            warnings=(*warnings, *(doubt for doubt, holds in doubts.items() if holds)),
        )

    def group_of(self, radio_map: RadioMap, island: Island, radius: float) -> Group:
        if self.grouper:
            return self.grouper.group_of(radio_map, island)
        host = island.centroid if self.is_rough else radio_map.position
        return Group(islands_about(radio_map, host, radius))

    def centre_of(self, galaxy: Galaxy) -> Place:
        """The place that is in the middle of the galaxy's picture."""
        if not self.is_rough:
            return galaxy.radio_map.position
        return galaxy.extent.middle if self.finds_hosts else galaxy.centre_of_light

    def _found(self, radio_map: RadioMap, reach: float, may_be_off: bool) -> Group | str:
        """A position is of the island that it is on, else of a galaxy that it lies within, and
        only then of a resolved one in reach."""
        position, close = radio_map.position, ON_IT * radio_map.beam.major
        by_distance = sorted((i.distance(position), n) for n, i in enumerate(radio_map.islands))
        near = [radio_map.islands[n] for distance, n in by_distance if distance <= reach]
        if near and by_distance[0][0] <= close:
            return self.group_of(radio_map, near[0], reach / REACH / 2)
        groups = [self.group_of(radio_map, island, reach / REACH / 2) for island in near[:3]]
        galaxies = [(group, Galaxy(radio_map, group.islands)) for group in groups]
        for group, galaxy in galaxies:
            if galaxy.spans(position):
                return group
        high = (patch for patch in radio_map.patches if patch.peak >= LISTED * radio_map.noise)
        own = next((patch for patch in high if patch.distance(position) <= close), None)
        peak = own.peak if own else float(radio_map.around(position, close).max(initial=0))
        if peak >= LISTED * radio_map.noise and radio_map.is_sidelobe(position, peak):
            return ARTEFACT
        if own:
            return Group([own])
        resolved = [group for group, galaxy in galaxies if not galaxy.outcome]
        return resolved[0] if resolved and may_be_off else NO_DETECTION

    def _mapped(self, copy: WorkingCopy, sky: Sky, declared: Declared) -> Sighting:
        """A beam that is finer than the labelled images', or not round, is widened."""
        survey, width = self.survey, self.survey.scaling.field_arcsec
        scale, beam = declared.get("pixel scale"), declared.get("beam")
        if copy.format == "fits":
            radio_map = RadioMap.of_fits(copy.data, pixel_scale=scale, beam=beam)
            scale = radio_map.pixel_scale or (None if survey.are_whole else survey.pixel_scale)
            field = width / scale if width and scale else max(radio_map.pixels.shape)
        else:
            levels = survey.levels_of(copy)
            field, scale = (
                max(levels.shape),
                scale or (beam and width and width / max(levels.shape)),
            )
            radio_map = RadioMap.of_picture(levels, pixel_scale=scale, beam=beam)
        frequency = {k: v for k, v in sky.conditions.items() if k == "frequency"}
        local = survey.surveys.local_to({**declared, **sky.conditions})
        warnings = self._unlike(frequency) if local == USUAL else ()
        sighting = Sighting(sky, radio_map, warnings=warnings, width=field, survey=local)
        if radio_map.beam.is_assumed:
            guess = survey.shown.beam * field / survey.shown.side
            radio_map = replace(radio_map, beam=Beam(guess, guess, is_assumed=True))
        if radio_map.beam.is_assumed or not (survey.beam and scale):
            warnings = (*sighting.warnings, UNKNOWN_BEAM)
            return replace(sighting, radio_map=radio_map, warnings=warnings)
        common = max(radio_map.beam.major, survey.beam / scale)
        is_widened = common > ROUND * radio_map.beam.minor and radio_map.pixels.min() < 0
        if is_widened:
            radio_map = radio_map.smoothed(common)
        coarseness = radio_map.beam.width * scale / survey.beam
        in_labelled_pixels = radio_map.beam.width * survey.shown.side / field
        is_alike = max(
            abs(math.log(x)) for x in (coarseness, in_labelled_pixels / survey.shown.beam)
        )
        return replace(
            sighting,
            radio_map=radio_map,
            coarseness=coarseness,
            is_as_labelled=local != USUAL or (not is_widened and is_alike <= math.log(ROUND)),
        )

    def _unlike(self, conditions: Declared) -> tuple[str, ...]:
        """Those under which no labelled image was observed."""
        found = []
        for name, value in conditions.items():
            known = self.survey.conditions.get(name, [value])
            if not min(known) / TOLERANCE <= value <= max(known) * TOLERANCE:
                own, usual = with_unit(name, value), with_unit(name, float(np.median(known)))
                found.append(f"{name} of {own}, against the labels' {usual}")
        return tuple(found)


def is_cramped(galaxy: Galaxy) -> bool:
    """Whether its cutout is too narrow to show where it ends, or a partner as far again."""
    radio_map, extent = galaxy.radio_map, galaxy.extent
    furthest = abs(extent.middle - radio_map.middle).max() + 1.5 * extent.radius
    return bool(furthest > min(radio_map.pixels.shape) / 2)


def _islands_at(radio_map: RadioMap, members: Members) -> list[Island]:
    """Another row's cutout has another noise, by which an island may have been a mere patch."""
    places = [radio_map.place_at(np.array(summit)) for summit in members.summits]

    def holding(islands: Sequence[Island]) -> list[Island]:
        close = radio_map.beam.width / 2
        return [i for i in islands if any(i.distance(place) <= close for place in places)]

    return holding(radio_map.islands) or holding(radio_map.patches)


def is_on(galaxy: Galaxy, position: Place) -> bool:
    """Whether it is at one of the galaxy's islands, or on the line between its ends."""
    margin = 2 * ON_IT * galaxy.radio_map.beam.major
    return galaxy.spans(position) or any(i.distance(position) <= margin for i in galaxy.islands)


def _is_part_of(galaxy: Galaxy, position: Place) -> bool:
    is_within = math.dist(position, galaxy.extent.middle) <= galaxy.extent.radius
    return is_within or is_on(galaxy, position)


def _is_cut_short(galaxy: Galaxy) -> bool:
    radio_map = galaxy.radio_map
    places, width = np.vstack([island.places for island in galaxy.islands]), radio_map.beam.width
    first, last = places.min(axis=0), places.max(axis=0)
    if (first < width).any() or (last > np.array(radio_map.pixels.shape) - 1 - width).any():
        return True
    reach = (last - first).max() / 2 + BESIDE_BLANKS * width
    return radio_map.blank_share((first + last) / 2, reach) > SOME_BLANKS


def _has_blanks(galaxy: Galaxy) -> bool:
    radio_map, extent = galaxy.radio_map, galaxy.extent
    return radio_map.blank_share(extent.middle, extent.radius + radio_map.beam.width) > 0
