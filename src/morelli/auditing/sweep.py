"""`audit`: every variant on every image, each result kept as it comes."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import asdict, dataclass, replace
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any

from morelli.auditing.grid import PRESETS, Grid, Variant, variants
from morelli.auditing.results import Audit
from morelli.auditing.summary import AuditedImage, VariantRun, summarise, vote_name
from morelli.auditing.verdict import verdict
from morelli.batch import Failure, Ray, Work, Worker, track
from morelli.batch.journal import JobInputs, Journal, Piece
from morelli.classify.methods.baselines import BASELINES
from morelli.classify.methods.vote import Vote
from morelli.classify.preparation import portable_task, prepare_task
from morelli.classify.prompting.diagram import has_diagram
from morelli.classify.prompting.prompter import Prompter
from morelli.classify.prompting.strategy import Strategy
from morelli.classify.task import Verdict
from morelli.collection import Collection
from morelli.errors import InputError, UsageError
from morelli.estimator.inputs import Inputs
from morelli.hashing import digest
from morelli.images import WorkingCopy
from morelli.ingest import Reading, Skipped
from morelli.ingest.sources import Source
from morelli.models import Model, as_model
from morelli.options import check_choice, takes
from morelli.options.classifier import ClassifierOptions
from morelli.options.sources import ReadingOptions

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Cost:
    """What an audit is about to do. Prompts that differ only in sampling count once."""

    models: int
    variants: int
    images: int
    validation_images: int
    prompts: int
    done: int  # of the prompts, by an earlier run

    def __str__(self) -> str:
        validation = f" and {self.validation_images} held-out" if self.validation_images else ""
        models = "1 model" if self.models == 1 else f"{self.models} models"
        return (
            f"{self.variants} variants on {self.images} images{validation}, with {models}: "
            f"{self.prompts:,} prompts, {self.done:,} of them done."
        )


@takes(ReadingOptions, Grid)
def audit(
    collection: Collection,
    *sources: Source,
    models: Sequence[Model | str | None] = (None,),
    grid: Grid | str = "quick",
    encoder: str | None = None,
    image_size: int | None = None,
    diagram: str | Path | None = None,
    exact: bool = False,
    ray: Ray = None,
    **options: Any,
) -> Audit:
    """Label the sources, or else held-out labelled images, in many ways and compare the results.

    `grid` is `quick`, `paper` or a `Grid`, whose fields may also be given here, as in `images=8`.
    Run again, it does only what is left.
    """
    return Sweep(
        collection,
        sources,
        models=models,
        grid=replace(preset(grid) if isinstance(grid, str) else grid, **Grid.among(options)),
        options=ClassifierOptions(
            encoder=encoder, image_size=image_size, diagram=diagram, exact=exact
        ),
        reading=Reading(**ReadingOptions.among(options)),
    ).run(ray)


class Sweep:
    """An audit that is ready to run, and can say its `cost` first."""

    def __init__(
        self,
        collection: Collection,
        sources: Sequence[Source] = (),
        *,
        models: Sequence[Model | str | None],
        grid: Grid,
        options: ClassifierOptions | None = None,
        reading: Reading | None = None,
    ) -> None:
        self.grid, self._options = grid, options or ClassifierOptions()
        self.task = task = prepare_task(collection, self._options)
        if not task.known:
            drawn = task.diagram_file or has_diagram(task.domain, task.classes)
            usable = ("text", "diagram") if drawn else ("text",)
            problem = f"With so few labelled images, only {' and '.join(usable)} can be audited."
            grid = replace(grid, strategies=tuple(s for s in grid.strategies if s in usable))
            if not grid.strategies:
                raise InputError(problem)
            log.warning(problem)
        self.variants = variants(task, grid)
        given = [models] if isinstance(models, Model | str) else models
        loaded = (as_model(model, self._options.exact, decide=False) for model in given)
        self._models = {model: self._possible(model) for model in loaded}
        self.skipped: list[Skipped] = []
        self.available = 0
        self._inputs = JobInputs()
        held_out = self._held_out() if task.known and (grid.validate or not sources) else []
        self.cases = self._read(sources, reading) if sources or not held_out else held_out
        self.validation = held_out
        if not self.cases:
            causes = " ".join(f"{entry.source}: {entry.reason}" for entry in self.skipped[:3])
            raise InputError(f"There is no image to audit on. {causes or 'Name some.'}")

    def cost(self) -> Cost:
        prompts = done = 0
        for model, chosen in self._models.items():
            journal, prompter = self._journal(model), Prompter(self.task, model)
            for piece in self._pieces(chosen):
                drawn = (s.temperature and prompter.is_scored(s) for s in piece.payload[1])
                own = sum(not only_sampled for only_sampled in drawn)
                prompts += own
                done += own * len(self.task.collection.runs.get([journal.key(piece)]))
        extra = 0 if self.validation is self.cases else len(self.validation)
        return Cost(
            models=len(self._models),
            variants=len(self.variants),
            images=len(self.cases),
            validation_images=extra,
            prompts=prompts,
            done=done,
        )

    def run(self, ray: Ray = None) -> Audit:
        log.info("The audit: %s", self.cost())
        runs = [run for model in self._models for run in self._runs(model, ray)]
        audit = summarise(
            self.task,
            runs,
            cases=self.cases,
            validation=self.validation,
            rivals=self._rivals(),
            available=self.available,
            skipped=self.skipped,
        )
        return replace(audit, verdict=verdict(audit, self._options))

    def rehearse(self) -> None:
        """For a dry run, in which the models only count what they are asked."""
        for model in self._models:
            self._runs(model, None)

    def _possible(self, model: Model) -> list[Variant]:
        """The variants that the model can take. No other is run, or reported."""
        able, task = model.capabilities, self.task

        def images(strategy: Strategy) -> int:
            each, classes = strategy.shots, len(task.classes)
            shown = {"fixed": max(each, classes), "balanced": -(-each // classes) * classes}
            return 1 + shown.get(strategy.name, each) + (strategy.name == "diagram")

        steady = [v for v in self.variants if able.temperature or not v.strategy.temperature]
        if len(steady) < len(self.variants):
            log.warning("%s takes no temperature, so none is swept for it.", model.name)
        kept = [v for v in steady if images(v.strategy) <= (able.images or 10**6)]
        if self.variants[0] not in kept:
            raise UsageError(f"{model.name} takes {able.images} images, too few for this audit.")
        if left := len(steady) - len(kept):
            log.warning(
                "%s takes %d images, so %d variants are left out.", model.name, able.images, left
            )
        return kept

    def _runs(self, model: Model, ray: Ray) -> list[VariantRun]:
        chosen, pieces = self._models[model], list(self._pieces(self._models[model]))
        work = partial(_label, Prompter(self.task, model))
        worker = Worker(
            work,
            partial(self._portable, model),
            threads=min(2, model.capabilities.concurrency),
            replies=self.task.collection.model_caches(words=False)[0],
        )
        # The token cap is part of the key. A refusal or an empty reply may not come again.
        results = self._journal(model).results(
            pieces,
            worker,
            ray=ray,
            lasting=lambda row: not {"refused", "empty", "failed"} & {given[1] for given in row},
        )
        rows = []
        with closing(results):  # so that its record is ended while the collection is open
            for piece, row in track(results, f"Auditing {model.name}", len(pieces)):
                if isinstance(row, Failure):
                    self.skipped.append(Skipped(piece.name, row.reason))
                    row = [(None, "failed")] * len(piece.about)
                verdicts = (Verdict(label, outcome=outcome) for label, outcome in row)
                rows.append(dict(zip(piece.about, verdicts, strict=True)))
        audited = rows[: len(self.cases)]
        checked = rows if self.validation is self.cases else rows[len(self.cases) :]
        return [
            VariantRun(
                model=model.name,
                variant=variant,
                labels=[row[variant].label for row in audited],
                validation=[row[variant].label for row in checked] if variant.eligible else [],
                outcomes=Counter(row[variant].outcome for row in audited),
                capabilities=model.capabilities,
            )
            for variant in chosen
        ]

    def _pieces(self, chosen: list[Variant]) -> Iterator[Piece[list[Variant]]]:
        """All of an image's variants go to the model together, since they share much."""
        eligible = [variant for variant in chosen if variant.eligible]
        extra = [] if self.validation is self.cases else self.validation
        for cases, own in ((self.cases, chosen), (extra, eligible)):
            strategies = [variant.strategy for variant in own]
            basis = digest(list(map(asdict, strategies)))
            for case in cases:
                copy = case.query.copy
                yield Piece(
                    about=own,
                    name=case.id,
                    image=copy.digest,
                    basis=basis,
                    payload=(copy, strategies),
                )

    def _journal(self, model: Model) -> Journal:
        task = self.task
        grid = asdict(self.grid) | {"images": None}
        settings = task.record() | {"image_size": task.image_size, "grid": grid}
        return Journal(task.collection, "audit", settings, {"model": model}, self._inputs)

    def _portable(self, model: Model) -> Callable[[], Work]:
        make_task = portable_task(self.task, self._options)
        return lambda: partial(_label, Prompter(make_task(), model))

    def _rivals(self) -> dict[str, tuple[list[str | None], list[str | None]]]:
        """Each baseline's labels: on the audited images, and on the held-out ones."""
        if not self.task.known:
            return {}
        methods = {name: kind(self.task.examples) for name, kind in BASELINES.items()}
        for size in filter(None, (variant.strategy.labelled for variant in self.variants)):
            methods[vote_name(size)] = Vote(self.task.examples.subset(size))

        def labels(name: str, cases: list[AuditedImage]) -> list[str | None]:
            return [
                verdict.label for verdict in methods[name].judge([case.query for case in cases])
            ]

        return {name: (labels(name, self.cases), labels(name, self.validation)) for name in methods}

    def _held_out(self) -> list[AuditedImage]:
        examples = self.task.examples
        chosen = examples.sample(self.grid.images, self.task.unseen)
        self.available = len(examples.members)
        pairs = zip(chosen, self.task.held_out(chosen), strict=True)
        return [
            AuditedImage(examples.members[n].id, examples.members[n].label, query)
            for n, query in pairs
        ]

    def _read(self, sources: Sequence[Source], reading: Reading | None) -> list[AuditedImage]:
        inputs = Inputs(self.task.collection, sources, reading)
        self.skipped, self.available, self._inputs = inputs.skipped, inputs.total, inputs.record
        return [
            AuditedImage(entry.id, entry.label, self.task.queries([copy])[0])
            for entry, copy in islice(inputs.read_mixed(self.task.classes), self.grid.images)
        ]


def _label(prompter: Prompter, images: list[tuple[WorkingCopy, list[Strategy]]]) -> list[Any]:
    ((copy, strategies),) = images
    (query,) = prompter.task.queries([copy])
    verdicts = prompter.judge([prompter.request(strategy, query) for strategy in strategies])
    return [[(judged.label, judged.outcome) for judged in verdicts]]


def preset(name: str) -> Grid:
    check_choice("preset", name, PRESETS)
    return PRESETS[name]
