"""From a file to a working copy, and from a working copy to pixels."""

from __future__ import annotations

import io
import os
from pathlib import Path
from typing import TYPE_CHECKING, Any

from morelli.astronomy.plane import Plane
from morelli.errors import InputError, UsageError
from morelli.files import reading
from morelli.images.picture import WorkingCopy
from morelli.limits import check_file

if TYPE_CHECKING:
    from PIL.Image import Image

    from morelli.domains import Scaling

RASTER_SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".png",
    ".tif",
    ".tiff",
    ".webp",
    ".bmp",
    ".gif",
    ".jp2",
    ".avif",
)
FITS_SUFFIXES = tuple(
    suffix + packed for suffix in (".fits", ".fit", ".fts") for packed in (".gz", ".fz", "")
)


def is_image(path: Path) -> bool:
    return path.name.lower().endswith(RASTER_SUFFIXES + FITS_SUFFIXES)


def is_fits(path: Path) -> bool:
    return path.name.lower().endswith(FITS_SUFFIXES)


def image_stem(path: Path) -> str:
    """The name without its image suffix, which may be double: `a.fits.gz` gives `a`."""
    name = path.name
    suffix = next((s for s in RASTER_SUFFIXES + FITS_SUFFIXES if name.lower().endswith(s)), "")
    return name[: len(name) - len(suffix)]


def read_image(path: Path, plane: Plane | None = None) -> WorkingCopy:
    """Decode the whole file, so that a broken one is refused now and not in a later job."""
    with reading(path, "an image"):
        if not path.is_file():
            raise InputError(f"{path}: no such file.")
        if is_fits(path):
            from morelli.astronomy.fits import copy_fits

            return WorkingCopy("fits", copy_fits(path, plane or Plane()))
        from morelli.images.raster import copy_raster

        check_file(path)
        return WorkingCopy("raster", copy_raster(path))


def copy_of(source: Any, plane: Plane | None = None) -> WorkingCopy:
    """Of a file, a Pillow image or an array. A plane of floats is taken as a FITS image's."""
    if isinstance(source, str | os.PathLike):
        return read_image(Path(source).expanduser(), plane)
    import numpy as np
    from PIL import Image

    from morelli.images.raster import copy_pixels

    if not isinstance(source, Image.Image | np.ndarray):
        raise UsageError(
            f"A {type(source).__name__} is no image. Give a file, a PIL image or an array."
        )
    with reading("The array", "an image"):
        if isinstance(source, Image.Image):
            return WorkingCopy("raster", copy_pixels(source))
        if source.dtype.kind == "f" and source.ndim == 2:
            from morelli.astronomy.fits import packed

            return WorkingCopy("fits", packed("The array", source.astype(np.float32), ""))
        if source.dtype.kind == "f":
            source = (source.clip(0) * (255 if source.max() <= 1 else 1)).round().astype(np.uint8)
        return WorkingCopy("raster", copy_pixels(Image.fromarray(source)))


def render(copy: WorkingCopy, scaling: Scaling) -> Image:
    """The RGB pixels that encoders and VLMs are given. `scaling` applies to FITS only."""
    if copy.format == "fits":
        from morelli.astronomy.sky import render_fits

        return render_fits(copy.data, scaling).convert("RGB")
    from PIL import Image

    return Image.open(io.BytesIO(copy.data)).convert("RGB")
