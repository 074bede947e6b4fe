"""Retries, refusals and limits, alike for every hosted back end."""

import traceback

import pytest

import morelli
from morelli.collection.cache import DiskCache
from morelli.errors import ModelError, Stopped
from morelli.models import Decoding, user
from tests.models.hosted.calls import HELLO, KEY, NAMES, chat, shown
from tests.servers import Plan


@pytest.mark.slow
@pytest.mark.parametrize(
    ("plan", "outcome"),
    [
        (Plan("Half a", "cut-off"), "cut-off"),
        (Plan(""), "empty"),
        (Plan(body=b"<html>Not JSON"), "malformed"),
        (Plan(body={"unexpected": 1}), "malformed"),
        (Plan(body=[1]), "malformed"),
        (Plan(body={"choices": [1], "content": [1], "candidates": [1]}), "malformed"),
        (Plan("Bad image", status=400), "failed"),
    ],
)
def test_what_is_no_answer_is_recorded_and_neither_retried_nor_cached(
    make, server, tmp_path, plan, outcome
):
    model = make().caching(DiskCache(tmp_path / "replies"), DiskCache(tmp_path / "features"))
    server.script.append(plan)
    outcomes = [model.generate([HELLO])[0].outcome for _ in range(3)]
    assert (outcomes, len(server.requests)) == ([outcome, "complete", "complete"], 2)


@pytest.mark.parametrize("bug", [TypeError, KeyError, ZeroDivisionError])
def test_a_bug_of_ours_is_not_blamed_on_the_service(make, server, monkeypatch, bug):
    def broken(picture):
        raise bug("ours")

    for module in ("chat", "claude", "gemini", "ollama"):
        monkeypatch.setattr(f"morelli.models.hosted.{module}.encoded", broken)
    with pytest.raises(bug, match="ours"):
        make().generate([[user(shown("red"))]])
    assert not server.requests


def test_a_request_that_cannot_be_written_is_a_bug_too(server, monkeypatch):
    model = morelli.Model("m", base_url=server.address(""))
    monkeypatch.setattr(model.backend, "settings", lambda decoding: {"stop": {"a set"}})
    with pytest.raises(TypeError, match="not JSON serializable"):
        model.generate([HELLO])


def test_an_error_page_that_is_not_json_is_quoted(server):
    server.script.append(Plan(status=404, body=b"404 page not found"))
    with pytest.raises(ModelError, match="HTTP 404, 404 page not found"):
        morelli.Model("m", base_url=server.address("")).generate([HELLO])


def test_an_address_that_is_no_url_is_refused():
    with pytest.raises(ModelError, match="not a valid URL"):
        morelli.Model("m", base_url="http://localhost:port/v1")


@pytest.mark.slow
def test_passing_failures_are_retried_after_the_servers_delay(make, server):
    info = {"error": {"code": 429, "message": "Slow", "details": [{"retryDelay": "0.2s"}]}}
    server.script += [Plan(status=429, headers={"retry-after": "0.2"}), Plan(status=429, body=info)]
    server.script += [Plan(status=500), Plan(status=529), Plan(wait=2)]
    assert make(timeout=1).generate([HELLO])[0].outcome == "complete"
    first, second, third, *rest = (request.time for request in server.requests)
    assert (len(rest), min(second - first, third - second) >= 0.2) == (3, True)


def test_retries_end_and_a_service_that_stays_down_ends_the_run(make, server):
    server.script += [Plan(status=503)] * 100
    model = make(retries=2, concurrency=1)
    assert (model.generate([HELLO])[0].outcome, len(server.requests)) == ("failed", 3)
    with pytest.raises(ModelError, match="6 calls in a row failed"):
        model.generate([[user(str(n))] for n in range(30)])
    assert len(server.requests) == 18


@pytest.mark.slow
@pytest.mark.parametrize(
    "plan",
    [
        Plan(f"Incorrect key {KEY}", status=401),
        Plan("No such model", status=404),
        Plan("insufficient_quota", status=429),
        Plan("GenerateRequestsPerDayPerProject", status=429),
        Plan("Unsupported parameter: temperature", status=400),
    ],
)
def test_what_is_final_is_not_retried_and_never_shows_the_key(make, server, plan, caplog):
    server.script += [plan] * 9
    with pytest.raises(ModelError, match=str(plan.status)) as raised:
        make().generate([HELLO])
    assert len(server.requests) == 1
    assert KEY not in "".join(traceback.format_exception(raised.value)) + caplog.text


def test_calls_run_side_by_side_up_to_the_limit_and_keep_their_order(make, server):
    server.latency, colours = 0.15, ["red", "green", "blue"] * 3
    prompts = [[user(shown(colour), str(n))] for n, colour in enumerate(colours)]
    assert [reply.text for reply in make(concurrency=3).generate(prompts)] == colours
    assert 2 <= server.busiest <= 3


def test_a_budget_stops_before_the_call_that_would_pass_it(make, server):
    prompts = [[user(str(n))] for n in range(9)]
    with pytest.raises(Stopped, match="limit of 4 calls"):
        make(max_calls=4).generate(prompts)
    assert len(server.requests) == 4
    with pytest.raises(Stopped, match="limit of 300 tokens"):
        make(max_tokens=300, concurrency=1).generate(prompts, Decoding(20))
    assert len(server.requests) == 4 + 3  # each takes 107


CLAUDE_REFUSAL = {
    "content": [{"type": "text", "text": "First I"}],
    "stop_reason": "refusal",
    "stop_details": {"type": "refusal", "category": "reasoning_extraction", "explanation": "No."},
    "usage": {"input_tokens": 1, "output_tokens": 1},
}


@pytest.mark.parametrize(
    ("service", "plan", "reason"),
    [
        ("anthropic", Plan(body=CLAUDE_REFUSAL), "reasoning_extraction: No."),
        ("anthropic", Plan("First I", "refused"), ""),
        ("gemini", Plan("First I", "refused"), "SAFETY"),
        ("gemini", Plan(body={"promptFeedback": {"blockReason": "BLOCKLIST"}}), "BLOCKLIST"),
        ("openai", chat({"refusal": "I cannot."}), "I cannot."),
        ("mistral", Plan("", "refused"), ""),
    ],
)
def test_a_refusal_keeps_its_reason_which_is_told_once(server, caplog, service, plan, reason):
    server.script += [plan, plan]
    model = morelli.Model(NAMES[service], base_url=server.address(service))
    replies = model.generate([HELLO]) + model.generate([HELLO])
    assert [(reply.outcome, reply.text) for reply in replies] == [("refused", reason)] * 2
    assert caplog.text.count(f"refused: {reason or 'it gave no reason'}") == 1
