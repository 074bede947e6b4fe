"""Frames of sky coordinates: how files declare them, and the way from each to ICRS."""

import math
import re
from collections.abc import Mapping
from functools import cache
from typing import Any

Frame = tuple[str, float]  # its name, and its equinox

ICRS = ("ICRS", 2000.0)
B1950 = ("FK4", 1950.0)
GALACTIC = ("galactic", 2000.0)
SUPERGALACTIC = ("supergalactic", 2000.0)
ECLIPTIC = ("ecliptic", 2000.0)
FRAME = "frame"  # in a column's `meta`
FRAME_CARDS = ("RADESYS", "RADECSYS", "EQUINOX", "EPOCH")
FIRST_JULIAN = 1984  # by the FITS standard, an earlier equinox is FK4's
# A VOTable's name for each frame.
SYSTEMS = {
    "ICRS": "ICRS",
    "FK5": "eq_FK5",
    "FK4": "eq_FK4",
    "galactic": "galactic",
    "supergalactic": "supergalactic",
    "ecliptic": "ecl_FK5",
}
_YEAR = re.compile(r"(?<!\d)(?:18|19|20)\d\d(?:\.\d+)?")
_MODERN = re.compile(r"J2000|ICRS|equinox\W{0,3}2000|\(2000", re.I)
_BESSELIAN = re.compile(r"\bB(1[89]\d\d)|(?:equinox\W{0,3}|\()(1[89][05]0|18[57]5)\b", re.I)


def is_equatorial(frame: Frame) -> bool:
    return frame[0] in ("ICRS", "FK5", "FK4")


def is_modern(frame: Frame) -> bool:
    """Whether it needs no conversion. FK5 at J2000 differs from ICRS by 0.02″."""
    return frame in (ICRS, ("FK5", 2000))


def declared_frame(system: object, equinox: object) -> Frame:
    """From RADESYS and EQUINOX, or a COOSYS, with the FITS standard's defaults."""
    name, found = str(system or "").strip().upper(), _YEAR.search(str(equinox))
    year = float(found[0]) if found else None
    if name.startswith("ECL"):
        return ECLIPTIC[0], year or (1950 if "FK4" in name else 2000)
    if name in ("GALACTIC", "SUPERGALACTIC", "ICRS"):
        return {"GALACTIC": GALACTIC, "SUPERGALACTIC": SUPERGALACTIC, "ICRS": ICRS}[name]
    if "FK4" in name or name == "B1950":
        return "FK4", year or 1950
    if "FK5" in name:
        return "FK5", year or 2000
    if year is None:
        return ICRS
    return ("FK4" if year < FIRST_JULIAN and "J" not in str(equinox) else "FK5"), year


def header_frame(cards: Mapping[str, Any]) -> Frame:
    """RADECSYS and EPOCH are the older keywords. A later EPOCH is a date of observation."""
    equinox, epoch = cards.get("EQUINOX"), cards.get("EPOCH")
    system = cards.get("RADESYS") or cards.get("RADECSYS")
    if not equinox and declared_frame(None, epoch) == B1950 and not system:
        return B1950
    return declared_frame(system, equinox)


def described_frame(description: str) -> Frame | None:
    """From such as "Right ascension (B1950)"."""
    modern, old = _MODERN.search(description), _BESSELIAN.search(description)
    if old and not (modern and modern.start() < old.start()):
        return "FK4", float(old[1] or old[2])
    return ICRS if modern else None


def frame_in_words(frame: Frame) -> str:
    name, equinox = frame
    return f"{name}, equinox {equinox:g}" if is_equatorial(frame) else f"{name} coordinates"


def to_icrs(longitude: float, latitude: float, frame: Frame) -> tuple[float, float]:
    """In degrees."""
    if is_modern(frame):
        return longitude, latitude
    rotation, offset = _transformation(frame)
    return rotated(rotation, longitude, latitude, offset=offset)


def rotated(
    rotation: Any, longitude: float, latitude: float, *, offset: Any = 0
) -> tuple[float, float]:
    lon, lat = math.radians(longitude), math.radians(latitude)
    direction = math.cos(lat) * math.cos(lon), math.cos(lat) * math.sin(lon), math.sin(lat)
    x, y, z = rotation @ direction + offset
    return math.degrees(math.atan2(y, x)) % 360, math.degrees(math.atan2(z, math.hypot(x, y)))


@cache
def _transformation(frame: Frame) -> tuple[Any, Any]:
    """Astropy takes milliseconds for one position, so it is asked only where the six poles go.

    Each frame is a rotation of ICRS. FK4 adds a constant vector, its terms of aberration, of which
    two thirds remain in the mean of the six unit vectors.
    """
    from astropy.coordinates import SkyCoord

    name, equinox = frame
    arguments = {
        "FK4": {"frame": "fk4", "equinox": f"B{equinox}"},
        "FK5": {"frame": "fk5", "equinox": f"J{equinox}"},
        "ecliptic": {"frame": "barycentricmeanecliptic", "equinox": f"J{equinox}"},
    }.get(name, {"frame": name})
    poles = SkyCoord([0, 90, 0, 180, 270, 0], [0, 0, 90, 0, 0, -90], unit="deg", **arguments)
    moved = poles.icrs.cartesian.xyz.value  # (3, 6)
    return (moved[:, :3] - moved[:, 3:]) / 2, 1.5 * moved.mean(axis=1)
