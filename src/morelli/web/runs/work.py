"""The work of each kind of run, what is said of it, and what an audit would cost."""

import shutil
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Annotated, Protocol

from pydantic import Field

import morelli
from morelli.auditing.sweep import Cost, Sweep
from morelli.batch import track
from morelli.catalogue.prediction import IMAGELESS, NO_IMAGE, NO_POSITION, Prediction
from morelli.classify.registry import method_named
from morelli.collection import Collection
from morelli.errors import InputError, ModelError, MorelliError, Stopped
from morelli.estimator.results import Classification
from morelli.estimator.run import ClassificationRun
from morelli.ingest import Skipped
from morelli.models import Model
from morelli.options.classifier import AUTO
from morelli.report.sources import drawn
from morelli.web.jobs import Job
from morelli.web.paths import without_paths
from morelli.web.runs.record import AuditSize, RunRecord, figure_file, keep_results, run_folder

SKIPPED_NAMED = 10
FIGURES = 12  # of the most doubtful images; each takes many looks by the model
FAULTS = {
    "failed": "the call to the model failed",
    "refused": "the model refused",
    "empty": "the reply was empty",
    "cut-off": "the reply was cut off",
    "unparsed": "the reply named no class",
    "malformed": "the reply could not be read",
    NO_IMAGE: "there is no usable picture",
    NO_POSITION: "there is no usable position",
}
FEWEST_IMAGES = 4  # that are offered


class ServedModel(Protocol):
    """The server's model, which is loaded only when it is needed."""

    @property
    def may_be_strong(self) -> bool: ...

    def model(self) -> Model: ...


class RunWork:
    """Does a run, and writes on its record as it goes. One that did not succeed raises."""

    def __init__(
        self, record: RunRecord, job: Job, collection: Collection, models: ServedModel
    ) -> None:
        self._record, self._job, self._collection, self._models = record, job, collection, models
        self._folder = run_folder(collection.path, record.id)

    def do(self) -> None:
        {"classify": self._classify, "audit": self._audit, "tune": self._tune}[self._record.job]()

    def _say(self, *lines: str) -> None:
        self._record.summary += [without_paths(line, self._collection) for line in lines if line]

    def _classify(self) -> None:
        collection, record, given = self._collection, self._record, self._record.given
        classifier = morelli.Classifier(record.method)
        if given:
            paths, reading = given.paths(collection.path), given.reading(collection.path)
            hosts = given.host_table(collection.path)
            inputs = classifier.check_inputs(collection, *paths, hosts=hosts, **reading)
        elif len(collection.items) == collection.info().labelled:
            raise InputError("No item is without a label. Add images, or give a catalogue.")
        else:
            inputs = classifier.check_inputs(collection)
        if not inputs.has_an_image():
            self._warn_of(inputs.skipped)
            raise InputError("There is no usable image to classify.")
        spec = None if record.method == AUTO else method_named(record.method)
        is_of_use = spec.takes_any_vlm if spec else self._models.may_be_strong
        if classifier.may_call_a_model(collection) and is_of_use:
            classifier.model = self._models.model()
        run = classifier.fit_for(collection, inputs).labelling(inputs)
        predictions: list[Prediction] = []
        try:
            predictions.extend(run)  # which keeps those that came before an error
        finally:
            result = run.summary(predictions)
            self._keep(run, result, inputs.total)
        if result.stopped:
            raise Stopped(result.stopped)
        if not record.results:
            raise ModelError("Every image failed, so there is no catalogue.")
        if classifier.choice_ and classifier.choice_.method != "text":  # which is a warning
            self._say(*str(replace(classifier.choice_, expected=None)).splitlines())
        self._draw(result)

    def _keep(self, run: ClassificationRun, result: Classification, total: int) -> None:
        record, reached = self._record, len(result.predictions)
        self._warn_of(result.skipped)
        for warning in run.warned():
            self._job.warn(f"For {warning}")
        if result.are_items:  # a download takes their columns as they are by then
            bare = [replace(p, columns=None) for p in result.predictions]
            result = replace(result, predictions=bare)
        if run.labels or run.set_aside:
            record.partial = reached < total or bool(run.failures.keys() - set(IMAGELESS))
            result.save(self._folder / record.file_name("labels", "csv"))
            keep_results(self._collection, record, result)
            record.results = reached
            if reached < total:
                self._say(f"Only {reached:,} of {_images(total)} were reached.")
            self._say(*result.findings())
        self._say(*_faults(run.failures, "image"))

    def _draw(self, result: Classification) -> None:
        doubtful = [p for p in result.doubtful_first() if p.is_primary and p.outcome not in FAULTS]
        del doubtful[FIGURES:]
        if not doubtful:
            return
        # The labels are complete, so neither a cancel nor a figure that fails takes from them.
        with suppress(MorelliError):
            for reasons in track(result.reasons(*doubtful), "Drawing the reasons", len(doubtful)):
                file = figure_file(self._folder, reasons.prediction)
                file.parent.mkdir(exist_ok=True)
                file.write_bytes(drawn(reasons))

    def _audit(self) -> None:
        record = self._record
        grid = (record.size or AuditSize()).grid(record.method)
        sweep = Sweep(self._collection, models=[self._models.model()], grid=grid)
        self._say(described(sweep.cost()))
        audit = sweep.run()
        self._warn_of(audit.skipped)
        outcomes = sum((Counter(one.outcomes) for one in audit.variants), Counter[str]())
        answered = outcomes.pop("complete", 0)
        self._say(*_faults(outcomes, "prompt"))
        if not answered:
            raise ModelError("Every prompt failed, so there is nothing to compare.")
        # A reply that names no class, or runs on, is one of the things that an audit measures.
        record.partial = bool(outcomes["failed"])
        morelli.write_report(audit, self._folder / record.file_name("report", "html"))
        audit.save(self._folder / record.file_name("variants", "csv"))
        self._say(*audit.verdict.splitlines()[:1])

    def _tune(self) -> None:
        tuned = morelli.tune(self._collection, self._record.method)
        shutil.copy(tuned.plot, self._folder)
        self._say(tuned.rate.verdict())
        if tuned.rejected:
            self._job.warn(f"The model was set aside, since {tuned.rejected}.")

    def _warn_of(self, skipped: list[Skipped]) -> None:
        for one in skipped[:SKIPPED_NAMED]:
            self._job.warn(without_paths(f"{one.source}: {one.reason}", self._collection))
        if (more := len(skipped) - SKIPPED_NAMED) > 0:
            self._job.warn(f"{more:,} more were skipped.")


def _faults(outcomes: Counter[str], noun: str) -> Iterator[str]:
    for outcome, count in outcomes.most_common():
        things = noun if count == 1 else f"{noun}s"
        yield f"No label for {count:,} {things}: {FAULTS.get(outcome, outcome)}."


def _images(count: int) -> str:
    return "1 image" if count == 1 else f"{count:,} images"


@dataclass(frozen=True)
class SmallerAudit:
    """One way to make an audit smaller. Its `method` and `size` are what to start it with."""

    change: str
    calls: int
    method: str
    size: AuditSize


@dataclass(frozen=True)
class AuditEstimate:
    """What an audit would ask of the model."""

    calls: Annotated[int, Field(description="Without retries, and those made already.")]
    variants: int
    images: int
    text: str
    smaller: list[SmallerAudit]


def estimate(collection: Collection, model: Model, method: str, size: AuditSize) -> AuditEstimate:
    """The model is not called."""
    sweep = Sweep(collection, models=[model], grid=size.grid(method))
    cost, smaller = sweep.cost(), []
    for change, preset, less in _reductions(sweep, method, size):
        calls = _left(Sweep(collection, models=[model], grid=less.grid(preset)).cost())
        if calls < _left(cost):
            smaller.append(SmallerAudit(change, calls, method=preset, size=less))
    return AuditEstimate(
        _left(cost),
        variants=cost.variants,
        images=cost.images,
        text=described(cost),
        smaller=sorted(smaller, key=lambda one: one.calls),
    )


def described(cost: Cost) -> str:
    earlier = f" An earlier run made another {cost.done:,}." if cost.done else ""
    return (
        f"About {_left(cost):,} calls to the model, for {cost.variants:,} variants on "
        f"{cost.images:,} images.{earlier}"
    )


def _left(cost: Cost) -> int:
    return cost.prompts - cost.done


def _reductions(sweep: Sweep, method: str, size: AuditSize) -> Iterator[tuple[str, str, AuditSize]]:
    if method != "quick":
        yield "The quick preset", "quick", size
    if len(sweep.cases) > FEWEST_IMAGES:
        images = max(FEWEST_IMAGES, len(sweep.cases) // 4)
        yield f"About {images:,} images", method, size.model_copy(update={"images": images})
    if len(sweep.grid.strategies) > 1:
        name = sweep.variants[0].strategy.name
        yield f"Only the strategy {name}", method, size.model_copy(update={"strategies": (name,)})
    once = size.model_copy(update={"prompts": 1, "orders": 1, "repeats": 1})
    if once != size:
        yield "One wording, one other order and one sample", method, once
