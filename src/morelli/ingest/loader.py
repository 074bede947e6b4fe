"""The image behind a location: a file, an address, a cell of a table or a place in a mosaic."""

from __future__ import annotations

import hashlib
from collections.abc import Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from morelli.collection import View
from morelli.errors import Advice, InputError, UsageError
from morelli.files import reading
from morelli.hashing import digest, file_sha256
from morelli.images import WorkingCopy, is_fits, is_fits_data, read_image, unplaced
from morelli.ingest.downloads import CONNECTIONS, download
from morelli.ingest.embedded import EmbeddedReader
from morelli.ingest.entries import FRAME_MARK, Cutout, Embedded, ImageFrame, Location, Url
from morelli.ingest.options import Reading, arcseconds

if TYPE_CHECKING:
    from morelli.astronomy.mosaic import Mosaic


class Loader(ExitStack):
    """Reads images from their locations. It holds the mosaics open, so close it."""

    def __init__(self, options: Reading) -> None:
        super().__init__()
        self._options, self._plane = options, options.image_plane
        self._fetched: dict[Url, Path | InputError] = {}
        self._mosaics: list[Mosaic] = []
        self._file_sha256 = lru_cache(maxsize=8)(file_sha256)  # once for all frames of a file
        if options.mosaics and options.size is None:
            advice = Advice("Give it with {}, for example.", "size", "4.5arcmin")
            raise UsageError("The width of a cutout is not known.", advice)
        self._size = arcseconds(options.size or 0)
        with ExitStack() as stack:
            for path in options.mosaics:
                from morelli.astronomy.mosaic import Mosaic

                mosaic = stack.enter_context(closing(Mosaic(path, self._plane, self._size)))
                self._mosaics.append(mosaic)
            self._embedded = stack.enter_context(closing(EmbeddedReader()))
            self.push(stack.pop_all())

    def load(self, place: Location) -> WorkingCopy:
        if isinstance(place, Path):
            return read_image(place, self._plane)
        if isinstance(place, ImageFrame):
            return read_image(place.file, frame=place.number)
        if isinstance(place, Embedded):
            with TemporaryDirectory() as folder:
                file = Path(folder, "image")
                file.write_bytes(self._embedded.read(place))
                return self._read_unnamed(file, place)
        if isinstance(place, Cutout):
            _, copy = self._cut(place)
            return unplaced(copy) if place.private_as else copy
        return self._download(place)[1]

    def covers(self, ra: float, dec: float) -> bool:
        """Whether the place lies within one of the mosaics."""
        return any(mosaic.locate(ra, dec)[0] >= 0 for mosaic in self._mosaics)

    def view(
        self, name: str, place: Location, known: View | None
    ) -> tuple[View, WorkingCopy | None]:
        """The view, and its working copy unless the `known` view is of the same original."""
        if isinstance(place, Cutout):
            mosaic, copy = self._cut(place)
            sha256 = hashlib.sha256(copy.data).hexdigest()
            part = f"{place.at}, {place.width or self._size:g}″ wide"
            return View(name, str(mosaic.resolve()), sha256, copy.digest, part), copy
        if isinstance(place, Url):
            if known and known.path == place.address:
                return known, None
            sha256, copy = self._download(place)
            return View(name, place.address, sha256, copy.digest), copy
        path, sha256, part = self._original(place)
        if known and (known.sha256, known.part) == (sha256, part):
            is_frame = isinstance(place, ImageFrame)
            file = known.path.rpartition(FRAME_MARK)[0] if is_frame else known.path
            path = known.path if Path(file).exists() else path
            return View(name, path, sha256, known.copy, part), None
        copy = self.load(place)
        return View(name, path, sha256, copy.digest, part), copy

    @contextmanager
    def fetching(self, places: Iterable[Location]) -> Iterator[None]:
        """Downloads a few at a time, ahead of their use."""
        urls = list({p for p in places if isinstance(p, Url) and self._options.download})
        if not urls:
            yield
            return
        with TemporaryDirectory() as folder, ThreadPoolExecutor(CONNECTIONS) as pool:
            files = pool.map(lambda url: _fetch(url, Path(folder)), urls)
            self._fetched = dict(zip(urls, files, strict=True))
            yield

    def _original(self, place: Path | Embedded | ImageFrame) -> tuple[str, str, str]:
        """Its whole path, its SHA-256, and the part of it that is read."""
        with reading(place, "an image"):
            if isinstance(place, Embedded):
                data = self._embedded.read(place)
                path = str(replace(place, table=place.table.resolve()))
                part = str(self._plane) if is_fits_data(data) else ""
                return path, hashlib.sha256(data).hexdigest(), part
            if isinstance(place, ImageFrame):
                path = str(replace(place, file=place.file.resolve()))
                return path, digest([self._file_sha256(place.file), place.number]), ""
            if not place.is_file():
                raise InputError(f"{place}: no such file.")
            part = str(self._plane) if is_fits(place) else ""
            return str(place.resolve()), file_sha256(place), part

    def _cut(self, place: Cutout) -> tuple[Path, WorkingCopy]:
        """From the mosaic in which it lies furthest from the edge, of those that show anything."""
        located = [(*mosaic.locate(place.ra, place.dec), mosaic) for mosaic in self._mosaics]
        problem = "it lies outside the mosaic."
        for margin, pixel, mosaic in sorted(located, key=lambda found: -found[0]):
            try:
                if margin >= 0:
                    data = mosaic.cut(pixel, place.ra, place.dec, place.width)
                    return mosaic.path, WorkingCopy("fits", data)
            except InputError as error:
                problem = str(error).removeprefix(f"{mosaic.path}: ")
        raise InputError(f"{place}: {problem}")

    def _download(self, url: Url) -> tuple[str, WorkingCopy]:
        if not self._options.download:
            advice = Advice("{} fetches them.", "download", True)
            raise InputError(f"{url}: images at addresses are not fetched.", advice)
        with TemporaryDirectory() as folder:
            file = self._fetched.pop(url, None) or _fetch(url, Path(folder))
            if isinstance(file, InputError):
                raise file
            return file_sha256(file), self._read_unnamed(file, url)

    def _read_unnamed(self, file: Path, place: Location) -> WorkingCopy:
        """A temporary file, whose kind its first bytes tell. Errors name its `place`."""
        with file.open("rb") as start:
            suffix = ".fits" if is_fits_data(start.read(80)) else ".jpg"  # any raster's will do
        file = file.rename(file.with_suffix(suffix))
        try:
            return read_image(file, self._plane)
        except InputError as error:
            raise InputError(str(error).replace(str(file), str(place))) from error


def _fetch(url: Url, folder: Path) -> Path | InputError:
    file = folder / digest(url.address)
    try:
        download(url.address, file)
    except InputError as error:
        return error
    return file
