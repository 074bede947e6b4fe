"""How the labelled images were observed and are shown, which new sources are held against."""

import json
import math
from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain

import numpy as np
from pydantic import TypeAdapter

from morelli.astronomy.emission import FWHM, OUTLINE, USUAL_SAMPLING, Beam, RadioMap
from morelli.astronomy.fits import with_pixel_scale
from morelli.astronomy.sky import STRETCHES, unpacked
from morelli.catalogue.centring import Centring
from morelli.catalogue.galaxy import Galaxy, PictureFormat, islands_about
from morelli.catalogue.prediction import NO_DETECTION
from morelli.catalogue.scene import Scene
from morelli.catalogue.simulation import Simulator, Template
from morelli.classify.examples import FEWEST_LOCAL, labelled
from morelli.classify.surveys import OBSERVED, USUAL, Surveys
from morelli.classify.tuning.cards import SIDES
from morelli.collection import Collection
from morelli.domains import Scaling
from morelli.images import WorkingCopy, render
from morelli.ingest.declarations import conditions_of, sky_of_copy

SAMPLE = 300  # labelled images that are looked at
USUAL_SIDE = 150  # px, where there are no labelled images
OWN_KIND = 0.1  # of the labelled images; an outcome that more would get is part of some class
# To measure a beam: the peak of an island, in its noise, and how many such it takes.
BRIGHT, FEWEST_ISLANDS, NARROWEST = 20, 50, 0.05

Declared = Mapping[str, float]  # a pixel scale and a beam, in arcseconds


@dataclass(frozen=True)
class LabelledSurvey:
    """Of several surveys, the one with the most labels. It goes with a model, and to workers."""

    scaling: Scaling
    shown: PictureFormat
    # The labelled images' values of each condition, from their headers or as declared.
    conditions: dict[str, list[float]] = field(default_factory=dict)
    pixel_scale: float | None = None  # arcsec, of their own pixels
    beam: float | None = None  # arcsec: the usual one, as it is stated or else as it is measured
    are_whole: bool = False  # FITS images with no pixel scale, which cannot be cut to the field
    own_kinds: tuple[str, ...] = ()  # outcomes that are not used, as with a class of point sources
    flux: float | None = None  # of the median galaxy, over the noise in a beam
    centring: Centring | None = None
    forms: tuple[str, ...] = ()  # of their files, as `form_of` gives them
    surveys: Surveys = field(default_factory=Surveys)
    local_fluxes: dict[int, float] = field(default_factory=dict)  # as `flux`, by further survey

    @classmethod
    def of(cls, collection: Collection) -> "LabelledSurvey":
        if stored := json.loads(collection.setting(OBSERVED) or "{}").get("survey"):
            return SURVEY.validate_python(stored)
        domain, members = collection.domain, labelled(collection)
        surveys, by_survey = Surveys.of(collection, members), dict[int, list[WorkingCopy]]()
        for member in members:
            own = by_survey.setdefault(surveys.others.get(member.copy, USUAL), [])
            own += [collection.items.copy(member.copy)] if len(own) < SAMPLE else []
        copies = by_survey.pop(USUAL, [])
        local = {number: own for number, own in by_survey.items() if len(own) >= FEWEST_LOCAL}
        conditions: dict[str, list[float]] = {}
        for stated in conditions_of(collection, [copy.digest for copy in copies]):
            for name, value in stated.items():
                conditions.setdefault(name, []).append(value)
        usual = {name: float(np.median(values)) for name, values in conditions.items()}
        is_fits = bool(copies) and copies[0].format == "fits"
        side = max(render(copies[0], domain.fits).size) if copies else USUAL_SIDE
        width, scale = domain.fits.field_arcsec, usual.get("pixel scale")
        if scale is None and width and not is_fits:
            scale = width / side  # a labelled picture shows the field, whatever its size
        survey = cls(
            domain.fits,
            PictureFormat(int(np.clip(side, *SIDES)), USUAL_SAMPLING, domain.fits.stretch),
            conditions={name: sorted(set(values)) for name, values in conditions.items()},
            pixel_scale=scale,
            beam=usual.get("beam"),
            are_whole=is_fits and "pixel scale" not in sky_of_copy(copies[0]).scales,
            surveys=surveys,
        )
        if domain.isolated and copies:
            every = list(chain(copies, *local.values()))
            centring = Centring.of(Scene.of(copy, domain.fits) for copy in every)
            survey = replace(survey, centring=centring, forms=tuple(sorted({*map(form_of, every)})))
        if not domain.is_surveyed:
            return survey
        survey = survey._with_galaxies(copies, side)
        fluxes = {number: _median_flux(survey._galaxies(own)) for number, own in local.items()}
        return replace(survey, local_fluxes={n: flux for n, flux in fluxes.items() if flux})

    @property
    def simulator(self) -> Simulator:
        return Simulator(self.shown.beam, self.shown.side)

    def scaled(self, copy: WorkingCopy, declared: Declared) -> WorkingCopy:
        """A FITS image with no pixel scale is cut to the field as if it had the labelled ones'."""
        scale = {**copy.declared, **declared}.get("pixel scale") or self.pixel_scale
        if copy.format != "fits" or self.are_whole or not (scale and self.scaling.field_arcsec):
            return copy
        return WorkingCopy("fits", with_pixel_scale(copy.data, scale))

    def evidence_of_centring(self, copies: Iterable[WorkingCopy], declared: Declared) -> float:
        """The log-odds that these images have their hosts in the middle."""
        scenes = (Scene.of(self.scaled(copy, declared), self.scaling) for copy in copies)
        return self.centring.evidence(scenes) if self.centring else 0

    def levels_of(self, copy: WorkingCopy) -> np.ndarray:
        """Of its picture, with the stretch undone."""
        steps = np.linspace(0, 1, 4096)
        linear = np.interp(np.arange(256) / 255, STRETCHES[self.scaling.stretch](steps), steps)
        return np.asarray(linear[np.asarray(render(copy, self.scaling).convert("L"))])

    def template(self, copy: WorkingCopy) -> Template:
        """Of a labelled image."""
        coarseness = self._coarseness(copy)
        return Template.of(self._map_of(copy, coarseness), coarseness)

    def _stated(self, copy: WorkingCopy) -> Declared:
        """Of a labelled image of a further survey. Nothing for one of the usual survey."""
        number = self.surveys.others.get(copy.digest)
        return self.surveys.conditions[number] | sky_of_copy(copy).scales if number else {}

    def _coarseness(self, copy: WorkingCopy) -> float:
        own = (self._stated(copy) or sky_of_copy(copy).scales).get("beam")
        return own / self.beam if own and self.beam else 1

    def _map_of(self, copy: WorkingCopy, coarseness: float = 1) -> RadioMap:
        stated = self._stated(copy)
        scale, beam = stated.get("pixel scale"), stated.get("beam")
        radio_map = RadioMap.of_picture(self.levels_of(copy), pixel_scale=None, beam=None)
        width = coarseness * self.shown.beam * max(radio_map.pixels.shape) / self.shown.side
        width = beam / scale if beam and scale else width
        return replace(radio_map, beam=Beam(width, width))

    def _galaxies(self, copies: list[WorkingCopy]) -> list[Galaxy]:
        maps = (self._map_of(c, self._coarseness(c) if self._stated(c) else 1) for c in copies)
        return [Galaxy(one, islands_about(one, one.middle)) for one in maps if one.islands]

    def _with_galaxies(self, copies: list[WorkingCopy], side: int) -> "LabelledSurvey":
        beam, scale = self.beam, self.pixel_scale
        width = beam / scale if beam and scale else _narrowest(map(self._map_of, copies))
        shown = replace(self.shown, beam=(width or USUAL_SAMPLING) * self.shown.side / side)
        survey = replace(self, shown=shown, beam=beam or (scale and width and scale * width))
        found = survey._galaxies(copies)
        outcomes = Counter(galaxy.outcome for galaxy in found)
        outcomes[NO_DETECTION] = len(copies) - len(found)
        return replace(
            survey,
            own_kinds=tuple(k for k, n in outcomes.items() if k and n > OWN_KIND * len(copies)),
            flux=_median_flux(found),
        )


SURVEY = TypeAdapter(LabelledSurvey)


def _median_flux(galaxies: list[Galaxy]) -> float | None:
    return float(np.median([galaxy.flux for galaxy in galaxies])) if galaxies else None


def form_of(copy: WorkingCopy) -> str:
    """Its format and its size, such as "fits 150×150"."""
    shape = unpacked(copy.data)[1].shape if copy.format == "fits" else render(copy, Scaling()).size
    return f"{copy.format} {max(shape)}×{min(shape)}"


def _narrowest(maps: Iterable[RadioMap]) -> float | None:
    """The width of the narrowest bright islands, which is the beam's, in pixels."""
    widths = []
    for radio_map in maps:
        for island in radio_map.islands:
            if island.peak >= BRIGHT * radio_map.noise:
                # What the cut at the outline leaves of a Gaussian's variance.
                share = OUTLINE * radio_map.noise / island.peak
                left = 1 + share * math.log(share) / (1 - share)
                widths.append(FWHM * math.sqrt(abs(np.linalg.eigvalsh(island.spread)[0]) / left))
    if len(widths) < FEWEST_ISLANDS:
        return None
    return round(float(np.quantile(widths, NARROWEST)), 1)
