"""What the writers of tables take."""

import re
from collections.abc import Callable, Iterable, Mapping
from typing import Any

Columns = Mapping[str, type]  # str, int, float or bool
TableRows = Iterable[Mapping[str, Any]]
HeaderValues = Callable[[], Mapping[str, str]]  # asked for after the last row
_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")
_INTEGER = re.compile(r"[-+]?(0|[1-9]\d{0,17})")
_NUMBER = re.compile(r"[-+]?(0|[1-9]\d{0,14})(\.\d*)?([eE][-+]?\d+)?")


def kind_of_cell(text: str, so_far: type = int) -> type:
    """The narrowest of int, float and str that holds this and the column's cells so far.

    A leading zero makes it text, as in an id.
    """
    if so_far is int and _INTEGER.fullmatch(text):
        return int
    return float if so_far is not str and _NUMBER.fullmatch(text) else str


def xml_safe(text: str) -> str:
    """With a space for each character that XML cannot hold."""
    return _NOT_XML.sub(" ", text)
