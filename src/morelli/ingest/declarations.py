"""The beam and the pixel scale that `add` was told of each image, where its file gives none."""

import json
from collections.abc import Mapping

from morelli.astronomy.sky import Sky, describe
from morelli.collection import Collection
from morelli.images import WorkingCopy

DECLARED = "declared"  # the setting: a list of values, each with the digests of its images

Conditions = Mapping[str, float]  # as `Sky.conditions` has them


def declarations(collection: Collection) -> dict[str, Conditions]:
    """By the digest of each working copy that has any."""
    stored = json.loads(collection.setting(DECLARED) or "[]")
    if isinstance(stored, dict):  # before format 3, one declaration held for every image
        return dict.fromkeys(collection.copies.shown(), stored)
    return {copy: declared for declared, copies in stored for copy in copies}


def as_setting(by_copy: Mapping[str, Conditions]) -> str:
    groups: dict[tuple[tuple[str, float], ...], list[str]] = {}
    for copy in sorted(by_copy):
        groups.setdefault(tuple(sorted(by_copy[copy].items())), []).append(copy)
    return json.dumps([[dict(declared), own] for declared, own in groups.items() if declared])


def conditions_of(collection: Collection, copies: list[str]) -> list[Conditions]:
    """What each one's header says, and else what was declared of it."""
    declared = declarations(collection)
    return [
        {**declared.get(copy.digest, {}), **sky_of_copy(copy).conditions}
        for copy in map(collection.items.copy, copies)
    ]


def sky_of_copy(copy: WorkingCopy) -> Sky:
    return describe(copy.data) if copy.format == "fits" else Sky()
