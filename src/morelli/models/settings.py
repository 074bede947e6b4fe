"""Which models to use and how to reach them: from flags, the environment or a TOML file."""

import os
import tomllib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError

from morelli.context import holding
from morelli.errors import UsageError, first_line
from morelli.models.budget import Budget
from morelli.options import takes
from morelli.options.services import Settings

ANSWERING_ROLES = ("planner_model", "reranker_model", "writer_model", "text_model")
VENDORS = ("openai", "anthropic", "gemini", "mistral")
_VALIDATOR = TypeAdapter(Settings)
_given: ContextVar[tuple[Path | None, dict[str, Any], Budget | None]] = ContextVar("settings")


@takes(Settings)
@contextmanager
def configured(file: Path | None = None, *, dry: bool = False, **flags: Any) -> Iterator[Budget]:
    """The models that are made inside take these settings, and share one budget."""
    outer_file, outer, _ = _given.get((None, {}, None))
    file = file or outer_file
    merged = outer | {name: value for name, value in flags.items() if value is not None}
    with holding(_given, (file, merged, None)):
        chosen = settings()
    budget = Budget(chosen.max_calls, chosen.max_tokens, dry)
    with holding(_given, (file, merged, budget)), _in_environment(chosen.device):
        yield budget


@contextmanager
def _in_environment(device: str) -> Iterator[None]:
    """A process shares its loaded models, so its other threads and its workers take the device."""
    before = os.environ.get("MORELLI_DEVICE")
    if device == (before or "auto"):
        yield
        return
    os.environ["MORELLI_DEVICE"] = device
    try:
        yield
    finally:
        os.environ.pop("MORELLI_DEVICE", None)
        os.environ.update({"MORELLI_DEVICE": before} if before else {})


def shared_budget() -> Budget | None:
    return _given.get((None, {}, None))[2]


def settings(model: str | None = None, arguments: Mapping[str, Any] | None = None) -> Settings:
    """Arguments outrank flags, which outrank the environment, a model's table, then the file."""
    _, flags, _ = _given.get((None, {}, None))
    variables = {name: os.environ.get(f"MORELLI_{name.upper()}") for name in Settings.documented()}
    where, filed = _read()
    _checked(where, filed)
    merged = filed | filed.get("models", {}).get(model, {})
    merged |= {name: value for name, value in variables.items() if value and name != "models"}
    return _checked("the settings", merged | flags | dict(arguments or {}))


def check_own_address(model: str, arguments: Mapping[str, Any]) -> None:
    """The address and the key that were set for the main model are not another vendor's."""
    vendor, shared = model.partition(":")[0], settings()
    if vendor not in VENDORS or not shared.model or shared.model.startswith(f"{vendor}:"):
        return
    chosen, table = settings(model), (shared.models or {}).get(model)
    for name in ("base_url", "key_variable"):
        is_own = name in arguments or getattr(chosen, name) == getattr(table, name, None)
        if not is_own:
            raise UsageError(
                f"The {name} that is set for {shared.model} would also hold for {model}, and send "
                f'a key to the wrong server. Move it to [models."NAME"] in {settings_path()}.'
            )


def settings_path() -> Path:
    """Never in the working folder, where someone else's file could send images elsewhere."""
    home = Path(os.environ.get("XDG_CONFIG_HOME") or "~/.config", "morelli/config.toml")
    return Path(_named_file() or home).expanduser()


def _named_file() -> Path | str | None:
    return _given.get((None, {}, None))[0] or os.environ.get("MORELLI_CONFIG")


def _read() -> tuple[str, dict[str, Any]]:
    path = settings_path()
    try:
        text = path.read_text(encoding="utf-8-sig") if _named_file() or path.is_file() else ""
        return str(path), tomllib.loads(text)
    except (OSError, ValueError) as error:
        raise UsageError(f"Cannot read the settings in {path} ({first_line(error)}).") from None


def _checked(where: str, values: dict[str, Any]) -> Settings:
    try:
        return _VALIDATOR.validate_python(values)
    except ValidationError as error:
        faults = (f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors())
        raise UsageError(f"In {where}, {'; '.join(faults)}.") from None
