"""The alt texts of a page's pictures, read in one query once the page has named them all."""

import re
import secrets
from html import escape

from morelli.collection import Collection, Item, ItemText, View
from morelli.text.markup import without_italics


class PageAlts:
    """A template calls it for each picture, and gets a token that `filled` replaces."""

    def __init__(self, collection: Collection) -> None:
        self._collection = collection
        self._token = secrets.token_hex(12)  # so that no text of a user's can pass for one
        self._pictures: list[tuple[Item, str]] = []

    def __call__(self, item: Item, view: View | None = None) -> str:
        self._pictures.append((item, view.name if view and view != item.views[0] else ""))
        return f"{self._token}{len(self._pictures) - 1};"

    def filled(self, page: str) -> str:
        if not self._pictures:
            return page
        found = self._collection.texts.among((item.id for item, _ in self._pictures), "alt")
        texts = {(text.item, text.view): text for text in found}
        alts = [self._alt(item, view, texts.get((item.id, view))) for item, view in self._pictures]
        return re.sub(rf"{self._token}(\d+);", lambda token: escape(alts[int(token[1])]), page)

    def _alt(self, item: Item, view: str, text: ItemText | None) -> str:
        """A text that was written for another picture says nothing of this one."""
        if text and text.changed != "picture":
            mark = "" if text.status == "approved" else "Draft description: "
            return mark + without_italics(text.text)
        name = item.title or f"{self._collection.domain.subject} {item.id}"
        return f"{name}, {view}" if view else name
