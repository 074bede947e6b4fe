"""Walking folders, and finding the files that a table names."""

import logging
import os
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from functools import cache, cached_property
from itertools import islice
from pathlib import Path, PureWindowsPath

from morelli.collection.splits import SPLIT, split_words
from morelli.errors import first_line
from morelli.images import image_stem, is_image
from morelli.ingest.entries import FRAME_MARK, Entry, Skipped
from morelli.ingest.label_tags import TaggedLabel, divided, notes_on_tags, with_tags
from morelli.ingest.labels import is_missing
from morelli.ingest.options import NO_COLUMN, Reading
from morelli.ingest.splits import SplitFinder, is_plain_split, splits_among
from morelli.ingest.views import frames_after_the_first, with_frames
from morelli.text.classes import label_key

log = logging.getLogger(__name__)

Parts = tuple[str, ...]
CLUTTER = ("thumbs.db", "desktop.ini", "__macosx")
IMAGE_FOLDERS = ("images", "img", "photos", "pictures", "fits", "cutouts", "data")
_FOLD = re.compile(r"(?:\w+[_-])?(?:fold|split)[ _-]?\d*", re.I)
LOOKED_AT = 1000  # files of a folder that was not named, among which a picture is sought
LONGEST_NAME = 255  # characters that file systems allow
_UPLOAD_PREFIX = re.compile(r"^[0-9a-f]{8}-(?=.)")  # which Label Studio puts before a file's name


def walk(folder: Path, exclude: Path | None) -> Iterator[Path | Skipped]:
    """In a fixed order, without clutter and without any collection that lies inside."""
    refusals: list[OSError] = []
    visited = {exclude.resolve()} if exclude else set()
    for parent, folders, files in os.walk(folder, onerror=refusals.append, followlinks=True):
        here = Path(parent)
        visited.add(here.resolve())
        ours = ("cache", "tuned") if "collection.sqlite" in files else ()
        inner = (name for name in folders if _is_wanted(name) and name not in ours)
        folders[:] = sorted(name for name in inner if (here / name).resolve() not in visited)
        yield from (here / name for name in sorted(files) if _is_wanted(name))
    yield from (Skipped(str(error.filename), f"{first_line(error)}.") for error in refusals)


def under_their_parents(
    images: Sequence[tuple[str, Path]], given: Collection[Path], options: Reading
) -> list[tuple[str, Path]]:
    """`data/FRI` and `data/FRII`, as a shell's `data/*` names them, are read as `data` is."""
    siblings: dict[Path, list[Path]] = defaultdict(list)
    for root in dict.fromkeys(root for name, root in images if "/" not in name):
        if root in given and root.name not in ("", "..") and not is_plain_split(root.name):
            siblings[root.parent].append(root)
    if (options.columns or {}).get("label") == NO_COLUMN:
        siblings.clear()
    known, raised = set(map(label_key, options.classes)), set[Path]()
    for parent, roots in siblings.items():
        are_known = all(label_key(root.name) in known for root in roots)
        if roots[1:] and (are_known or not _has_other_pictures(parent, given, options.exclude)):
            raised.update(root for root in given if root.parent == parent and root.is_dir())
        elif (roots[1:] or are_known) and not options.keeps_rows:
            why = "other folders of pictures lie beside them" if roots[1:] else "it is only one"
            log.warning(
                "%s: a folder's name is not taken as a label here, since %s. "
                "Add the folder that holds the classes, or a table of labels.",
                ", ".join(map(str, roots[:3])),
                why,
            )
    return [
        (f"{root.name}/{name}", root.parent) if root in raised else (name, root)
        for name, root in images
    ]


def _has_other_pictures(parent: Path, given: Collection[Path], exclude: Path | None) -> bool:
    others = (parent / name for name in _listing(parent).values() if _is_wanted(name))
    return any(
        isinstance(file, Path) and is_image(file)
        for folder in others
        if folder not in given and folder.is_dir() and not (folder / "collection.sqlite").exists()
        for file in islice(walk(folder, exclude), LOOKED_AT)
    )


def lone_images(
    images: Sequence[tuple[str, Path]], options: Reading, splits: SplitFinder
) -> Iterator[Entry]:
    """Each image is given by its path within the folder that it was found under, and that."""
    unwanted = {field for field, name in (options.columns or {}).items() if name == NO_COLUMN}
    stems = Counter(image_stem(Path(name)) for name, _ in images)
    names = Counter(name for name, _ in images)
    # `data/train` and `data/test` have the same classes, also where they are named separately.
    bases = {root: root.parent if is_plain_split(root.name) else root for _, root in images}
    folders = [(root / name).parent.relative_to(bases[root]).parts for name, root in images]
    subfolders: dict[Path, Counter[Parts]] = defaultdict(Counter)
    for (_, root), parts in zip(images, folders, strict=True):
        subfolders[bases[root]][parts] += 1
    classes = {
        base: {} if "label" in unwanted else _classes(base, found, options.classes)
        for base, found in subfolders.items()
    }
    given = (
        classes[base].get(parts) for base, found in subfolders.items() for parts in found.elements()
    )
    tagged = divided(filter(None, given), options.classes)
    for note in notes_on_tags(tagged):
        log.warning("Of the folders' names: %s", note)
    for (name, root), parts in zip(images, folders, strict=True):
        file, own = root / name, classes[bases[root]]
        stem, longer = image_stem(file), name if names[name] == 1 else file.as_posix()
        split = "" if SPLIT in unwanted else splits.of_picture(file, labelled=bool(own))
        label, tags = tagged.get(own.get(parts, ""), TaggedLabel(own.get(parts)))
        entry = Entry(
            id=unicodedata.normalize("NFC", stem if stems[stem] == 1 else longer),
            origin=str(file),
            source=file.name,
            label=label,
            metadata=with_tags({SPLIT: split} if split else {}, tags),
            images={"image": file} if options.keeps_rows else with_frames({"image": file}),
            unnamed=True,
        )
        yield entry
        for frame in frames_after_the_first(file) if options.keeps_rows else ():
            frame_id = f"{entry.id}{FRAME_MARK}{frame.number + 1}"
            yield replace(entry, id=frame_id, origin=str(frame), images={"image": frame})


def _classes(root: Path, subfolders: Counter[Parts], known: Sequence[str]) -> dict[Parts, str]:
    """Two or more subfolders at one depth are classes, if they hold most of the images."""
    children: dict[Parts, set[str]] = defaultdict(set)
    for parts in subfolders:
        for depth, part in enumerate(parts):
            children[parts[:depth]].add(part)
    idle = {parent: _naming_no_class(names) for parent, names in children.items()}
    wrappers: Parts = ()  # that lead to the splits, as an unpacked archive's do
    while len(children.get(wrappers, ())) == 1:
        wrappers += tuple(children[wrappers])
    if splits_among(children.get(wrappers, ())):
        idle |= {wrappers[:depth]: {name} for depth, name in enumerate(wrappers)}
    inner = {
        parts: [part for depth, part in enumerate(parts) if part not in idle[parts[:depth]]]
        for parts in subfolders
    }
    found = {parts: rest[0] for parts, rest in inner.items() if len(rest) == 1}
    in_classes = sum(subfolders[parts] for parts in found)
    is_nested = any(len(rest) > 1 for rest in inner.values())
    # A test set often has no classes, and may be the larger part.
    bare = (parts for parts, rest in inner.items() if not rest and any(map(split_words, parts)))
    unsorted = sum(subfolders[parts] for parts in bare)
    is_most = 2 * in_classes > subfolders.total() - unsorted
    if len(set(found.values())) > 1 and is_most and not is_nested:
        return {parts: name for parts, name in found.items() if not is_missing(name, known)}
    if len({tuple(rest) for rest in inner.values() if rest}) > 1:
        log.warning(
            "%s: the names of its folders are not taken as labels, since its images do not lie "
            "one folder down. Add the folder that holds the classes, or a table of labels.",
            root,
        )
    return {}


def _naming_no_class(siblings: set[str]) -> set[str]:
    plain = {name for name in siblings if is_plain_split(name) or _FOLD.fullmatch(name)}
    if len(plain) > 1 or all(name in plain or is_missing(name) for name in siblings):
        splits = plain | splits_among(siblings)
    else:
        splits = splits_among(siblings)
    if splits:
        return splits
    return {name for name in siblings if name.lower() in IMAGE_FOLDERS and len(siblings) == 1}


class Finder:
    """Tables are written on other systems, where case, accents and slashes may differ."""

    def __init__(
        self, sources: Sequence[Path], exclude: Path | None = None, confined: Path | None = None
    ) -> None:
        self._folders = [path for path in sources if path.is_dir()]
        self._exclude, self._confined, self.splits = exclude, confined, SplitFinder(sources)
        self._listing = cache(_listing)

    def find(self, folder: Path, name: str, *, subset: str = "") -> Path:
        """Relative to the table's `folder`. A bare name may also lie in a folder of images.

        Of several files with that name, it is the one in the folder that `subset` speaks of.
        """
        name = name.replace("\0", "\ufffd")  # which no path can hold
        written = PureWindowsPath(name)
        lexical = Path(os.path.normpath(folder / written.as_posix()))
        if self._confined and not lexical.is_relative_to(self._confined):
            name = written.name.strip(".") or "_"
            written = PureWindowsPath(name)
        direct = folder / written.as_posix()
        if os.path.exists(direct):  # noqa: PTH110 - any text is safe
            return direct
        if found := self._loosely(folder, written.parts):
            return found
        if found := self._among_namesakes(written.parts, subset):
            return found
        if self._confined or written.name == name or written.anchor:
            for inner in ("", *IMAGE_FOLDERS):
                if found := self._loosely(folder, Path(inner, written.name).parts):
                    return found
            elsewhere = self._given.get(_key(written.name), [])
            if len(elsewhere) == 1:
                return elsewhere[0]
        elif len(namesakes := self._given.get(_key(written.name), [])) == 1:
            # A labelling tool has folders of its own. Those of `a/1.png` and `b/1.png` differ.
            are_siblings = namesakes[0].parent.parent == direct.parent.parent
            if not (are_siblings and direct.parent.is_dir()):
                return namesakes[0]
        if _UPLOAD_PREFIX.match(written.name) and len(written.name) <= LONGEST_NAME:
            return self.find(folder, _UPLOAD_PREFIX.sub("", written.name))
        return direct

    def _among_namesakes(self, parts: Sequence[str], subset: str) -> Path | None:
        """`images/Train/a.png`, for `Train/a.png`, or for the `a.png` of `instances_train.json`."""
        if not parts or (len(parts) == 1 and not split_words(subset)):
            return None
        files, folders = self._given.get(_key(parts[-1]), []), tuple(map(_key, parts[:-1]))
        if folders:
            fitting = [f for f in files if tuple(map(_key, f.parts[-len(parts) : -1])) == folders]
        else:
            own = split_words(subset)
            fitting = [f for f in files if own in map(split_words, f.parts[-3:-1])]
        return fitting[0] if len(fitting) == 1 < len(files) else None

    def _loosely(self, path: Path, parts: Sequence[str]) -> Path | None:
        for part in parts:
            name = self._listing(path).get(_key(part), ".." if part == ".." else "")
            if not name:
                return None
            path = path / name
        return path if os.path.isfile(path) else None  # noqa: PTH113

    @cached_property
    def _given(self) -> dict[str, list[Path]]:
        files = defaultdict(list)
        for file in (f for folder in self._folders for f in walk(folder, self._exclude)):
            if isinstance(file, Path):
                for key in {_key(file.name), _key(image_stem(file))}:
                    files[key].append(file)
        return files


def _listing(folder: Path) -> dict[str, str]:
    """Names by their loose form; an image's also without its suffix."""
    try:
        files = sorted(folder.iterdir())
    except (OSError, ValueError):
        return {}
    stems = {_key(image_stem(file)): file.name for file in files if is_image(file)}
    return stems | {_key(file.name): file.name for file in files}


def _key(name: str) -> str:
    return unicodedata.normalize("NFC", name).casefold()


def _is_wanted(name: str) -> bool:
    return not name.startswith((".", "~$", "collection.sqlite")) and name.lower() not in CLUTTER
