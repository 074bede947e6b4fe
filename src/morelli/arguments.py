"""Keyword arguments that a `TypedDict` declares, which Python itself does not check."""

from collections.abc import Mapping
from difflib import get_close_matches


def check_keywords(given: Mapping[str, object], declared: type) -> None:
    """Raise what a function with these parameters would raise for a name that it lacks."""
    known = list(declared.__annotations__)
    for name in given:
        if name not in known:
            near = get_close_matches(name, known, 1)
            advice = f" Is it {near[0]!r}?" if near else ""
            raise TypeError(f"Unexpected keyword argument {name!r}.{advice}")
