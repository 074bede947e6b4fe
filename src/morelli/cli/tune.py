"""`tune`, `curve`, `review` and `model export`."""

from __future__ import annotations

import os
import sys
from dataclasses import asdict
from pathlib import Path
from statistics import fmean, stdev
from typing import Annotated

import typer

import morelli
from morelli.cli.flags import Options, flags, hardware, services, spread
from morelli.cli.options import Folder, Json, check_output, opened
from morelli.cli.output import count, emit, say, table
from morelli.options.classifier import ClassifierOptions
from morelli.options.sources import ReadingOptions
from morelli.options.tuning import TuneOptions

_CHOICES = ("method", "positions", "level", "seed", "time_budget", "group", "encoder", "model")


@spread(options=flags(TuneOptions), device=hardware)
def tune(
    options: Options,
    folder: Folder,
    method: Annotated[str, typer.Option(help="encoder, finder or lora.")] = "encoder",
    json: Json = False,
) -> None:
    """Train a model on the collection's labels. Run again, it resumes."""
    with opened(folder) as collection:
        result = morelli.tune(collection, method, **options)
    if os.environ.get("RANK", "0") != "0":  # one of several processes, of which the first reports
        return
    if json:
        emit(result.to_dict())
    else:
        rows = [("", "epochs", "kept", "loss", "held-out loss")]
        for run in result.runs:
            kept = run.epochs[run.kept - 1]
            held = "" if kept.validation is None else f"{kept.validation:.3f}"
            rows.append((run.name, str(len(run.epochs)), str(run.kept), f"{kept.loss:.3f}", held))
        table(rows)
        say(f"\nTuned {result.trainable:,} parameters in {result.seconds / 60:.1f} minutes.")
        say(f"Error on held-out labels: {result.rate}.")
        say(f"The model is in {result.folder}, and the loss plot is {result.plot}.")
    if result.rejected:
        say(
            f"Error: the new model was set aside, since {result.rejected}. --force keeps it.",
            aside=True,
        )
        raise typer.Exit(1)


@spread(
    options=flags(ClassifierOptions, "group", "time_budget", "model"),
    reading=flags(ReadingOptions, "columns"),
    service=services,
)
def curve(
    options: Options,
    reading: Options,
    folder: Folder,
    sources: Annotated[
        list[Path] | None,
        typer.Argument(help="Labelled test images. Without any, a fifth of the labels."),
    ] = None,
    methods: Annotated[
        list[str] | None,
        typer.Option("--method", help="Any of classify's, or scratch. May be repeated."),
    ] = None,
    sizes: Annotated[
        list[int] | None, typer.Option("--size", help="A number of labels. May be repeated.")
    ] = None,
    seeds: Annotated[int, typer.Option(help="Draws of the labels at each size.")] = 3,
    plot: Annotated[Path | None, typer.Option(help="Draw it in a .png, .svg or .pdf.")] = None,
    json: Json = False,
) -> None:
    """Measure how the error falls as labels are added. Run again, it resumes."""
    from morelli.estimator.curve import PLOTS, USUAL

    check_output(plot, PLOTS, sources)
    with opened(folder) as collection:
        collection.protect(plot)
        result = morelli.learning_curve(
            collection,
            *sources or [],
            methods=methods or USUAL,
            sizes=sizes,
            seeds=seeds,
            **options,
            **reading,
        )
    if plot:
        result.plot(plot)
    if json:
        for point in result.points:
            emit(asdict(point))
        return
    errors, tested = result.errors, count(result.points[0].rate.total, "image")
    say(f"Error on {tested}: the mean over {count(seeds, 'seed')}, and the standard deviation")
    rows = [[n, *(_spread(own[n]) for own in errors.values())] for n in next(iter(errors.values()))]
    table([["labels", *errors], *rows])


@spread(
    options=flags(ClassifierOptions, "method", "group", "time_budget", "model"), service=services
)
def review(
    options: Options,
    folder: Folder,
    most: Annotated[int, typer.Option("-n", help="How many of each, at most.")] = 20,
    json: Json = False,
) -> None:
    """List the labels that are likely wrong, and the images to label next."""
    with opened(folder) as collection:
        result = morelli.review(collection, morelli.Classifier(**options), most)
    if json:
        emit(result.to_dict())
        return
    say(f"Likely mistakes, among {count(result.checked, 'label')} checked by {result.method}")
    rows = [
        (d.id, d.label, d.suggested, f"{d.probabilities[d.suggested]:.2f}") for d in result.mistakes
    ]
    table([("id", "label", "looks like", "probability"), *rows] if rows else [("None.",)])
    say(result.verdict)
    say(f"\nTo label next: doubtful, and to the {result.likeness} unlike one another")
    wanted = [(d.id, d.suggested, f"{d.probabilities[d.suggested]:.2f}") for d in result.to_label]
    table([("id", "looks like", "probability"), *wanted] if wanted else [("Nothing is left.",)])
    say("\nTo change labels, `add` a table of id and label, or use Review in `serve`.", aside=True)


def _spread(errors: list[float]) -> str:
    return f"{fmean(errors):.1%}" + (f" ± {100 * stdev(errors):.1f}" if len(errors) > 1 else "")


@spread(chosen=flags(ClassifierOptions, *_CHOICES, "with_images"), device=hardware)
def export(
    chosen: Options,
    folder: Folder,
    destination: Annotated[Path, typer.Argument(metavar="FOLDER", help="A new folder.")],
    json: Json = False,
) -> None:
    """Write a model that `classify FOLDER` uses without the collection, and its card."""
    from morelli.estimator.model_folder import CARD, check_destination

    check_destination(destination)
    with_images = chosen.pop("with_images", False)
    classifier = morelli.Classifier(**chosen)
    with opened(folder) as collection:
        why = classifier.fit(collection).need_of_images()
        if why and not with_images and not json and sys.stdin.isatty():
            with_images = typer.confirm(f"{why}. Ship them with it?", abort=True, err=True)
        classifier.export(destination, with_images=with_images)
    if json:
        emit({"folder": str(destination), "method": classifier.method_})
    else:
        images = "with" if with_images else "without"
        say(f"Wrote the model, {images} its labelled images. {destination / CARD} describes it.")
