"""`model use` and `model show`, and what the web app says of the model."""

import json
import socket
import tomllib
from pathlib import Path

import pytest
from fastapi.testclient import TestClient

import morelli
from morelli.models.destinations import destination
from morelli.models.settings import settings_path
from morelli.web import create_app
from tests.servers import Plan

KEY = "sk-secret-0123456789abcdef"
LOCAL = "Model: SmolVLM-500M-Instruct, which runs here and sends nothing out."


@pytest.fixture
def file():
    path = settings_path()
    path.parent.mkdir(parents=True)
    return path


@pytest.fixture
def served(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    return "openai:gpt-4o", "--base-url", server.address("openai")


def test_a_model_is_checked_set_and_taken_out_and_the_rest_of_the_file_stays(
    command, served, server, file
):
    own = '# Ours\nmax_calls = 50  # a day\n\n[models."ollama:x"]\ntimeout = 9\n'
    file.write_text(own, "utf-8")
    status, out, _ = command("model", "use", *served)
    assert status == 0
    assert out.index("never a private column") < out.index("ok     sees images")
    assert morelli.Model().backend.address == server.address("openai")
    assert KEY not in file.read_text("utf-8") + out
    shown = json.loads(command("model", "show", "--json")[1])
    assert shown == {"model": served[0], "server": server.url[7:], "leaves": False}

    assert command("model", "use", "local")[1].endswith(f"{LOCAL}\n")
    assert file.read_text("utf-8").startswith(own)
    assert command("model", "use", served[0])[0] == 0  # its address was remembered


def test_a_model_that_fails_a_check_is_not_set(command, served, server):
    server.script = [Plan("I see no image.")] * 3
    status, _, error = command("model", "use", *served)
    assert (status, len(server.requests), settings_path().exists()) == (1, 3, False)
    assert "nothing was changed" in error
    assert (command("model", "use", *served, "--force")[0], len(server.requests)) == (0, 3)


@pytest.mark.parametrize("way", ["user", "query", "variable"])
def test_a_key_that_is_given_by_mistake_is_neither_stored_nor_shown(command, server, way):
    given = {
        "user": ["--base-url", server.url.replace("//", "//me:SECRET1@")],
        "query": ["--base-url", f"{server.url}/v1?key=SECRET1"],
        "variable": ["--base-url", server.url, "--key-variable", "SECRET1"],
    }
    status, out, error = command("model", "use", "mine", *given[way])
    assert (status, server.requests, settings_path().exists()) == (2, [], False)
    assert "SECRET1" not in out + error


@pytest.mark.parametrize(
    "tables", ["", "models = {other = {timeout = 9}}", "models.other.timeout = 9", "[models.big]"]
)
def test_going_back_to_local_leaves_nothing_that_is_sent_away(command, server, file, tables):
    lines = f'model = "big"\nwriter_model = "mistral:m"\nbase_url = "{server.url}"\n{tables}'
    file.write_text(lines, "utf-8")
    assert command("model", "show")[1].count("a server on this machine") == 2
    _, out, _ = command("model", "use", "local")
    assert out == f"Took model, base_url, writer_model out of {file}.\n{LOCAL}\n"
    assert tomllib.loads(file.read_text("utf-8"))["models"]["big"] == {"base_url": server.url}


def test_a_variable_that_outranks_the_file_is_named(command, monkeypatch):
    monkeypatch.setenv("MORELLI_MODEL", "anthropic:c")
    _, out, error = command("model", "use", "local")
    assert out.endswith("anthropic:c. What it reads leaves this machine, for api.anthropic.com.\n")
    assert "MORELLI_MODEL is set" in error


def test_a_folder_is_set_by_its_whole_path(command, vlm, monkeypatch):
    monkeypatch.chdir(vlm.parent)
    assert command("model", "use", vlm.name, "--force")[0] == 0
    assert Path(tomllib.loads(settings_path().read_text("utf-8"))["model"]) == vlm.resolve()


@pytest.mark.parametrize(
    ("name", "host", "server", "leaves"),
    [
        ("ollama:q:7b", None, "127.0.0.1:11434", False),
        ("ollama:q:7b", "0.0.0.0", "0.0.0.0:11434", False),
        ("ollama:q:7b", "http://me:word@gpu.example:80", "gpu.example:80", True),
        ("ollama:q:7b", "localhost.example", "localhost.example:11434", True),
        ("ollama:q:235b-cloud", None, "Ollama's cloud", True),
        ("gemini:g", None, "generativelanguage.googleapis.com", True),
    ],
)
def test_where_prompts_go_is_known_without_a_call(monkeypatch, name, host, server, leaves):
    monkeypatch.setattr(socket.socket, "connect", None)
    monkeypatch.setattr(socket, "getaddrinfo", None)
    if host:
        monkeypatch.setenv("OLLAMA_HOST", host)
    found = destination(name)
    assert (found.server, found.leaves) == (server, leaves)


def test_a_cloud_model_behind_ollamas_compatible_address_is_said_to_leave(server):
    found = destination(morelli.Model("q:235b-cloud", base_url=server.address("")))
    assert (found.server, found.leaves) == ("Ollama's cloud", True)


def test_no_server_is_looked_for_that_was_not_named(command, survey, vlm, server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    for variable in ("OLLAMA_HOST", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL"):
        monkeypatch.setenv(variable, server.url)
    tried = []
    monkeypatch.setattr(socket.socket, "connect", lambda *address: tried.append(address))
    monkeypatch.setattr(socket, "getaddrinfo", lambda *address: tried.append(address) or [])
    assert command("model", "show")[1] == f"{LOCAL}\n"
    assert "sees images" in command("doctor", "--model", vlm)[1]
    assert command("search", survey.path, "red")[0] == 0
    assert tried == []


def test_every_page_names_the_model_and_where_its_prompts_go(collection, file):
    with TestClient(create_app(collection), base_url="http://localhost") as client:
        assert all(LOCAL in client.get(page).text for page in ("/", "/runs", "/items/none"))
        file.write_text('writer_model = "openai:<b>"', "utf-8")
        sent = "Also: openai:&lt;b&gt;. What it reads leaves this machine, for api.openai.com."
        assert sent in client.get("/").text
        file.write_text("model = ", "utf-8")
        assert "its settings cannot be read" in client.get("/").text
