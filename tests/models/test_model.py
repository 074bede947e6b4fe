from dataclasses import replace

import pytest

from morelli import Model
from morelli.collection.cache import DiskCache
from morelli.errors import ModelError
from morelli.images import Picture
from morelli.models import Decoding, Reply, user
from morelli.models.cache import MemoryCache
from morelli.models.schemas import checked, choice, record
from tests.fakes import scripted, speckled

SCHEMA = record(colour=choice(["red"]))


def caching(model, folder):
    return model.caching(DiskCache(folder / "replies"), DiskCache(folder / "features"))


def test_the_reply_cache_persists_and_misses_on_any_change(tmp_path):
    prompt, decoding = [user(Picture(speckled("red")), "Hi")], Decoding(temperature=1)
    caching(scripted(lambda *_: "first"), tmp_path).generate([prompt], decoding)
    model = caching(scripted(lambda *_: "second"), tmp_path)
    pieces = []
    assert model.generate([prompt], decoding, pieces.append)[0].text == "first" == "".join(pieces)
    changes = [
        ([user(Picture(speckled("red", seed=1)), "Hi")], decoding),
        ([user(Picture(speckled("red"), size=64), "Hi")], decoding),
        ([user("Hi", Picture(speckled("red")))], decoding),
        (prompt, replace(decoding, temperature=0.5)),
        (prompt, replace(decoding, seed=1)),
        (prompt, replace(decoding, max_tokens=9)),
    ]
    assert [model.generate([p], d)[0].text for p, d in changes] == ["second"] * 6
    model.backend.identity = "with an adapter"
    assert model.generate([prompt], decoding)[0].text == "second"
    assert (model.usage.calls, model.usage.cached) == (7, 1)


@pytest.mark.parametrize("reply", [Reply(" "), Reply("Once", "cut-off"), Reply("", "refused")])
def test_a_failed_reply_is_recorded_as_such_and_not_cached(tmp_path, reply):
    model = caching(scripted(lambda *_: reply), tmp_path)
    outcomes = [model.generate([[user("Hi")]])[0].outcome for _ in range(2)]
    assert "complete" not in outcomes
    assert model.usage.calls == 2


@pytest.mark.parametrize(
    ("text", "data"),
    [
        ('Sure [1]:\n```json\n{"colour": "red"}\n```', {"colour": "red"}),
        ('{"colour": "re', None),
        ('{"colour": "blue"}', None),
    ],
)
def test_json_is_found_in_prose_and_checked(text, data):
    reply = checked(Reply(text), SCHEMA)
    assert (reply.data, reply.outcome) == (data, "complete" if data else "malformed")


def test_an_enum_is_matched_without_case_only_where_that_names_one_value():
    schema = record(column=choice(["acquired by", "RA", "ra"]))
    found = [
        checked(Reply(f'{{"column": "{c}"}}'), schema).data for c in ("acquired By", "ra", "Ra")
    ]
    assert found == [{"column": "acquired by"}, {"column": "ra"}, None]


def test_capabilities_are_checked_before_any_call():
    with pytest.raises(ModelError, match="no log-probabilities"):
        scripted(scores=False).score([[user("Hi")]], ["a"])
    with pytest.raises(ModelError, match="JSON schema"):
        scripted(schemas=False).generate([[user("Hi")]], Decoding(schema=SCHEMA))


def test_exact_and_reduced_precision_do_not_share_replies(vlm):
    assert Model(vlm).backend.identity != Model(vlm, exact=True).backend.identity


@pytest.mark.slow
def test_a_model_that_is_no_vlm_gets_one_message(bert):
    with pytest.raises(ModelError, match="as a vision-language model"):
        Model(bert).generate([[user("Hi")]])


def test_the_cache_keeps_to_its_limit_and_drops_the_least_used(tmp_path, monkeypatch):
    monkeypatch.setenv("MORELLI_CACHE_MB", "1")
    cache = DiskCache(tmp_path / "cache")
    for n in range(30):
        cache.put({str(n): bytes(100_000)})
        cache.get(["0"])
    assert list(cache.get(["0", "1", "29"])) == ["0", "29"]
    assert (tmp_path / "cache").stat().st_size < 1.3 * 2**20


def test_a_damaged_cache_file_costs_only_a_warning(write, caplog):
    cache = MemoryCache(DiskCache(write("cache", "garbage " * 100)))
    cache.put({"a": b"1"})
    assert cache.get(["a", "b"]) == {"a": b"1"}
    assert "was damaged, and is made again" in caplog.text
