"""What a question is about: an item of the collection, or an image from outside it."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from morelli.answering.recognition import recognise
from morelli.answering.record import Record
from morelli.collection import Collection, Item
from morelli.errors import Advice, InputError
from morelli.images import Picture, WorkingCopy, check_size, is_image, read_image, render
from morelli.images.regions import Region
from morelli.ingest import Reading
from morelli.text.names import surname, without_brackets

FIELDS_SHOWN = 12
FIELD_LENGTH = 160  # characters


@dataclass(frozen=True)
class Subject:
    """The record and the picture that a question is answered for."""

    record: Record  # for an outside image, of whatever came with it
    stored: bool
    copy: WorkingCopy | None
    picture: Picture | None  # cut to the region, if there is one
    region: Region | None = None
    recognition: str | None = None  # the note that says which item a photograph is like
    view: str = ""  # the name of a further view, where the picture is not the item's first

    @property
    def item(self) -> Item:
        return self.record.item

    @property
    def name(self) -> str:
        return self.item.title or self.item.id

    @property
    def heading(self) -> str:
        """Like `name`, but never an id, which means nothing to a source."""
        return self.item.title or self.item.label or ""

    @property
    def summary(self) -> str:
        """The record as prompts show it."""
        return "\n".join(field.line[:FIELD_LENGTH] for field in self.record.fields[:FIELDS_SHOWN])

    @property
    def identity(self) -> str:
        """The few words by which sources would speak of it: title, and maker with any qualifier."""
        named = " ".join(without_brackets(field.value) for field in self.record.maker_fields)
        return ", ".join(filter(None, (self.heading, named)))

    @property
    def surnames(self) -> str:
        """Of its makers."""
        return " ".join(surname(maker.name) for maker in self.record.makers)

    def is_stranger(self, name: str | None) -> bool:
        """Whether a name is that of someone other than its makers."""
        return name is not None and not any(surname(m.name) in name for m in self.record.makers)

    def undescribed(self) -> "Subject":
        return replace(self, record=replace(self.record, item=replace(self.item, description=None)))


def find_subject(
    collection: Collection,
    reference: str | Path | Item,
    metadata: Mapping[str, str] | None = None,
    image_size: int | None = None,
    region: Region | None = None,
    *,
    view: str = "",
) -> Subject:
    """`reference` is an item's id, an image file with its `metadata`, or a bare record.

    An image file with no metadata may be a photograph of an item, and then stands for that item.
    """
    check_size(image_size)
    item = _stored(collection, reference) if isinstance(reference, str) else None
    stored, recognition = item is not None, None
    if item:
        shown = next((one for one in item.views if view in ("", one.name)), None)
        copy = collection.items.copy(shown.copy) if shown else None
    elif isinstance(reference, Item):
        item, copy = reference, None
    elif is_image(path := Path(reference)) or isinstance(reference, Path):
        copy = read_image(path.expanduser(), Reading().within(collection).image_plane)
        like = None if metadata else recognise(collection, copy)
        if like and like.is_same:
            item, stored = like.item, True
            recognition = f"{path.name} looks like item {item.id}, whose record is used."
            if region is None:  # a region is given in the photograph's own pixels
                copy = collection.items.copy(item.views[0].copy)
        else:
            item = _outside_item(collection, path, metadata or {})
            if like:
                recognition = (
                    f"{path.name} resembles item {like.item.id} but differs in detail, as a copy "
                    "would, so that record is not used. If it is that work, give its id."
                )
    else:
        raise InputError(
            f"{collection.path} has no item {reference!r}, and that is not an image file either.",
            Advice("`morelli search` finds ids.", "search"),
        )
    domain, picture = collection.domain, None
    if copy:
        image = render(copy, domain.fits)
        picture = Picture(region.cut(image) if region else image, image_size or domain.image_size)
    elif region:
        raise InputError(f"Item {item.id!r} has no image, so it has no region to ask about.")
    record = Record(replace(item, private={}), domain)
    return Subject(record, stored, copy, picture, region=region, recognition=recognition, view=view)


def no_subject(collection: Collection) -> Subject:
    """For what is about no one work. Its id is empty."""
    return find_subject(collection, Item(""))


def _outside_item(collection: Collection, path: Path, metadata: Mapping[str, str]) -> Item:
    hidden = Reading().within(collection).is_private
    fields = {name: str(value) for name, value in metadata.items() if value and not hidden(name)}
    description = fields.pop("description", None)
    return Item(path.name, description=description, metadata=fields, source=path.name)


def _stored(collection: Collection, name: str) -> Item | None:
    """By its id, or else by a title that only one item has."""
    item = collection.items.get(collection.items.id_of(name))
    if item or is_image(Path(name)):
        return item
    titled = [
        i for i in collection.items.titled(name) if (i.title or "").casefold() == name.casefold()
    ]
    return titled[0] if name and len(titled) == 1 else None
