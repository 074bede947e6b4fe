"""The only place that touches Ray's private names. tests/batch fails when Ray changes them."""

import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pkgutil import resolve_name
from typing import Any
from unittest.mock import patch

from morelli.errors import MorelliError
from morelli.extras import require

log = logging.getLogger(__name__)

BEYOND_LOOPBACK = "ray._private.ray_constants:ENABLE_RAY_CLUSTER"
START_DASHBOARD = "ray._private.node:Node.start_api_server"
PRINT_LOGS = "ray._private.worker:print_worker_logs"


@contextmanager
def on_loopback_only() -> Iterator[None]:
    """A Ray that is started inside keeps to loopback, and has no dashboard process.

    That process asks the clouds' metadata services where it runs, even with usage reports off.
    A Ray that cannot be held to this is not started.
    """
    quiet = {"RAY_USAGE_STATS_ENABLED": "0", "RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER": "0"}
    with patch.dict(os.environ, quiet):
        ray = require("ray", "--ray")
        if not (exists(BEYOND_LOOPBACK) and exists(START_DASHBOARD)):
            raise MorelliError(
                f"Ray {ray.__version__} cannot be kept to this machine, so it is not started. "
                "Leave --ray out, or start Ray yourself and give its address."
            )
        with _replaced(BEYOND_LOOPBACK, value=False), _replaced(START_DASHBOARD, _no_dashboard):
            yield


@contextmanager
def logs_as_warnings() -> Iterator[None]:
    """Ray prints news of lost workers to standard output, where the results go."""
    if not exists(PRINT_LOGS):
        log.warning("This version of Ray may print its own messages among the results.")
        yield
        return
    with _replaced(PRINT_LOGS, _as_warning):
        yield


def exists(name: str) -> bool:
    """Whether the installed Ray has a name, given as `module:attribute`."""
    try:
        resolve_name(name)
    except (ImportError, AttributeError):
        return False
    return True


def _replaced(name: str, value: object) -> Any:
    return patch(name.replace(":", "."), value)


def _no_dashboard(node: Any, **_: object) -> None:
    node._webui_url = ""


def _as_warning(news: dict[str, Any], *_: object, **__: object) -> None:
    for line in news.get("lines", ())[:1]:
        log.warning("Ray: %s", line.partition("\n")[0][:200])
