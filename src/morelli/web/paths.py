"""No reply says where on the server a file lies."""

import os
import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from morelli.collection import Collection
from morelli.curation.add.report import AddReport
from morelli.curation.changes import StoredChange
from morelli.ingest import Skipped

_FOLDERS = re.compile(r"""(?<![^\s(\['"“`=])(?:~|[A-Za-z]:|\\)?[/\\](?:[^\s/\\]+[/\\])+""")
_SENT = r"(?:uploads[/\\][^/\\\s:]+|reports[/\\]run-\d+[/\\]\.\w+)"  # a folder of sent files


def without_paths(text: str, collection: Collection) -> str:
    """An uploaded file is named as it was sent, and any other by its name alone."""
    path = collection.path
    for folder in sorted({str(path.resolve()), str(path.absolute()), str(path)}, key=len)[::-1]:
        own = rf"(?<![\w/\\.-]){re.escape(folder)}"
        text = re.sub(rf"{own}[/\\]{_SENT}[/\\]", "", text)
        text = re.sub(rf"{own}[/\\]{_SENT}", "The upload", text)
        if os.sep in folder:  # a bare name may be an ordinary word
            text = re.sub(rf"{own}[/\\]", "", text)
            text = re.sub(rf"^{own}(?![\w-])", "The collection", text)
            text = re.sub(rf"{own}(?![\w-])", "the collection", text)
    return _FOLDERS.sub(lambda found: "" if _is_on_server(found[0]) else found[0], text)


def _is_on_server(folders: str) -> bool:
    """`/api/items` and an id with slashes are no paths."""
    if not folders.startswith("/"):
        return folders.startswith("\\\\") or not folders.startswith("\\")  # as a share does
    return os.path.isdir("/" + folders.split("/")[1])  # noqa: PTH112 - any text is safe


def each_without_paths(notes: Iterable[str], collection: Collection) -> tuple[str, ...]:
    return tuple(without_paths(note, collection) for note in notes)


def shown_report(report: AddReport, collection: Collection) -> AddReport:
    hidden = partial(without_paths, collection=collection)

    def shown(entries: Sequence[Skipped]) -> list[Skipped]:
        return [replace(e, source=hidden(e.source), reason=hidden(e.reason)) for e in entries]

    tables = [
        replace(table, source=hidden(table.source), notes=list(map(hidden, table.notes)))
        for table in report.tables
    ]
    return replace(
        report,
        skipped=shown(report.skipped),
        without_image=shown(report.without_image),
        tables=tables,
        changes=shown_changes(report.changes, collection),
    )


def shown_changes(changes: Sequence[StoredChange], collection: Collection) -> list[StoredChange]:
    """A picture or a text that has changed is given by the path of its file."""

    def shown(change: StoredChange) -> StoredChange:
        files = {
            name: (old and without_paths(old, collection), new and without_paths(new, collection))
            for name, (old, new) in change.values.items()
            if name.startswith("view ") or (change.kind, name) == ("document", "text")
        }
        picture = change.picture and without_paths(change.picture, collection)
        return replace(change, values=change.values | files, picture=picture)

    return list(map(shown, changes))
