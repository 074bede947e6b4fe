"""Labels as people type them: one class in several spellings."""

import logging
import re
from collections.abc import Collection, Iterable, Iterator
from dataclasses import replace
from difflib import get_close_matches

from morelli.ingest.entries import Entry

log = logging.getLogger(__name__)

# Inside a name, and not between numbers: `A-` is not `A`, nor is `1-2` the same as `12`.
_JOINT = re.compile(r"(?<=[^\W\d_])[ _-]+(?=[^\W_])|(?<=\d)[ _-]+(?=[^\W\d_])")


def label_key(label: str) -> str:
    """`FR-I`, `fr i` and `FRI` are one class."""
    return _JOINT.sub("", label.casefold())


def unify_labels(entries: Iterable[Entry], classes: Iterable[str]) -> Iterator[Entry]:
    """Each class is spelt as it first was."""
    spelling, noted = {label_key(name): name for name in classes}, set()
    for entry in entries:
        label = entry.label and spelling.setdefault(label_key(entry.label), entry.label)
        if label != entry.label and entry.label not in noted:
            noted.add(entry.label)
            log.warning("%s: the label %r is taken as %r.", entry.origin, entry.label, label)
        yield entry if label == entry.label else replace(entry, label=label)


def warn_of_slips(labels: Iterable[str], classes: Collection[str]) -> None:
    """A slip of the pen makes a class of its own."""
    for label in (label for label in labels if label not in classes):
        for near in get_close_matches(label, classes, 1, 0.8):
            log.warning("%r is a new class, spelt much like %r.", label, near)
