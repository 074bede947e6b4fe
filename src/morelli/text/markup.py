"""The plain text in a table's cell, or in any text that may hold some HTML."""

import re

from morelli.text.hypertext import BLOCK, HtmlText
from morelli.text.raised import flattened

# Only real tags are markup: "<unknown>" and "a < b" in a catalogue are text.
_BLOCK = r"</?(?:p|br|div|li|ul|ol|h[1-6]|blockquote|tr)(?:\s[^<>]*+|/)?>"
_INLINE = (
    r"</?(?P<name>a|b|i|u|em|strong|span|sup|sub|cite|font|small|img|ins|del|s|strike)"
    r"(?:\s++[\w:-]++=[^<>]*+|\s*+/?)>"
)
_ENTITY = r"&(?:#\d{1,8}|#x[0-9a-f]{1,8}|\w{1,32});"
_MARKUP = re.compile(f"{_BLOCK}|{_INLINE}|{_ENTITY}", re.I)
_MARKUP_OR_SIGN = re.compile(f"{_MARKUP.pattern}|[<&]", re.I)
# Editors pad a link's words with spaces, which would be left before a comma or beside another.
_PADDING = re.compile(r" (?=</a>[ ,.;:!?)])|(?<= )(<a\s[^<>]*+>) ", re.I)
_STRIKING = ("del", "s", "strike")
_ITALICS = re.compile(r"<(?:i|em)>([^<>\n]+)</(?:i|em)>")


def italic_runs(text: str) -> list[tuple[str, bool]]:
    """Its parts, each with whether <i> or <em> sets it in italics. Any other tag is text."""
    return [(part, n % 2 == 1) for n, part in enumerate(_ITALICS.split(text)) if part]


def without_italics(text: str) -> str:
    return _ITALICS.sub(r"\1", text)


def plain(value: str) -> str:
    """A table cell without its HTML."""
    if value.isascii() and value.isprintable() and "<" not in value and "&" not in value:
        return value.strip()
    value = flattened(without_tags(value, "\n"))
    return value.replace("\r\n", "\n").replace("\r", "\n").replace("\x00", "").strip()


def without_tags(text: str, between_blocks: str) -> str:
    """Raised text is left wrapped, for `flattened`."""
    if not _MARKUP.search(text):
        return text
    ended = set(re.findall(r"</(\w+)\s*>", text.lower()))

    def escaped(found: re.Match[str]) -> str:
        # In an inscription, "<i>" is a letter that the editor supplies. It has no end tag.
        name = (found["name"] or "").lower()
        is_letter = len(found[0]) == 3 and found.string[found.start() - 1 : found.start()].isalpha()
        is_supplied = (is_letter or name in _STRIKING) and name not in ended
        is_text = len(found[0]) == 1 or bool(name and is_supplied)
        return found[0].replace("&", "&amp;").replace("<", "&lt;") if is_text else found[0]

    markup = _MARKUP_OR_SIGN.sub(escaped, _PADDING.sub(r"\1", text))
    blocks = HtmlText().read(markup).split(BLOCK)
    if len(blocks) == 1:
        return blocks[0]
    return between_blocks.join(filter(None, (block.strip(" \t\r\n\xa0") for block in blocks)))
