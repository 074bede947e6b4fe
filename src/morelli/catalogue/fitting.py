"""From a collection to a `Cataloguer`, and from that to one that is ready for a batch."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import TYPE_CHECKING

from morelli.batch import Work
from morelli.catalogue.batch_check import BEAMS, NOISES, BatchCheck, BatchSample
from morelli.catalogue.cataloguer import Cataloguer
from morelli.catalogue.labelled_survey import SURVEY, Declared, LabelledSurvey
from morelli.catalogue.rehearsal import REHEARSAL, Rehearsal, rehearse
from morelli.catalogue.simulation import Degradation
from morelli.catalogue.surveyor import Surveyor
from morelli.classify.fitting import fit_labeller, portable_labeller
from morelli.classify.labeller import Labeller
from morelli.collection import Collection
from morelli.collection.cache import DiskCache
from morelli.hashing import digest
from morelli.options.classifier import ROUGH, ClassifierOptions
from morelli.version import __version__

if TYPE_CHECKING:
    from morelli.catalogue.grouping import Grouper
    from morelli.classify.tuning.trainer import FoldTrainer

CACHE = "catalogue.sqlite"


def fit_cataloguer(collection: Collection, options: ClassifierOptions) -> Cataloguer:
    return wrapped(fit_labeller(collection, options, _finder_trainer), options)


def _finder_trainer() -> "type[FoldTrainer]":
    """Imported only when it is needed, as torch takes seconds to load."""
    from morelli.catalogue.finder_trainer import FinderTrainer

    return FinderTrainer


def wrapped(
    labeller: Labeller,
    options: ClassifierOptions,
    grouper: "Grouper | None" = None,
    rehearsals: dict[str, Rehearsal] | None = None,
) -> Cataloguer:
    """An exported model brings its `grouper` and `rehearsals`. Else they are made here."""
    task, survey = labeller.task, LabelledSurvey.of(labeller.task.collection)
    is_rough, is_surveyed = options.positions == ROUGH, task.domain.is_surveyed
    if is_rough and is_surveyed and task.known and not grouper:
        grouper = _grouper(labeller, survey)
    surveyor = Surveyor(survey, is_surveyed, is_rough, grouper, labeller.spec.finds_hosts)
    cataloguer = Cataloguer(labeller, surveyor, options, rehearsals or {})
    return for_batch(cataloguer, BatchSample())


def for_batch(cataloguer: Cataloguer, sample: BatchSample) -> Cataloguer:
    """With the error measured under that batch's conditions."""
    conditions = sample.conditions(cataloguer.surveyor.survey) or [Degradation()]
    rehearsed = {how: one for how in conditions if (one := _rehearsal(cataloguer, how))}
    if not cataloguer.labeller.task.known:
        sample = BatchSample()  # there is nothing to hold it against
    return replace(cataloguer, batch=BatchCheck.of(sample, rehearsed))


def rehearse_for_any_survey(cataloguer: Cataloguer) -> None:
    """For a model that travels without its images, and whose own networks make that quick."""
    for survey in cataloguer.surveyor.survey.local_fluxes:
        for noise in NOISES:
            _rehearsal(cataloguer, Degradation(noise=noise, survey=survey))
    if cataloguer.surveyor.is_surveyed and cataloguer.labeller.fitted.space:
        for how in (Degradation(beam, noise) for beam in BEAMS for noise in NOISES):
            _rehearsal(cataloguer, how)


def portable_work(cataloguer: Cataloguer, declared: Declared) -> Callable[[], Work]:
    """Makes the cataloguer's work again on a worker."""
    make_labeller = portable_labeller(cataloguer.labeller, cataloguer.options)
    options = replace(cataloguer.options, model=None)
    own = {"batch": cataloguer.batch, "tests_centring": cataloguer.tests_centring}
    surveyor = cataloguer.surveyor

    def make_work() -> Work:  # Ray pickles it with what it names, and so without the cataloguer
        return partial(Cataloguer(make_labeller(), surveyor, options, **own).work, declared)  # type: ignore[arg-type]

    return make_work


def _grouper(labeller: Labeller, survey: LabelledSurvey) -> "Grouper":
    from morelli.catalogue.grouping import FIELDS, Grouper

    collection, members = labeller.task.collection, labeller.task.examples.members[: FIELDS[1]]

    def trained() -> bytes:
        templates = [survey.template(collection.items.copy(member.copy)) for member in members]
        return Grouper.trained(templates, survey.simulator).weights

    basis = ("grouping", [member.copy for member in members], SURVEY.dump_json(survey))
    return Grouper(_kept(collection, basis, trained))


def _rehearsal(cataloguer: Cataloguer, how: Degradation) -> Rehearsal | None:
    """None with no labelled images to make it from."""
    labeller, surveyor, options = cataloguer.labeller, cataloguer.surveyor, cataloguer.options
    task, known = labeller.task, cataloguer.rehearsals
    if not (surveyor.is_surveyed or surveyor.is_rough):
        return None
    if str(how) not in known and task.known and task.has_images:

        def made() -> bytes:
            return REHEARSAL.dump_json(rehearse(labeller, surveyor, how, options))

        chosen = {k: v for k, v in vars(options).items() if k not in ("model", "time_budget")}
        basis = (str(how), labeller.spec.name, task.record(), labeller.fitted.record, repr(chosen))
        seen = (SURVEY.dump_json(surveyor.survey), surveyor.grouper and surveyor.grouper.weights)
        # A VLM's replies have a cache of their own, which knows its revision.
        stored = made() if labeller.model else _kept(task.collection, (*basis, *seen), made)
        known[str(how)] = REHEARSAL.validate_json(stored)
    return known.get(str(how))


def _kept(collection: Collection, basis: tuple[object, ...], make: Callable[[], bytes]) -> bytes:
    cache, key = DiskCache(collection.cache / CACHE), digest(__version__, *basis)
    if key not in (found := cache.get([key])):
        found = {key: make()}
        cache.put(found)
    return found[key]
