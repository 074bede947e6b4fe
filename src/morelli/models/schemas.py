"""A reply's JSON Schema: its pieces, the forms that services take, and reading a reply by it."""

import json
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

from morelli.models.protocol import Prompt, Reply

Schema = dict[str, Any]
_BOUNDS = ("pattern", "minLength", "maxLength", "minItems", "maxItems", "minimum", "maximum")
_NEEDS_ESCAPING = re.compile(r'["\\\x00-\x1f]')


def record(**properties: Schema) -> Schema:
    """With every property required, and no others allowed."""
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


def portable(schema: Mapping[str, Any], *, keep_bounds: bool = False) -> dict[str, Any]:
    """With what a service may refuse moved into the descriptions. The original checks the reply.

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


def checked(reply: Reply, schema: Mapping[str, Any] | None) -> Reply:
    """The reply with its true outcome, and its data if it holds JSON that fits the schema."""
    if reply.outcome != "complete":
        return reply
    if not reply.text.strip():
        return replace(reply, outcome="empty")
    if schema is None:
        return reply
    # Hosted models wrap their JSON in prose or a code fence.
    position = 0
    while opening := re.compile(r"[{\[]").search(reply.text, position):
        try:
            data, position = json.JSONDecoder(strict=False).raw_decode(reply.text, opening.start())
        except (ValueError, RecursionError):
            position = opening.end()
            continue
        if _fits(data, schema) or _fits(data := _mended(data, schema), schema):
            return replace(reply, data=data)
    return replace(reply, outcome="malformed")


def _fits(data: Any, schema: Mapping[str, Any]) -> bool:
    from jsonschema import Draft202012Validator

    return bool(Draft202012Validator(schema).is_valid(data))


def _mended(data: Any, schema: Mapping[str, Any]) -> Any:
    """Services enforce neither lengths nor an enum's capitals, and such a reply is still of use."""
    if "anyOf" in schema and not _fits(data, schema):
        attempts = ((_mended(data, option), option) for option in schema["anyOf"])
        return next((mended for mended, option in attempts if _fits(mended, option)), data)
    if "enum" in schema and isinstance(data, str | int) and data not in schema["enum"]:
        alike = [v for v in schema["enum"] if str(v).casefold() == str(data).casefold()]
        return alike[0] if len(alike) == 1 else data
    if isinstance(data, dict):
        parts = schema.get("properties", {})
        return {name: _mended(value, parts.get(name, {})) for name, value in data.items()}
    if isinstance(data, list):
        return [_mended(one, schema.get("items", {})) for one in data[: schema.get("maxItems")]]
    if isinstance(data, str) and len(data) > schema.get("maxLength", len(data)):
        whole_words = data[: schema["maxLength"] + 1].rpartition(" ")[0]
        return whole_words or data  # half a word or number would be a wrong one
    return data
