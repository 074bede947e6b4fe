"""Pixels: from a file to the working copy that is stored, and from that to what a model sees."""

from __future__ import annotations

import io
import os
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from morelli.astronomy.plane import Plane
from morelli.errors import InputError, UsageError
from morelli.files import reading
from morelli.hashing import digest
from morelli.limits import check_file

if TYPE_CHECKING:
    from PIL.Image import Image

    from morelli.domains import Scaling

RASTER_SUFFIXES = (
    ".jpg",
    ".jpeg",
    ".jpe",
    ".jfif",
    ".png",
    ".tif",
    ".tiff",
    ".webp",
    ".bmp",
    ".gif",
    ".jp2",
    ".avif",
    ".heic",
    ".heif",
    ".hif",
)
FITS_SUFFIXES = tuple(
    suffix + packed for suffix in (".fits", ".fit", ".fts") for packed in (".gz", ".fz", "")
)


@dataclass(frozen=True)
class WorkingCopy:
    """What a collection keeps of an image, so that the original may move or go."""

    format: str  # "raster" (an upright sRGB or grey JPEG or PNG) or "fits" (float pixels and WCS)
    data: bytes
    trimmed_from: str = ""  # the digest of a copy with the same pixels and a fuller header
    # The beam and the pixel scale that `add` was told, where it is an item that is being labelled.
    declared: Mapping[str, float] = field(default_factory=dict, compare=False)

    @cached_property
    def digest(self) -> str:
        return self.trimmed_from or digest(self.data)


@dataclass(frozen=True, eq=False)
class Picture:
    """8-bit RGB pixels, and the longest side at which a VLM is to see them.

    Without a `size`, the VLM sees the picture at its own resolution, up to one tile.
    """

    image: Image
    size: int | None = None

    @cached_property
    def digest(self) -> str:
        return digest(self.image.size, self.image.tobytes(), self.size)


def check_size(size: int | None) -> None:
    if size is not None and not 32 <= size <= 4096:
        raise UsageError(f"The image size is {size}. Give 32 to 4096 pixels.")


def is_image(path: Path) -> bool:
    return path.name.lower().endswith(RASTER_SUFFIXES + FITS_SUFFIXES)


def is_fits(path: Path) -> bool:
    return path.name.lower().endswith(FITS_SUFFIXES)


def is_fits_data(data: bytes) -> bool:
    return data.startswith(b"SIMPLE  =")


def image_stem(path: Path) -> str:
    """The name without its image suffix, which may be double: `a.fits.gz` gives `a`."""
    name = path.name
    suffix = next((s for s in RASTER_SUFFIXES + FITS_SUFFIXES if name.lower().endswith(s)), "")
    return name[: len(name) - len(suffix)]


def read_image(path: Path, plane: Plane | None = None, *, frame: int = 0) -> WorkingCopy:
    """Decode the whole file, so that a broken one is refused now and not in a later job."""
    with reading(path, "an image"):
        if not path.is_file():
            raise InputError(f"{path}: no such file.")
        if is_fits(path):
            from morelli.astronomy.fits import copy_fits

            return WorkingCopy("fits", copy_fits(path, plane or Plane()))
        from morelli.images.raster import copy_raster

        check_file(path)
        return WorkingCopy("raster", copy_raster(path, frame))


def is_in_memory(source: object) -> bool:
    """Whether it is an image that `copy_of` takes, and no file."""
    if isinstance(source, str | os.PathLike):
        return False
    import numpy as np
    from PIL import Image

    from morelli.astronomy.fits import is_astropy_image

    is_array = isinstance(source, np.ndarray) and source.dtype.kind in "fiub"
    return is_array or isinstance(source, Image.Image) or is_astropy_image(source)


def copy_of(source: Any, plane: Plane | None = None) -> WorkingCopy:
    """Of a file, a Pillow image, an array, an HDU, a list of HDUs, `NDData` or a `Cutout2D`.

    A plane of floats is taken as a FITS image's, unless its values are a picture's 256 levels.
    """
    if isinstance(source, str | os.PathLike):
        return read_image(Path(source).expanduser(), plane)
    import numpy as np
    from PIL import Image

    from morelli.astronomy.fits import copy_astropy_image, is_astropy_image, packed
    from morelli.images.raster import copy_pixels

    if not is_in_memory(source):
        raise UsageError(
            f"A {type(source).__name__} is no image. Give a file, a PIL image, an array or an HDU."
        )
    with reading("The array", "an image"):
        if isinstance(source, Image.Image):
            return WorkingCopy("raster", copy_pixels(source))
        if is_astropy_image(source):
            return WorkingCopy("fits", copy_astropy_image(source, plane or Plane()))
        pixels = np.squeeze(np.asarray(source)) if source.ndim > 2 else np.asarray(source)
        levels = _as_levels(pixels)
        if levels is None and pixels.ndim == 2:
            return WorkingCopy("fits", packed("The array", pixels.astype(np.float32), ""))
        return WorkingCopy("raster", copy_pixels(Image.fromarray(levels)))


def _as_levels(pixels: Any) -> Any:
    """As a picture's integers, or None for a plane of measured values."""
    import numpy as np

    if pixels.dtype in (np.uint8, np.uint16, np.bool_):
        return pixels
    is_share = pixels.dtype.kind == "f" and pixels.max() <= 1
    levels = pixels * 255.0 if is_share else pixels.astype(float)
    whole = levels.round().clip(0, 255)
    # Faint fluxes in janskys all round to zero, and are no picture.
    are_levels = whole.any() and np.allclose(levels, whole, rtol=0, atol=1e-3)
    return whole.astype(np.uint8) if are_levels or pixels.ndim > 2 else None


def unplaced(copy: WorkingCopy) -> WorkingCopy:
    """The same image under the same digest, with no sign of where on the sky it is."""
    if copy.format != "fits" or copy.trimmed_from:
        return copy
    from morelli.astronomy.unplaced import without_position

    return WorkingCopy("fits", without_position(copy.data), trimmed_from=copy.digest)


def bare(copy: WorkingCopy) -> WorkingCopy:
    """The same under the same digest, with nothing but what it takes to render it."""
    if copy.format == "fits":
        from morelli.astronomy.unplaced import without_header

        return WorkingCopy("fits", without_header(copy.data), trimmed_from=copy.digest)
    from morelli.images.raster import without_metadata

    return WorkingCopy("raster", without_metadata(copy.data), trimmed_from=copy.digest)


def render(copy: WorkingCopy, scaling: Scaling) -> Image:
    """The RGB pixels that encoders and VLMs are given. `scaling` applies to FITS only."""
    if copy.format == "fits":
        from morelli.astronomy.sky import render_fits

        return render_fits(copy.data, scaling).convert("RGB")
    from PIL import Image

    return Image.open(io.BytesIO(copy.data)).convert("RGB")


def file_bytes(image: Image, kind: str, **options: Any) -> bytes:
    """The image as a file of that format, such as PNG, would hold it."""
    buffer = io.BytesIO()
    image.save(buffer, kind, **options)
    return buffer.getvalue()
