"""Anthropic's messages."""

import base64
import re
from typing import Any

from pydantic import BaseModel

from morelli.models.hosted.base import Hosted, encoded
from morelli.models.protocol import Capabilities, Decoding, Outcome, Part, Prompt, Reply
from morelli.models.schemas import portable

OUTCOMES: dict[str, Outcome] = {
    "max_tokens": "cut-off",
    "model_context_window_exceeded": "cut-off",
    "refusal": "refused",
    "schema_enforcement_failed": "malformed",
}


class _Block(BaseModel):
    type: str
    text: str = ""


class _Billed(BaseModel):
    input_tokens: int
    output_tokens: int


class _StopDetails(BaseModel):
    category: str | None = None
    explanation: str | None = None


class _ClaudeMessage(BaseModel):
    content: list[_Block]
    stop_reason: str | None = None
    stop_details: _StopDetails | None = None
    usage: _Billed


class Anthropic(Hosted):
    """Claude, for `anthropic:NAME`."""

    KEYS = ("ANTHROPIC_API_KEY",)
    ADDRESS = "https://api.anthropic.com"
    ADDRESS_VARIABLE = "ANTHROPIC_BASE_URL"

    def abilities(self) -> Capabilities:
        return Capabilities(scores=False, temperature=False, images=100)

    def headers(self) -> dict[str, str]:
        return {"anthropic-version": "2026-10-21"}  # in which there is no temperature

    def thinks(self) -> bool:
        """From the fifth generation on, it does so unasked."""
        generation = re.match(r"claude-[a-z]+-(\d+)", self.model)
        return generation is not None and int(generation[1]) >= 5

    def send(self, prompt: Prompt, decoding: Decoding) -> Reply:
        turns = [m for m in prompt if m.role != "system"]
        chosen: dict[str, Any] = {"max_tokens": decoding.max_tokens + self.thinking}
        if rules := [str(part) for m in prompt if m.role == "system" for part in m.parts]:
            chosen["system"] = "\n".join(rules)
        if self.capabilities.temperature:
            chosen["temperature"] = decoding.temperature
        if decoding.schema:
            schema = {"type": "json_schema", "schema": portable(decoding.schema)}
            chosen["output_config"] = {"format": schema}
        messages = [{"role": m.role, "content": list(map(_block, m.parts))} for m in turns]
        request = {"model": self.model, "messages": messages, **chosen}
        response = self.call(self.request, {"path": "v1/messages", "body": request}, _ClaudeMessage)
        text = "".join(block.text for block in response.content if block.type == "text")
        outcome, usage = OUTCOMES.get(response.stop_reason or "", "complete"), response.usage
        if outcome == "refused":
            details = response.stop_details or _StopDetails()
            text = ": ".join(filter(None, (details.category, details.explanation)))
        return Reply(text, outcome, usage.output_tokens, read=usage.input_tokens)


def _block(part: Part) -> dict[str, Any]:
    if isinstance(part, str):
        return {"type": "text", "text": part if part.strip() else "…"}  # it refuses an empty one
    kind, data = encoded(part)
    source = {"type": "base64", "media_type": kind, "data": base64.b64encode(data).decode()}
    return {"type": "image", "source": source}
