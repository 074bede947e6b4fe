"""`doctor DIR`: check a collection, and make again what is derived."""

import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from pathlib import Path

from morelli.astronomy.plane import Plane
from morelli.batch import track
from morelli.classify.tuning.cards import check_tuned
from morelli.collection import Collection, View
from morelli.collection.cache import DiskCache
from morelli.collection.database_file import restore_advice, sqlite_version
from morelli.collection.integrity import DERIVED_TABLES, Integrity, faults_in
from morelli.errors import CollectionError, InputError, ModelError, UsageError
from morelli.hashing import file_sha256
from morelli.images import WorkingCopy, is_image, read_image, render
from morelli.images.duplicates import SIDE, thumbprint
from morelli.knowledge.graph.derivation import rebuild_graph
from morelli.models.doctor import DoctorCheck
from morelli.text.sentences import some_of


def check_collection(
    folder: str | Path, *, repair: bool = True, accept: bool = False
) -> list[DoctorCheck]:
    """Check the collection in a folder, and with `repair` make again what is derived.

    A check has `passed` unless something is still wrong. A damaged database is never written to.
    With `accept`, rows that do not match their checksums are taken as they now stand.
    """
    return list(collection_checks(Path(folder).expanduser(), repair=repair, accept=accept))


def collection_checks(folder: Path, *, repair: bool, accept: bool = False) -> Iterator[DoctorCheck]:
    """Each as soon as it is done."""
    if accept and not repair:
        raise UsageError("--accept changes the collection, so it cannot go with --check-only.")
    sqlite = sqlite_check()
    yield sqlite
    if not sqlite.passed:
        return
    try:
        if faults := faults_in(folder):
            raise CollectionError(
                f"The database in {folder} is damaged ({faults[0][:200]}), and cannot be mended. "
                f"Morelli leaves it as it is. {restore_advice(folder).sentence}"
            )
        collection = Collection(folder, create=False, dry_run=not repair)
    except CollectionError as error:
        yield DoctorCheck("database", passed=False, detail=str(error))
        return
    with closing(collection):
        yield DoctorCheck("database", passed=True, detail="every page and index is whole")
        yield from _Examination(collection, repair=repair, accept=accept).checks()


def altered_names(altered: Mapping[str, Sequence[str]]) -> str:
    return ", ".join(f"{table} ({some_of(names)})" for table, names in altered.items())


def tuned_faults(folder: Path) -> dict[str, str]:
    """By the name of each of a collection's tuned models: what is wrong with it, if anything."""
    faults = {}
    for model in sorted(one for one in folder.glob("tuned/[!.]*/") if one.suffix != ".rejected"):
        try:
            check_tuned(model)
            faults[model.name] = ""
        except ModelError as error:
            faults[model.name] = str(error)
    return faults


def sqlite_check() -> DoctorCheck:
    try:
        return DoctorCheck("sqlite", passed=True, detail=sqlite_version())
    except CollectionError as error:
        return DoctorCheck("sqlite", passed=False, detail=str(error))


class _Examination:
    def __init__(self, collection: Collection, *, repair: bool, accept: bool) -> None:
        self._collection, self._repair, self._accept = collection, repair, accept
        self._integrity = Integrity(collection.database)

    def checks(self) -> Iterator[DoctorCheck]:
        """In an order in which each rests only on those before it."""
        parts = {
            "checksums": self._checksums,
            "images": self._images,
            "originals": self._originals,
            "references": self._references,
            "thumbprints": self._thumbprints,
            "fields": self._fields,
            "text index": self._text_index,
            "vectors": self._vectors,
            "graph": self._graph,
            "tuned models": self._tuned,
            "caches": self._caches,
        }
        for name, part in parts.items():
            try:
                yield DoctorCheck(name, *part())
            except CollectionError as error:
                yield DoctorCheck(name, passed=False, detail=str(error))

    def _checksums(self) -> tuple[bool, str]:
        altered = self._collection.database.altered_rows()
        if not altered:
            return True, "every record, passage, correction, text and answer is as it was stored"
        if self._accept:
            self._integrity.rebuild_checksums()
            return True, f"taken as they now stand: {altered_names(altered)}"
        self._repair = False  # or the damage would spread to what is derived
        return False, (
            f"changed by a fault or by another program: {altered_names(altered)}. Nothing is "
            f"rebuilt. {restore_advice(self._collection.path).sentence} Or "
            "--accept takes them as they now stand"
        )

    def _images(self) -> tuple[bool, str]:
        copies = self._collection.copies
        count, mended, lost = len(copies), list[str](), list[str]()
        for digest in track(copies.shown(), "Checking images", count):
            if copies.whole(digest):
                continue
            views = copies.views(digest)
            remade = (_from_original(view) for _, view in views if self._repair)
            if copy := next(filter(None, remade), None):
                copies.restore(digest, copy)
            (mended if copy else lost).extend(item for item, _ in views)
        said = [f"made again from the originals: {some_of(mended)}"] if mended else []
        if lost:
            advice = ". The originals are gone, changed or not whole files: put them back, or "
            advice += "`morelli remove` these items and add them again"
            said.append(f"damaged or missing: {some_of(lost)}{advice if self._repair else ''}")
        return not lost, "; ".join(said) or f"{count:,} checked"

    def _originals(self) -> tuple[None, str]:
        gone = [item.id for item in self._collection.items if any(map(_is_gone, item.views))]
        if gone:
            return None, f"moved or gone, which does no harm: {some_of(gone)}"
        return None, "none is missing"

    def _references(self) -> tuple[bool, str]:
        found = left = self._integrity.orphans()
        if self._repair and found.keys() & DERIVED_TABLES:
            self._integrity.drop_derived_orphans()
            left = self._integrity.orphans()
        if left:
            counts = ", ".join(f"{count:,} in {table}" for table, count in left.items())
            return False, f"rows that belong to something that is gone: {counts}"
        return True, f"{sum(found.values()):,} stray rows dropped" if found else "all hold"

    def _thumbprints(self) -> tuple[bool, str]:
        copies, made = self._collection.copies, 0
        for digest in copies.without_thumbprint(3 * SIDE**2):
            if copy := copies.whole(digest):
                made += 1
                if self._repair:
                    image = render(copy, self._collection.domain.fits)
                    copies.put_thumbprint(digest, thumbprint(image))
        return self._outcome(made, "made again", "missing or damaged")

    def _fields(self) -> tuple[bool, str]:
        items = self._collection.items
        wrong = sum(item.fields != items.understood(item) for item in items)
        if wrong and self._repair:
            with self._collection.database.amending():
                items.understand_all()
        return self._outcome(wrong, "read again", "at odds with their records")

    def _text_index(self) -> tuple[bool | None, str]:
        is_whole = self._integrity.is_text_index_whole()
        if is_whole is None:
            return None, "not checked, as the collection is read-only"
        if not is_whole and self._repair:
            self._integrity.rebuild_text_index()
            return True, "was damaged, and is built again"
        return is_whole, "whole" if is_whole else "damaged"

    def _vectors(self) -> tuple[bool, str]:
        bad, count = self._integrity.bad_vectors()
        if not bad:
            return True, f"{count:,} checked"
        if self._repair:
            self._integrity.drop_vectors(bad)
        return self._outcome(len(bad), "dropped, to be computed again on first use", "damaged")

    def _graph(self) -> tuple[bool | None, str]:
        if not self._repair:
            return None, "not checked"
        try:
            rebuild_graph(self._collection)
        except CollectionError as error:
            if "read-only" in str(error):
                return None, "not built again, as the collection is read-only"
            raise
        entities, relations = self._collection.graph.size()
        return True, f"built again: {entities:,} entities, {relations:,} relations"

    def _tuned(self) -> tuple[bool | None, str]:
        faults = tuned_faults(self._collection.path)
        problems = " ".join(filter(None, faults.values()))
        return (not problems, problems or ", ".join(faults)) if faults else (None, "none")

    def _caches(self) -> tuple[bool, str]:
        """A search index has no check of its own, and is built again when it is next needed."""
        cache = self._collection.cache
        damaged = [file for file in cache.rglob("*.sqlite") if not DiskCache(file).is_whole()]
        for file in [*damaged, *cache.rglob("*.faiss")] if self._repair else ():
            try:
                file.unlink(missing_ok=True)
            except OSError:
                return False, f"{file} cannot be deleted"
        return self._outcome(len(damaged), "deleted, to be made again", "damaged")

    def _outcome(self, count: int, mended: str, found: str) -> tuple[bool, str]:
        if not count:
            return True, "whole"
        return self._repair, f"{count:,} {mended if self._repair else found}"


def _from_original(view: View) -> WorkingCopy | None:
    """If the original is a whole file that has not changed."""
    path = Path(view.path)
    hdu = re.match(r"HDU ([^,]+)", view.part)
    plane = Plane(
        hdu=None if not hdu else int(hdu[1]) if hdu[1].isdecimal() else hdu[1],
        index=tuple(map(int, re.findall(r"plane (\d+)", view.part))),
    )
    try:
        if view.is_cutout or not path.is_file() or file_sha256(path) != view.sha256:
            return None
        return read_image(path, plane)
    except (OSError, InputError):
        return None


def _is_gone(view: View) -> bool:
    """Only a file can be: not an address, a cell of a table or an image that was in memory."""
    path = Path(view.path)
    try:
        return path.is_absolute() and is_image(path) and not path.exists()
    except OSError:
        return True
