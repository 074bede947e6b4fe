"""`audit`: every variant on every image, each result kept as it comes."""

import logging
from collections import Counter
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from morelli.auditing.grid import PRESETS, Grid, Variant, variants
from morelli.auditing.results import Audit
from morelli.auditing.summary import Case, Given, Run, summarise, vote_name
from morelli.auditing.verdict import verdict
from morelli.batch import Failure, Ray, Work, Worker, track
from morelli.batch.journal import Journal, Piece
from morelli.classify import Prompter, Strategy, Vote
from morelli.classify.baselines import baselines
from morelli.classify.diagram import has_diagram
from morelli.collection import Collection
from morelli.collection.snapshot import Snapshot, packed, unpacked
from morelli.errors import InputError, UsageError
from morelli.hashing import digest, file_sha256
from morelli.images import WorkingCopy
from morelli.ingest import Reading, Skipped
from morelli.jobs.inputs import Inputs, Source
from morelli.jobs.tuned import task_of
from morelli.models import Model, as_model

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
        return (
            f"{self.variants} variants on {self.images} images{validation}, with {self.models} "
            f"model{'s' * (self.models > 1)}: {self.prompts:,} prompts, {self.done:,} of them done."
        )


def audit(
    collection: Collection,
    *sources: Source,
    models: Sequence[Model | str | None] = (None,),
    grid: Grid | str = "quick",
    columns: Mapping[str, str] | None = None,
    encoder: str | None = None,
    image_size: int | None = None,
    diagram: str | Path | None = None,
    exact: bool = False,
    ray: Ray = None,
    **reading: Any,
) -> Audit:
    """Label the sources, or else held-out labelled images, in many ways and compare the results.

    `grid` is `quick`, `paper` or a `Grid`, whose fields may also be given here, as in `images=8`.
    Other arguments are as for `add`. Run again, it does only what is left.
    """
    changes = {name: reading.pop(name) for name in asdict(Grid()) if name in reading}
    grid = replace(preset(grid) if isinstance(grid, str) else grid, **changes)
    Reading(**reading)  # a wrong name is told even where there is no source to read
    options = {"encoder": encoder, "image_size": image_size, "diagram": diagram, "exact": exact}
    return Sweep(collection, sources, models, grid, options, columns=columns, **reading).run(ray)


class Sweep:
    def __init__(
        self,
        collection: Collection,
        sources: Sequence[Source],
        models: Sequence[Model | str | None],
        grid: Grid | str,
        options: Mapping[str, Any],
        **reading: Any,
    ) -> None:
        self.grid = grid = preset(grid) if isinstance(grid, str) else grid
        self.task = task = task_of(collection, zero_shot=True, **options)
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
        loaded = (as_model(model, options.get("exact", False)) for model in given)
        self._models = {model: self._possible(model) for model in loaded}
        self._options = options
        self.skipped: list[Skipped] = []
        self.available = 0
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
                prompts += (own := sum(not only_sampled for only_sampled in drawn))
                done += own * len(self.task.collection.runs.get([journal.key(piece)]))
        extra = 0 if self.validation is self.cases else len(self.validation)
        return Cost(len(self._models), len(self.variants), len(self.cases), extra, prompts, done)

    def run(self, ray: Ray = None) -> Audit:
        log.info("The audit: %s", self.cost())
        runs = [run for model in self._models for run in self._runs(model, ray)]
        rest = self._rivals(), self.available, self.skipped
        audit = summarise(self.task, runs, self.cases, self.validation, *rest)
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

    def _runs(self, model: Model, ray: Ray) -> list[Run]:
        chosen, pieces = self._models[model], list(self._pieces(self._models[model]))
        work = partial(_label, Prompter(self.task, model))
        worker = Worker(
            work, partial(self._portable, model), min(2, model.capabilities.concurrency)
        )
        # The token cap is part of the key. A refusal or an empty reply may not come again.
        results = self._journal(model).results(
            pieces,
            worker,
            ray=ray,
            lasting=lambda row: not {"refused", "empty", "failed"} & {given[1] for given in row},
        )
        rows = []
        for piece, row in track(results, f"Auditing {model.name}", len(pieces)):
            if isinstance(row, Failure):
                self.skipped.append(Skipped(piece.name, row.reason))
                row = [(None, "failed")] * len(piece.about)
            rows.append({v: Given(*given) for v, given in zip(piece.about, row, strict=True)})
        audited = rows[: len(self.cases)]
        checked = rows if self.validation is self.cases else rows[len(self.cases) :]
        return [
            Run(
                model.name,
                variant,
                [row[variant].label for row in audited],
                [row[variant].label for row in checked] if variant.eligible else [],
                Counter(row[variant].outcome for row in audited),
                model.capabilities,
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
                yield Piece(own, case.id, copy.digest, basis, (copy, strategies))

    def _journal(self, model: Model) -> Journal:
        task = self.task
        settings = {
            "domain": digest(task.domain.model_dump_json()),
            "classes": task.classes,
            "image_size": task.image_size,
            "encoder": task.known and task.encoder.stamp,
            "examples": task.known and digest([vars(member) for member in task.known.members]),
            "diagram": task.diagram_file and file_sha256(task.diagram_file),
            "grid": asdict(self.grid) | {"images": None},
        }
        return Journal(task.collection, "audit", settings, {"model": model})

    def _portable(self, model: Model) -> Callable[[], Work]:
        files = packed(self.task.collection, words=False, diagram=self.task.diagram_file)
        return partial(_elsewhere, files, model, dict(self._options))

    def _rivals(self) -> dict[str, tuple[list[str | None], list[str | None]]]:
        """Each baseline's labels: on the audited images, and on the held-out ones."""
        if not self.task.known:
            return {}
        methods = baselines(self.task.examples)
        for size in filter(None, (variant.strategy.labelled for variant in self.variants)):
            methods[vote_name(size)] = Vote(self.task.examples.subset(size))

        def labels(name: str, cases: list[Case]) -> list[str | None]:
            return [
                verdict.label for verdict in methods[name].judge([case.query for case in cases])
            ]

        return {name: (labels(name, self.cases), labels(name, self.validation)) for name in methods}

    def _held_out(self) -> list[Case]:
        examples = self.task.examples
        chosen = examples.sample(self.grid.images, self.task.unseen)
        self.available = len(examples.members)
        pairs = zip(chosen, self.task.held_out(chosen), strict=True)
        return [
            Case(examples.members[n].id, examples.members[n].label, query) for n, query in pairs
        ]

    def _read(self, sources: Sequence[Source], reading: Mapping[str, Any]) -> list[Case]:
        """A sample that depends on the ids alone, and not on the order of rows."""
        inputs, cases = Inputs(self.task.collection, sources, **reading), list[Case]()
        mixed = sorted(inputs.entries(self.task.classes), key=lambda entry: digest(entry.id))
        for entry, copy in inputs.read(iter(mixed)):
            cases += [Case(entry.id, entry.label, self.task.queries([copy])[0])] if copy else []
            if len(cases) == self.grid.images:
                break
        self.skipped, self.available = inputs.skipped, inputs.total
        return cases


def _label(prompter: Prompter, images: list[tuple[WorkingCopy, list[Strategy]]]) -> list[Any]:
    ((copy, strategies),) = images
    (query,) = prompter.task.queries([copy])
    verdicts = prompter.judge([prompter.request(strategy, query) for strategy in strategies])
    return [[(judged.label, judged.outcome) for judged in verdicts]]


def _elsewhere(files: Snapshot, model: Model, options: dict[str, Any]) -> Work:
    collection = unpacked(files)
    options["diagram"] = next(collection.path.glob("diagram*"), None)
    return partial(_label, Prompter(task_of(collection, zero_shot=True, **options), model))


def preset(name: str) -> Grid:
    if name not in PRESETS:
        raise UsageError(f"No preset {name!r}. Choose {' or '.join(PRESETS)}.")
    return PRESETS[name]
