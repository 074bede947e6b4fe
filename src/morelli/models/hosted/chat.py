"""OpenAI's chat completions, which Mistral, vLLM and llama.cpp also speak."""

import base64
import logging
import os
import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from pydantic import AliasPath, BaseModel, Field

from morelli.errors import Advice, CallError, ModelError
from morelli.models.budget import likely_tokens
from morelli.models.hosted.base import THINKING_TOKENS, Hosted, MalformedReplyError, encoded
from morelli.models.hosted.label_scores import label_scores
from morelli.models.protocol import Capabilities, Decoding, Message, Outcome, Prompt, Reply
from morelli.models.schemas import portable
from morelli.options.services import Service

log = logging.getLogger(__name__)

OUTCOMES: dict[str, Outcome] = {
    "length": "cut-off",
    "model_length": "cut-off",
    "content_filter": "refused",
    "error": "malformed",
}
ALTERNATIVES = 20
OLLAMA_CONTEXT = 4096  # tokens, by default on a small machine
_REASONING = re.compile(r"o\d|gpt-([5-9]|\d\d)(?!.*chat)")


class _Alternative(BaseModel):
    token: str
    logprob: float


class ScoredToken(_Alternative):
    """A token that was written, and the likeliest in its place."""

    top_logprobs: list[_Alternative] | None = None


class _Logprobs(BaseModel):
    content: list[ScoredToken] | None = None


class _ContentPart(BaseModel):
    type: str
    text: str = ""


class _ReplyMessage(BaseModel):
    content: str | list[_ContentPart] | None = None  # Mistral's reasoning models reply in parts
    refusal: str | None = None
    reasoning: str | None = None  # as Ollama names it
    reasoning_content: str | None = None  # as vLLM and llama.cpp do


class _Choice(BaseModel):
    message: _ReplyMessage
    finish_reason: str | None = None
    logprobs: _Logprobs | None = None


class _TokenCounts(BaseModel):
    prompt_tokens: int | None = None
    completion_tokens: int | None = None


class Completion(BaseModel):
    """What is read of a server's reply."""

    choices: list[_Choice] = Field(min_length=1)
    usage: _TokenCounts | None = None
    system_fingerprint: str | None = None


class _ListedModel(BaseModel):
    id: str
    parameters: int | None = Field(None, validation_alias=AliasPath("meta", "n_params"))


class _ModelList(BaseModel):
    data: list[_ListedModel]


class LabelScores(list[float]):
    """Log-probabilities, and the reply that they were read from."""

    reply = Reply("")


class Compatible(Hosted):
    """Any server at `base_url`. It is never sent another service's key."""

    KEYS: tuple[str, ...] = ("MORELLI_API_KEY",)
    CONCURRENCY = 4
    EFFORT: str | None = None  # of reasoning, unless the user sets one

    def __init__(self, name: str, model: str, service: Service, dry: bool) -> None:
        self._effort = service.reasoning_effort or self.EFFORT
        self._cap = "max_completion_tokens" if _REASONING.match(model) else "max_tokens"
        super().__init__(name, model, service, dry)

    def abilities(self) -> Capabilities:
        return Capabilities(scores=not self.thinks(), temperature=not self.thinks())

    def parameters(self) -> int | None:
        """llama.cpp lists it. With one model loaded, it answers to any name."""
        listed = self.call(self.request, {"path": "models"}, _ModelList).data
        return next((m.parameters for m in listed if m.id == self.model or len(listed) == 1), None)

    def thinks(self) -> bool:
        return self._effort != "none" if self._effort else bool(_REASONING.match(self.model))

    def send(self, prompt: Prompt, decoding: Decoding) -> Reply:
        return self._complete(prompt, decoding)[0]

    def score(
        self, prompts: Sequence[Prompt], continuations: Sequence[str], *, whole: bool = True
    ) -> list[list[float]]:
        return [self._score(prompt, continuations) for prompt in prompts]

    def settings(self, decoding: Decoding) -> dict[str, Any]:
        chosen: dict[str, Any] = {self._cap: decoding.max_tokens + self.thinking}
        if self._effort:
            chosen["reasoning_effort"] = self._effort
        if self.capabilities.temperature:
            chosen |= {"temperature": decoding.temperature, "seed": decoding.seed}
        if decoding.schema:
            schema = {"name": "reply", "strict": True, "schema": self.schema(decoding.schema)}
            chosen["response_format"] = {"type": "json_schema", "json_schema": schema}
        return chosen

    def schema(self, schema: Any) -> Any:
        """A small model needs every bound, and the servers that run such models enforce them."""
        return portable(schema, keep_bounds=self.is_small())

    def exchange(self, prompt: Prompt, decoding: Decoding, *, scored: bool) -> Completion:
        messages = list(map(_message, prompt))
        request = {"model": self.model, "messages": messages, **self.settings(decoding)}
        if scored:
            request |= {"logprobs": True, "top_logprobs": ALTERNATIVES}
        try:
            posted = {"path": "chat/completions", "body": request}
            response = self.call(self.request, posted, Completion)
        except ModelError as error:
            wants_other_cap = "max_tokens" in request and "max_completion_tokens" in str(error)
            if not wants_other_cap:
                raise
            self._take_for_reasoning_model(decoding)
            return self.exchange(prompt, decoding, scored=scored and self.capabilities.scores)
        needed = likely_tokens(prompt) + decoding.max_tokens
        is_ollama = response.system_fingerprint == "fp_ollama"
        if is_ollama and needed > (self.service.context_tokens or OLLAMA_CONTEXT):
            raise ModelError(
                f"{self.name} is served by Ollama, which may have dropped part of this prompt of "
                f"about {needed:,} tokens.",
                Advice(
                    f"Name the model ollama:{self.model}, so that its context can be set, or give "
                    "the server's context as MORELLI_CONTEXT_TOKENS.",
                    "environment",
                ),
            )
        return response

    def _complete(
        self, prompt: Prompt, decoding: Decoding, *, scored: bool = False
    ) -> tuple[Reply, list[ScoredToken]]:
        """Asks once more if the reply shows that the model reasons, where its name did not."""
        allowed_thinking = self.thinking
        response = self.exchange(prompt, decoding, scored=scored and self.capabilities.scores)
        choice, usage = response.choices[0], response.usage or _TokenCounts()
        content, has_thought = _without_thought(choice.message, prompt)
        if has_thought and choice.finish_reason == "length":
            self._allow_thinking()
        refusal = choice.message.refusal
        reply = Reply(
            refusal or content,
            "refused" if refusal else OUTCOMES.get(choice.finish_reason or "", "complete"),
            tokens=usage.completion_tokens or 0,
            read=usage.prompt_tokens or 0,
        )
        if has_thought and reply.outcome == "cut-off" and self.thinking > allowed_thinking:
            again, tokens = self._complete(prompt, decoding, scored=scored)
            written, read = reply.tokens + again.tokens, reply.read + again.read
            return replace(again, tokens=written, read=read), tokens
        return reply, (choice.logprobs.content or []) if choice.logprobs else []

    def _allow_thinking(self) -> None:
        if self.service.thinking_tokens is None:
            self.thinking = THINKING_TOKENS

    def _take_for_reasoning_model(self, decoding: Decoding) -> None:
        """Only such a model refuses `max_tokens`. A deployment's name need not show it."""
        self._cap = "max_completion_tokens"
        if self._effort == "none":
            return
        self._allow_thinking()
        self.capabilities: Capabilities = replace(
            self.capabilities,
            temperature=bool(self.service.temperature),
            scores=bool(self.service.scores),
        )
        if decoding.temperature and not self.capabilities.temperature:
            raise ModelError(f"{self.name} is a reasoning model, and takes no temperature.")

    def _score(self, prompt: Prompt, labels: Sequence[str]) -> list[float]:
        if not self.capabilities.scores:
            return []
        try:
            reply, tokens = self._complete(prompt, Decoding(16), scored=True)
        except MalformedReplyError:
            return []
        except CallError as error:
            if "logprobs" not in str(error):
                raise
            self._stop_scoring()
            return []
        if not tokens and reply.outcome == "complete":
            self._stop_scoring()
        scores = LabelScores(label_scores(tokens, labels))
        scores.reply = reply
        return scores

    def _stop_scoring(self) -> None:
        if self.capabilities.scores:
            self.capabilities = replace(self.capabilities, scores=False)
            log.warning("%s sent no log-probabilities, and is not asked for them again.", self.name)


class OpenAI(Compatible):
    """OpenAI's own service, for `openai:NAME`."""

    KEYS = ("OPENAI_API_KEY",)
    ADDRESS = "https://api.openai.com/v1"
    ADDRESS_VARIABLE = "OPENAI_BASE_URL"
    CONCURRENCY = 8

    def abilities(self) -> Capabilities:
        return replace(super().abilities(), images=500)

    def headers(self) -> dict[str, str]:
        variables = {"OpenAI-Organization": "OPENAI_ORG_ID", "OpenAI-Project": "OPENAI_PROJECT_ID"}
        return {name: os.environ[v] for name, v in variables.items() if os.environ.get(v)}

    def settings(self, decoding: Decoding) -> dict[str, Any]:
        # Without `store`, the project's logging setting decides whether prompts are kept.
        chosen = super().settings(decoding) | {"store": False}
        if "max_tokens" in chosen and self.is_at_vendor():
            chosen["max_completion_tokens"] = chosen.pop("max_tokens")
        return chosen


class Mistral(Compatible):
    """Mistral's service, for `mistral:NAME`."""

    KEYS = ("MISTRAL_API_KEY",)
    ADDRESS = "https://api.mistral.ai/v1"

    def abilities(self) -> Capabilities:
        return Capabilities(scores=False, images=8)

    def settings(self, decoding: Decoding) -> dict[str, Any]:
        chosen = super().settings(decoding)
        chosen.pop("seed", None)  # it refuses any field that it does not know
        return chosen


def _without_thought(message: _ReplyMessage, prompt: Prompt) -> tuple[str, bool]:
    """The reply's text, and whether the model thought first, wherever the server has put that."""
    content = message.content or ""
    has_thought = bool(message.reasoning or message.reasoning_content)
    if not isinstance(content, str):
        has_thought = has_thought or any(part.type == "thinking" for part in content)
        content = "".join(part.text for part in content if part.type == "text")
    # Tags that the prompt asks for, or quotes, belong to the reply.
    if any(isinstance(part, str) and "think>" in part for turn in prompt for part in turn.parts):
        return content, has_thought
    # Some chat templates open the tag themselves, and a reply that is cut off never closes it.
    if "</think>" in content or content.lstrip().startswith("<think>"):
        return content.partition("</think>")[2].lstrip(), True
    return content, has_thought


def _message(message: Message) -> dict[str, Any]:
    if all(isinstance(part, str) for part in message.parts):
        return {"role": message.role, "content": "\n".join(map(str, message.parts))}
    content: list[dict[str, Any]] = []
    for part in message.parts:
        if isinstance(part, str):
            content.append({"type": "text", "text": part})
        else:
            kind, data = encoded(part)
            address = f"data:{kind};base64,{base64.b64encode(data).decode()}"
            content.append({"type": "image_url", "image_url": {"url": address}})
    return {"role": message.role, "content": content}
