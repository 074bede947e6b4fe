"""The radio paper's experiments. The collection holds the training labels, `test` the others."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, median, stdev
from typing import Any

from morelli.auditing import PRESETS, Audit, Grid
from morelli.auditing.results import Result, grouped
from morelli.auditing.summary import vote_name
from morelli.auditing.sweep import Sweep
from morelli.batch import Worker, track
from morelli.batch.journal import Journal, Piece
from morelli.classify.methods.lora import load_adapter
from morelli.classify.prompting.prompter import Prompter, Request
from morelli.classify.prompting.strategy import LAYOUTS, STRATEGIES, Strategy, wordings
from morelli.classify.task import ClassificationTask, Query
from morelli.collection import Collection
from morelli.errors import InputError
from morelli.estimator.curve import USUAL, learning_curve
from morelli.estimator.inputs import Inputs
from morelli.evaluating import published
from morelli.evaluating.findings import Cell, Findings, FindingsTable, difference, sample
from morelli.hashing import digest
from morelli.images import WorkingCopy
from morelli.ingest import Entry
from morelli.models import Model, as_model
from morelli.models.protocol import Part
from morelli.options.classifier import ClassifierOptions
from morelli.stats.performance import error_rate

Models = Sequence[Model | str | None]
TestImages = str | Path
PAPER = PRESETS["paper"]
ALONE = replace(PAPER, orders=0, k=(), temperatures=(), symmetries=0, shares=(), controls=False)
FindingRows = list[dict[str, Cell]]


def prompting(
    collection: Collection,
    test: TestImages,
    *,
    models: Models = (None,),
    limit: int | None = None,
    prompts: int | None = None,
    labels: str = "last-mention",
    max_tokens: int = PAPER.max_tokens,
) -> Findings:
    """Figure 1 and Tables 4 to 13: every strategy, wording and layout, for each model."""
    grid = replace(ALONE, prompts=prompts or ALONE.prompts, labels=labels, max_tokens=max_tokens)
    audit, setting = _audited(collection, test, models=models, grid=grid, limit=limit)
    rows: FindingRows = []
    for (model, name), group in _grouped(audit.variants, "model", "strategy"):
        rows.append({"model": model, "strategy": name, **_spread(group)})
        for theirs, ranges in published.PROMPTING.items():
            rows[-1][f"published {theirs}"] = "{}–{}".format(*ranges[name])
    each = [
        {key: r.settings[key] for key in ("model", "strategy", "prompt", "layout", "reasoning")}
        | _errors(r)
        for r in audit.variants
    ]
    cheap = [{"method": r.name, **_errors(r)} for r in audit.baselines]
    tables = [FindingsTable("Error (%) over wordings and layouts", rows)]
    tables += [FindingsTable("Error (%) without a VLM", cheap), FindingsTable("Each setting", each)]
    notes = ["The published ranges are with the image after the question, on all 104 test images."]
    return Findings.of(
        "prompting", setting, tables, notes=notes, skipped=audit.skipped, drawn=audit
    )


def stability(
    collection: Collection,
    test: TestImages,
    *,
    models: Models = (None,),
    limit: int | None = None,
    orders: int = PAPER.orders,
    k: Sequence[int] = PAPER.k,
    repeats: int = PAPER.repeats,
    labels: str = "last-mention",
) -> Findings:
    """Figure 2: the number of examples and the temperature, their order, and the training size."""
    own: dict[str, Any] = {"orders": orders, "k": tuple(k), "repeats": repeats, "labels": labels}
    grid = replace(
        PAPER, strategies=("knn", "fixed"), prompts=1, symmetries=0, controls=False, **own
    )
    audit, setting = _audited(
        collection, test, models=models, grid=replace(grid, max_tokens=64), limit=limit
    )

    def table(title: str, changes: tuple[str | None, ...], *keys: str) -> FindingsTable:
        chosen = [r for r in audit.variants if r.change in changes]
        chosen = [r for r in chosen if "strategy" in keys or r.settings["strategy"] == "knn"]
        groups = _grouped(chosen, "model", *keys)
        rows = [dict(zip(("model", *keys), key, strict=True)) | _spread(g) for key, g in groups]
        return FindingsTable(f"Error (%) {title}", rows)

    votes = {r.name: r for r in audit.baselines}
    sizes: FindingRows = [
        {"model": r.settings["model"], "labels": r.settings["labelled"] or audit.labelled}
        | _errors(r)
        | {"the vote": _errors(votes[vote_name(r.settings["labelled"])])["error"]}
        for r in audit.variants
        if r.change in (None, "training size") and r.settings["strategy"] == "knn"
    ]
    tables = [
        table("by examples and temperature", (None, "k", "temperature"), "k", "temperature"),
        table("over the examples' orders", (None, "order"), "strategy"),
        FindingsTable("Error (%) of knn and of its neighbours' vote", sizes),
    ]
    notes = [published.STABILITY]
    return Findings.of(
        "stability", setting, tables, notes=notes, skipped=audit.skipped, drawn=audit
    )


def curve(
    collection: Collection,
    test: TestImages,
    *,
    methods: Sequence[str] = USUAL,
    sizes: Sequence[int] | None = None,
    seeds: int = 3,
    model: str | None = None,
    limit: int | None = None,
) -> Findings:
    """Table 1: each method's error as the labels grow. `limit` counts test images."""
    options: dict[str, Any] = {"sizes": sizes, "seeds": seeds, "model": model, "limit": limit}
    found = learning_curve(collection, test, methods=methods, **options)
    errors, base = found.errors, methods[-1]
    rows: FindingRows = []
    paired: FindingRows = []
    for size in errors[base]:
        rows.append({"labels": size} | {m: _mean(100, own[size]) for m, own in errors.items()})
        theirs = zip(published.CURVE_METHODS, published.CURVE.get(size, ()), strict=False)
        rows[-1] |= {f"published {name}": error for name, error in theirs}
        wrong = {method: [100 * share for share in found.misses(method, size)] for method in errors}
        paired.append(
            {"labels": size} | {m: difference(wrong[m], wrong[base]) for m in methods[:-1]}
        )
    tables = [FindingsTable("Error (%): the mean over seeds, and the standard deviation", rows)]
    if len(methods) > 1:
        tables.append(FindingsTable(f"Less {base}, with paired 95% intervals", paired))
    setting = {"test images": found.points[0].rate.total, "seeds": seeds}
    return Findings.of("curve", setting, tables, drawn=found)


def timing(
    collection: Collection,
    test: TestImages,
    *,
    models: Models = (None,),
    limit: int | None = None,
    max_tokens: int = PAPER.max_tokens,
) -> Findings:
    """Table 2: the time for one image, with no reply taken from a cache."""
    task = ClassificationTask.of(collection)
    images, inputs = _test_images(collection, test, limit)
    queries = [(entry.id, task.queries([copy])[0]) for entry, copy in images]
    rows: FindingRows = []
    for model in (as_model(given, decide=False) for given in models):
        prompter = Prompter(task, model)
        prompter.model = model  # which keeps no replies

        def timed(cases: list[tuple[Strategy, Query]], by: Prompter = prompter) -> list[float]:
            request, start = _marked(by.request(*cases[0])), time.perf_counter()
            by.judge([request])
            return [1000 * (time.perf_counter() - start)]

        timed([(Strategy("text"), task.held_out([0])[0])])  # loads the model
        for name in STRATEGIES:
            rows.append({"model": model.name, "strategy": name})
            for thinks, column in enumerate(("direct", "chain of thought")):
                strategy = Strategy(name, reasoning=bool(thinks), max_tokens=max_tokens)
                journal = Journal(collection, "timing", vars(strategy), {"model": model})
                pieces = (
                    Piece(
                        about=None, name=id, image=q.copy.digest, basis=None, payload=(strategy, q)
                    )
                    for id, q in queries
                )
                times = [
                    t for _, t in journal.results(pieces, Worker(timed)) if isinstance(t, float)
                ]
                rows[-1][column] = _mean(1, times, 0) if times else None
            rows[-1]["published Qwen2-VL-7B on a GPU"] = "{} and {}".format(*published.TIMING[name])
    table = FindingsTable("Milliseconds an image: the mean, and the standard deviation", rows)
    setting = {"test images": len(images), "longest chain of thought": f"{max_tokens} tokens"}
    notes = ["Each setting encodes its own examples, once each. The deviation shows that cost."]
    return Findings.of("timing", setting, [table], notes=notes, skipped=inputs.skipped)


def mismatch(
    collection: Collection,
    test: TestImages,
    *,
    model: Model | str | None = None,
    limit: int | None = None,
    prompts: int | None = None,
) -> Findings:
    """Appendix D: the collection's adapter, or `model`, under prompts that it was not tuned on."""
    images, inputs = _test_images(collection, test, limit)
    truth = [entry.label or "" for entry, _ in images]
    card = load_adapter(collection, ClassifierOptions(model=model)).card
    direct = [n for n, w in enumerate(wordings(collection.domain, "text")) if not w.reasoning]
    framing = card.framing
    changes: dict[str, dict[str, Any]] = {"as tuned": {}}
    changes |= {f"prompt {number}": {"prompt": number} for number in direct[:prompts]}
    changes |= {x: {"layout": x} for x in LAYOUTS if framing and x != framing.layout}
    rows: FindingRows = []
    first: list[float] = []
    for name, change in track(changes.items(), "Prompts", len(changes)):
        method = load_adapter(collection, ClassifierOptions(model=model, **change))
        if change and method.framing == framing:
            continue
        given = [method.judge([Query.bare(copy)])[0].label for _, copy in images]
        wrong = [0.0 if label == true else 100.0 for label, true in zip(given, truth, strict=True)]
        first = first or wrong
        rate = error_rate(truth, given)
        rows.append(
            {"prompt": name, "error": 100 * rate.error, "95% interval": _range(rate.interval)}
        )
        rows[-1]["less as tuned, paired"] = difference(wrong, first) if change else None
    setting = {"adapter of": card.base, "test images": len(images)}
    tables = [FindingsTable("Error (%)", rows)]
    return Findings.of(
        "mismatch", setting, tables, notes=[published.MISMATCH], skipped=inputs.skipped
    )


def _audited(
    collection: Collection, test: TestImages, models: Models, grid: Grid, limit: int | None
) -> tuple[Audit, dict[str, Any]]:
    chosen = replace(grid, images=grid.images if limit is None else limit, validate=False)
    audit = Sweep(collection, [test], models=models, grid=chosen).run()
    if not audit.spread:
        raise InputError(f"{test} has no labels to measure the error by.")
    images = f"{audit.images} of {audit.available}"
    return audit, {"test images": images, "labelled": audit.labelled, "labels by": grid.labels}


def _test_images(
    collection: Collection, test: TestImages, limit: int | None
) -> tuple[list[tuple[Entry, WorkingCopy]], Inputs]:
    inputs = Inputs(collection, [test])
    labelled = (entry for entry in inputs.entries(list(collection.items.classes())) if entry.label)
    images = [(entry, copy) for entry, copy in inputs.read(iter(sample(labelled, limit))) if copy]
    if not images:
        raise InputError(f"{test} has no labelled image.")
    return images, inputs


def _marked(request: Request) -> Request:
    """Gives each picture a corner pixel by its setting, so that no other has encoded it yet."""
    colour = tuple(bytes.fromhex(digest(vars(request.strategy))[:6]))

    def marked(part: Part) -> Part:
        if isinstance(part, str):
            return part
        image = part.image.copy()
        image.putpixel((0, 0), colour)
        return replace(part, image=image)

    prompt = [replace(m, parts=tuple(map(marked, m.parts))) for m in request.prompt]
    return replace(request, prompt=prompt)


def _grouped(results: Iterable[Result], *keys: str) -> list[tuple[Any, list[Result]]]:
    groups = grouped(results, lambda result: tuple(result.settings[key] for key in keys))
    return sorted(groups.items(), key=lambda pair: [part or 0 for part in pair[0]])


def _spread(results: Sequence[Result]) -> dict[str, Cell]:
    errors = [100 * (result.error or 0.0) for result in results]
    picks: dict[str, Callable[[list[float]], float]] = {"best": min, "median": median, "worst": max}
    return {"settings": len(errors), **{name: pick(errors) for name, pick in picks.items()}}


def _errors(result: Result) -> dict[str, Cell]:
    paired = result.less_vote and "{:+.1f} to {:+.1f}".format(*(100 * x for x in result.less_vote))
    return {
        "error": 100 * (result.error or 0.0),
        "95% interval": _range(result.interval or (0, 1)),
        "no label": result.unlabelled,
        "less the vote, paired": paired or None,
    }


def _range(interval: tuple[float, float]) -> str:
    return f"{100 * interval[0]:.1f}–{100 * interval[1]:.1f}"


def _mean(scale: float, values: Sequence[float], digits: int = 1) -> str:
    spread = f" ± {scale * stdev(values):.{digits}f}" if len(values) > 1 else ""
    return f"{scale * fmean(values):.{digits}f}{spread}"
