"""FITS images: the working copy keeps float pixels and WCS, so that the stretch can change."""

import io
import warnings
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from astropy.io import fits
from astropy.stats import sigma_clipped_stats
from astropy.utils.exceptions import AstropyWarning
from astropy.wcs import WCS
from astropy.wcs.utils import proj_plane_pixel_scales
from numpy.typing import NDArray
from PIL import Image

from morelli.domains import Scaling
from morelli.errors import InputError

BEAM_CARDS = ("BUNIT", "BMAJ", "BMIN", "BPA")
STRETCHES: dict[str, Callable[[Any], Any]] = {
    "linear": lambda x: x,
    "sqrt": np.sqrt,
    "asinh": lambda x: np.arcsinh(10 * x) / np.arcsinh(10),
    "log": lambda x: np.log1p(1000 * x) / np.log1p(1000),
}


def copy_fits(path: Path) -> bytes:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", AstropyWarning)  # survey headers break many small rules
        with fits.open(path) as hdus:
            hdu = next((h for h in hdus if h.is_image and len(h.shape) >= 2), None)
            if hdu is None:
                raise InputError(f"{path}: this FITS file holds no image.")
            pixels = _plane(path, np.asarray(hdu.data, dtype=np.float32))
            header = _sky_header(hdu.header)
        buffer = io.BytesIO()
        fits.PrimaryHDU(pixels, header).writeto(buffer, output_verify="silentfix")
    return buffer.getvalue()


def render_fits(data: bytes, scaling: Scaling) -> Image.Image:
    with warnings.catch_warnings(), fits.open(io.BytesIO(data)) as hdus:
        warnings.simplefilter("ignore", AstropyWarning)
        pixels = np.array(hdus[0].data, dtype=np.float32)
        wcs = WCS(hdus[0].header)
    finite = np.isfinite(pixels)
    if scaling.clip_sigma is None:
        pixels = np.where(finite, pixels - pixels[finite].min(), 0)
    else:
        noise = sigma_clipped_stats(pixels[finite])[2]
        pixels = np.where(finite & (pixels > scaling.clip_sigma * noise), pixels, 0)
    if scaling.field_arcsec and wcs.has_celestial:
        pixels = _central_disc(pixels, max(1, round(scaling.field_arcsec / _pixel_scale(wcs))))
    level = STRETCHES[scaling.stretch](pixels / (pixels.max() or 1))
    # FITS counts rows from the bottom.
    return Image.fromarray(np.round(255 * level[::-1]).astype(np.uint8))


def angular_scales(data: bytes) -> dict[str, float]:
    """The pixel scale and the beam's major axis in arcseconds, where the header has them."""
    with warnings.catch_warnings():
        warnings.simplefilter("ignore", AstropyWarning)
        header = fits.getheader(io.BytesIO(data))
        wcs = WCS(header)
    scales = {"pixel scale": _pixel_scale(wcs)} if wcs.has_celestial else {}
    beam = header.get("BMAJ")
    return scales | ({"beam": 3600.0 * beam} if isinstance(beam, float) and beam > 0 else {})


def _pixel_scale(wcs: Any) -> float:
    return 3600 * float(np.mean(proj_plane_pixel_scales(wcs)))


def _plane(path: Path, data: NDArray[np.float32]) -> NDArray[np.float32]:
    planes = int(np.prod(data.shape[:-2]))
    if planes != 1:
        raise InputError(
            f"{path}: a cube of {planes} planes (shape {data.shape}). "
            "Choose one plane and save it as an image."
        )
    pixels = data.reshape(data.shape[-2:])
    values = pixels[np.isfinite(pixels)]
    if values.size == 0:
        raise InputError(f"{path}: every pixel is blank.")
    if values.min() == values.max():
        raise InputError(f"{path}: every pixel has the same value.")
    return pixels


def _sky_header(source: Any) -> Any:
    """The celestial WCS and the beam, without the free-text cards that often fail to verify."""
    clean = fits.Header([card for card in source.cards if _is_sound(card)])
    wcs = WCS(clean)
    header = wcs.celestial.to_header() if wcs.has_celestial else fits.Header()
    header.update({key: clean[key] for key in BEAM_CARDS if key in clean})
    return header


def _is_sound(card: Any) -> bool:
    try:
        return card.keyword not in ("", "COMMENT", "HISTORY") and (
            f"{card.value}{card.comment}".isprintable()
        )
    except (fits.VerifyError, ValueError):
        return False


def _central_disc(pixels: NDArray[np.float32], diameter: int) -> NDArray[np.float32]:
    top, left = (max(0, (side - diameter) // 2) for side in pixels.shape)
    square = pixels[top : top + diameter, left : left + diameter]
    y, x = (np.arange(side) - (side - 1) / 2 for side in square.shape)
    return np.where(np.hypot(y[:, None], x) <= diameter / 2, square, 0).astype(np.float32)
