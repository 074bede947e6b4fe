"""`audit`: every variant on every image, each result kept as it comes."""

import json
import logging
import time
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Any

from morelli.auditing.grid import PRESETS, Grid, Variant, variants
from morelli.auditing.results import Audit
from morelli.auditing.summary import Case, Given, Run, summarise
from morelli.auditing.verdict import verdict
from morelli.batch import track
from morelli.classify import Prompter, Query, Vote
from morelli.classify.baselines import baselines
from morelli.classify.diagram import has_diagram
from morelli.collection import Collection
from morelli.errors import InputError, UsageError
from morelli.hashing import digest
from morelli.ingest import Skipped
from morelli.jobs.inputs import Inputs, Source
from morelli.jobs.tuned import task_of
from morelli.models import Model, as_model
from morelli.models.cache import Cache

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
) -> Audit:
    """Label the sources, or else held-out labelled images, in many ways and compare the results.

    `grid` is `quick`, `paper` or a `Grid`. Run again, it does only what is left.
    """
    options = {"encoder": encoder, "image_size": image_size, "diagram": diagram, "exact": exact}
    return Sweep(collection, sources, models, grid, columns, options).run()


class Sweep:
    def __init__(
        self,
        collection: Collection,
        sources: Sequence[Source],
        models: Sequence[Model | str | None],
        grid: Grid | str,
        columns: Mapping[str, str] | None,
        options: Mapping[str, Any],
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
        self._models = [models] if isinstance(models, Model | str) else list(models)
        self._options = options
        self.skipped: list[Skipped] = []
        self.available = 0
        held_out = self._held_out() if task.known else []
        self.cases = self._read(sources, columns) if sources or not held_out else held_out
        self.validation = held_out
        if not self.cases:
            causes = " ".join(f"{entry.source}: {entry.reason}" for entry in self.skipped[:3])
            raise InputError(f"There is no image to audit on. {causes or 'Name some.'}")
        self._store = Cache(collection.cache / "audit.sqlite", memory=0)

    def cost(self) -> Cost:
        prompts, done = set(), set()
        for prompter in map(self._prompter, self._models):
            for case, chosen in self._work():
                keys = self._keys(prompter, case.query, chosen)
                stored = self._store.get(keys)
                for key, variant in zip(keys, chosen, strict=True):
                    drawn = variant.change == "temperature" and prompter.is_scored(variant.strategy)
                    prompts |= set() if drawn else {key}
                    done |= {key} & stored.keys()
        extra = 0 if self.validation is self.cases else len(self.validation)
        counts = len(self._models), len(self.variants), len(self.cases), extra
        return Cost(*counts, len(prompts), len(prompts & done))

    def run(self) -> Audit:
        log.info("The audit: %s", self.cost())
        runs = []
        for prompter in map(self._prompter, self._models):
            work, labels, start = self._work(), [], time.monotonic()
            for case, chosen in track(work, f"Auditing {prompter.model.name}", len(work)):
                labels.append(
                    dict(zip(chosen, self._labels(prompter, case.query, chosen), strict=True))
                )
                if (
                    len(labels) == 3
                    and (left := (time.monotonic() - start) / 3 * (len(work) - 3)) > 90
                ):
                    log.info("At this pace, at most about %.0f more minutes.", left / 60)
            checked = labels if self.validation is self.cases else labels[len(self.cases) :]
            runs += [
                Run(
                    prompter.model.name,
                    variant,
                    [row[variant].label for row in labels[: len(self.cases)]],
                    [row[variant].label for row in checked] if variant.eligible else [],
                    Counter(row[variant].outcome for row in labels[: len(self.cases)]),
                )
                for variant in self.variants
            ]
        audit = summarise(
            self.task,
            runs,
            self.cases,
            self.validation,
            self._rivals(),
            self.available,
            self.skipped,
        )
        return replace(audit, verdict=verdict(audit, self._options))

    def _prompter(self, model: Model | str | None) -> Prompter:
        return Prompter(self.task, as_model(model, self._options.get("exact", False)))

    def _work(self) -> list[tuple[Case, list[Variant]]]:
        eligible = [variant for variant in self.variants if variant.eligible]
        extra = [] if self.validation is self.cases else self.validation
        return [(case, self.variants) for case in self.cases] + [(case, eligible) for case in extra]

    def _keys(self, prompter: Prompter, query: Query, chosen: list[Variant]) -> list[str]:
        task = self.task
        shown = (
            task.diagram(query).digest
            if any(v.strategy.name == "diagram" for v in chosen)
            else None
        )
        common = digest(
            prompter.model.backend.identity,
            task.domain.model_dump(mode="json"),
            [task.classes, task.image_size, task.known and task.known.digest, query.copy.digest],
        )
        return [
            digest(common, asdict(v.strategy), v.strategy.name == "diagram" and shown)
            for v in chosen
        ]

    def _labels(self, prompter: Prompter, query: Query, chosen: list[Variant]) -> list[Given]:
        """All of an image's variants go to the model together, since they share much."""
        keys = self._keys(prompter, query, chosen)
        found = {key: Given(*json.loads(value)) for key, value in self._store.get(keys).items()}
        missing = {key: v.strategy for key, v in zip(keys, chosen, strict=True) if key not in found}
        requests = [prompter.request(strategy, query) for strategy in missing.values()]
        for key, judged in zip(missing, prompter.judge(requests), strict=True):
            found[key] = Given(judged.label, judged.outcome)
        # The token cap is part of the key. A refusal or an empty reply may not come again.
        lasting = [key for key in missing if found[key].outcome not in ("refused", "empty")]
        self._store.put({key: json.dumps(found[key]).encode() for key in lasting})
        return [found[key] for key in keys]

    def _rivals(self) -> dict[str, tuple[list[str | None], list[str | None]]]:
        """Each baseline's labels: on the audited images, and on the held-out ones."""
        if not self.task.known:
            return {}
        methods = baselines(self.task.examples)
        for size in filter(None, (variant.strategy.labelled for variant in self.variants)):
            methods[f"vote of {size}"] = Vote(self.task.examples.subset(size))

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

    def _read(self, sources: Sequence[Source], columns: Mapping[str, str] | None) -> list[Case]:
        """A sample that depends on the ids alone, and not on the order of rows."""
        inputs, cases = (
            Inputs(self.task.collection, self.task.classes, sources, columns),
            list[Case](),
        )
        for entry in sorted(inputs.entries, key=lambda entry: digest(entry.id)):
            if len(cases) < self.grid.images and (copy := inputs.read(entry)):
                cases.append(Case(entry.id, entry.label, self.task.queries([copy])[0]))
        self.skipped, self.available = inputs.skipped, len(inputs.entries)
        return cases


def preset(name: str) -> Grid:
    if name not in PRESETS:
        raise UsageError(f"No preset {name!r}. Choose {' or '.join(PRESETS)}.")
    return PRESETS[name]
