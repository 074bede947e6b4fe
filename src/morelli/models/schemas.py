"""Pieces of JSON Schema, with every property required and no others allowed."""

from collections.abc import Iterable
from typing import Any

Schema = dict[str, Any]


def record(**properties: Schema) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "required": list(properties),
        "additionalProperties": False,
    }


def array(items: Schema, fewest: int, most: int) -> Schema:
    return {"type": "array", "items": items, "minItems": fewest, "maxItems": most}


def choice(values: Iterable[str]) -> Schema:
    return {"type": "string", "enum": list(values)}


def text(longest: int) -> Schema:
    return {"type": "string", "minLength": 1, "maxLength": longest}
