"""A reply's schema, in the forms that services take. The reply is checked against the original."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from morelli.models.protocol import Prompt

_BOUNDS = ("pattern", "minLength", "maxLength", "minItems", "maxItems", "minimum", "maximum")
_NEEDS_ESCAPING = re.compile(r'["\\\x00-\x1f]')


def portable(schema: Mapping[str, Any], *, keep_bounds: bool = False) -> dict[str, Any]:
    """With what a service may refuse moved into the descriptions.

    Claude takes no bounds, and Gemini counts them against a limit that it does not publish.
    OpenAI and Ollama refuse an enum that has a value with a double quote in it.
    """
    moved = [key for key in _BOUNDS if key in schema and not keep_bounds]
    if any(_NEEDS_ESCAPING.search(str(value)) for value in schema.get("enum", ())):
        moved.append("enum")
    kept = {key: value for key, value in schema.items() if key not in moved}
    if "properties" in kept:
        kept["properties"] = {
            name: portable(part, keep_bounds=keep_bounds)
            for name, part in kept["properties"].items()
        }
    if "items" in kept:
        kept["items"] = portable(kept["items"], keep_bounds=keep_bounds)
    if "anyOf" in kept:
        kept["anyOf"] = [portable(part, keep_bounds=keep_bounds) for part in kept["anyOf"]]
    if moved:
        in_words = "; ".join(f"{key}: {schema[key]}" for key in moved)
        kept["description"] = f"{schema.get('description', '')} {in_words}".strip()
    return kept


def with_schema_in_words(prompt: Prompt, schema: Mapping[str, Any]) -> Prompt:
    """The prompt, with the schema at the end of its last message."""
    written = json.dumps(schema, ensure_ascii=False)
    request = f"Reply with JSON alone. It must fit this JSON Schema:\n{written}"
    *earlier, last = prompt
    return [*earlier, replace(last, parts=(*last.parts, request))]
