"""Right ascension and declination, as catalogues write them."""

import re
import unicodedata
import warnings


def read_position(ra: str, dec: str) -> tuple[float, float]:
    """In degrees. A right ascension in several parts, such as 12:30:49, is in hours."""
    try:
        position = _degrees(ra, "hourangle"), _degrees(dec, "deg")
    except (ValueError, TypeError) as error:
        raise ValueError(f"cannot read {ra!r} and {dec!r} as RA and Dec.") from error
    if not (abs(position[0]) <= 360 and abs(position[1]) <= 90):
        raise ValueError(f"RA {ra} and Dec {dec} are not on the sky.")
    return position[0] % 360, position[1]


def to_icrs(ra: float, dec: float, *, frame: str, equinox: float) -> tuple[float, float]:
    """From FK4 or FK5, in degrees."""
    from astropy.coordinates import SkyCoord

    epoch = f"{'B' if frame == 'FK4' else 'J'}{equinox}"
    moved = SkyCoord(ra, dec, unit="deg", frame=frame.lower(), equinox=epoch).icrs
    return float(moved.ra.deg), float(moved.dec.deg)


def _degrees(text: str, unit: str) -> float:
    text = unicodedata.normalize("NFKC", text.replace("″", "s")).replace("−", "-").replace(",", ".")
    if re.fullmatch(r"[-+]?[\d.]+([eE][-+]?\d+)?", text):
        return float(text)
    from astropy.coordinates import Angle

    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # 60 seconds, as rounding leaves them
        return float(Angle(text, unit=None if re.search("[hd°]", text) else unit).deg)
