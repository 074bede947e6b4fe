"""Where settings come from."""

import pytest

import morelli
from morelli.errors import UsageError
from morelli.models import configured
from morelli.models.settings import settings
from tests.models.hosted.calls import HELLO, KEY


@pytest.mark.parametrize("line", ['base_url = "{}"', 'key_variable = "MORELLI_API_KEY"'])
def test_what_is_set_for_the_main_model_is_not_used_for_another_vendor(write, server, line):
    file = write("c.toml", f'model = "mine"\n{line.format(server.url)}')
    with configured(file), pytest.raises(UsageError, match="set for mine would also hold"):
        morelli.Model("openai:gpt-4o")


def test_a_proxy_serves_the_main_models_vendor_and_any_model_that_names_it(write, server):
    line = f'base_url = "{server.address("")}"'
    file = write("c.toml", f'model = "openai:a"\n{line}\n[models."mistral:m"]\n{line}')
    with configured(file):
        for name in ("openai:b", "mistral:m", "mine"):
            morelli.Model(name).generate([HELLO])
    assert [request.body["model"] for request in server.requests] == ["b", "m", "mine"]


def test_a_flags_address_is_not_sent_the_key_of_a_roles_vendor(command, collection, server):
    main = "--model", "mine-1b", "--base-url", server.address("")
    roles = "--planner-model", "openai:gpt-4o"
    status, _, error = command("ask", collection.path, "How many works?", *main, *roles)
    assert (status, "wrong server" in error, server.requests) == (2, True, [])


def test_settings_rank_flags_over_the_environment_over_the_file(write, monkeypatch):
    file = write("c.toml", 'timeout = 1\nretries = 1\nconcurrency = 1\n[models."a:b"]\nretries = 2')
    monkeypatch.setenv("MORELLI_CONCURRENCY", "3")
    monkeypatch.setenv("MORELLI_TIMEOUT", "3")
    with configured(file, timeout=4):
        chosen = settings("a:b")
        assert (chosen.retries, chosen.concurrency, chosen.timeout) == (2, 3, 4)
        assert settings("other").retries == 1
    with (
        pytest.raises(UsageError, match="api_key") as raised,
        configured(write("k.toml", f'api_key = "{KEY}"')),
    ):
        pass
    assert KEY not in str(raised.value)
