"""Reading FITS images. The working copy keeps float pixels and WCS, so the stretch can change."""

import logging
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from astropy.wcs import WCS
from astropy.wcs.utils import proj_plane_pixel_scales
from numpy.typing import NDArray

from morelli.astronomy.brightness import is_per_pixel
from morelli.astronomy.cards import BLOCK, STRUCTURE, cards_in, lenient, numbers, without
from morelli.astronomy.frames import FRAME_CARDS
from morelli.astronomy.observing import BEAM, beam_cards, frequency
from morelli.astronomy.plane import Plane
from morelli.astronomy.sky import KEPT_CARDS, unpacked
from morelli.astronomy.tangent_grid import TangentGrid, is_even, jacobians, square_scale
from morelli.errors import Advice, BlankImage, InputError, advised
from morelli.limits import PIXELS

log = logging.getLogger(__name__)

LONGEST_SIDE = 4096  # px; a larger image is binned
WIDEST_FIELD = 20  # degrees; no tangent plane is true of a wider image
IMAGE_HDUS = (fits.PrimaryHDU, fits.ImageHDU, fits.CompImageHDU)
_warn_once = cache(log.warning)


def copy_fits(path: Path, plane: Plane) -> bytes:
    with lenient(), fits.open(path, memmap=False) as hdus:
        return _copy_hdus(path, hdus, plane)


def is_astropy_image(source: object) -> bool:
    from astropy.nddata import Cutout2D, NDData

    return isinstance(source, (*IMAGE_HDUS, fits.HDUList, NDData, Cutout2D))


def as_hdus(source: Any) -> Any:
    """An `HDUList` that holds what `is_astropy_image` accepts."""
    if isinstance(source, fits.HDUList):
        return source
    if isinstance(source, IMAGE_HDUS):
        header = source.header
    else:
        meta = getattr(source, "meta", {})
        header = fits.Header({key: meta[key] for key in KEPT_CARDS if key in meta})
        header.update(source.wcs.to_header() if isinstance(source.wcs, WCS) else {})
        if unit := getattr(source, "unit", None):
            header["BUNIT"] = unit.to_string()
    return fits.HDUList([fits.PrimaryHDU(np.asarray(source.data), header)])


def copy_astropy_image(source: Any, plane: Plane) -> bytes:
    with lenient():
        return _copy_hdus(Path("The HDU"), as_hdus(source), plane)


def _copy_hdus(path: Path, hdus: Any, plane: Plane) -> bytes:
    hdu = image_hdu(path, hdus, plane)
    advice = Advice("To cut sources out of it, give a catalogue and {}.", "mosaic")
    PIXELS.check(hdu.shape[-2] * hdu.shape[-1], path, advice)
    index = plane_index(path, hdu.shape, plane)
    planes = hdu.section if hdu.fileinfo() else hdu.data  # a section reads only its plane
    pixels = np.asarray(planes[index] if index else hdu.data, dtype=np.float32)
    wcs, cards = sky_of(hdus, hdu, index)
    if tables := [name for name in table_names(hdus) if name != "BEAMS"]:
        cards["UNREAD"] = ", ".join(tables)
        problem = f"A FITS file's image is read, and its tables are left unread: {cards['UNREAD']}."
        _warn_once(advised(problem, Advice("{} reads one.", "sheet")))
    step = -(-max(pixels.shape) // LONGEST_SIDE)
    if step > 1 and min(pixels.shape) >= step:
        rows, columns = (side // step for side in pixels.shape)
        blocks = pixels[: rows * step, : columns * step].reshape(rows, step, columns, step)
        pixels, wcs = np.nanmean(blocks, axis=(1, 3)), wcs and wcs[::step, ::step]
        if is_per_pixel(cards.get("BUNIT")):
            pixels *= step**2
    if wcs:
        pixels, wcs = _evened(pixels, wcs, cards.get("BUNIT"))
    header = header_of(wcs, cards)
    if wcs:
        centre = wcs.pixel_to_world(*((side - 1) / 2 for side in pixels.shape[::-1]))
        if hasattr(centre, "icrs") and np.isfinite(centre.icrs.ra.deg):
            header.update(CEN_RA=float(centre.icrs.ra.deg), CEN_DEC=float(centre.icrs.dec.deg))
    return packed(path, pixels, cards_of(header))


def _evened(pixels: NDArray[np.float32], wcs: Any, unit: object) -> tuple[NDArray[np.float32], Any]:
    """The image on a tangent grid, unless its pixels are as the header says in the middle."""
    own = np.array(pixels.shape)
    middle = (own - 1) / 2
    extent = own * np.hypot(*jacobians(wcs, middle[None])[0])[::-1]  # NaN off the sky
    if not extent.max() <= WIDEST_FIELD or is_even(wcs, middle[None]):
        return pixels, wcs
    scale = max(square_scale(wcs), extent.max() / LONGEST_SIDE)
    shape = np.maximum(np.round(extent / scale), 1).astype(int)
    grid = TangentGrid(wcs, middle, scale=scale, at=(shape - 1) / 2)
    return grid.resampled(pixels.__getitem__, within=own, shape=shape, unit=unit)[0], grid.wcs


def image_hdu(path: Path, hdus: Any, plane: Plane) -> Any:
    """The one that is asked for; else the science image, or the first."""
    images = {n: h for n, h in enumerate(hdus) if h.is_image and len(h.shape) >= 2 and all(h.shape)}
    if not images:
        raise InputError(f"{path}: this FITS file holds no image.")
    wanted = "SCI" if plane.hdu is None else str(plane.hdu).upper()
    found = [hdu for n, hdu in images.items() if wanted in (str(n), hdu.name.upper())]
    if not found and plane.hdu is not None and len(hdus) > 1:
        known = ", ".join(f"{n} ({hdu.name})" for n, hdu in images.items())
        raise InputError(f"{path}: no image in HDU {plane.hdu}. Images are in {known}.")
    if not found and plane.hdu is not None:
        _warn_once("Files with a single HDU are read from that, and not from HDU %s.", plane.hdu)
    first = next(iter(images.values()))
    found = found or [hdu for hdu in images.values() if hdu.name == first.name]
    if len(found) > 1:
        raise InputError(
            f"{path}: {len(found)} of its images have the same name, or none.",
            Advice(f"Choose one by its number with {{}}, from {hdus.index(found[0])} on.", "hdu"),
        )
    return found[0]


def plane_index(path: Path, shape: tuple[int, ...], plane: Plane) -> tuple[int, ...]:
    """An index for each axis but the last two. Axes of length 1 need no choice."""
    lengths = [length for length in shape[:-2] if length > 1]
    fitting = len(plane.index) == len(lengths) and all(
        0 <= n < length for n, length in zip(plane.index, lengths, strict=True)
    )
    if lengths and not fitting:
        ranges = ", then ".join(f"0 to {length - 1}" for length in lengths)
        raise InputError(
            f"{path}: a cube of {np.prod(lengths)} planes (shape {shape}).",
            Advice(f"Choose one plane with {{}}: {ranges}.", "plane"),
        )
    chosen = iter(plane.index)
    return tuple(next(chosen) if length > 1 else 0 for length in shape[:-2])


def table_names(hdus: Any) -> list[str]:
    tables = ((n, h) for n, h in enumerate(hdus) if not h.is_image and hasattr(h, "columns"))
    return [hdu.name or f"HDU {number}" for number, hdu in tables]


def sky_of(hdus: Any, hdu: Any, index: tuple[int, ...]) -> tuple[Any, dict[str, Any]]:
    """The celestial WCS, or None, and the cards worth keeping of the plane at `index`."""
    own, primary = (fits.Header(list(filter(_is_sound, h.header.cards))) for h in (hdu, hdus[0]))
    kept = [key for key in KEPT_CARDS if key not in BEAM]
    cards = {key: header[key] for header in (primary, own) for key in kept if key in header}
    if not any(key in own for key in FRAME_CARDS):
        own.update({key: primary[key] for key in FRAME_CARDS if key in primary})
    wcs = _celestial(own)
    pixel = float(max(proj_plane_pixel_scales(wcs))) if wcs else None
    cards |= beam_cards(hdus, hdu, index, pixel)
    if hertz := frequency(own, primary, index):
        cards["FREQ"] = hertz
    if len(hdus) > 1:
        number = hdus.index(hdu)
        cards["FROM_HDU"] = f"{number} ({hdu.name})" if hdu.name else str(number)
    return wcs, cards


def _celestial(header: Any) -> Any:
    for axes in (None, 2):  # distortions are defined for two axes only
        try:
            wcs = WCS(header, naxis=axes)
        except (ValueError, KeyError, MemoryError):
            continue
        wcs.pixel_shape = None  # of two axes, where cards may be left of a third and a fourth
        if not wcs.has_celestial:
            return None
        # Astropy would take ecliptic and supergalactic axes for RA and Dec.
        if not wcs.wcs.ctype[wcs.wcs.lng].startswith(("ELON", "HLON", "SLON")):
            return wcs.celestial
    _warn_once("A FITS header's coordinates cannot be understood; such images load without them.")
    return None


def header_of(wcs: Any, cards: dict[str, Any]) -> Any:
    header = wcs.to_header() if wcs else fits.Header()
    header.update(cards)
    if wcs:
        header["PIXSCALE"] = float(np.mean(3600 * proj_plane_pixel_scales(wcs)))
    return header


def cards_of(header: Any) -> str:
    return str(header.tostring(endcard=False, padding=False))


def packed(where: object, pixels: NDArray[np.float32], cards: str) -> bytes:
    finite = np.isfinite(pixels)
    values = pixels if finite.all() else pixels[finite]
    if values.size == 0:
        raise BlankImage(f"{where}: every pixel is blank.")
    if values.min() == values.max():
        raise BlankImage(f"{where}: every pixel has the same value.")
    rows, columns = pixels.shape
    start = numbers({"SIMPLE": True, "BITPIX": -32, "NAXIS": 2, "NAXIS1": columns, "NAXIS2": rows})
    header, data = f"{start}{cards}END".encode("ascii"), pixels.astype(">f4", order="C")
    return b"".join((header, b" " * (-len(header) % BLOCK), data.data, bytes(-data.nbytes % BLOCK)))


def recentred(data: bytes, *, up: int, right: int) -> bytes:
    """A working copy whose middle is so many pixels from this one's. What comes in is blank."""
    header, pixels = unpacked(data)
    moved, (rows, columns) = np.full_like(pixels, np.nan), pixels.shape
    moved[_staying(rows, -up), _staying(columns, -right)] = pixels[
        _staying(rows, up), _staying(columns, right)
    ]
    steps = {"CRPIX1": right, "CRPIX2": up}
    reference = {key: header[key] - step for key, step in steps.items() if key in header}
    cards = without(cards_in(data)[0], (*STRUCTURE, *reference)) + numbers(reference)
    return packed("The cutout", moved, cards)


def _staying(length: int, step: int) -> slice:
    """The part of an axis that is still in view when the view moves by `step`."""
    return slice(max(step, 0), max(length + min(step, 0), 0))


def with_pixel_scale(data: bytes, arcseconds: float) -> bytes:
    """A working copy that has one. Its own stays."""
    header, pixels = unpacked(data)
    if "PIXSCALE" in header:
        return data
    cards = without(cards_in(data)[0], STRUCTURE) + numbers({"PIXSCALE": arcseconds})
    return packed("The image", pixels, cards)


def _is_sound(card: Any) -> bool:
    try:
        if not str(card.comment).isprintable():
            card.comment = ""
        return card.keyword not in ("", "COMMENT", "HISTORY") and str(card.value).isprintable()
    except (fits.VerifyError, ValueError):
        return False
