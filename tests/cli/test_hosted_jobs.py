"""Whole jobs on a hosted model."""

import json

import pytest

import morelli
from tests.fakes import COLOURS, speckled
from tests.servers import Plan

KEY = "sk-secret-0123456789abcdef"


@pytest.fixture
def art(art, art_with_tiny_checker, request):
    return art if request.node.get_closest_marker("real") else art_with_tiny_checker


@pytest.fixture
def hosted(server, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    names = {"openai": "openai:gpt-4o", "anthropic": "anthropic:c", "mistral": "mistral:m"}
    return lambda name="openai": ["--model", names[name], "--base-url", server.address(name)]


@pytest.fixture
def museum(collection, write):
    write("a.png", speckled("red"))
    table = write("t.csv", "id,image,title,valuation\na,a.png,Mill,£9 million from Lady Quux\n")
    notes = write("mills.txt", "The mill at Wijk was built in 1612. It ground corn for the town.")
    morelli.add(collection, table, notes, private=["Valuation"])
    return collection.path


def lines(out):
    return [json.loads(line) for line in out.splitlines()]


@pytest.mark.parametrize("mode", ["a-mar", "static", "text-planner", "no-retrieval"])
def test_a_question_takes_four_calls_at_most_and_nothing_private_leaves(
    command, museum, hosted, server, mode
):
    arguments = ["ask", museum, "a", "When was the mill built?", "--mode", mode, *hosted()]
    assert lines(command(*arguments, "--dry-run", "--json")[1])[0]["calls"] in (1, 2, 3)
    assert not server.requests
    status, out, error = command(*arguments, "--json")
    assert (status, len(server.requests)) == (0, {"a-mar": 3, "text-planner": 2}.get(mode, 1))
    assert "Quux" not in str([request.parts for request in server.requests]) + out
    stored = b"".join(file.read_bytes() for file in museum.rglob("*.sqlite"))
    assert KEY not in stored.decode("latin-1") + out + error


@pytest.mark.parametrize(("ranking", "notes"), [("[1]", 0), ("[]", 0), ("[99]", 1)])
def test_a_ranking_that_finds_no_text_helpful_is_no_failure(
    command, museum, hosted, server, ranking, notes
):
    server.script += [Plan(), Plan(f'{{"ranking": {ranking}}}')]
    out = command("ask", museum, "a", "When?", "--mode", "a-mar", "--json", *hosted())[1]
    assert len(lines(out)[0]["notes"]) == notes


@pytest.mark.real
def test_each_role_has_its_own_model_and_the_writers_claims_are_checked(
    command, museum, hosted, server
):
    steps = [{"goal": "Find the date", "evidence": "kg-background"}] * 2
    steps[1] = {"goal": "Find its use", "evidence": "kg-background"}
    written = {"steps": ["The mill at Wijk was built in 1612.", "It sawed wood in 1650 [E9]."]}
    server.script += [Plan(json.dumps({"steps": steps})), Plan('{"ranking": [1]}')]
    server.script += [Plan(json.dumps(written | {"answer": written["steps"][0]}))]
    roles = ["--planner-model", "openai:p", "--reranker-model", "openai:r"]
    _, out, _ = command("ask", museum, "a", "When?", "--mode", "a-mar", *hosted(), *roles, "--json")
    assert [request.body["model"] for request in server.requests] == ["p", "r", "gpt-4o"]
    assert [step["support"] for step in lines(out)[0]["steps"]] == ["verified", "unsupported"]


def test_one_failed_question_is_skipped_and_is_all_that_a_second_run_asks(
    command, museum, hosted, server, write
):
    rows = [{"id": n, "painting_id": "a", "question": f"Why {n}?"} for n in range(3)]
    arguments = ["ask", museum, "--questions", write("q.json", json.dumps(rows)), *hosted()]
    arguments += ["--mode", "static", "--concurrency", 1, "--json"]
    server.script += [Plan(), *[Plan("Too long", status=400)] * 2]  # with its schema, and without
    status, out, error = command(*arguments)
    assert (status, [a["id"] for a in lines(out)], "Too long" in error) == (0, [0, 2], True)
    assert [a["id"] for a in lines(command(*arguments)[1])] == [0, 1, 2]
    assert len(server.requests) == 5


def test_labels_come_from_scores_replies_or_votes_and_say_which(
    command, survey, new, hosted, server
):
    def run(method, service):
        _, out, error = command(
            "classify", survey.path, *new, "--method", method, *hosted(service), "--json"
        )
        assert [p["label"] for p in lines(out)] == list(COLOURS)
        return lines(out)[0], error

    scored, _ = run("knn", "openai")
    assert (scored["basis"], scored["probabilities"]["red"]) == ("scores", pytest.approx(0.8))
    read, error = run("knn", "anthropic")
    assert (read["basis"], read["probabilities"], "replies" in error) == ("reply", None, True)
    assert run("stable", "anthropic")[0]["basis"] == "votes"
    server.logprobs = False
    unscored, error = run("text", "openai")
    assert (unscored["probabilities"], "no log-probabilities" in error) == (None, True)


def test_a_budget_stops_cleanly_and_the_next_run_does_the_rest(
    command, survey, new, hosted, server, tmp_path
):
    out = tmp_path / "labels.csv"
    arguments = ["classify", survey.path, *new, "--method", "knn", *hosted(), "--out", out]
    prices = ["--input-price", 1e6, "--output-price", 0]
    (dry,) = lines(command(*arguments, "--dry-run", "--json", *prices)[1])
    assert (dry["calls"], dry["cost"], out.exists()) == (3, dry["input_tokens"], False)
    status, _, error = command(*arguments, "--max-calls", 2)
    assert (status, "of 2 calls" in error, len(out.read_text().splitlines())) == (1, True, 3)
    status, _, error = command(*arguments, *prices)
    assert (status, len(server.requests), "costing 100.0" in error) == (0, 3, True)
    (run,) = lines(command("runs", survey.path, 1, "--json")[1])
    assert (run["status"], run["results"], run["images"].keys()) == ("done", 3, set(COLOURS))
    assert ("gpt-4o" in run["settings"]["model"], run["settings"]["seed"]) == (True, 0)


def test_an_audit_reports_no_temperature_that_the_service_lacks(command, survey, hosted, server):
    options = ["--strategy", "knn", "--images", 3, "--prompts", 1, "--orders", 1, "--json"]
    (dry,) = lines(command("audit", survey.path, *hosted("anthropic"), *options, "--dry-run")[1])
    _, out, error = command("audit", survey.path, *hosted("anthropic"), *options)
    assert {v["settings"]["temperature"] for v in lines(out)[0]["variants"]} == {None}
    assert ("takes no temperature" in error, len(server.requests)) == (True, dry["calls"])
    _, out, error = command("audit", survey.path, *hosted("mistral"), *options, "-k", 9)
    assert 9 not in {v["settings"]["k"] for v in lines(out)[0]["variants"]}
    assert {v["settings"]["temperature"] for v in lines(out)[0]["variants"]} == {0, 0.5, 1}


def test_doctor_tells_a_model_that_sees_from_one_that_does_not(command, hosted, server):
    def checks():
        status, out, _ = command("doctor", *hosted(), "--concurrency", 1, "--json")
        found = {check["name"]: check["passed"] for check in lines(out)}
        return status, found["sees images"], found["keeps their order"], found["log-probabilities"]

    assert checks() == (0, True, True, True)
    server.script, server.logprobs = [Plan()] * 3 + [Plan("red")] * 3, False
    assert checks() == (1, True, False, None)
    server.script = [Plan("I see no image.")] * 3
    assert checks()[:2] == (1, False)
