"""Bytes and markup to plain text."""

import codecs
import html
import re
import unicodedata
from pathlib import Path
from typing import TextIO

from morelli.errors import InputError, UsageError
from morelli.files import reading
from morelli.limits import check_file

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
SAMPLE = 2**16  # bytes of lines that are not ASCII
# What no Western word looks like. On a few names, a statistical detector takes Dürer for Turkish.
_ODD = re.compile(
    r"[a-z][À-ÞŸŽŠ]|[A-Za-z][\x80-\x9fŸ‚ƒ„†‡ˆ‰‹›¡-¬¯-³µ¶¸-¿√∫≈∆∂∑∏π≤≥±][a-z]|[^\x00-\x7f]{4}"
)
# Only real tags are markup: "<unknown>" and "a < b" in a catalogue are text.
_BLOCK = re.compile(r"</?(?:p|br|div|li|ul|ol|h[1-6]|blockquote|tr)(?:\s[^<>]*)?\s*/?>", re.I)
_INLINE = re.compile(
    r"</?(?:a|b|i|u|em|strong|span|sup|sub|cite|font|small|img)(?:\s+[\w-]+=[^<>]*)?\s*/?>", re.I
)
_ENTITY = re.compile(r"&(?:#\d+|#x[0-9a-f]+|\w+);", re.I)
_MOJIBAKE = re.compile(r"[ÂÃÄÅÐÑâ][^\x00-\x7f]")


def _as_windows(error: UnicodeError) -> tuple[str, int]:
    """A stray byte, as pasted into a file from another, is nearly always Windows-1252."""
    if not isinstance(error, UnicodeDecodeError) or error.encoding not in ("utf-8", "charmap"):
        raise error
    byte = error.object[error.start : error.start + 1]
    return byte.decode("cp1252", "ignore") or byte.decode("latin-1"), error.start + 1


codecs.register_error("morelli", _as_windows)


def open_text(path: Path, encoding: str) -> TextIO:
    return path.open(encoding=encoding, errors="morelli")


def read_text(path: Path, encoding: str | None = None) -> str:
    """In any usual encoding, with line ends as `\\n`."""
    with reading(path, "text"):
        check_file(path)
        with open_text(path, encoding_of(path, encoding)) as file:
            text = file.read().rstrip("\x00\x1a")
    if "\x00" in text:
        raise InputError(f"{path}: holds binary data, not text.")
    return unicodedata.normalize("NFC", text)


def encoding_of(path: Path, given: str | None = None) -> str:
    """A byte order mark outranks what is `given`."""
    with path.open("rb") as file:
        start = file.read(400)
        if marked := next((name for mark, name in _BOMS if start.startswith(mark)), given):
            return marked
        for name, low, high in (("le", start[::2], start[1::2]), ("be", start[1::2], start[::2])):
            if high.count(0) > len(high) / 2 and not low.count(0):
                return f"utf-16-{name}"
        file.seek(0)
        sample = bytearray()
        for line in file:
            sample += b"" if line.isascii() else line
            if len(sample) > SAMPLE:
                break
    return _likeliest(bytes(sample))


def check_encoding(name: str | None) -> None:
    try:
        "".encode(name or "utf-8")
    except LookupError as error:
        raise UsageError(f"No encoding {name!r}. Give one such as cp1250 or shift_jis.") from error


def _likeliest(sample: bytes) -> str:
    foreign = re.findall(r"[^\x00-\x7f]", sample.decode("utf-8", "replace"))
    if 5 * foreign.count("\ufffd") <= len(foreign):
        return "utf-8"
    for name in ("cp1252", "mac_roman"):
        text = sample.decode(name, "morelli")
        if 8 * len(_ODD.findall(text)) < len(re.findall(r"[^\x00-\x7f]+", text)):
            return name
    from charset_normalizer import from_bytes

    return best.encoding if (best := from_bytes(sample).best()) else "cp1252"


def plain(value: str) -> str:
    """A table cell without its HTML, and with UTF-8 mended where a spreadsheet had misread it."""
    if _MOJIBAKE.search(value):
        from ftfy import fix_encoding

        value = fix_encoding(value)
    if _BLOCK.search(value):
        value = "\n".join(filter(None, map(str.strip, _BLOCK.split(value))))
    value = _ENTITY.sub(lambda m: html.unescape(m[0]), _INLINE.sub("", value))
    return value.replace("\r\n", "\n").replace("\r", "\n").replace("\x00", "").strip()
