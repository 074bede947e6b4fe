"""What a map's `BUNIT` means in flux."""

import math
import re
from functools import lru_cache
from typing import Any

from astropy import constants, units

from morelli.astronomy.cards import lenient

# Headers spell units in any case, which astropy does not allow.
SPELLINGS = {
    r"micro-?(?=j)|[µμU](?=j)": "u",
    r"milli-?(?=j)": "m",
    r"jy|janskys?": "Jy",
    r"\b(beam|bm)\b": "beam",
    r"\bpix(el)?\b": "pix",
    r"\bsr\b": "sr",
    r"\barcsec": "arcsec",
    r"kelvins?": "K",
}


@lru_cache(maxsize=64)
def millijanskys_per_beam(
    unit: str, *, beam: float | None, pixel: float | None, hertz: float | None
) -> float | None:
    """In one `unit`, or None if that is no brightness or needs what is not known.

    `beam` and `pixel` are areas in square arcseconds.
    """
    one = _parsed(unit)
    in_a_beam = [units.beam]
    if beam:
        area = beam * units.arcsec**2
        in_a_beam.append(area)
        if pixel:
            in_a_beam.append(beam / pixel * units.pix)
        if hertz:  # by Rayleigh and Jeans's law
            per_kelvin = 2 * constants.k_B * (hertz * units.Hz / constants.c) ** 2
            in_a_beam.append(per_kelvin * area / units.sr)
    fluxes = (1 * one * share for share in in_a_beam)
    flux = next((f.to_value("mJy") for f in fluxes if f.unit.is_equivalent("mJy")), 0)
    return float(flux) if 0 < flux < math.inf else None


def is_per_pixel(unit: object) -> bool:
    """Then the values change with the pixels' area."""
    return (units.pix, -1) in zip(_parsed(str(unit)).bases, _parsed(str(unit)).powers, strict=True)


def _parsed(text: str) -> Any:
    """No unit at all, if it is not understood."""
    if text.isupper() and "BEAM" in text:
        text = text.replace("MJY", "mJy")  # megajanskys are used only per steradian
    for pattern, spelling in SPELLINGS.items():
        text = re.sub(pattern, spelling, text, flags=re.IGNORECASE)
    try:
        with lenient():
            return units.Unit(text.strip())
    except (ValueError, ArithmeticError):
        return units.dimensionless_unscaled
