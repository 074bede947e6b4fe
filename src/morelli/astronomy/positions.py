"""Angles on the sky, as catalogues write them."""

import math
import re
import unicodedata

# Units. A sexagesimal one says what the first of an angle's parts counts.
DEGREES, HOURS, RADIANS, HMS, DMS = "deg", "h", "rad", "hms", "dms"
LONGEST = 80  # characters
_IN_DEGREES = {HOURS: 15, RADIANS: 180 / math.pi}
_DECIMAL = re.compile(r"[-+]?(\d+(\.\d*)?|\.\d+)(e[-+]?\d+)?")
_PACKED = re.compile(r"([-+]?)(\d\d)(\d\d)(\d\d(?:\.\d*)?)")
_DOTTED = re.compile(r"([-+]?\d+)\.(\d\d?)\.(\d\d?(?:\.\d*)?)")  # as CASA writes a declination
_MARK_BEFORE_POINT = re.compile(r"""(?<=\d)([hdms°'"]{1,2})(\.\d+)$""")  # 04s.8
_PARTS = re.compile(
    r"""(?P<sign>[-+]?)\ ?(?P<whole>\d+(?:\.\d*)?)\ ?(?P<mark>hours?|hrs?|h|degrees|deg|d|°|rad)?
    (?:[:\ ]{0,2}(?<![\d.])(?P<minutes>\d\d?(?:\.\d*)?)\ ?(?:min|m|')?
    (?:[:\ ]{0,2}(?<![\d.])(?P<seconds>\d\d?(?:\.\d*)?)\ ?(?:sec|s|''|")?)?)?""",
    re.X,
)
_DESIGNATION = re.compile(
    r"""[JBjb][ _]?\d{4}[\d.p]{0,12}(?:[-+−pm]|%2B)\d\d|[JB]\d{4}[\d.]{0,12}[_ ]\d{4}  # J1024+0232
    |\d{4}(?:\.\d{1,4})?\+\d\d(?!:)|\d{6}\.\d{1,4}[-−_]\d{4}|[A-Z]\ ?\d{4}(?:\d\d)?[-−]\d{3}
    |\d[.p]\d{3,12}[ _,]{0,2}(?:(?i:dec?)[_=]?)?[-+−_pm ]?\d{1,3}[.p]\d{3}  # 036p061+000p563
    |\d\d[.p]\d\d[ _]?\+\d{1,3}[.p]\d\d|G\d{1,3}\.\d\d?[-+−]\d\d?\.\d  # G36.06+0.56
    |\d[h:_ ]\d\d[m:_ ]\d\d[\d.s]{0,8}[ _,]{0,2}[-+−]\d\d?(?:[d°]\d|[:_ ]\d\d[:_ ]\d\d)""",
    re.X,
)
_LOOKALIKES = str.maketrans("−–—º˚′’″”", "---°°''\"\"")


def spells_a_position(text: str) -> bool:
    """Whether a name was made from one, as are `J1024+0232` and `156.12345+2.54321`."""
    return bool(_DESIGNATION.search(text))


def is_decimal(text: str) -> bool:
    return bool(_DECIMAL.fullmatch(_plain(text).replace(",", ".")))


def is_plain_number(text: str) -> bool:
    """Whether it is a decimal, and not the digits of hhmmss."""
    return is_decimal(text) and not _PACKED.fullmatch(_plain(text).replace(",", "."))


def read_angle(text: str, unit: str | None, *, parts_are_hours: bool) -> float:
    """In degrees. A mark in the text, such as 10h or 150°, outranks the `unit`."""
    text = _plain(text).replace(",", ".")
    if packed := _PACKED.fullmatch(text):
        text = "{}{}:{}:{}".format(*packed.groups())
    elif _DECIMAL.fullmatch(text):
        return float(text) * _IN_DEGREES.get(unit or "", 1)
    elif dotted := _DOTTED.fullmatch(text):
        text = ":".join(dotted.groups())
    found = _PARTS.fullmatch(_MARK_BEFORE_POINT.sub(r"\2\1", text))
    if not found:
        raise ValueError(text)
    minutes, seconds = float(found["minutes"] or 0), float(found["seconds"] or 0)
    # Rounding leaves 60 seconds.
    if max(minutes, seconds) > 60 or (found["minutes"] and "." in found["whole"]):
        raise ValueError(text)
    if found["mark"]:
        scale = _IN_DEGREES.get(HOURS if found["mark"].startswith("h") else found["mark"], 1)
    else:
        scale = 15 if parts_are_hours else 1
    size = scale * (float(found["whole"]) + minutes / 60 + seconds / 3600)
    return -size if found["sign"] == "-" else size


def unpacked_digits(text: str) -> str:
    """An angle of the form ddmmss.s, with the leading zeros that it lost as a number."""
    return f"{float(_plain(text).replace(',', '.')):+013.5f}" if is_decimal(text) else text


def split_position(text: str) -> tuple[str, str]:
    """The two angles of such as `10 00 04.8 +02 01 12`, `150.02, 2.02` or `J100004.8+020112`."""
    text = re.sub(r"^[a-z][a-z\d ]{0,12}? ?[jb](?=\d)|^[jb] ?", "", _plain(text).strip("()[] "))
    for gap in (r"[;/|]|, ", r",? ?(?<=[^e])(?=[-+])", ","):
        halves = re.split(gap, text)
        if len(halves) == 2:
            return halves[0].strip(), halves[1].strip()
    words = text.split()
    middle = len(words) // 2
    if len(words) % 2:
        return text, ""
    return " ".join(words[:middle]), " ".join(words[middle:])


def _plain(text: str) -> str:
    if len(text) > LONGEST:
        return ""
    if not text.isascii():
        text = unicodedata.normalize("NFKC", text.translate(_LOOKALIKES))
    return " ".join(text.lower().split())
