"""`doctor`, `backup`, `restore` and `runs`."""

from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

import morelli
from morelli.cli.flags import services, spread
from morelli.cli.options import Folder, Json, ModelName, opened
from morelli.cli.output import count, emit, say, some, table
from morelli.errors import InputError, UsageError

if TYPE_CHECKING:
    from morelli.models.doctor import DoctorCheck


@spread(service=services)
def doctor(
    folder: Annotated[
        Path | None,
        typer.Argument(metavar="[DIR]", help="Check this collection, and rebuild what is derived."),
    ] = None,
    check_only: Annotated[
        bool, typer.Option("--check-only", help="Rebuild nothing in the collection.")
    ] = False,
    accept: Annotated[
        bool, typer.Option("--accept", help="Take rows that fail their checksums as they stand.")
    ] = False,
    model: ModelName = None,
    json: Json = False,
) -> None:
    """Check a collection, or the hardware, the extras, and whether a model really sees images."""
    if (check_only or accept) and folder is None:
        flag = "--check-only" if check_only else "--accept"
        raise UsageError(f"{flag} is for a collection. Give its folder.")
    failed = False
    for check in _checks(folder, model, repair=not check_only, accept=accept):
        print_check(check, json)
        failed = failed or check.passed is False
    if failed:
        raise typer.Exit(1)


def print_check(check: "DoctorCheck", json: bool) -> None:
    mark = {True: "ok", False: "FAILED", None: "-"}[check.passed]
    detail = " ".join(check.detail.split())
    emit(asdict(check)) if json else say(f"{mark:<7}{check.name:<19}{detail}")


def _checks(
    folder: Path | None, model: str | None, *, repair: bool, accept: bool
) -> Iterator["DoctorCheck"]:
    from morelli.curation.upkeep.doctor import collection_checks, sqlite_check
    from morelli.models import as_model
    from morelli.models.doctor import machine_checks, model_checks

    if folder is None:
        yield from machine_checks()
        yield sqlite_check()
    else:
        yield from collection_checks(folder.expanduser(), repair=repair, accept=accept)
    if folder is None or model:
        yield from model_checks(as_model(model))


def backup(
    folder: Folder,
    destination: Annotated[Path, typer.Argument(metavar="DEST", help="A new or empty folder.")],
    json: Json = False,
) -> None:
    """Copy a collection, even while it is in use, and verify the copy."""
    report = morelli.backup(folder, destination)
    if report.damaged:
        say(
            f"Warning: the stored images of {some(report.damaged)} are damaged, in the collection "
            f"too. `morelli doctor {folder}` makes them again.",
            aside=True,
        )
    if json:
        emit(asdict(report))
    else:
        held = f"{count(report.items, 'item')} in {count(report.files, 'file')}"
        state = "with the damage" if report.altered else "verified"
        say(f"{destination} holds {held} ({report.size / 2**20:,.1f} MB), {state}.")
    if report.altered:
        raise typer.Exit(1)  # so that a nightly job does not go on to delete the good ones


def restore(
    backup: Annotated[Path, typer.Argument(metavar="BACKUP", help="A folder that `backup` made.")],
    folder: Folder,
    force: Annotated[
        bool,
        typer.Option("--force", help="Go on despite damage, or unknown privacy."),
    ] = False,
    json: Json = False,
) -> None:
    """Verify a backup and put it in a collection's place. What was there is kept beside it."""
    report = morelli.restore(backup, folder, force=force)
    if json:
        emit(asdict(report))
        return
    say(f"{folder} now holds the {count(report.items, 'item')} of {backup}.")
    lists = {
        "Made private since the backup, and kept so": report.kept_private,
        "Removed since the backup, and now back": report.returned,
        "Added since the backup, and now gone": report.left_behind,
    }
    for heading, names in lists.items():
        if names:
            say(f"{heading}: {some(names)}")
    if report.replaced:
        say(f"What was there is in {report.replaced}. Delete that when you no longer need it.")


def runs(
    folder: Folder,
    number: Annotated[int | None, typer.Argument(help="Print this run's record.")] = None,
    forget: Annotated[bool, typer.Option("--forget", help="Delete its results.")] = False,
    json: Json = False,
) -> None:
    """List the batch jobs whose results the collection keeps."""
    with opened(folder) as collection:
        found = [run for run in collection.runs.all() if number in (None, run.id)]
        if (number is not None and not found) or (forget and number is None):
            raise InputError(f"Give the number of a run. `morelli runs {folder}` lists them.")
        if number is None:
            rows = [
                (r.id, r.job, r.status, f"{r.results:,}", r.updated, ", ".join(r.inputs))
                for r in found
            ]
            for run in found if json else ():
                emit(asdict(run))
            if not json:
                table([("run", "job", "status", "results", "updated", "inputs"), *rows])
        elif forget:
            collection.runs.forget(number)
            emit({"forgotten": number}) if json else say(f"Run {number} is forgotten.")
        elif json:
            images = {result.name: result.image for result in collection.runs.results(number)}
            emit(asdict(found[0]) | {"images": images})
        else:
            table([(name, value) for name, value in found[0].settings.items() if value is not None])
