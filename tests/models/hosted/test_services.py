"""What is particular to one service, or to reasoning models."""

import math

import pytest

import morelli
from morelli.errors import ModelError
from morelli.models import Decoding, user
from morelli.models.schemas import record, text
from tests.models.hosted.calls import HELLO, KEY, NAMES, chat, shown
from tests.servers import Plan, Service


def test_each_service_gets_its_own_fields(server):
    def sent(name, service="openai", **options):
        model = morelli.Model(name, base_url=server.address(service), **options)
        model.generate([HELLO], Decoding(10))
        return {k: v for k, v in server.requests[-1].body.items() if k not in ("model", "messages")}

    unstored = {"store": False}
    assert sent("openai:o3") == sent("openai:gpt-5") == {"max_completion_tokens": 4106, **unstored}
    assert sent("mine") == {"max_tokens": 10, "temperature": 0, "seed": 0}
    assert sent("mistral:x") == {"max_tokens": 10, "temperature": 0}
    plain = {"reasoning_effort": "none", "temperature": 0, "seed": 0, **unstored}
    assert sent("ollama:x", "ollama") == {
        "options": {"num_ctx": 4096, "num_predict": 10, "temperature": 0, "seed": 0},
        **dict.fromkeys(["think", "stream", "truncate", "shift"], False),
    }
    assert sent("openai:gpt-5.1", reasoning_effort="none") == {"max_completion_tokens": 10, **plain}
    assert sent("anthropic:claude-haiku-4-5", "anthropic") == {"max_tokens": 10}
    assert sent("anthropic:claude-sonnet-5-5", "anthropic") == {"max_tokens": 4106}
    assert sent("gemini:gemini-3-pro", "gemini")["generationConfig"] == {"maxOutputTokens": 4106}


def test_only_openai_is_told_the_organisation_and_the_project(server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", server.address("openai") + "/")
    monkeypatch.setenv("OPENAI_ORG_ID", "org-1")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "proj-1")
    morelli.Model("openai:gpt-4o").generate([HELLO])
    morelli.Model("mine", base_url=server.address("")).generate([HELLO])
    names = "Authorization", "OpenAI-Organization", "OpenAI-Project"
    own, other = ([request.headers[name] for name in names] for request in server.requests)
    assert (own, other) == ([f"Bearer {KEY}", "org-1", "proj-1"], [f"Bearer {KEY}", None, None])


def test_anthropic_is_sent_the_key_and_the_version_of_its_api(server):
    morelli.Model(NAMES["anthropic"], base_url=server.url).generate([HELLO])
    sent = server.requests[0].headers
    assert (sent["Authorization"], sent["anthropic-version"]) == (f"Bearer {KEY}", "2026-10-21")


def use_proxy(monkeypatch, proxy):
    for variable in ("no_proxy", "NO_PROXY"):
        monkeypatch.delenv(variable, raising=False)
    monkeypatch.setenv("http_proxy", proxy.url)


def test_a_server_elsewhere_is_reached_through_the_proxy(server, monkeypatch):
    use_proxy(monkeypatch, server)
    morelli.Model("mine", base_url="http://models.invalid/v1").generate([HELLO])
    assert [request.headers["Host"] for request in server.requests] == ["models.invalid"]


@pytest.mark.slow
def test_what_is_meant_for_this_machine_goes_through_no_proxy(make, server, monkeypatch):
    with Service() as proxy:
        use_proxy(monkeypatch, proxy)
        make().generate([HELLO])
    assert (len(server.requests), proxy.requests) == (1, [])


def test_a_deployment_that_refuses_max_tokens_is_taken_for_a_reasoning_model(server):
    refusal = Plan("'max_tokens' is not supported. Use 'max_completion_tokens'.", status=400)
    server.script.append(refusal)
    model = morelli.Model("my-deployment", base_url=server.address(""))
    assert model.generate([HELLO], Decoding(10))[0].outcome == "complete"
    assert server.requests[1].body.keys() == {"model", "messages", "max_completion_tokens"}
    assert server.requests[1].body["max_completion_tokens"] == 4106

    server.script.append(refusal)
    model = morelli.Model("my-deployment", base_url=server.address(""))
    with pytest.raises(ModelError, match="takes no temperature"):
        model.generate([HELLO], Decoding(temperature=0.7))


THOUGHT_PART = {"type": "thinking", "thinking": [{"type": "text", "text": "Let me see"}]}


@pytest.mark.parametrize(
    ("service", "thought"),
    [
        ("compatible", chat({"content": "", "reasoning_content": "Let me see"}, "length")),
        ("compatible", chat({"content": "\n<think>Let me see"}, "length")),
        ("mistral", chat({"content": [THOUGHT_PART]}, "length")),
        ("ollama", Plan(body={"message": {"thinking": "Let me see"}, "done_reason": "length"})),
    ],
)
def test_a_model_that_spends_its_reply_on_thought_is_given_room_once(server, service, thought):
    server.script += [thought, Plan(), thought]
    model = morelli.Model(NAMES[service], base_url=server.address(service))
    replies = [model.generate([[user(word)]], Decoding(10))[0] for word in "ab"]
    assert [(r.outcome, r.text) for r in replies] == [("complete", "nothing"), ("cut-off", "")]
    caps = [r.body.get("max_tokens") or r.body["options"]["num_predict"] for r in server.requests]
    assert caps == [10, 4106, 4106]


@pytest.mark.parametrize(
    ("asked", "written", "kept"),
    [
        ("Which?", "<think>Blue? No.</think>\n\nRed", "Red"),
        ("Which?", "Blue? No.</think>Red", "Red"),
        ("Reason in <think> tags.", "<think>Warm.</think>Red", "<think>Warm.</think>Red"),
    ],
)
def test_thought_is_taken_out_of_a_reply_unless_it_was_asked_for(server, asked, written, kept):
    server.script.append(Plan(written))
    model = morelli.Model("mine", base_url=server.address(""))
    assert model.generate([[user(asked)]])[0].text == kept


def test_ollamas_context_grows_with_the_prompts_up_to_a_limit(server):
    def reply(tokens, model):
        return model.generate([[user("word" * tokens)]], Decoding(100))[0]

    model = morelli.Model("ollama:x", base_url=server.address("ollama"))
    assert [reply(n, model).outcome for n in (10, 3000, 15_000, 10)] == ["complete"] * 4
    too_long = reply(40_000, model)
    assert (too_long.outcome, "Raise MORELLI_CONTEXT_TOKENS" in too_long.text) == ("failed", True)
    larger = morelli.Model("ollama:x", base_url=server.address("ollama"), context_tokens=50_000)
    assert reply(40_000, larger).outcome == "complete"
    contexts = [request.body["options"]["num_ctx"] for request in server.requests]
    assert contexts == [4096, 8192, 32768, 32768, 50_000]


def test_a_prompt_that_ollama_finds_too_long_gets_the_largest_context_and_then_fails(server):
    overflow = Plan(status=400, body={"error": "the input length exceeds the context length"})
    server.script += [overflow, overflow]
    model = morelli.Model("ollama:x", base_url=server.address("ollama"))
    (reply,) = model.generate([HELLO], Decoding(10, record(a=text(9))))
    assert (reply.outcome, "Raise MORELLI_CONTEXT_TOKENS" in reply.text) == ("failed", True)
    assert [request.body["options"]["num_ctx"] for request in server.requests] == [4096, 32768]


def test_a_long_prompt_to_ollama_by_another_name_is_refused(server):
    server.script += [chat({"content": "Yes"}, system_fingerprint="fp_ollama")] * 3
    long, address = [user("word" * 5000)], server.address("")
    assert morelli.Model("x", base_url=address).generate([HELLO])[0].text == "Yes"
    with pytest.raises(ModelError, match="Name the model ollama:x"):
        morelli.Model("x", base_url=address).generate([long])
    declared = morelli.Model("x", base_url=address, context_tokens=8192)
    assert declared.generate([long])[0].text == "Yes"


def test_ollama_scores_labels(server):
    model = morelli.Model("ollama:x", base_url=server.address("ollama"))
    (scores,) = model.score([[user(shown("red"))]], ["red", "blue"])
    assert list(map(math.exp, scores)) == pytest.approx([0.8, 0.1])
