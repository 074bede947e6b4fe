"""Arguments and options that several commands share."""

from __future__ import annotations

from contextvars import ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from morelli.errors import InputError
from morelli.extras import require
from morelli.files import check_suffix
from morelli.options import EXACT, MODEL

if TYPE_CHECKING:
    from morelli.collection import Collection
    from morelli.models.budget import Budget

Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The collection's folder.")]
Json = Annotated[bool, typer.Option("--json", help="Print one JSON object a line.")]
Strict = Annotated[bool, typer.Option("--strict", help="Fail if any input is skipped.")]
Exact = Annotated[bool, typer.Option("--exact", help=EXACT)]
ModelName = Annotated[str | None, typer.Option("--model", help=MODEL)]
Where = Annotated[
    list[str] | None,
    typer.Option(
        metavar="FIELD=VALUE",
        help="Only such works: maker=Monet, date=1880..1889. ~= takes near cases "
        "too, and != the other works. Repeatable.",
    ),
]
RayOption = Annotated[
    str | None,
    typer.Option(metavar="[ADDRESS]", help="Run on Ray: on that cluster, or else on this machine."),
]


# Set for as long as a command with `--dry-run` runs.
dry_budget: ContextVar[Budget | None] = ContextVar("dry_budget", default=None)


def is_dry() -> bool:
    return dry_budget.get() is not None


def opened(folder: Path, *, dry_run: bool = False) -> Collection:
    from morelli.collection import Collection

    dry_run = dry_run or is_dry()
    collection = Collection(folder, create=False, dry_run=dry_run)
    if not dry_run and collection.setting("erasing") is not None:
        from morelli.curation.erasure import finish_erasing

        finish_erasing(collection)
    return collection


def check_output(file: Path | None, suffixes: tuple[str, ...], sources: list[Path] | None) -> None:
    """So that a file which cannot be written is found out before the work, not after it."""
    if file is None:
        return
    check_suffix(file, suffixes)
    if file.suffix.lower() == ".parquet":
        require("parquet", "Writing a Parquet file")
    if not file.parent.is_dir():
        raise InputError(f"Cannot write {file}: there is no folder {file.parent}.")
    given = {source.resolve() for source in sources or []}
    inside = file.is_file() and given.intersection(file.resolve().parents)
    if file.resolve() in given or (inside and _is_picture(file)):
        raise InputError(f"{file} is one of the sources, which are never changed.")


def _is_picture(file: Path) -> bool:
    """Not a FITS table, which an earlier run may have written."""
    from morelli.images import is_image
    from morelli.ingest.tables import is_table

    return is_image(file) and not is_table(file)
