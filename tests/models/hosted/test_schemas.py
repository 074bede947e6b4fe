"""Replies under a JSON schema, whatever part of it a service enforces."""

import json

import pytest

import morelli
from morelli.models import Decoding
from morelli.models.schemas import array, choice, record, text
from tests.models.hosted.calls import HELLO
from tests.servers import Plan


def test_a_schema_goes_without_bounds_and_is_checked_here(make, server):
    schema = record(kind=choice("ab"), pattern=array(text(5), 1, 2))
    good = '{"kind": "a", "pattern": ["x"]}'
    server.script += [Plan(f"```json\n{good}\n```"), Plan(good.replace("x", "overlong"))]
    model = make()
    replies = [model.generate([HELLO], Decoding(50, schema))[0] for _ in range(2)]
    assert [(r.outcome, r.data) for r in replies] == [
        ("complete", json.loads(good)),
        ("malformed", None),
    ]
    sent = server.requests[0].schema
    assert sent["properties"]["pattern"].keys() == {"type", "items", "description"}
    assert "maxLength" not in sent["properties"]["pattern"]["items"]


def test_bounds_and_awkward_enums_go_in_words_at_every_depth(make, server):
    column = choice(["Title", 'Frame (")'])
    search = record(tool=choice(["search"]), words=text(9) | {"description": "What to find."})
    count = record(tool=choice(["count"]), column={"anyOf": [column, {"type": "null"}]})
    schema = record(calls=array({"anyOf": [search, count]}, 0, 2))
    calls = [{"tool": "Search", "words": "a long lost frame"}]
    calls += [{"tool": "count", "column": 'frame (")'}, {"tool": "count", "column": None}]
    server.script += [Plan(json.dumps({"calls": calls})), Plan(json.dumps({"calls": calls[2:]}))]
    server.script.append(Plan('{"calls": [{"tool": "count", "column": "Invented"}]}'))
    model = make()
    replies = [model.generate([HELLO], Decoding(50, schema))[0] for _ in range(3)]
    mended = [{"tool": "search", "words": "a long"}, {"tool": "count", "column": 'Frame (")'}]
    assert [reply.data for reply in replies] == [{"calls": mended}, {"calls": calls[2:]}, None]

    words = {"type": "string", "description": "What to find. minLength: 1; maxLength: 9"}
    named = {"type": "string", "description": """enum: ['Title', 'Frame (")']"""}
    options = [
        record(tool=choice(["search"]), words=words),
        record(tool=choice(["count"]), column={"anyOf": [named, {"type": "null"}]}),
    ]
    listed = {"type": "array", "items": {"anyOf": options}}
    assert server.requests[0].schema == record(
        calls=listed | {"description": "minItems: 0; maxItems: 2"}
    )


def test_a_small_model_keeps_its_bounds_but_not_an_awkward_enum(server):
    model = morelli.Model("ollama:x:1b", base_url=server.address("ollama"))
    model.generate([HELLO], Decoding(50, record(words=text(99), column=choice(['a"']))))
    sent = server.requests[0].schema["properties"]
    assert (sent["words"], "enum" in sent["column"]) == (text(99), False)


@pytest.mark.slow
@pytest.mark.parametrize(
    "refusal",
    [
        Plan("Request contains an invalid argument.", status=400),
        Plan("Invalid schema for response_format: 'temperature' is not allowed", status=400),
        Plan("invalid JSON schema in format", status=500),
    ],
)
def test_a_refused_schema_goes_in_the_prompt_and_is_still_checked(make, server, refusal):
    server.script += [refusal, Plan('{"score": 2}'), Plan('{"score": 7}')]
    model, decoding = make(), Decoding(50, record(score=choice("12")))
    replies = [model.generate([HELLO], decoding)[0] for _ in range(2)]
    assert [reply.data for reply in replies] == [{"score": "2"}, None]
    assert [request.schema is None for request in server.requests] == [False, True, True]
    assert server.requests[1].parts[-1].endswith(json.dumps(decoding.schema))


def test_a_request_that_fails_without_its_schema_too_does_not_lose_the_schema(make, server):
    server.script += [Plan("Bad image", status=400)] * 2
    model, decoding = make(), Decoding(50, record(score=choice("12")))
    replies = [model.generate([HELLO], decoding)[0] for _ in range(2)]
    assert [reply.outcome for reply in replies] == ["failed", "complete"]
    assert [request.schema is None for request in server.requests] == [False, True, False]


def test_a_reply_that_runs_over_is_cut_at_whole_words(make, server):
    server.script.append(Plan('{"facts": ["in 1612 or so", "by 16120", "c"]}'))
    (reply,) = make().generate([HELLO], Decoding(50, record(facts=array(text(7), 1, 2))))
    assert reply.data == {"facts": ["in 1612", "by"]}
