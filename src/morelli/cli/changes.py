"""`undo`, `redo` and `classes`, and the list of changes that they and `add` print."""

import sys
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Annotated, Any

import typer

import morelli
from morelli.cli.options import Folder, Json, opened
from morelli.cli.output import LISTED, count, emit, say, some, table
from morelli.errors import UsageError
from morelli.text.differences import differences

VALUE_LENGTH, CHANGE_LENGTH = 60, 300  # characters: of a whole value, and of its changed words


def _turning_command(name: str, summary: str) -> Callable[..., None]:
    """`undo` and `redo` differ only in their direction."""
    is_undo = name == "undo"

    def command(
        folder: Folder,
        dry_run: Annotated[
            bool, typer.Option("--dry-run", help="Show what would change, and change nothing.")
        ] = False,
        addition: Annotated[
            int | None,
            typer.Option(metavar="N", help="Only this add, by the number that a dry run gives."),
        ] = None,
        yes: Annotated[bool, typer.Option("--yes", help="Do not ask at a terminal.")] = False,
        json: Json = False,
    ) -> None:
        from morelli.curation.undo import turning

        has_asked = False
        with opened(folder, dry_run=dry_run) as collection:
            if not (yes or dry_run or json) and sys.stdin.isatty():
                with turning(collection, addition, is_undo=is_undo, dry_run=True) as planned:
                    addition, has_asked = planned.addition, not planned.was_done
                if has_asked:
                    _print_turn(planned, is_undo=is_undo)
                    typer.confirm("Go on?", abort=True, err=True)
            with turning(collection, addition, is_undo=is_undo, dry_run=dry_run) as report:
                if json:
                    emit(report.to_dict())
                else:
                    _print_turn(report, is_undo=is_undo, in_full=not has_asked)
                sys.stdout.flush()

    command.__name__, command.__doc__ = name, summary
    return command


undo = _turning_command("undo", "Take back the last `add`. Run it again for the one before.")
redo = _turning_command("redo", "Bring back the `add` that `undo` took back last.")


def _print_turn(report: Any, *, is_undo: bool, in_full: bool = True) -> None:
    which = f"add of {some(report.sources) or 'settings'}, made {report.made}"
    verb, done, other = ("take", "Took", "redo") if is_undo else ("bring", "Brought", "undo")
    if report.was_done:
        say(f"The {which}, has already been {'taken' if is_undo else 'brought'} back.")
    elif report.dry_run:
        say(f"This would {verb} back the {which} (--addition {report.addition}).")
    else:
        say(f"{done} back the {which}. `morelli {other}` reverses that.")
    if in_full:
        print_changes(report.changes)
    if in_full and report.kept:
        say(
            f"Kept, since someone has worked on them: {some(report.kept)}. "
            "`morelli remove` takes them out."
        )


def classes(
    folder: Folder,
    rename: Annotated[
        list[str] | None,
        typer.Option(metavar="OLD=NEW", help="If NEW is a class, the two are merged; repeats."),
    ] = None,
    json: Json = False,
) -> None:
    """Count the items of each class, or rename and merge classes."""
    pairs = [pair.partition("=") for pair in rename or []]
    for old, _, new in pairs:
        if not (old and new):
            raise UsageError(f"--rename {old}: expected OLD=NEW, such as FR1=FR-I.")
    with opened(folder) as collection:
        with collection.database.transaction():  # so that a slip in one undoes the others
            for old, _, new in pairs:
                morelli.rename_class(collection, old.strip(), new)
        counts = collection.items.classes()
    if json:
        emit({"classes": counts})
    elif counts:
        table([(name, f"{number:,}") for name, number in counts.items()])
    else:
        say("No item has a label.")


def print_changes(changes: Sequence[Any], *, aside: bool = False) -> None:
    for action in ("added", "removed"):
        for kind in ("item", "document"):
            names = [c.name for c in changes if (c.kind, c.action) == (kind, action)]
            if names:
                say(f"{action.title()} {count(len(names), kind)}: {some(names)}.", aside=aside)
    updates = [change for change in changes if change.action == "updated"]
    for change in updates[:LISTED]:
        values = [f"{name}: {_changed(*pair)}" for name, pair in change.values.items()]
        say(f"Updated {change.name}. {some(values, between='; ')}", aside=aside)
    if updates[LISTED:]:
        say(f"Updated {len(updates) - LISTED:,} more; --json lists all.", aside=aside)


def _changed(old: str | None, new: str | None) -> str:
    """Of long texts, the words that differ."""
    if not (old and new) or max(len(old), len(new)) <= VALUE_LENGTH or Path(old).is_absolute():
        return f"{_short(old)} → {_short(new)}"
    stretches = differences(old, new)
    sides = ("".join(s.text for s in stretches if s.where != other) for other in ("new", "old"))
    return " → ".join(_short(side.strip(), CHANGE_LENGTH) for side in sides)


def _short(value: str | None, length: int = VALUE_LENGTH) -> str:
    if value is None:
        return "nothing"
    if len(value) <= length:
        return repr(value)
    return repr(
        f"…{value[-length:]}" if Path(value).is_absolute() else f"{value[:length].rstrip()} …"
    )
