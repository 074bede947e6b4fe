"""`classify`."""

from __future__ import annotations

from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import morelli
from morelli.cli.options import (
    Exact,
    Folder,
    ImageSize,
    Json,
    Maps,
    ModelName,
    Strict,
    columns,
    opened,
)
from morelli.cli.output import count, emit, finish, say, table
from morelli.errors import InputError

if TYPE_CHECKING:
    from morelli.classify import Classification


def classify(
    folder: Folder,
    sources: Annotated[
        list[Path] | None,
        typer.Argument(help="Images, folders or tables. Without any, the unlabelled items."),
    ] = None,
    method: Annotated[str, typer.Option(help="auto, vote, probe or knn.")] = "auto",
    out: Annotated[Path | None, typer.Option(help="Write the labels to a .csv or .jsonl.")] = None,
    k: Annotated[int, typer.Option("-k", help="Neighbours to vote, or to show the VLM.")] = 5,
    order: Annotated[
        str, typer.Option(help="Of the examples for knn: nearest-last or nearest-first.")
    ] = "nearest-first",
    encoder: Annotated[str | None, typer.Option(help="Image encoder for this run.")] = None,
    maps: Maps = None,
    model: ModelName = None,
    image_size: ImageSize = None,
    exact: Exact = False,
    strict: Strict = False,
    json: Json = False,
) -> None:
    """Label images from the collection's labelled ones."""
    from morelli.classify.results import check_format

    mapping = columns(maps)
    if out:  # found out now, not after the work
        check_format(out)
        if not out.parent.is_dir():
            raise InputError(f"Cannot write {out}: there is no folder {out.parent}.")
        if out.resolve() in (source.resolve() for source in sources or []):
            raise InputError(f"{out} is one of the sources, which are never changed.")
    with opened(folder) as collection:
        if model and method != "knn":
            say(f"Warning: --method {method} uses no VLM, so --model has no effect.", aside=True)
        vlm = morelli.Model(model, exact=exact) if method == "knn" else None
        classifier = morelli.Classifier(
            method, k=k, encoder=encoder, model=vlm, order=order, image_size=image_size
        )
        result = classifier.fit(collection).classify(*sources or [], columns=mapping)
    labelled = sum(prediction.label is not None for prediction in result.predictions)
    if out and labelled:
        result.save(out)
    if json:
        for prediction in result.predictions:
            emit(prediction.to_dict())
    elif labelled and not out:
        _print_labels(result)
    if labelled:
        _print_summary(result, aside=json)
    finish(result.skipped, done=labelled, strict=strict)


def _print_labels(result: Classification) -> None:
    rows = [("id", "label", "probability", "")]
    for p in result.predictions:
        wrong = p.truth is not None and p.truth != p.label
        notes = ["unsure"] * p.unsure + [f"listed as {p.truth}"] * wrong
        share = f"{max(p.probabilities.values()):.2f}" if p.probabilities else ""
        rows.append((p.id, p.label or "(none)", share, ", ".join(notes)))
    table(rows)
    say()


def _print_summary(result: Classification, aside: bool) -> None:
    labels = Counter(p.label for p in result.predictions if p.label)
    shares = ", ".join(f"{n:,} {label}" for label, n in sorted(labels.items()))
    unsure = sum(p.unsure for p in result.predictions)
    total = count(labels.total(), "image")
    say(f"Labelled {total} by {result.method}: {shares}; {unsure:,} unsure.", aside=aside)
    if not result.performance:
        return
    rates = {result.method: result.performance.rate, **result.performance.baselines}
    say("\nError against the labels in the source", aside=aside)
    table([(f"  {name}", rate) for name, rate in rates.items()], aside=aside)
    confusion = result.performance.confusion
    say("\nConfusion matrix: true classes down, labels given across", aside=aside)
    rows = [[f"  {true}", *row.values()] for true, row in confusion.items()]
    table([["", *next(iter(confusion.values()))], *rows], aside=aside)
