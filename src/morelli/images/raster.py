"""JPEG, PNG, TIFF, HEIC and other pictures, brought to the form in which a viewer shows them."""

import io
import logging
import re
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import ExifTags, Image, ImageCms, ImageOps, ImageSequence

from morelli.extras import require_for
from morelli.limits import FRAMES, PIXELS

log = logging.getLogger(__name__)

LONGEST_SIDE = 2048  # px; no supported model looks at more
FULL = 2**16 - 1
DEPTHS = (8, 10, 12, 14, 16)  # bits that a scanner may use of a file's 16
# Pillow would hand some other formats to outside programs.
FORMATS = ("JPEG", "PNG", "TIFF", "WEBP", "BMP", "GIF", "JPEG2000", "AVIF", "HEIF")
HEIF_BRANDS = (b"heic", b"heix", b"heim", b"heis", b"hevc", b"hevx", b"mif1", b"msf1")
_REDUCED_OR_MASK = 0b101
_PREMULTIPLIED, _OPACITY = 1, 2  # what a TIFF says of a sample after its colours
_JP2_PROFILE = re.compile(rb"(.{4})colr[\x02\x03]..", re.S)

_opening = threading.Lock()


def further_frames(path: Path) -> Iterator[int]:
    """Their numbers, without a TIFF's masks and its smaller copies of a page."""
    with _opened(path) as source:
        FRAMES.check(getattr(source, "n_frames", 1), path)
        for number, frame in enumerate(ImageSequence.Iterator(source)):
            tags = getattr(frame, "tag_v2", {})
            if number and not tags.get(ExifTags.Base.NewSubfileType, 0) & _REDUCED_OR_MASK:
                yield number


def copy_raster(path: Path, frame: int = 0) -> bytes:
    with _opened(path) as source:
        if frame:
            source.seek(frame)
        else:
            FRAMES.check(getattr(source, "n_frames", 1), path)
        PIXELS.check(source.width * source.height, path)
        if _is_deep_colour(source) and not (frame and source.format == "PNG"):
            image = _deep_colour(path, source)
        elif source.mode.startswith(("I", "F")):
            image = _deep_grey(path, source)
        elif _needs_no_change(source):
            source.load()
            return path.read_bytes()
        else:
            source.draft(None, (LONGEST_SIDE, LONGEST_SIDE))
            image = source
        if source.format == "JPEG2000":
            image.info.setdefault("icc_profile", _jp2_profile(path))
        lossy = source.format in ("JPEG", "MPO", "HEIF")
        return copy_pixels(image, lossy)


def copy_pixels(source: Image.Image, lossy: bool = False) -> bytes:
    image = _viewable(ImageOps.exif_transpose(source))
    image.thumbnail((LONGEST_SIDE, LONGEST_SIDE), Image.Resampling.LANCZOS)
    image.info.clear()
    buffer = io.BytesIO()
    image.save(buffer, "JPEG" if lossy else "PNG", quality=95, subsampling=0)
    return buffer.getvalue()


def without_metadata(data: bytes) -> bytes:
    """A working copy may be its original, byte for byte. The pixels stay exactly as they are."""
    image, buffer = Image.open(io.BytesIO(data)), io.BytesIO()
    pixels = image.convert("L" if image.mode == "L" else "RGB")
    pixels.info.clear()
    pixels.save(buffer, "PNG")
    return buffer.getvalue()


def is_raster_data(data: bytes) -> bool:
    Image.init()
    tests = (Image.OPEN[name][1] for name in FORMATS if name in Image.OPEN)
    return _is_heif(data[:64]) or any(test and test(data[:16]) for test in tests)


def _is_heif(start: bytes) -> bool:
    return start[4:8] == b"ftyp" and start[8:12] in HEIF_BRANDS and b"avif" not in start


@contextmanager
def _opened(path: Path) -> Iterator[Image.Image]:
    """Under our limit on pixels. Pillow's own is a global, and below a large scan's size."""
    Image.init()
    with path.open("rb") as file:
        if _is_heif(file.read(64)):  # by content, since phones also give these the suffix .jpg
            require_for(path, "heic", "A HEIC image").register_heif_opener()
    with _opening:
        theirs, Image.MAX_IMAGE_PIXELS = Image.MAX_IMAGE_PIXELS, None
        try:
            with Image.open(path, formats=[f for f in FORMATS if f in Image.OPEN]) as image:
                yield image
        finally:
            Image.MAX_IMAGE_PIXELS = theirs


def _is_deep_colour(image: Any) -> bool:
    packing = "".join(str(tile.args) for tile in image.tile[:1])
    deep = ";16" in packing or 16 in getattr(image, "tag_v2", {}).get(258, ())
    return deep and image.mode in ("RGB", "RGBA") and image.format in ("PNG", "TIFF")


def _deep_colour(path: Path, source: Image.Image) -> Image.Image:
    """Pillow keeps only the high bytes of 16-bit colour, which turns a 12-bit scan black."""
    imagecodecs = require_for(path, "scans", "An image with 16 bits to a colour")
    if source.format == "PNG":
        values = imagecodecs.png_decode(path.read_bytes())
    else:
        values = imagecodecs.tiff_decode(path.read_bytes(), index=source.tell())
    tags = getattr(source, "tag_v2", {})
    if tags.get(ExifTags.Base.PlanarConfiguration) == 2:  # one colour after another
        values = np.moveaxis(values, 0, -1)
    colours = 3 if values.shape[-1] >= 3 else 1
    # A scanner's infrared channel or a mask is no opacity.
    extra = next(iter(tags.get(ExifTags.Base.ExtraSamples, ())), None) if tags else _OPACITY
    has_alpha = extra in (_PREMULTIPLIED, _OPACITY)
    alpha = (values[..., colours : colours + int(has_alpha)] >> 8).astype(np.uint8)
    image = Image.fromarray(np.dstack([_eight_bits(values[..., :colours], path), alpha]))
    if extra == _PREMULTIPLIED:
        image = Image.frombytes("RGBa", image.size, image.tobytes()).convert("RGBA")
    image.info["icc_profile"] = source.info.get("icc_profile")
    orientation = ExifTags.Base.Orientation
    image.getexif()[orientation] = source.getexif().get(orientation, 1)
    return image


def _deep_grey(path: Path, source: Image.Image) -> Image.Image:
    """Pillow turns a TIFF round whose zero is white, but only if it has 8 bits or fewer."""
    tags = getattr(source, "tag_v2", {})
    is_negative = tags.get(ExifTags.Base.PhotometricInterpretation) == 0
    levels = _eight_bits(np.asarray(ImageOps.exif_transpose(source)), path)
    return Image.fromarray(255 - levels if is_negative else levels)


def _eight_bits(values: NDArray[Any], name: object = "An image") -> NDArray[np.uint8]:
    """Deep scans seldom fill their container, so the data tell how many bits are in use."""
    levels = np.nan_to_num(values.astype(np.float32), copy=False, posinf=0, neginf=0)
    levels -= min(levels.min(), 0)
    peak = float(levels.max())
    whites = [1] if values.dtype.kind == "f" else [1, *(2**bits - 1 for bits in DEPTHS)]
    white = next((white for white in whites if peak <= white), peak)
    if values.dtype.kind == "u" and values.dtype.itemsize == 2 and 2**8 <= peak <= white < FULL:
        # 8-bit levels may have been spread over all 16 bits, however dark the picture is.
        if any(not (values % step).any() for step in (257, 256)):
            white = FULL
        else:
            bits = int(white).bit_length()
            log.warning("%s uses %d of its 16 bits, and is brightened to suit.", name, bits)
    levels *= 255 / white
    return levels.round().astype(np.uint8)


def _jp2_profile(path: Path) -> bytes | None:
    """Pillow does not read it. It lies in the header's `colr` box, before the pixels."""
    with path.open("rb") as file:
        header = file.read(2**22).partition(b"jp2c\xff\x4f")[0]
    box = _JP2_PROFILE.search(header) if header[4:8] == b"jP  " else None
    return header[box.end() : box.start() + int.from_bytes(box[1])] if box else None


def _needs_no_change(image: Image.Image) -> bool:
    return (
        image.format in ("JPEG", "PNG")
        and not getattr(image, "is_animated", False)
        and image.mode in ("L", "RGB")
        and max(image.size) <= LONGEST_SIDE
        and not image.has_transparency_data
        and not image.info.get("icc_profile")
        and image.getexif().get(ExifTags.Base.Orientation, 1) == 1
    )


def _viewable(image: Image.Image) -> Image.Image:
    """8-bit sRGB or grey, with transparency laid over white."""
    if image.mode.startswith(("I", "F")):
        return Image.fromarray(_eight_bits(np.asarray(image)))
    profile = image.info.get("icc_profile")
    if image.has_transparency_data:
        white = Image.new("RGBA", image.size, "white")
        image = Image.alpha_composite(white, image.convert("RGBA")).convert("RGB")
    if profile:
        image = image.convert("RGB") if image.mode == "P" else image
        try:
            source, srgb = io.BytesIO(profile), ImageCms.createProfile("sRGB")
            return ImageCms.profileToProfile(image, source, srgb, outputMode="RGB") or image
        except ImageCms.PyCMSError:
            pass  # viewers, too, ignore a profile that does not fit the pixels
    return image if image.mode == "L" else image.convert("RGB")
