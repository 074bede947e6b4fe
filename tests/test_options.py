"""An option is declared once, and reaches the functions and the commands from there."""

import inspect
import pickle

import pytest

import morelli
from morelli.auditing import Grid
from morelli.cli.flags import services
from morelli.models.settings import settings
from morelli.options import UnknownOption


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: morelli.tune(None, epoch=1), "'epoch'. Is it 'epochs'"),
        (lambda: morelli.ask(None, "0", "Why?", word=30), "'word'. Is it 'words'"),
        (lambda: morelli.ask_all(None, "a.json", rays=True), "'rays'. Is it 'ray'"),
        (lambda: morelli.add("c", "a.csv", exclude="x"), "'exclude'"),
        (lambda: morelli.Classifier(levl=0.8), "'levl'. Is it 'level'"),
        (lambda: morelli.Model(max_call=1), "'max_call'. Is it 'max_calls'"),
        (lambda: morelli.evaluating.reasoning(None, "a.json", mode="static"), "Is it 'modes'"),
        (lambda: Grid(zzz=1), "'zzz'. Choose from strategies, prompts"),
    ],
)
def test_a_wrong_keyword_is_refused_before_any_work(call, message):
    with pytest.raises(UnknownOption, match=message):
        call()


def test_help_shows_the_keywords_with_their_defaults():
    shown = inspect.signature(morelli.add).parameters
    assert (shown["sheet"].default, shown["embed"].default) == (None, True)
    assert "confined" not in shown


def test_a_subclass_may_have_arguments_of_its_own():
    class Own(morelli.Classifier):
        def __init__(self, depth=1):
            super().__init__("vote", k=depth)

    assert Own(depth=3).k == 3
    assert pickle.loads(pickle.dumps(morelli.Classifier("vote", k=3))).k == 3


def test_only_a_flag_that_is_given_overrules_the_environment(monkeypatch):
    monkeypatch.setenv("MORELLI_TIMEOUT", "3")
    monkeypatch.setenv("MORELLI_RETRIES", "3")
    left_out = dict.fromkeys(inspect.signature(services).parameters)
    with services(**left_out | {"retries": 5}):
        assert (settings().timeout, settings().retries) == (3, 5)


@pytest.mark.parametrize(
    ("line", "function", "keywords"),
    [
        (
            "tune --method finder --time-budget 90s --force --seed 0",
            "tune",
            {"time_budget": 1.5, "force": True, "seed": 0},
        ),
        (
            "add a.csv --map label=era --as items --no-embed --plane 0 --plane 2 --domain art",
            "add",
            {"columns": {"label": "era"}, "kind": "items", "embed": False, "plane": [0, 2]}
            | {"domain": "art", "ray": None},
        ),
        (
            "classify -k 3 --no-cot --proportion a=0.2 --model a/b",
            "Classifier",
            {"k": 3, "reasoning": False, "proportions": {"a": 0.2}, "model": "a/b"},
        ),
        ("review --method vote --group field", "Classifier", {"method": "vote", "group": "field"}),
        (
            "curve --method vote --time-budget 2h --map id=name",
            "learning_curve",
            {"time_budget": 120, "columns": {"id": "name"}}
            | {"methods": ["vote"], "sizes": None, "seeds": 3},
        ),
    ],
)
def test_flags_arrive_as_keywords(command, collection, monkeypatch, line, function, keywords):
    def called(*_, **given):
        calls.append(given)
        raise morelli.MorelliError("Enough.")

    calls, (name, *flags) = [], line.split()
    monkeypatch.setitem(vars(morelli), function, called)
    command(name, collection.path, *flags)
    assert calls == [keywords]
