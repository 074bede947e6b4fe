"""What the writers of tables take."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

Columns = Mapping[str, type]  # str, float or bool
TableRows = Iterable[Mapping[str, Any]]
HeaderValues = Callable[[], Mapping[str, str]]  # asked for after the last row
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


def xml_safe(text: str) -> str:
    """With a space for each character that XML cannot hold."""
    return _NOT_XML.sub(" ", text)
