"""Further views of an item: the other images in a cell, and the other frames of a file."""

import re
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from morelli.errors import InputError
from morelli.files import reading
from morelli.images import is_image
from morelli.ingest.entries import ImageFrame, Location

URL = re.compile(r"https?://", re.I)
_WITH_FRAMES = (".tif", ".tiff", ".gif", ".png", ".webp", ".avif", ".heic", ".heif", ".hif")
_QUOTED = r"""(?:"[^"]*"|'[^']*')"""
_LIST = re.compile(rf"[\[({{]\s*(?:{_QUOTED}[\s,]*)*[\])}}]")  # as JSON, Python and NumPy write one
_BETWEEN = (re.compile(r"[;|\n]"), re.compile(r"[;|\n,]"), re.compile(r"[;|,\s]"))


def images_named(cell: str) -> list[str]:
    """The files or addresses in a cell. A name that has a comma or a space stays whole."""
    if _LIST.fullmatch(cell):
        quoted = (name[1:-1].replace("\\/", "/") for name in re.findall(_QUOTED, cell))
        return [name.replace("\\\\", "\\") for name in quoted if name]
    is_bracketed = cell[:1] + cell[-1:] in ("[]", "{}")
    for between in _BETWEEN:
        parts = between.split(cell[1:-1] if is_bracketed else cell)
        names = list(filter(None, map(str.strip, parts)))
        kinds = {(bool(URL.match(name)), is_image(Path(name))) for name in names}
        # An address may have commas, as IIIF's `/full/843,/0/default.jpg` does.
        is_cut = "," in between.pattern and {(True, False), (False, True)} <= kinds
        if len(names) > 1 and (False, False) not in kinds and not is_cut:
            return names
    return cell.split("\n")


def names_an_image(cell: str) -> bool:
    return any(is_image(Path(name)) for name in images_named(cell))


def with_frames(images: Mapping[str, Location]) -> dict[str, Location]:
    """The further frames of `image` are `image frame 2` and so on, after all that are named."""
    found = dict(images)
    for name, file in images.items():
        for frame in frames_after_the_first(file) if isinstance(file, Path) else ():
            found[f"{name} frame {frame.number + 1}"] = frame
    return found


def frames_after_the_first(file: Path) -> list[ImageFrame]:
    from morelli.images.raster import further_frames

    with suppress(InputError), reading(file, "an image"):  # which is told when it is loaded
        if file.suffix.lower() in _WITH_FRAMES and file.is_file():
            return [ImageFrame(file, number) for number in further_frames(file)]
    return []
