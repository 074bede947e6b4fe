"""The pictures that a row names, read into its listing, and the items that show one picture."""

import os
from collections import Counter
from collections.abc import Mapping, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from pathlib import Path

from morelli.astronomy.sky import describe
from morelli.collection import Collection, View
from morelli.collection.items import NewPictures
from morelli.collection.table_records import Listing
from morelli.curation.add.identity.likeness import address_of
from morelli.domains import Domain
from morelli.errors import InputError
from morelli.images import WorkingCopy, image_stem, render
from morelli.images.duplicates import originals, thumbprint
from morelli.ingest import Loader, Skipped, Url
from morelli.ingest.entries import Location


@dataclass
class Picturing:
    """Reads pictures for one `add`, and keeps the tallies for its report."""

    collection: Collection
    loader: Loader
    domain: Domain
    printer: ThreadPoolExecutor  # makes thumbprints on another core
    downloads: bool
    failures: list[Skipped] = field(default_factory=list)
    flagged: dict[str, str] = field(default_factory=dict)
    not_downloaded: int = 0
    has_new_pictures: bool = False
    _new: dict[str, tuple[WorkingCopy, Future[bytes]]] = field(default_factory=dict)

    def pictured(
        self,
        item_id: str,
        listing: Listing,
        places: Mapping[str, Location | View],
        *,
        earlier: Listing | None,
        others: Sequence[View],
    ) -> Listing:
        """The listing with these views too. `others` are all that the item's listings have.

        A working copy outlives its original: where a file cannot be had, the `earlier` view stays.
        """
        own = {view.name: view for view in earlier.views} if earlier else {}
        views = {view.name: view for view in listing.views}
        awaited = {name: file for name, file in listing.awaited.items() if name not in places}
        for name, place in places.items():
            if isinstance(place, View):
                views[name] = replace(place, name=name)
                continue
            known = own.get(name) or next((view for view in others if view.name == name), None)
            try:
                if view := self._view(name, place, known):
                    views[name] = replace(view, name=name)
                    continue
            except InputError as error:
                is_lost = isinstance(place, Path) and not os.path.lexists(place)
                file = Path(str(place))
                alike = (v for v in (*filter(None, [known]), *others) if _is_named_alike(file, v))
                if is_lost and (view := next(alike, None)):
                    views[name] = replace(view, name=name)
                    continue
                self.failures.append(replace(Skipped.because(place, error), item=item_id))
                awaited |= {name: file.name} if is_lost else {}
            views |= {name: own[name]} if name in own else {}
        for name, place in places.items():  # a file that is not there cannot give its frames
            is_away = isinstance(place, View) or (isinstance(place, Path) and not place.exists())
            if is_away and name in own and views[name].copy == own[name].copy:
                views |= {n: view for n, view in own.items() if is_frame_of(n, name)}
        ordered = tuple(sorted(views.values(), key=lambda view: view.name != "image"))
        return self._with_header(item_id, replace(listing, views=ordered, awaited=awaited), earlier)

    def take_new(self) -> NewPictures:
        """Those that have been read since the last call."""
        new, self._new = self._new, {}
        return [(copy, made.result()) for copy, made in new.values()]

    def _view(self, name: str, place: Location, known: View | None) -> View | None:
        if isinstance(place, Url) and not self.downloads:
            self.not_downloaded += known is None
            return known if known and known.path == place.address else None
        view, copy = self.loader.view(name, place, known)
        if copy and copy.digest not in self._new:
            self._new[copy.digest] = copy, self.printer.submit(self._thumbprint, copy)
            self.has_new_pictures = True
        return view

    def _thumbprint(self, copy: WorkingCopy) -> bytes:
        return thumbprint(render(copy, self.domain.fits))

    def _with_header(self, item_id: str, listing: Listing, earlier: Listing | None) -> Listing:
        first = listing.views[0] if listing.views else None
        is_new = first and first.copy in self._new
        before = earlier.views[0].copy if earlier and earlier.views else None
        if first and earlier and not is_new and before == first.copy:
            return replace(listing, header=earlier.header, centre=earlier.centre)
        copy = None
        if first and is_new:
            copy = self._new[first.copy][0]
        elif first and first.part:
            copy = self.collection.copies.whole(first.copy)
        if not copy or copy.format != "fits":
            return replace(listing, header={}, centre=None)
        sky = describe(copy.data)
        if sky.flags and is_new:
            self.flagged[item_id] = "; ".join(sky.flags)
        return replace(listing, header=sky.metadata, centre=sky.position)


def beside(
    places: Mapping[str, Location], first: View | None, source: str
) -> Mapping[str, Location]:
    """A side table's images are further views, if the item has a `first` picture that it lacks."""
    if first is None or first.path in map(address_of, places.values()):
        return places
    name = source.partition(".")[0]
    return {f"{name} {number}": place for number, place in enumerate(places.values(), start=1)}


def is_frame_of(name: str, view: str) -> bool:
    return name.startswith(f"{view} frame ")


def _is_named_alike(file: Path, view: View) -> bool:
    return image_stem(file).casefold() == image_stem(Path(view.path)).casefold()


def duplicates(collection: Collection) -> list[list[str]]:
    """Groups of items whose default views hold one picture, even resized or compressed again."""
    rows = collection.items.with_thumbprints()
    if not rows:
        return []
    copies = list(dict.fromkeys(copy for _, copy in rows))
    firsts = originals(len(copies), lambda n: collection.items.thumbprint(copies[n]) or b"")
    original = dict(zip(copies, firsts, strict=True))
    sizes = Counter(original[copy] for _, copy in rows)
    groups: dict[int, list[str]] = {first: [] for first, size in sizes.items() if size > 1}
    for item_id, copy in rows:
        groups.get(original[copy], []).append(item_id)
    return list(groups.values())
