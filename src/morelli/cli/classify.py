"""`classify`."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import morelli
from morelli.cli.add import print_layouts
from morelli.cli.flags import Options, end_if_dry, flags, reading, shares, spending, spread
from morelli.cli.options import Json, RayOption, Strict, check_output, is_dry, opened
from morelli.cli.output import count, emit, finish, say, table
from morelli.errors import Stopped, UsageError
from morelli.options.classifier import ClassifierOptions

if TYPE_CHECKING:
    from morelli.catalogue.prediction import Prediction
    from morelli.estimator.classifier import Classifier
    from morelli.estimator.inputs import Inputs
    from morelli.estimator.results import Classification
    from morelli.estimator.run import ClassificationRun


@spread(
    chosen=flags(ClassifierOptions, but=("domain", "with_images")),
    options=reading,
    budget=spending,
)
def classify(
    chosen: Options,
    options: Options,
    folder: Annotated[
        Path, typer.Argument(metavar="DIR", help="The collection's folder, or an exported model's.")
    ],
    sources: Annotated[
        list[Path] | None,
        typer.Argument(help="Images, folders or tables. Else the unlabelled and the test items."),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(help="Write a .csv, .jsonl, .xlsx, .parquet, .fits, .vot, .ecsv or .reg."),
    ] = None,
    finished: Annotated[
        bool,
        typer.Option(
            "--finished",
            help="Make --out the finished catalogue: people's labels, and else the predictions.",
        ),
    ] = False,
    galaxies: Annotated[
        Path | None,
        typer.Option(help="The table with one row for each galaxy. Else it goes beside --out."),
    ] = None,
    hosts: Annotated[
        Path | None,
        typer.Option(
            metavar="TABLE", help="Match each galaxy to an optical or infrared catalogue."
        ),
    ] = None,
    report: Annotated[
        Path | None, typer.Option(metavar="OUT.html", help="Draw the sources, doubtful ones first.")
    ] = None,
    purity: Annotated[
        list[str] | None,
        typer.Option(metavar="CLASS=SHARE", help="Select a sample that is so pure; repeats."),
    ] = None,
    like: Annotated[
        list[str] | None,
        typer.Option(
            metavar="EXAMPLE",
            help="Give each row its likeness to this file, item, row or tag; repeats.",
        ),
    ] = None,
    ray: RayOption = None,
    strict: Strict = False,
    json: Json = False,
) -> None:
    """Label images from the collection's labelled ones."""
    from morelli.catalogue.prediction import IMAGELESS
    from morelli.collection.companions import companion_of, note_companion
    from morelli.estimator.model_folder import is_model_folder

    purities = shares("--purity", purity)
    given = [*(sources or []), *options.get("mosaic", []), *filter(None, [hosts])]
    _check_outputs(given, out, galaxies, report, finished=finished)
    classifier = morelli.Classifier(**chosen)
    is_exported = is_model_folder(folder)
    if is_exported:
        classifier = _loaded(folder, classifier, sources)
    with classifier.labeller.task.collection if is_exported else opened(folder) as collection:
        collection.protect(report)
        inputs = classifier.check_inputs(
            collection, *sources or [], out=out, purity=purities, like=like, hosts=hosts, **options
        )
        if galaxies and not collection.domain.is_surveyed:
            raise UsageError("--galaxies needs a domain of sources on the sky, such as radio.")
        companion = None
        if out and not galaxies and inputs.are_grouped and out.suffix.lower() != ".reg":
            galaxies = companion = companion_of(out, "galaxies", out.suffix)
        inputs.protect(out, galaxies)
        print_layouts(inputs.layouts)
        _check_for_images(inputs, out)
        if is_dry() and not classifier.may_call_a_model(collection):
            end_if_dry(json)
        if not is_exported:
            classifier.fit_for(collection, inputs, ray=ray)
        run = classifier.labelling(inputs, ray, purity=purities, like=like)
        if is_dry():
            sum(1 for _ in run)
            end_if_dry(json)
        result = _carry_out(run, out, galaxies, json=json, keeps=bool(report) or finished)
        if finished and out:
            _save(result.finished(collection), out, galaxies)
        if companion:
            note_companion(companion)
        answered = run.labels.total() + run.set_aside.total()
        done = answered + sum(n for why, n in run.failures.items() if why not in IMAGELESS)
        if done:
            _print_summary(run, result, out, are_grouped=inputs.are_grouped, aside=json)
        if galaxies:
            say(f"Wrote one row for each galaxy to {galaxies}.", aside=json)
        if done and report:
            morelli.write_report(result, report)
    if result.stopped:
        finish(result.skipped, done=1, strict=False)
        raise Stopped(result.stopped)
    finish(result.skipped, done=done - run.failures["failed"], strict=strict)


def _check_outputs(
    given: list[Path], out: Path | None, galaxies: Path | None, page: Path | None, finished: bool
) -> None:
    from morelli.sheets import FORMATS

    check_output(out, FORMATS, given)
    check_output(galaxies, FORMATS, given)
    check_output(page, (".html", ".htm"), given)
    if finished and not out:
        raise UsageError("--finished needs --out, the file to write.")


def _check_for_images(inputs: Inputs, out: Path | None) -> None:
    if inputs.has_an_image():
        return
    if not (out and inputs.options.mosaics):
        finish(inputs.skipped, done=0, strict=False)
    say(f"No row lies on the mosaic. {out} will say so of each.", aside=True)
    inputs.skipped.clear()  # the run meets them again


def _save(result: Classification, out: Path, galaxies: Path | None) -> None:
    result.save(out)
    if galaxies:
        result.save_galaxies(galaxies)


def _loaded(folder: Path, asked: Classifier, sources: list[Path] | None) -> Classifier:
    """An exported model is fitted already, so only the kind of position can be chosen."""
    if not sources:
        raise UsageError("Name the images or the table to classify.")
    usual = morelli.Classifier(positions=asked.positions).get_params()
    if changed := [name for name, value in asked.get_params().items() if value != usual[name]]:
        raise UsageError(f"An exported model's {changed[0]} is fixed. Export it anew to change it.")
    loaded = morelli.Classifier.load(folder)
    loaded.positions = asked.positions
    return loaded


def _carry_out(
    run: ClassificationRun, out: Path | None, galaxies: Path | None, *, json: bool, keeps: bool
) -> Classification:
    from morelli.catalogue.prediction import IMAGELESS

    kept: list[Prediction] = []
    is_printed = not (out or galaxies or json)

    def shown() -> Iterator[Prediction]:
        for prediction in run:
            if json:
                emit(prediction.to_dict())
            if keeps or is_printed:
                kept.append(prediction)
            yield prediction

    if out or galaxies:
        run.save(out, shown(), galaxies=galaxies)
    else:
        sum(1 for _ in shown())
    if is_printed and any(prediction.outcome not in IMAGELESS for prediction in kept):
        _print_labels(kept)
    return run.summary(kept)


def _print_labels(predictions: list[Prediction]) -> None:
    """With a likeness, the most alike come first."""
    header = ["id", "label", "probability"]
    header += ["likeness"] if any(p.likeness is not None for p in predictions) else []
    header += next(([f"p({tag})" for tag in p.tags] for p in predictions if p.tags), [])
    rows = []
    for p in sorted(predictions, key=lambda p: 2 if p.likeness is None else -p.likeness):
        scores = [f"{x:.2f}" for x in (p.likeness, *(p.tags or {}).values()) if x is not None]
        cells = [p.id, p.label or "(none)", p.share, *scores]
        rows.append([*cells, *[""] * (len(header) - len(cells)), ", ".join(p.doubts)])
    table([[*header, ""], *rows])
    say()


def _print_summary(
    run: ClassificationRun,
    result: Classification,
    out: Path | None,
    *,
    are_grouped: bool,
    aside: bool,
) -> None:
    from morelli.estimator.results import found, listed

    if are_grouped:
        say(found(run.counts["galaxies"], run.rows_of_galaxies), aside=aside)
    given = listed(run.labels)
    total, unsure = run.counted(run.labels.total()), run.counts["unsure"]
    say(f"Labelled {total} by {result.method}: {given or 'none'}; {unsure:,} unsure.", aside=aside)
    if run.set_aside:
        say(f"Set aside: {listed(run.set_aside)}.", aside=aside)
    if result.run:
        say(f"Its settings are kept as run {result.run}; `morelli runs` shows them.", aside=True)
    for outcome, n in run.failures.items():
        say(f"No label for {count(n, 'image')}: {outcome}.", aside=aside)
    folder = out.with_suffix(".to-label") if out and result.label_writer else None
    how = result.save_to_label(folder) if folder else None
    for note in (*result.expectations(run.selected, how), *result.notes):
        say(note, aside=aside)
    if result.label_writer and not out:
        say("With --out, they are written beside the table, ready to label and add.", aside=aside)
    for warning in run.warned():
        say(f"Warning for {warning}", aside=True)
    if not result.performance:
        return
    rates = {result.method: result.performance.rate, **result.performance.baselines}
    say("\nError against the labels in the source", aside=aside)
    table([(f"  {name}", rate) for name, rate in rates.items()], aside=aside)
    if result.level and result.performance.coverage is not None:
        held = f"{result.performance.coverage:.1%}"
        said = f"The {result.level:.0%} sets hold the true class for {held} of the images."
        say(f"\n{said}", aside=aside)
    say(f"\nBy class (macro-F1 {result.performance.macro_f1:.3f})", aside=aside)
    scores = [
        (f"  {name}", f"{s.completeness:.1%}", "" if s.purity is None else f"{s.purity:.1%}")
        for name, s in result.performance.classes.items()
    ]
    table([("", "completeness", "purity"), *scores], aside=aside)
    confusion = result.performance.confusion
    say("\nConfusion matrix: true classes down, labels given across", aside=aside)
    rows = [[f"  {true}", *row.values()] for true, row in confusion.items()]
    table([["", *next(iter(confusion.values()))], *rows], aside=aside)
