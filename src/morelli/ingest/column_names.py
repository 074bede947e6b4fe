"""The usual names of columns, as column keys. They are listed in `column_names.toml`."""

import tomllib
from pathlib import Path

_LISTS = tomllib.loads(Path(__file__).with_suffix(".toml").read_text(encoding="utf-8"))
USUAL: dict[str, list[str]] = _LISTS["items"]
KNOWN = {name for names in USUAL.values() for name in names if len(name) > 2} | {"id", "ra"}
CREDITS: dict[str, list[str]] = {"title": USUAL["title"], **_LISTS["documents"]}
