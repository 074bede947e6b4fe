"""`doctor` and `runs`."""

from dataclasses import asdict
from typing import Annotated

import typer

from morelli.cli.groups import services, spread
from morelli.cli.options import Folder, Json, ModelName, opened
from morelli.cli.output import emit, say, table
from morelli.errors import InputError


@spread(service=services)
def doctor(model: ModelName = None, json: Json = False) -> None:
    """Check the hardware, the extras, and whether a model really sees images."""
    from morelli.models.doctor import doctor as checks

    failed = False
    for check in checks(model):
        mark = {True: "ok", False: "FAILED", None: "-"}[check.passed]
        detail = " ".join(check.detail.split())
        emit(asdict(check)) if json else say(f"{mark:<7}{check.name:<19}{detail}")
        failed = failed or check.passed is False
    if failed:
        raise typer.Exit(1)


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
            rows = [(run.id, run.job, run.status, f"{run.results:,}", run.updated) for run in found]
            for run in found if json else ():
                emit(asdict(run))
            if not json:
                table([("run", "job", "status", "results", "updated"), *rows])
        elif forget:
            collection.runs.forget(number)
            emit({"forgotten": number}) if json else say(f"Run {number} is forgotten.")
        elif json:
            images = {result.name: result.image for result in collection.runs.results(number)}
            emit(asdict(found[0]) | {"images": images})
        else:
            table([(name, value) for name, value in found[0].settings.items() if value is not None])
