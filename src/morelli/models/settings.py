"""Which models to use and how to reach them: from flags, the environment or a TOML file."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any, TypedDict, Unpack

from pydantic import BaseModel, ConfigDict, Field, ValidationError

from morelli.errors import UsageError, first_line
from morelli.models.budget import Budget


class Service(BaseModel):
    """How one model is reached. docs/models.md explains each setting."""

    model_config = ConfigDict(frozen=True, extra="forbid", hide_input_in_errors=True)

    base_url: str | None = Field(default=None, pattern=r"^https?://\S+$")
    key_variable: str | None = Field(default=None, pattern=r"^[A-Z][A-Z0-9_]*$")
    concurrency: int | None = Field(default=None, ge=1, le=1024)
    timeout: float = Field(default=120, gt=0)  # seconds
    retries: int = Field(default=5, ge=0)
    input_price: float | None = Field(default=None, ge=0)  # for a million tokens
    output_price: float | None = Field(default=None, ge=0)
    thinking_tokens: int | None = Field(default=None, ge=0)  # allowed on top of each reply's
    context_tokens: int | None = Field(default=None, ge=1)  # the most that Ollama is to hold
    reasoning_effort: str | None = Field(default=None, pattern=r"^[a-z]+$")
    # What the model can do, where its service's usual abilities do not apply.
    temperature: bool | None = None
    scores: bool | None = None
    strong: bool | None = None
    images: int | None = Field(default=None, ge=1)


class Settings(Service):
    """A service's settings, with the choice of models and the budget."""

    model: str | None = None
    planner_model: str | None = None
    reranker_model: str | None = None
    writer_model: str | None = None
    text_model: str | None = None
    judge_model: str | None = None
    max_calls: int | None = Field(default=None, ge=0)
    max_tokens: int | None = Field(default=None, ge=0)
    models: dict[str, Service] = {}


class SettingKeywords(TypedDict, total=False):
    """The fields of `Settings`, as `Model` and `configured` take them."""

    base_url: str | None
    key_variable: str | None
    concurrency: int | None
    timeout: float | None
    retries: int | None
    input_price: float | None
    output_price: float | None
    thinking_tokens: int | None
    context_tokens: int | None
    reasoning_effort: str | None
    temperature: bool | None
    scores: bool | None
    strong: bool | None
    images: int | None
    model: str | None
    planner_model: str | None
    reranker_model: str | None
    writer_model: str | None
    text_model: str | None
    judge_model: str | None
    max_calls: int | None
    max_tokens: int | None
    models: Mapping[str, Mapping[str, Any]]


_given: ContextVar[tuple[Path | None, dict[str, Any], Budget | None]] = ContextVar("settings")


@contextmanager
def configured(
    file: Path | None = None, *, dry: bool = False, **flags: Unpack[SettingKeywords]
) -> Iterator[Budget]:
    """The models that are made inside take these settings, and share one budget."""
    outer_file, outer, _ = _given.get((None, {}, None))
    file = file or outer_file
    merged = outer | {name: value for name, value in flags.items() if value is not None}
    token = _given.set((file, merged, None))
    try:
        chosen = settings()
        budget = Budget(chosen.max_calls, chosen.max_tokens, dry)
        _given.set((file, merged, budget))
        yield budget
    finally:
        _given.reset(token)


def shared_budget() -> Budget | None:
    return _given.get((None, {}, None))[2]


def settings(model: str | None = None, arguments: SettingKeywords | None = None) -> Settings:
    """Arguments outrank flags, which outrank the environment, a model's table, then the file."""
    file, flags, _ = _given.get((None, {}, None))
    variables = {name: os.environ.get(f"MORELLI_{name.upper()}") for name in Settings.model_fields}
    filed = _checked(*_read(file))
    own = filed.models.get(model or "", Service())
    merged = filed.model_dump(exclude_unset=True) | own.model_dump(exclude_unset=True)
    merged |= {name: value for name, value in variables.items() if value and name != "models"}
    return _checked("the settings", merged | flags | dict(arguments or {}))


def _read(file: Path | None) -> tuple[str, dict[str, Any]]:
    """Never from the working folder, where someone else's file could send images elsewhere."""
    named = file or os.environ.get("MORELLI_CONFIG")
    home = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "morelli/config.toml")
    path = Path(named or home).expanduser()
    try:
        text = path.read_text(encoding="utf-8-sig") if named or path.is_file() else ""
        return str(path), tomllib.loads(text)
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read the settings in {path} ({first_line(error)}).") from None


def _checked(where: str, values: dict[str, Any]) -> Settings:
    try:
        return Settings.model_validate(values)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise UsageError(f"In {where}, {'; '.join(faults)}.") from None
