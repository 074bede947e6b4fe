"""Reading JSON out of a reply."""

import json
import re
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from morelli.models.protocol import Reply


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
        data = _mended(data, schema)
        if _fits(data, schema):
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
