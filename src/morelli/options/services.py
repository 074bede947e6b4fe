"""Which models to use, and how to reach them. `models/settings.py` checks the rules."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

from morelli.options import OptionSet, option


@dataclass(frozen=True, kw_only=True)
class Service(OptionSet):
    """How one model is reached."""

    # The values are left out of errors, since a key may stand among them by mistake.
    __pydantic_config__ = {"extra": "forbid", "hide_input_in_errors": True}  # noqa: RUF012

    base_url: str | None = option(
        None, "Of an OpenAI-compatible server, or of a service's proxy.", pattern=r"^https?://\S+$"
    )
    key_variable: str | None = option(
        None, "The environment variable that holds the key.", pattern=r"^[A-Z][A-Z0-9_]*$"
    )
    concurrency: int | None = option(None, "Calls to a service at once.", ge=1, le=1024)
    timeout: float = option(120.0, "Seconds to wait for one call.", gt=0)
    retries: int = option(5, "Further tries of a call that may succeed later.", ge=0)
    input_price: float | None = option(None, "Of a million tokens in.", ge=0)
    output_price: float | None = option(None, "Of a million tokens out.", ge=0)
    thinking_tokens: int | None = option(None, "Allowed on top of each reply's.", ge=0)
    context_tokens: int | None = option(None, "The most that Ollama is to hold.", ge=1)
    reasoning_effort: str | None = option(
        None, "Sent to OpenAI, Ollama and compatible servers.", pattern=r"^[a-z]+$"
    )
    temperature: bool | None = option(None, "Whether the model takes one. Else as its service.")
    scores: bool | None = option(None, "Whether it gives log-probabilities. Else as its service.")
    strong: bool | None = option(None, "Whether it is a strong model. Else by its size or an exam.")
    images: int | None = option(None, "The most that it takes in one prompt.", ge=1)


@dataclass(frozen=True, kw_only=True)
class Settings(Service):
    """The models, their services and the budget. docs/models.md says where else they can be set."""

    model: str | None = option(None, "The main model.")
    planner_model: str | None = option(None, "Plans answers.")
    reranker_model: str | None = option(None, "Reranks their evidence.")
    writer_model: str | None = option(None, "Writes them.")
    text_model: str | None = option(None, "Reads and words them, where the main model is small.")
    judge_model: str | None = option(None, "Marks them in experiments.")
    device: str = option(
        "auto",
        "Where local models run: cpu, cuda, mps, or auto, which puts on a GPU those that fit.",
        pattern="^(auto|cpu|cuda|mps)$",
    )
    max_calls: int | None = option(None, "Stop after so many calls, and keep the work.", ge=0)
    max_tokens: int | None = option(None, "The same for tokens, in and out together.", ge=0)
    models: Mapping[str, Service] | None = option(None, "Settings for single models, by name.")
