"""What a question is about: an item of the collection, or an image from outside it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from morelli.collection import Collection, Item, column_key
from morelli.errors import InputError
from morelli.images import Picture, WorkingCopy, check_size, is_image, read_image, render
from morelli.ingest import Reading
from morelli.knowledge.names import without_brackets
from morelli.knowledge.records import record_lines

FIELDS_SHOWN = 12
FIELD_LENGTH = 160  # characters


@dataclass(frozen=True)
class Subject:
    item: Item  # for an outside image, a record of whatever came with it
    stored: bool
    copy: WorkingCopy | None
    picture: Picture | None
    makers: tuple[str, ...]  # as the record has them, qualifiers included

    @property
    def name(self) -> str:
        return self.item.title or self.item.id

    @property
    def heading(self) -> str:
        """Like `name`, but never an id, which means nothing to a source."""
        return self.item.title or self.item.label or ""

    @property
    def record(self) -> str:
        """The record as prompts show it."""
        lines = record_lines(self.item)[:FIELDS_SHOWN]
        return "\n".join(line[:FIELD_LENGTH] for line in lines)

    @property
    def identity(self) -> str:
        """The few words by which sources would speak of it."""
        return ", ".join(filter(None, (self.heading, *self.makers)))


def find_subject(
    collection: Collection,
    reference: str | Path | Item,
    metadata: Mapping[str, str] | None = None,
    image_size: int | None = None,
) -> Subject:
    """`reference` is an item's id, an image file with its `metadata`, or a bare record."""
    check_size(image_size)
    item = _stored(collection, reference) if isinstance(reference, str) else None
    stored = item is not None
    if item:
        item = replace(item, private={})
        copy = collection.items.copy(item.views[0].copy) if item.views else None
    elif isinstance(reference, Item):
        item, copy = reference, None
    elif is_image(path := Path(reference)) or isinstance(reference, Path):
        copy = read_image(path.expanduser(), Reading().within(collection).image_plane)
        hidden = Reading().within(collection).is_private
        fields = {k: str(v) for k, v in (metadata or {}).items() if v and not hidden(k)}
        description = fields.pop("description", None)
        item = Item(path.name, description=description, metadata=fields, source=path.name)
    else:
        raise InputError(
            f"{collection.path} has no item {reference!r}, and that is not an image file either. "
            "`morelli search` finds ids."
        )
    domain = collection.domain
    people = {
        column_key(f) for kind in domain.entities.values() if kind.people for f in kind.fields
    }
    makers = (without_brackets(v) for k, v in item.metadata.items() if column_key(k) in people)
    picture = Picture(render(copy, domain.fits), image_size or domain.image_size) if copy else None
    return Subject(item, stored, copy, picture, tuple(makers)[:1])


def _stored(collection: Collection, name: str) -> Item | None:
    """By its id, or else by a title that only one item has."""
    if (item := collection.items.get(name)) or is_image(Path(name)):
        return item
    titled = [item for item in collection.items if (item.title or "").casefold() == name.casefold()]
    return titled[0] if name and len(titled) == 1 else None
