"""Texts as the columns of an export, and as IIIF annotations. Each has its status and author."""

import json
import logging
from collections.abc import Iterable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from morelli.collection import Collection, Item, ItemText
from morelli.collection.text_records import picture_of
from morelli.errors import Advice, UsageError, advised
from morelli.files import drafting
from morelli.ingest.exported_texts import text_column
from morelli.ingest.views import URL
from morelli.text.markup import without_italics
from morelli.version import __version__

log = logging.getLogger(__name__)

ANNOTATIONS = ".json"
NO_ADDRESS = "https://example.org/iiif"


def text_cells(texts: Iterable[ItemText]) -> dict[str, str]:
    """Of one item."""
    cells: dict[str, str] = {}
    for text in texts:
        name = text_column(text.style, text.view)
        cells |= {name: text.text, f"{name}_status": text.shown_status}
        cells[f"{name}_author"] = text.author
    return cells


def write_annotations(
    collection: Collection, path: Path, *, base_url: str | None, canvas: str | None
) -> int:
    """One annotation page of Presentation 3. Gives the number of the items that have a text."""
    for given in filter(None, (base_url, canvas)):
        if not URL.match(given):
            raise UsageError(f"{given!r} is no web address. IIIF needs http:// or https://.")
    if canvas and "{id}" not in canvas:
        raise UsageError(f"{canvas!r} lacks {{id}}, which stands for each item's id.")
    base, ids = (base_url or NO_ADDRESS).rstrip("/"), set[str]()
    titles = {name: genre.title for name, genre in collection.domain.styles.items()}
    page = {
        "@context": "http://iiif.io/api/presentation/3/context.json",
        "id": f"{base}/{quote(path.name)}",
        "type": "AnnotationPage",
    }
    with drafting(path) as draft, draft.open("w", encoding="utf-8") as out:
        out.write(json.dumps(page).removesuffix("}") + ', "items": [')
        for text in collection.texts:
            item = collection.items[text.item]
            if text.view and not picture_of(item, text.view):
                continue  # its view has gone, so it has no canvas
            annotation = _annotation(text, base, titles.get(text.style, text.style))
            annotation["target"] = _target(collection, item, text.view, base, canvas)
            out.write((",\n" if ids else "\n") + json.dumps(annotation, ensure_ascii=False))
            ids.add(text.item)
        out.write("\n]}\n")
    if not base_url:
        advice = Advice("Give the address under which it will be published with {}.", "base_url")
        log.warning(advised(f"The ids in {path} begin with {NO_ADDRESS}.", advice))
    return len(ids)


def _annotation(text: ItemText, base: str, title: str) -> dict[str, Any]:
    """Viewers show what is `commenting`, and show a tag beside its text."""
    name = (quote(part, safe="") for part in (text.item, text.view, text.style) if part)
    bodies = {"describing": without_italics(text.text), "tagging": text.shown_status}
    return {
        "id": "/".join([base, "annotation", *name]),
        "type": "Annotation",
        "motivation": ["commenting", "describing"],
        "label": {"en": [f"{title} ({text.shown_status})"]},
        "body": [
            {"type": "TextualBody", "purpose": purpose, "format": "text/plain", "value": value}
            for purpose, value in bodies.items()
        ],
        "creator": {"type": "Software" if text.by_model else "Person", "name": text.author},
        "created": text.made,
        "generator": {"type": "Software", "name": f"Morelli {__version__}"},
    }


def _target(
    collection: Collection, item: Item, view: str, base: str, canvas: str | None
) -> dict[str, str]:
    """By the user's pattern, or else where the item or its picture was read from."""
    number = next((n for n, one in enumerate(item.views, start=1) if one.name == view), 1)
    if canvas is None:
        manifest = item.metadata.get("manifest url")
        listings = collection.listings.of_items([item.id]).get(item.id, ()) if manifest else ()
        if not view and (address := next((one.uri for one in listings if one.uri), "")):
            return {"id": address, "type": "Manifest" if address == manifest else "Canvas"}
        if item.views and URL.match(address := item.views[number - 1].path):
            return {"id": address, "type": "Image"}
        canvas = base + "/{id}/canvas/{n}"
    address = canvas.replace("{n}", str(number)).replace("{id}", quote(item.id, safe=""))
    return {"id": address, "type": "Canvas"}
