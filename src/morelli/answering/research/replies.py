"""One reply under a schema, from any back end."""

import json
from typing import Any

from morelli.errors import CallError
from morelli.models import Decoding, Model, user
from morelli.models.protocol import Prompt
from morelli.models.replies import checked
from morelli.models.schemas import Schema


def reply_to(model: Model, prompt: Prompt, schema: Schema, tokens: int) -> dict[str, Any] | None:
    """None if the model twice gives nothing of use. A service's failure raises `CallError`."""
    if not model.capabilities.schemas:
        shape = f"\nReply with JSON alone, in this schema: {json.dumps(schema)}"
        prompt = [*prompt[:-1], user(*prompt[-1].parts, shape)]
    for room in (tokens, 2 * tokens):
        decoding = Decoding(room, schema if model.capabilities.schemas else None)
        (reply,) = model.generate([prompt], decoding)
        if reply.outcome == "failed":
            raise CallError(reply.text)
        reply = checked(reply, schema)
        if reply.outcome == "complete":
            return dict(reply.data)
        if reply.outcome == "refused" or model.budget.dry:
            break
    return None
