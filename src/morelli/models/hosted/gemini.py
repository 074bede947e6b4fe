"""Google's `generateContent`."""

import re
import sys
from typing import Any

from pydantic import ValidationError

from morelli.models.hosted.base import Hosted, encoded
from morelli.models.protocol import Capabilities, Decoding, Outcome, Part, Prompt, Reply
from morelli.models.schemas import portable

# Every other reason for an end is one of many kinds of block.
OUTCOMES: dict[str, Outcome] = {
    "STOP": "complete",
    "MAX_TOKENS": "cut-off",
    "CONTINUATION": "cut-off",
    "MALFORMED_RESPONSE": "malformed",
    "OTHER": "malformed",
}


class Gemini(Hosted):
    """Gemini, for `gemini:NAME`."""

    EXTRA = "gemini"
    KEYS = ("GEMINI_API_KEY", "GOOGLE_API_KEY")
    ADDRESS = "https://generativelanguage.googleapis.com"
    ADDRESS_VARIABLE = "GOOGLE_GEMINI_BASE_URL"

    def abilities(self) -> Capabilities:
        # Later models are reported to take a temperature and ignore it.
        heeds = bool(re.search(r"gemini-[12]\b|gemma", self.model))
        return Capabilities(scores=False, temperature=heeds, images=3000)

    def thinks(self) -> bool:
        return True

    def connect(self, key: str) -> Any:
        options = {"base_url": self.address, "timeout": round(1000 * self.service.timeout)}
        options |= {"retry_options": {"attempts": 1}}
        if self.is_on_this_machine:
            options["client_args"] = {"trust_env": False}  # so that no proxy is used
        return self.sdk.Client(api_key=key, vertexai=False, http_options=options)

    def service_errors(self) -> tuple[type[Exception], ...]:
        # This SDK lets through the errors of whichever HTTP library it has found.
        clients = filter(None, map(sys.modules.get, ("httpx", "httpx2")))
        return (self.sdk.errors.APIError, *(client.HTTPError for client in clients))

    def unreadable_errors(self) -> tuple[type[Exception], ...]:
        # This SDK walks through a reply before it has checked its shape.
        own = self.sdk.errors.UnknownApiResponseError, ValidationError, TypeError, AttributeError
        return (*super().unreadable_errors(), *own)

    def send(self, prompt: Prompt, decoding: Decoding) -> Reply:
        config: dict[str, Any] = {
            "max_output_tokens": decoding.max_tokens + self.thinking,
            "automatic_function_calling": {"disable": True},
        }
        if rules := [str(part) for m in prompt if m.role == "system" for part in m.parts]:
            config["system_instruction"] = "\n".join(rules)
        if self.capabilities.temperature:
            config |= {"temperature": decoding.temperature, "seed": decoding.seed % 2**31}
        if decoding.schema:
            config["response_mime_type"] = "application/json"
            config["response_json_schema"] = portable(decoding.schema)
        contents = [
            {"role": "user" if m.role == "user" else "model", "parts": list(map(_part, m.parts))}
            for m in prompt
            if m.role != "system"
        ]
        # Typed here, so that a fault in the request is not taken for one in the reply.
        types = self.sdk.types
        request = {
            "model": self.model,
            "contents": [types.Content(**content) for content in contents],
            "config": types.GenerateContentConfig(**config),
        }
        endpoint = self.client.models.generate_content
        response = self.call(endpoint, request, types.GenerateContentResponse)
        usage = response.usage_metadata
        read = (usage.prompt_token_count or 0) if usage else 0
        if not response.candidates:
            if not response.prompt_feedback:
                return Reply("", "malformed", read=read)
            block = response.prompt_feedback.block_reason
            return Reply(block.value if block else "", "refused", read=read)
        candidate = response.candidates[0]
        parts = (candidate.content.parts if candidate.content else None) or ()
        text = "".join(part.text or "" for part in parts if not part.thought)
        reason = candidate.finish_reason.value if candidate.finish_reason else "STOP"
        counts = (usage.candidates_token_count, usage.thoughts_token_count) if usage else ()
        outcome = OUTCOMES.get(reason, "refused")
        if outcome == "refused":
            text = ": ".join(filter(None, (reason, candidate.finish_message)))
        return Reply(text, outcome, sum(filter(None, counts)), read=read)


def _part(part: Part) -> dict[str, Any]:
    if isinstance(part, str):
        return {"text": part or "…"}
    kind, data = encoded(part)
    return {"inline_data": {"mime_type": kind, "data": data}}
