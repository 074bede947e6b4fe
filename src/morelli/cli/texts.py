"""`texts`."""

from pathlib import Path
from typing import Annotated, Any

import typer

import morelli
from morelli.cli.flags import Options, flags, spread
from morelli.cli.options import Folder, Json, check_output, opened
from morelli.cli.output import count, emit, say, table
from morelli.errors import UsageError
from morelli.options import check_choice
from morelli.options.texts import ReviewOptions


@spread(options=flags(ReviewOptions))
def texts(
    options: Options,
    folder: Folder,
    out: Annotated[
        Path | None, typer.Option(help="Write a row for each text to a .xlsx, .csv or .tsv.")
    ] = None,
    style: Annotated[str | None, typer.Option(help="Write only the texts of this style.")] = None,
    sheet: Annotated[
        Path | None, typer.Option("--from", help="Take the edits and approvals of such a sheet.")
    ] = None,
    json: Json = False,
) -> None:
    """Count the texts, write them to a spreadsheet for review, or take that back."""
    from morelli.curation.texts.sheet import SHEET_FORMATS

    if (out and sheet) or (style and not out) or (options and not sheet):
        raise UsageError("Give either --out, with any --style, or --from, with --by or --dry-run.")
    check_output(out, SHEET_FORMATS, None)
    with opened(folder, dry_run=bool(options.get("dry_run"))) as collection:
        if sheet:
            report = morelli.import_texts(collection, sheet, **options)
            emit(report.to_dict()) if json else _print_report(report)
            if report.conflicts:
                raise typer.Exit(1)
            return
        counts = collection.texts.counts()
        if out:
            check_choice("style", style, {*collection.domain.styles, *counts})
            rows = morelli.export_texts(collection, out, style=style)
            emit({"texts": rows, "file": str(out)}) if json else say(
                f"Wrote {count(rows, 'text')}."
            )
        elif json:
            emit(counts)
        elif counts:
            numbers = [[name, *(f"{n:,}" for n in own.values())] for name, own in counts.items()]
            table([["style", *next(iter(counts.values()))], *numbers])
        else:
            say("There are no texts yet. `morelli describe` drafts them.")


def _print_report(report: Any) -> None:
    names = ("edited", "approved", "reopened", "rejected", "unchanged")
    done = [f"{getattr(report, name):,} {name}" for name in names if getattr(report, name)]
    done += [f"{len(report.conflicts):,} in conflict"] if report.conflicts else []
    say(f"{'Dry run, nothing was changed. ' if report.dry_run else ''}Texts: {', '.join(done)}.")
    for conflict in report.conflicts:
        say(f"\n{conflict.place} ({conflict.item}, {conflict.style}): {conflict.problem}")
        say(f"  In the collection: {conflict.theirs or '(none)'}")
        say(f"  In the sheet:      {conflict.yours}")
    if report.conflicts:
        say("\nTo settle them, write a new sheet with --out and edit that, or use the browser.")
