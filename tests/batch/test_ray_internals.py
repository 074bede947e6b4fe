import inspect
from pkgutil import resolve_name

import pytest

from morelli.batch import ray_internals
from morelli.batch.cluster import connected
from morelli.errors import MorelliError


@pytest.mark.parametrize(
    ("private", "user"),
    [
        (ray_internals.BEYOND_LOOPBACK, "ray._private.services"),
        (ray_internals.START_DASHBOARD, "ray._private.node:Node.start_head_processes"),
        (ray_internals.PRINT_LOGS, "ray._private.worker:print_to_stdstream"),
    ],
)
def test_ray_still_has_and_uses_each_private_name(private, user):
    with ray_internals.on_loopback_only():
        assert ray_internals.exists(private)
        name = private.replace(":", ".").rpartition(".")[2]
        assert name in inspect.getsource(resolve_name(user))


@pytest.mark.parametrize("name", ["BEYOND_LOOPBACK", "START_DASHBOARD"])
def test_a_ray_that_cannot_be_kept_to_loopback_is_not_started(name, monkeypatch):
    monkeypatch.setattr(ray_internals, name, "ray._private.node:renamed")
    monkeypatch.setattr("ray.init", lambda *_, **__: pytest.fail("Ray was started."))
    with pytest.raises(MorelliError, match="cannot be kept to this machine"), connected(True):
        pass


def test_a_ray_whose_printing_has_moved_costs_only_a_warning(monkeypatch, caplog):
    monkeypatch.setattr(ray_internals, "PRINT_LOGS", "ray._private.worker:renamed")
    with ray_internals.logs_as_warnings():
        assert "may print its own messages" in caplog.text
