"""Ollama's own chat API, since its OpenAI-compatible one cuts a long prompt short in silence."""

import base64
import os
import re
from dataclasses import replace
from typing import Any

from pydantic import AliasPath, BaseModel, Field

from morelli.errors import Advice, CallError
from morelli.models.budget import likely_tokens
from morelli.models.hosted.base import RejectedError, encoded
from morelli.models.hosted.chat import ALTERNATIVES, Compatible, Completion, ScoredToken
from morelli.models.protocol import Decoding, Message, Prompt
from morelli.models.schemas import with_schema_in_words
from morelli.options.services import Service

SMALLEST_CONTEXT, LARGEST_CONTEXT = 4096, 32768  # tokens
_OVERFLOW = re.compile(r"exceeds? .*context|longer than .*context")


class _ReplyMessage(BaseModel):
    content: str = ""
    thinking: str = ""


class _Chat(BaseModel):
    message: _ReplyMessage
    done_reason: str = ""
    logprobs: list[ScoredToken] | None = None
    prompt_eval_count: int = 0
    eval_count: int = 0


class _Shown(BaseModel):
    parameters: int = Field(validation_alias=AliasPath("model_info", "general.parameter_count"))


class Ollama(Compatible):
    """An Ollama server, for `ollama:NAME`."""

    KEYS = ("OLLAMA_API_KEY",)
    CONCURRENCY = 1
    EFFORT = "none"  # left to itself it thinks, and a short reply then comes back empty

    def __init__(self, name: str, model: str, service: Service, dry: bool) -> None:
        host = os.environ.get("OLLAMA_HOST", "127.0.0.1").rstrip("/")
        host = host if "://" in host else f"http://{host if ':' in host else f'{host}:11434'}"
        address = (service.base_url or host).rstrip("/").removesuffix("/v1")
        super().__init__(name, model, replace(service, base_url=address), dry)
        self._largest_context = service.context_tokens or LARGEST_CONTEXT
        # It only grows, since Ollama loads the model again whenever it changes.
        self._context = min(SMALLEST_CONTEXT, self._largest_context)

    def parameters(self) -> int | None:
        posted = {"path": "api/show", "body": {"model": self.model}}
        return self.call(self.request, posted, _Shown).parameters

    def exchange(self, prompt: Prompt, decoding: Decoding, *, scored: bool) -> Completion:
        if decoding.schema and not self.is_small():
            # Ollama holds the reply to the schema, but does not show it to the model.
            prompt = with_schema_in_words(prompt, decoding.schema)
        needed = likely_tokens(prompt) + decoding.max_tokens + self.thinking
        if needed > self._largest_context:
            raise self._too_long()
        # Twice the estimate, since a model's own tokenizer may count many more.
        while self._context < min(2 * needed, self._largest_context):
            self._context = min(2 * self._context, self._largest_context)
        for context in sorted({self._context, self._largest_context}):
            body = self._body(prompt, decoding, context=context, scored=scored)
            try:
                chat = self.call(self.request, {"path": "api/chat", "body": body}, _Chat)
            except RejectedError as error:
                if not _OVERFLOW.search(str(error)):
                    raise
            else:
                self._context = context
                return _as_completion(chat)
        raise self._too_long()

    def _body(
        self, prompt: Prompt, decoding: Decoding, *, context: int, scored: bool
    ) -> dict[str, Any]:
        options: dict[str, Any] = {
            "num_ctx": context,
            "num_predict": decoding.max_tokens + self.thinking,
        }
        if self.capabilities.temperature:
            options |= {"temperature": decoding.temperature, "seed": decoding.seed}
        body: dict[str, Any] = {
            "model": self.model,
            "messages": [part for message in prompt for part in _messages(message)],
            "options": options,
            "think": False if self._effort == "none" else self._effort,
            "stream": False,
            "truncate": False,
            "shift": False,
        }
        if decoding.schema:
            body["format"] = self.schema(decoding.schema)
        if scored:
            body |= {"logprobs": True, "top_logprobs": ALTERNATIVES}
        return body

    def _too_long(self) -> CallError:
        return CallError(
            f"{self.name}: the prompt does not fit the context, which is {self._largest_context:,} "
            f"tokens, or the model's own length if `ollama show {self.model}` gives a smaller one.",
            Advice("Raise MORELLI_CONTEXT_TOKENS, or use another model.", "environment"),
        )


def _messages(message: Message) -> list[dict[str, Any]]:
    """A message for each part, since Ollama puts a message's images before all of its text."""
    return [
        {"role": message.role, "content": part}
        if isinstance(part, str)
        else {"role": message.role, "images": [base64.b64encode(encoded(part)[1]).decode()]}
        for part in message.parts
    ]


def _as_completion(chat: _Chat) -> Completion:
    choice = {
        "message": {"content": chat.message.content, "reasoning": chat.message.thinking},
        "finish_reason": chat.done_reason,
        "logprobs": {"content": chat.logprobs},
    }
    usage = {"prompt_tokens": chat.prompt_eval_count, "completion_tokens": chat.eval_count}
    return Completion.model_validate({"choices": [choice], "usage": usage})
