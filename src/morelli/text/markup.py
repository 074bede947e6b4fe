"""The plain text in a table's cell."""

import html
import re

# Only real tags are markup: "<unknown>" and "a < b" in a catalogue are text.
_BLOCK = re.compile(r"</?(?:p|br|div|li|ul|ol|h[1-6]|blockquote|tr)(?:\s[^<>]*)?\s*/?>", re.I)
_INLINE = re.compile(
    r"</?(?:a|b|i|u|em|strong|span|sup|sub|cite|font|small|img)(?:\s+[\w-]+=[^<>]*)?\s*/?>", re.I
)
_ENTITY = re.compile(r"&(?:#\d+|#x[0-9a-f]+|\w+);", re.I)
_MOJIBAKE = re.compile(r"[ÂÃÄÅÐÑâ][^\x00-\x7f]")


def plain(value: str) -> str:
    """A table cell without its HTML, and with UTF-8 mended where a spreadsheet had misread it."""
    if _MOJIBAKE.search(value):
        from ftfy import fix_encoding

        value = fix_encoding(value)
    if _BLOCK.search(value):
        value = "\n".join(filter(None, map(str.strip, _BLOCK.split(value))))
    value = _ENTITY.sub(lambda m: html.unescape(m[0]), _INLINE.sub("", value))
    return value.replace("\r\n", "\n").replace("\r", "\n").replace("\x00", "").strip()
