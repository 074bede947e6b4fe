"""Each back end goes through its real client to a loopback server, and to no other host."""

import socket

import pytest

import morelli
from morelli.models import caller
from tests.models.hosted.calls import KEY, NAMES


@pytest.fixture(autouse=True)
def keys_and_no_other_host(monkeypatch, server):
    for service in ("OPENAI", "ANTHROPIC", "GEMINI", "MISTRAL", "OLLAMA", "MORELLI"):
        monkeypatch.setenv(f"{service}_API_KEY", KEY)
    monkeypatch.setattr(caller, "FIRST_DELAY", 0.001)
    look_up = socket.getaddrinfo

    def only_ours(host, port, *rest, **options):
        assert (host, port) == server.server_address
        return look_up(host, port, *rest, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_ours)


@pytest.fixture(params=NAMES)
def make(request, server):
    name = request.param
    return lambda **options: morelli.Model(NAMES[name], base_url=server.address(name), **options)
