"""Writing the choice of a model into the file of settings, whose other lines stay as they are."""

import shutil
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit

from morelli.files import drafting
from morelli.models.destinations import destination
from morelli.models.settings import ANSWERING_ROLES, settings_path


def save_model(name: str, service: Mapping[str, Any]) -> Path:
    """The service goes into the model's own table, so that no other model is sent there."""
    with _editing() as filed:
        filed["model"] = name
        if service:
            _table_of(name, filed).update(service)
    return settings_path()


def save_local() -> tuple[Path, list[str]]:
    """Take out the main model, and whatever else would send a prompt away. Gives those settings."""
    with _editing() as filed:
        roles = [r for r in ANSWERING_ROLES if r in filed and destination(str(filed[r])).server]
        removed = [key for key in ("model", "base_url", *roles) if key in filed]
        for role in ("model", "judge_model", *roles):
            if role in filed and "base_url" in filed:
                _table_of(str(filed[role]), filed).setdefault("base_url", str(filed["base_url"]))
        for key in removed:
            del filed[key]
    return settings_path(), removed


def _table_of(name: str, filed: Any) -> Any:
    models = filed.setdefault("models", tomlkit.table(is_super_table=True))
    return models.setdefault(name, {})


@contextmanager
def _editing() -> Iterator[Any]:
    file = settings_path().resolve()  # a link to it stays a link
    before = file.read_bytes().decode("utf-8-sig") if file.exists() else ""
    filed = tomlkit.parse(before)
    yield filed
    if (after := tomlkit.dumps(filed)) != before:
        file.parent.mkdir(parents=True, exist_ok=True)
        with drafting(file) as draft:
            draft.write_bytes(after.encode())
            if file.exists():
                shutil.copymode(file, draft)
