"""The settings that an `add` changes. They are stored with its first write, and undone with it."""

import json
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

from pydantic import ValidationError

from morelli.collection import Collection
from morelli.curation.ledger import Ledger
from morelli.errors import UsageError
from morelli.ingest import Found, Url
from morelli.ingest.declarations import DECLARED, Conditions, as_setting, declarations
from morelli.ingest.options import arcseconds
from morelli.knowledge.records import has_words
from morelli.knowledge.vectors import encoder_name, image_encoder_of, text_encoder_of
from morelli.models.encoders import text_encoder
from morelli.models.hub import announce_downloads
from morelli.options.sources import AddOptions

SETTINGS = ("domain", "reading", "scaling", DECLARED, "image_encoder", "text_encoder")
UNREPORTED = "unreported undo"  # the setting that names one of which the user may not know


class SettingsChange:
    """Begins and ends an addition in the history."""

    def __init__(
        self, collection: Collection, sources: Sequence[str], values: Mapping[str, str]
    ) -> None:
        self._collection, self._sources = collection, sources
        self._before = {key: collection.setting(key) for key in SETTINGS}
        stood = self._before | {"domain": self._before["domain"] or "general"}
        self._values = {key: value for key, value in values.items() if value != stood[key]}

    def begin(self) -> int:
        collection = self._collection
        with collection.database.transaction():
            addition = collection.history.begin(self._sources, self._before)
            collection.unset(UNREPORTED)
            if collection.setting(DECLARED):  # one for every image is not for those to come
                collection.set(DECLARED, as_setting(declarations(collection)))
            if self._values:
                put_settings(collection, self._values)
                collection.history.mark_visible(addition)
        return addition

    def declare(self, ledger: Ledger, given: Conditions, ids: Iterable[str]) -> None:
        """Of the images of the items that were read, or with no source of those that lack it.

        Where all the images have one value, it is that which is corrected.
        """
        collection = self._collection
        declared, shown = declarations(collection), list(collection.copies.shown())
        before = as_setting(declared)
        read = [v.copy for item in collection.items.among(ids).values() for v in item.views]
        for name, value in given.items():
            values = {copy: declared.get(copy, {}).get(name) for copy in shown}
            lacking = [copy for copy in shown if values[copy] is None]
            if not (self._sources or lacking) and len(set(values.values())) > 1:
                raise UsageError(
                    f"Every image has its {name}, and they differ. To change that of some, add "
                    "their files again with it."
                )
            for copy in read if self._sources else lacking or shown:
                declared[copy] = {**declared.get(copy, {}), name: value}
        if (after := as_setting(declared)) != before:
            with collection.database.transaction():
                addition = ledger.open()
                collection.set(DECLARED, after)
                collection.history.mark_visible(addition)

    def finish(self, ledger: Ledger) -> None:
        """An `add` that changes only settings can be taken back too."""
        if self._values:
            ledger.open()
        if ledger.is_open or self._collection.history.unfinished(self._sources):
            self._collection.history.finish()


def put_settings(collection: Collection, settings: Mapping[str, str | None]) -> None:
    """The private columns stay as they are."""
    private = collection.items.private_columns()
    for key, value in settings.items():
        if key == "domain":
            if (value or "general") != (collection.setting(key) or "general"):
                collection.set_domain(value or "general")
        elif key == "reading":
            collection.set(key, json.dumps(json.loads(value or "{}") | {"private": private}))
        elif value is None:
            collection.unset(key)
        else:
            collection.set(key, value)


def scaling_of(collection: Collection, given: AddOptions) -> dict[str, Any]:
    """What differs from the domain's own. `none` turns clipping or the field off."""
    changes = json.loads(collection.setting("scaling") or "{}")
    stretch, clip, width = given.stretch, given.clip_sigma, given.field
    if width is not None:
        changes["field_arcsec"] = None if width == "none" else arcseconds(width)
    changes |= {} if clip is None else {"clip_sigma": None if clip == "none" else clip}
    changes |= {} if stretch is None else {"stretch": stretch}
    try:
        return collection.domain.scaled(changes).fits.model_dump(include=set(changes))
    except ValidationError as error:
        fault = error.errors()[0]
        raise UsageError(f"{fault['loc'][0]} is {fault['input']!r}. {fault['msg']}.") from error


def encoder_settings(collection: Collection, found: Found, given: AddOptions) -> dict[str, str]:
    """Fails before anything is written if an encoder cannot be had."""
    settings, embed, image, text = {}, given.embed, given.image_encoder, given.text_encoder
    places = (p for entry in found.entries for p in entry.images.values() if not isinstance(p, Url))
    has_pictures = embed and any(not isinstance(p, Path) or p.is_file() for p in places)
    records = (has_words(entry.description, entry.metadata) for entry in found.entries)
    has_text = embed and (bool(found.documents) or any(records))
    if has_pictures and has_text:
        names = (encoder_name(collection, "image", image), encoder_name(collection, "text", text))
        announce_downloads(names)
    if image:
        settings["image_encoder"] = image_encoder_of(collection, image).load()
    elif has_pictures:
        image_encoder_of(collection)
    if text:
        settings["text_encoder"] = text_encoder(text).load()
    elif has_text:
        text_encoder_of(collection)
    return settings
