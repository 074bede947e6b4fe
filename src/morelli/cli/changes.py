"""`undo` and `classes`, and the list of changes that `add` and `undo` print."""

import textwrap
from collections.abc import Sequence
from typing import Annotated, Any

import typer

import morelli
from morelli.cli.options import Folder, Json, opened
from morelli.cli.output import count, emit, say, table
from morelli.errors import UsageError

LISTED = 10  # names or lines of one kind
VALUE_LENGTH = 60  # characters


def undo(folder: Folder, json: Json = False) -> None:
    """Take back the last `add`. Run it again for the one before."""
    with opened(folder) as collection:
        report = morelli.undo(collection)
    if json:
        emit(report.to_dict())
        return
    say(f"Took back the add of {some(report.sources) or 'settings'}, made {report.made}.")
    print_changes(report.changes)
    if report.kept:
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
        values = [f"{n}: {_short(old)} → {_short(new)}" for n, (old, new) in change.values.items()]
        say(f"Updated {change.name}. {some(values, between='; ')}", aside=aside)
    if updates[LISTED:]:
        say(f"Updated {len(updates) - LISTED:,} more; --json lists all.", aside=aside)


def some(names: Sequence[str], between: str = ", ") -> str:
    more = f" and {len(names) - LISTED:,} more" if names[LISTED:] else ""
    return between.join(names[:LISTED]) + more


def _short(value: str | None) -> str:
    if value is None:
        return "nothing"
    is_path = value.startswith("/") and len(value) > VALUE_LENGTH
    if is_path:
        return repr(f"…{value[-VALUE_LENGTH:]}")
    return repr(textwrap.shorten(value, VALUE_LENGTH, placeholder=" …"))
