"""`add` and `export`."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

import morelli
from morelli.cli.changes import print_changes
from morelli.cli.flags import Options, flags, hardware, spread
from morelli.cli.options import Folder, Json, RayOption, Strict, check_output, opened
from morelli.cli.output import LISTED, count, emit, finish, say, some
from morelli.options.sources import AddOptions, SourceOptions
from morelli.text.sentences import some_of


@spread(reading=flags(SourceOptions), options=flags(AddOptions), device=hardware)
def add(
    reading: Options,
    options: Options,
    folder: Folder,
    sources: Annotated[
        list[Path] | None, typer.Argument(help="Images, tables, documents or folders.")
    ] = None,
    contact_sheet: Annotated[
        Path | None, typer.Option(help="Draw what the models see in a .png, .jpg or .pdf.")
    ] = None,
    ray: RayOption = None,
    strict: Strict = False,
    json: Json = False,
) -> None:
    """Add files to a collection, which is made if it is new. Without files, change its settings."""
    from morelli.curation.export import SHEETS

    check_output(contact_sheet, SHEETS, sources)
    report = morelli.add(folder, *sources or [], ray=ray, **reading, **options)
    print_layouts(report.tables)
    _print_cells(report.cells)
    _print_warnings(report)
    if not json:
        print_changes(report.changes, aside=True)
    if json:
        emit(report.to_dict())
    elif report.items or report.documents:
        say(
            f"{count(report.items, 'item')} and {count(report.documents, 'document')}: "
            f"{report.added:,} added, {report.updated:,} updated, "
            f"{report.unchanged:,} unchanged, {len(report.skipped):,} skipped."
        )
    if options.get("dry_run"):
        say("This was a dry run: nothing has been changed.", aside=True)
    elif report.items or not sources:
        with opened(folder) as collection:
            classes = collection.items.classes()
            if report.items and classes:
                shares = [f"{number:,} {name}" for name, number in classes.items()]
                say(f"The labels are now: {some(shares)}.", aside=True)
            if contact_sheet and (report.ids or not sources):
                drawn = morelli.contact_sheet(collection, contact_sheet, report.ids or None)
                say(f"{contact_sheet} shows {count(drawn, 'image')}.", aside=True)
    finish(
        report.skipped,
        done=report.items + report.documents or bool(report.changes) or not sources,
        strict=strict,
    )
    if strict and report.without_image:
        raise typer.Exit(1)


def export(
    folder: Folder,
    file: Annotated[
        Path,
        typer.Argument(help=".csv, .jsonl, .xlsx, .parquet, .fits, .vot, .reg; .json for IIIF"),
    ],
    private: Annotated[bool, typer.Option("--private", help="Include private fields.")] = False,
    own_headers: Annotated[
        bool, typer.Option("--own-headers", help="Name and order the columns as your tables did.")
    ] = False,
    bom: Annotated[
        bool, typer.Option("--bom", help="Mark a CSV file as UTF-8, for Excel.")
    ] = False,
    base_url: Annotated[
        str | None, typer.Option(metavar="URL", help="Under which the annotations will be served.")
    ] = None,
    canvas: Annotated[
        str | None,
        typer.Option(metavar="URL", help="Of a canvas, with {id} for its item and {n} its view."),
    ] = None,
    json: Json = False,
) -> None:
    """Write the items and texts as a table, the items as DS9 regions, or the texts for IIIF."""
    from morelli.sheets import FORMATS

    with opened(folder) as collection:
        check_output(file, (*FORMATS, ".json"), None)
        items = morelli.export(
            collection,
            file,
            private=private,
            own_headers=own_headers,
            bom=bom,
            base_url=base_url,
            canvas=canvas,
        )
    emit({"items": items, "file": str(file)}) if json else say(f"Wrote {count(items, 'item')}.")


def print_layouts(layouts: Sequence[Any]) -> None:
    """Tables that were read alike, such as a folder of single records, are told once."""
    told: dict[str, list[str]] = {}
    for layout in layouts:
        pairs = [(f, name) for f, name in layout.columns.items() if not f.startswith("image.")]
        said = (f if f == name else f"{f} from {name!r}" for f, name in pairs if name != "-")
        mapping = ", ".join(said)
        text = " ".join([f"read {mapping or 'no column that it knows'}.", *layout.notes])
        sheet = f", sheet {layout.sheet}" if layout.sheet else ""
        told.setdefault(text, []).append(Path(layout.source).name + sheet)
    for text, names in told.items():
        say(f"{some_of(names, 1)}: {text}", aside=True)


def _print_cells(counts: Mapping[str, Any]) -> None:
    if counts:
        shares = (f"{name} {own.read:,} of {own.cells:,}" for name, own in counts.items())
        say(f"Cells that gave a value: {', '.join(shares)}.", aside=True)
    for name, own in counts.items():
        if own.unread:
            say(f"  {name}: none from {', '.join(map(repr, own.unread))}.", aside=True)


def _print_warnings(report: Any) -> None:
    kinds = {
        "without an image": [
            f"loaded without its image: {entry.source}: {entry.reason}"
            for entry in report.without_image
        ],
        "flagged": [f"{name}: {flags}." for name, flags in report.flagged.items()],
        "groups of duplicates": [
            f"duplicates, with one picture: {', '.join(ids)}." for ids in report.duplicates
        ],
    }
    for kind, lines in kinds.items():
        for line in lines[:LISTED]:
            say(f"Warning: {line}", aside=True)
        if len(lines) > LISTED:
            say(f"Warning: and {len(lines) - LISTED:,} more {kind}; --json lists all.", aside=True)
    added = {change.name for change in report.changes if change.action == "added"}
    if pairs := [f"{own} as {name}" for name, own in report.renamed.items() if name in added]:
        say(
            f"Warning: other things have these ids, so they are added beside them: {some(pairs)}. "
            "If they are the same things, `morelli undo`, and add again with --ids same or "
            "--replaces FILE.",
            aside=True,
        )
    if pairs := [f"{own} is {name}" for name, own in report.renamed.items() if name not in added]:
        say(f"Rows have been renumbered, and the items keep their ids: {some(pairs)}.", aside=True)
    if overruled := [c.name for c in report.changes if "label in the files" in c.values]:
        say(
            f"People's labels stay on {some(overruled)}, whatever a table says. They can be "
            "changed in the browser, or with `morelli.correct`.",
            aside=True,
        )
    if report.kept:
        say(
            f"Warning: the new table lacks {some(report.kept)}, which stay: another file lists "
            "them, someone has worked on them, or a row was skipped. "
            "`morelli remove` takes them out.",
            aside=True,
        )
    if report.imageless:
        say(
            f"No image for {count(len(report.imageless), 'item')}: {some(report.imageless)}. "
            "Name each file after its id, or list it in a column of the table.",
            aside=True,
        )
    if report.not_downloaded:
        waiting = count(report.not_downloaded, "image")
        say(f"Not fetched: {waiting} at web addresses. --download fetches them.", aside=True)
