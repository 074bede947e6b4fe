"""Bytes and markup to plain text."""

import codecs
import html
import re
import unicodedata
from pathlib import Path

from morelli.errors import InputError, first_line

_BOMS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
# Only real tags are markup: "<unknown>" and "a < b" in a catalogue are text.
_BLOCK = re.compile(r"</?(?:p|br|div|li|ul|ol|h[1-6]|blockquote|tr)(?:\s[^<>]*)?/?>", re.I)
_INLINE = re.compile(
    r"</?(?:a|b|i|u|em|strong|span|sup|sub|cite|font|small|img)(?:\s+[\w-]+=[^<>]*)?\s*/?>", re.I
)
_ENTITY = re.compile(r"&(?:#\d+|#x[0-9a-f]+|\w+);", re.I)
# Windows-1252 is Latin-1 with printable characters in most of the control range.
_WINDOWS = {n: bytes([n]).decode("cp1252", "ignore") or chr(n) for n in range(0x80, 0xA0)}


def read_text(path: Path) -> str:
    """UTF-8, UTF-16, or else Latin-1 as Windows writes it, with line ends as `\\n`."""
    try:
        text = _decode(path.read_bytes())
    except (OSError, UnicodeError) as error:
        raise InputError(f"{path}: cannot be read as text ({first_line(error)}).") from error
    text = text.rstrip("\x00\x1a")
    if "\x00" in text:
        raise InputError(f"{path}: holds binary data, not text.")
    return unicodedata.normalize("NFC", text.replace("\r\n", "\n").replace("\r", "\n"))


def plain(value: str) -> str:
    """A table cell without its HTML tags and entities."""
    if _BLOCK.search(value):
        value = "\n".join(filter(None, map(str.strip, _BLOCK.split(value))))
    return _ENTITY.sub(lambda m: html.unescape(m[0]), _INLINE.sub("", value)).strip()


def _decode(data: bytes) -> str:
    for mark, encoding in _BOMS:
        if data.startswith(mark):
            return data.decode(encoding)
    even, odd = data[0:400:2], data[1:400:2]
    if odd.count(0) > len(odd) / 2 and not even.count(0):
        return data.decode("utf-16-le")
    if even.count(0) > len(even) / 2 and not odd.count(0):
        return data.decode("utf-16-be")
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError:
        return data.decode("latin-1").translate(_WINDOWS)
